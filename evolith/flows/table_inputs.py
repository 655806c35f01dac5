"""From a table to a data set: for a fit, or as a design's training table was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from evolith.data.cells import Cells, read_cells
from evolith.data.dataset import Dataset, has_names
from evolith.data.labels import label_key
from evolith.data.names import listed
from evolith.data.numerals import DecimalMark
from evolith.data.table import Table, has_header
from evolith.errors import InputError
from evolith.model.design import Design
from evolith.model.training import TableLayout
from evolith.tools.files import AnyPath


@dataclass(frozen=True)
class TableFile:
    """A table, and how to read it. Columns are given by name, or by number from 1.

    In an `.npz`, `label` and `group` name arrays, and `ignore` names channels.
    """

    path: AnyPath
    label: str | None = None
    group: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()  # measurements whose name or values look like an id
    header: bool | None = None
    decimal: DecimalMark | None = None
    categorical: Sequence[str] = ()
    fill_missing: bool = False

    def __post_init__(self) -> None:
        if self.decimal not in (None, *get_args(DecimalMark)):
            raise InputError(f"decimal must be 'point' or 'comma', not {self.decimal!r}")


def training_table(file: TableFile) -> tuple[Dataset, TableLayout]:
    cells = read_cells(file.path, file.decimal)
    table = Table.of(cells, named=has_header(cells) if file.header is None else file.header)
    group = None if file.group is None else table.column(file.group)
    ignored, kept, categorical = (
        set(map(table.column, [names] if isinstance(names, str) else names))
        for names in (file.ignore, file.keep, file.categorical)
    )
    features = [column for column in table.header if column != group and column not in ignored]
    last = (features or table.header)[-1]
    label = last if file.label is None else table.column(file.label)
    if label not in features:
        raise InputError(f"{table.source}: the label {label!r} is also in --ignore or --group")
    features.remove(label)
    if file.label is None:
        table.refuse_measurement(label)
    table.refuse_bookkeeping([column for column in features if column not in kept])
    table.refuse_texts([column for column in features if column not in categorical])
    categories = {column: table.categories(column) for column in features if column in categorical}
    layout = TableLayout(
        named=table.named,
        header=table.header,
        label=label,
        group=group,
        categories=categories,
        fill_missing=file.fill_missing,
        decimal=file.decimal,
    )
    return table.dataset(features, label, group, categories, file.fill_missing), layout


def table_for(design: Design, file: TableFile, labelled: bool) -> Dataset:
    layout = design.table or TableLayout(
        named=has_names(design.columns), header=(*design.columns, ""), label=""
    )
    sources = layout.sources(design.columns)
    cells = read_cells(file.path, file.decimal or layout.decimal)
    named = _is_named(cells, design, layout) if file.header is None else file.header
    table = Table.of(cells, named=named)
    label = None if file.label is None else table.column(file.label)
    if named and layout.named:
        for column in sources:
            if not table.find(column):
                raise InputError(f"{table.source}: the design's column {column!r} is missing")
        places = {column: table.find(column) for column in layout.header}
        others = set(table.header) - set(places.values())
        if not layout.label and len(others) == 1:
            places[layout.label] = others.pop()
    else:
        places = _by_position(table, design, layout, label)
    label = label or places.get(layout.label)
    if labelled and label is None:
        raise InputError(f"{table.source}: there is no label column; name it with --label")
    group = places.get(layout.group) if layout.group else None
    dataset = table.dataset(
        [str(places[column]) for column in sources],
        label if labelled else None,
        group if labelled else None,
        {str(places.get(column)): names for column, names in layout.categories.items()},
        layout.fill_missing,
    )
    return replace(dataset, columns=design.columns)


def _is_named(cells: Cells, design: Design, layout: TableLayout) -> bool:
    first, sources = cells.rows[0], layout.sources(design.columns)
    if layout.named and {name.casefold() for name in sources} <= set(map(str.casefold, first)):
        return True
    known = [*design.labels, *(name for names in layout.categories.values() for name in names)]
    if len(first) == len(layout.header):  # nor are the ids and dates that it ignores names
        read = {*sources, layout.label}
        known += [cell for cell, name in zip(first, layout.header, strict=True) if name not in read]
    return has_header(cells, known)


def _by_position(
    table: Table, design: Design, layout: TableLayout, label: str | None
) -> dict[str, str | None]:
    """Without names to go by, a table is the training table, perhaps less its label or extras.

    Width alone would take an id in front for the first input, so the labels must be labels too.
    """
    sources = layout.sources(design.columns)
    unlabelled = tuple(column for column in layout.header if column != layout.label)
    orders = [unlabelled, tuple(sources)]
    if label is None:
        read = {*sources, layout.label}
        orders += [layout.header, tuple(column for column in layout.header if column in read)]
    given = [column for column in table.header if column != label]
    fitting: list[dict[str, str | None]] = [
        dict(zip(order, given, strict=True)) for order in set(orders) if len(order) == len(given)
    ]
    if not fitting:
        raise InputError(
            f"{table.source}: {len(table.header)} columns, but the design takes "
            f"{len(unlabelled)}, or {len(layout.header)} with the label"
        )
    strange = [_strange_labels(table, places.get(layout.label), design) for places in fitting]
    if strange.count([]) == 1:
        return fitting[strange.index([])]
    cause = "it may lack the label or another column"
    if all(strange):
        cause = f"the label {strange[0][0][:40]!r} is not one of {listed(design.labels)}"
    remedy = "add a header" if layout.named else "give it the columns of the training table"
    raise InputError(f"{table.source}: its columns go by position, and {cause}; {remedy}")


def _strange_labels(table: Table, column: str | None, design: Design) -> list[str]:
    """One mark throughout, such as `unknown`, only holds the column's place."""
    marks = dict.fromkeys(table.marks(column).tolist() if column else ())
    if len(marks) == 1 < len(table.rows):
        return []
    known = {"", *map(label_key, design.labels)}
    return [mark for mark in marks if label_key(mark) not in known]
