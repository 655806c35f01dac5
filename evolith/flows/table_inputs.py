"""From a table to a data set: for a fit, or as a design's training table was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evolith.data.cells import read_cells
from evolith.data.dataset import Dataset, has_names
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


def training_table(file: TableFile) -> tuple[Dataset, TableLayout]:
    cells = read_cells(file.path, file.decimal)
    table = Table.of(cells, named=has_header(cells) if file.header is None else file.header)
    label = table.column(file.label) if file.label else table.header[-1]
    group = table.column(file.group) if file.group else None
    other = {label, group, *map(table.column, file.ignore)}
    features = [column for column in table.header if column not in other]
    kept, categorical = (set(map(table.column, names)) for names in (file.keep, file.categorical))
    table.refuse_bookkeeping([column for column in features if column not in kept])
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
    named = file.header
    if named is None:
        first = {cell.casefold() for cell in cells.rows[0]}
        known = [*design.labels, *(name for names in layout.categories.values() for name in names)]
        named = layout.named and {column.casefold() for column in sources} <= first
        named = named or has_header(cells, known)
    table = Table.of(cells, named=named)
    if named and layout.named:
        for column in sources:
            if not table.find(column):
                raise InputError(f"{table.source}: the design's column {column!r} is missing")
        places = {column: table.find(column) for column in layout.header}
        others = set(table.header) - set(places.values())
        if not layout.label and len(others) == 1:
            places[layout.label] = others.pop()
    else:
        places = dict(zip(_by_width(sources, layout, table), table.header, strict=True))
    label = table.column(file.label) if file.label else places.get(layout.label)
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


def _by_width(sources: Sequence[str], layout: TableLayout, table: Table) -> Sequence[str]:
    """Without names to go by, a table is the training table, perhaps less its label or extras."""
    unlabelled = [column for column in layout.header if column != layout.label]
    for columns in (layout.header, unlabelled, sources):
        if len(columns) == len(table.header):
            return columns
    raise InputError(
        f"{table.source}: {len(table.header)} columns, but the design takes "
        f"{len(unlabelled)}, or {len(layout.header)} with the label"
    )
