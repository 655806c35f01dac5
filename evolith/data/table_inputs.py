"""From a table to a data set: for a fit, or as a design's training table was read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from evolith.data.arff import read_arff
from evolith.data.cells import Cells, read_cells
from evolith.data.dataset import Dataset, has_names
from evolith.data.formats import format_of
from evolith.data.labels import label_key
from evolith.data.names import listed
from evolith.data.numerals import DecimalMark, is_number
from evolith.data.table import FILL_ADVICE, Table, column_names, has_header
from evolith.errors import InputError
from evolith.model.design import Design
from evolith.model.training import TableLayout
from evolith.tools import progress
from evolith.tools.files import AnyPath

_NUMBERS_ROWS = "has no name and numbers the rows"
_LABEL_NAMES = ("class", "label", "target")


@dataclass(frozen=True)
class TableFile:
    """A table, and how to read it. Columns are given by name, or by number from 1.

    In an `.npz`, `label` and `group` name arrays. In any set of windows, `ignore` names channels.
    For IDX images, `label` is the file of their labels.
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


def each_of(names: Sequence[str]) -> list[str]:
    """In Python, one name may stand for a list of it, and a number for its text."""
    return [names] if isinstance(names, str) else list(map(str, names))


def training_table(file: TableFile) -> tuple[Dataset, TableLayout]:
    table = _read(file, file.decimal, has_header)
    group = None if file.group is None else table.column(file.group)
    ignored, kept, categorical = (
        set(map(table.column, each_of(names)))
        for names in (file.ignore, file.keep, file.categorical)
    )
    features = [column for column in table.header if column != group and column not in ignored]
    label = _default_label(table, features) if file.label is None else table.column(file.label)
    if label not in features:
        raise InputError(f"{table.source}: the label {label!r} is also in --ignore or --group")
    features.remove(label)
    spare = _spare_columns(table, [c for c in features if c not in kept and c not in categorical])
    features = [column for column in features if column not in spare]
    categorical |= {
        column
        for column, names in table.declared.categories.items()
        if not (column in kept and all(map(is_number, names)))
    }
    doubtful = [column for column in features if column not in kept]
    table.refuse_namesakes(label, doubtful)
    table.refuse_bookkeeping(doubtful)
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
    dataset = table.dataset(features, label, group, categories, file.fill_missing)
    _note_left_out(table, spare)
    return dataset, layout


def table_for(design: Design, file: TableFile, labelled: bool) -> Dataset:
    layout = design.table or TableLayout(
        named=has_names(design.columns), header=(*design.columns, ""), label=""
    )
    sources = layout.sources(design.columns)
    table = _read(file, file.decimal or layout.decimal, lambda c: _is_named(c, design, layout))
    label = None if file.label is None else table.column(file.label)
    read = {*sources, layout.label, layout.group, label}
    row_numbers = [column for column in table.row_numbers() if column not in read]
    if table.named and layout.named:
        for column in sources:
            if not table.find(column):
                raise InputError(f"{table.source}: the design's column {column!r} is missing")
        places = {column: table.find(column) for column in layout.header}
        others = set(table.header) - {*places.values(), *row_numbers}
        if not layout.label and len(others) == 1:
            places[layout.label] = others.pop()
    else:
        # They may stand where the training table had an id, and then keep the others in place.
        as_id = layout.header[0] not in read and len(table.header) <= len(layout.header)
        row_numbers = [] if as_id else row_numbers
        places = _by_position(table, design, layout, label, row_numbers)
    label = label or places.get(layout.label)
    if labelled and label is None:
        raise InputError(f"{table.source}: there is no label column; name it with --label")
    group = places.get(layout.group) if layout.group else None
    dataset = table.dataset(
        [str(places[column]) for column in sources],
        label if labelled else None,
        group if labelled else None,
        {str(places.get(column)): names for column, names in layout.categories.items()},
        layout.fill_missing or design.scaling.has_missing_code,
        FILL_ADVICE if design.training else "; this design takes no missing values",
    )
    _note_left_out(table, dict.fromkeys(row_numbers, _NUMBERS_ROWS))
    return replace(dataset, columns=design.columns)


def _read(file: TableFile, decimal: DecimalMark | None, is_named: Callable[[Cells], bool]) -> Table:
    if format_of(file.path) == "arff":
        return read_arff(file.path)
    cells = read_cells(file.path, decimal)
    return Table.of(cells, named=is_named(cells) if file.header is None else file.header)


def _default_label(table: Table, columns: Sequence[str]) -> str:
    """The declared output, or else the last of the columns."""
    declared, last = table.declared, (columns or table.header)[-1]
    # Nothing else would stop a declared class in front from becoming an input.
    likely = [c for c in columns if c in declared.categories and c.casefold() in _LABEL_NAMES]
    candidates = [c for c in declared.outputs if c in columns] or [*dict.fromkeys([*likely, last])]
    if len(candidates) > 1 and (declared.outputs or last not in likely):
        raise InputError(
            f"{table.source}: any of {listed(candidates)} may be the label; name it with --label"
        )
    if candidates[-1] not in declared.categories:
        table.refuse_measurement(candidates[-1])
    return candidates[-1]


def _spare_columns(table: Table, columns: Sequence[str]) -> dict[str, str]:
    """Those that the file itself shows to be no inputs, each with the reason."""
    inputs = set(table.declared.inputs or table.header) - set(table.declared.outputs)
    reasons = dict.fromkeys(set(columns) - inputs, "is not among the @inputs")
    reasons |= dict.fromkeys(table.row_numbers(), _NUMBERS_ROWS)
    return {column: reasons[column] for column in columns if column in reasons}


def _note_left_out(table: Table, reasons: dict[str, str]) -> None:
    for column, reason in reasons.items():
        progress.announce(f"{table.source}: left out column {column!r}, which {reason}.")


def _is_named(cells: Cells, design: Design, layout: TableLayout) -> bool:
    first, sources = cells.rows[0], layout.sources(design.columns)
    names = set(map(str.casefold, column_names(first)))
    if layout.named and {name.casefold() for name in sources} <= names:
        return True
    known = [*design.labels, *(name for names in layout.categories.values() for name in names)]
    if len(first) == len(layout.header):  # nor are the ids and dates that it ignores names
        read = {*sources, layout.label}
        known += [cell for cell, name in zip(first, layout.header, strict=True) if name not in read]
    return has_header(cells, known)


def _by_position(
    table: Table, design: Design, layout: TableLayout, label: str | None, spare: Sequence[str]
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
    given = [column for column in table.header if column != label and column not in spare]
    fitting: list[dict[str, str | None]] = [
        dict(zip(order, given, strict=True)) for order in set(orders) if len(order) == len(given)
    ]
    if not fitting:
        raise InputError(
            f"{table.source}: {len(table.header) - len(spare)} columns, but the design takes "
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
