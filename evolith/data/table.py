"""Tables: an example a row, with or without a header."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice, takewhile
from operator import eq, itemgetter

import numpy as np

from evolith.data.bookkeeping import is_bookkeeping, is_nameless, numbers_rows, unnumbered
from evolith.data.cells import Cells
from evolith.data.dataset import Dataset, Floats, Texts, numbered_columns
from evolith.data.labels import label_key, lookalikes
from evolith.data.names import chosen, distinct, find, listed
from evolith.data.numerals import is_number, number
from evolith.data.plain_rows import PlainRows
from evolith.errors import InputError
from evolith.model.large_tables import compacted

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "<na>", "null", "<null>"})
MAX_CATEGORIES = 64
FILL_ADVICE = "; `fit --fill-missing` would accept it"


@dataclass(frozen=True, kw_only=True)
class Declared:
    """What a header such as ARFF's says of the columns, beyond their names."""

    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    series: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # with any samples' names
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    source: str
    header: tuple[str, ...]
    named: bool
    rows: Sequence[list[str]]
    lines: list[int]
    declared: Declared = field(default_factory=Declared)

    @classmethod
    def of(cls, cells: Cells, *, named: bool) -> "Table":
        if not named:
            header = numbered_columns(len(cells.rows[0]))
            return cls(cells.source, header, False, cells.rows, cells.lines)
        if len(cells.rows) == 1:
            raise InputError(f"{cells.source}: there is a header but no rows")
        header = column_names(cells.rows[0])
        return cls(cells.source, header, True, cells.rows[1:], cells.lines[1:])

    def find(self, name: str) -> str | None:
        index = find(name, self.header)
        return None if index is None else self.header[index]

    def column(self, name: str) -> str:
        """The column that the user means by a name, or by a number counted from 1."""
        return self.header[chosen(str(name), self.header, "column", self.source)]

    def texts(self, column: str) -> Texts:
        cells = self.cells(column)
        missing = self._missing(column)
        for cell in (texts := dict.fromkeys(cells)):
            if cell.casefold() in missing:
                raise self.error(self.lines[cells.index(cell)], column, _why_not_a_number(cell))
        if pair := lookalikes(texts):
            cause = "{!r} and {!r} differ only in case or form; spell them alike, or apart"
            raise self.error(self.lines[cells.index(pair[0])], column, cause.format(*pair))
        return np.array(cells)

    def marks(self, column: str) -> Texts:
        """Annotations, where case matters. A missing one is blank."""
        missing = self._missing(column)
        return np.array(["" if cell.casefold() in missing else cell for cell in self.cells(column)])

    def numbers(self, column: str, missing: float | None = None, advice: str = "") -> Floats:
        """`missing` stands in for missing cells, which are otherwise refused with the `advice`."""
        values = self._checked(column, missing is not None, advice).astype(float)
        return values if missing is None else np.where(np.isnan(values), missing, values)

    def _checked(self, column: str, allows_missing: bool, advice: str) -> Floats:
        values, index = self._values(column), self.header.index(column)
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            is_missing = (cell := self.rows[row][index]).casefold() in MISSING
            if not (allows_missing and is_missing):
                cause = _why_not_a_number(cell) + advice * is_missing
                raise self.error(self.lines[row], column, cause)
        return values

    def categories(self, column: str) -> tuple[str, ...]:
        present = self.marks(column) != ""
        rows = [[cell] for cell in compress(self.cells(column), present)]
        alone = replace(
            self, header=(column,), rows=rows, lines=list(compress(self.lines, present))
        )
        texts = alone.texts(column).tolist()
        declared = self.declared.categories.get(column, ())  # a later table may have any of them
        spellings = [*sorted(set(texts)), *declared * (len(declared) <= MAX_CATEGORIES)]
        names = sorted({label_key(text).casefold(): text for text in spellings}.values())
        if not 0 < len(names) <= MAX_CATEGORIES:
            raise InputError(
                f"{self.source}: column {column!r} has {len(names)} categories, and 1 to "
                f"{MAX_CATEGORIES} are possible; pass --ignore {column!r}"
            )
        return tuple(names)

    def row_numbers(self) -> list[str]:
        """The nameless columns in front that pandas and R add each time that they save a table."""
        nameless = takewhile(is_nameless, self.header)
        return [column for column in nameless if numbers_rows(self.cells(column))]

    def dataset(
        self,
        features: Sequence[str],
        label: str | None,
        group: str | None,
        categories: Mapping[str, Sequence[str]],
        fill_missing: bool,
        advice: str = FILL_ADVICE,
    ) -> Dataset:
        if not features:
            raise InputError(f"{self.source}: there is no input column beside the label")
        self._refuse_remarks([column for column in features if column not in categories])
        inputs: list[tuple[str, Floats]] = []
        for column in features:
            if column in categories:
                inputs += self._indicators(column, categories[column], fill_missing)
            else:
                inputs.append((column, self._checked(column, fill_missing, advice)))
        name, count = Counter(name for name, _ in inputs).most_common(1)[0]
        if count > 1:
            raise InputError(f"{self.source}: {name!r} is both a column and a category; rename one")
        return Dataset(
            x=compacted(np.column_stack([values for _, values in inputs])),
            labels=self.texts(label) if label else None,
            groups=self.texts(group) if group else None,
            columns=tuple(name for name, _ in inputs),
            source=self.source,
            allows_missing=fill_missing,
        )

    def refuse_bookkeeping(self, columns: Sequence[str]) -> None:
        if found := [c for c in columns if is_bookkeeping(c, self._lazily(c), self._values(c))]:
            raise InputError(
                f"{self.source}: {listed(found)} look{'s' * (len(found) == 1)} like a row number, "
                f"id or timestamp; pass {_each('--ignore', found)}, or instead --group for "
                "subjects, or --keep for a measurement"
            )

    def refuse_namesakes(self, label: str, columns: Sequence[str]) -> None:
        """Tables that were joined side by side may each have brought the label."""
        if found := [column for column in columns if unnumbered(column) == unnumbered(label)]:
            raise InputError(
                f"{self.source}: {listed(found)} may be a copy of the label {label!r}; "
                f"pass {_each('--ignore', found)}, or instead --keep for a measurement"
            )

    def refuse_measurement(self, label: str) -> None:
        """For a label that was only guessed. Many numbered classes are numbered from 0 or 1."""
        values = np.array([number(cell) for cell in set(self.cells(label))])
        if len(values) > 10 and np.any((values > np.floor(values)) | (abs(values) > len(values))):
            raise InputError(
                f"{self.source}: the last column, {label!r}, holds {len(values)} different numbers "
                "and looks like a measurement; name the label column with --label"
            )

    def refuse_texts(self, columns: Sequence[str]) -> None:
        """Columns without a number are named all at once."""
        texts = {
            column: text
            for column in columns
            if not any(map(is_number, self._lazily(column)))
            and (text := next((c for c in self._lazily(column) if c.casefold() not in MISSING), ""))
        }
        if texts:
            shown = ", ".join(f"{column!r} ({text[:20]!r})" for column, text in texts.items())
            raise InputError(
                f"{self.source}: there is text, not numbers, in {shown}; "
                f"pass {_each('--categorical', list(texts))}, or instead --ignore or --label"
            )

    def _refuse_remarks(self, numeric: Sequence[str]) -> None:
        places = [self.header.index(column) for column in numeric]
        doubtful = np.flatnonzero(np.isnan(self._values(numeric[0]))) if len(places) > 1 else ()
        for at in map(int, doubtful):
            row, line = self.rows[at], self.lines[at]
            if not any(is_number(row[place]) for place in places):
                for place in places:
                    if row[place].casefold() not in MISSING:
                        cause = "is not a number, nor is any input of this row; delete a row of "
                        cause = f"{row[place][:40]!r} {cause}units, names or notes"
                        raise self.error(line, self.header[place], cause)

    def _indicators(
        self, column: str, names: Sequence[str], fill_missing: bool
    ) -> list[tuple[str, Floats]]:
        """An input of 0 or 1 for each category. A missing one sets none of them."""
        keys = [label_key(mark).casefold() for mark in self.marks(column).tolist()]
        known = [label_key(name).casefold() for name in names]
        for key, cell, line in zip(keys, self.cells(column), self.lines, strict=True):
            if not key and not fill_missing:
                raise self.error(line, column, _why_not_a_number(cell) + FILL_ADVICE)
            if key and key not in known:
                raise self.error(line, column, f"{cell[:40]!r} is not one of {listed(names)}")
        found = np.array(keys)
        return [
            (f"{column}={n}", (found == k).astype(np.float32))
            for n, k in zip(names, known, strict=True)
        ]

    def _missing(self, column: str) -> frozenset[str]:
        """A declared category, such as the region `NA`, is no gap."""
        return MISSING - set(map(str.casefold, self.declared.categories.get(column, ())))

    def cells(self, column: str) -> list[str]:
        if isinstance(self.rows, PlainRows):
            return self.rows.column(self.header.index(column))
        return list(self._lazily(column))

    def _lazily(self, column: str) -> Iterator[str]:
        return map(itemgetter(self.header.index(column)), self.rows)

    def _values(self, column: str) -> Floats:
        """NaN where a cell is no number. Those of plain rows may be in single precision."""
        if isinstance(self.rows, PlainRows):
            values: Floats = self.rows.values[self.header.index(column)]
            return values
        return np.fromiter(map(number, self._lazily(column)), float, len(self.rows))

    def error(self, line: int, column: str, cause: str) -> InputError:
        place = f"column {column!r}" if self.named else column
        return InputError(f"{self.source}: row {line}, {place}: {cause}")


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    return distinct([name or f"Unnamed: {place}" for place, name in enumerate(header, start=1)])


def has_header(cells: Cells, known_labels: Sequence[str] = ()) -> bool:
    """Whether the first row holds names. Where it could be either, the user must say."""
    first = cells.rows[0]

    def rest() -> Iterator[list[str]]:
        return (row for row in cells.rows if row != first)  # joined files repeat their header

    # Words that stand only in the first row of their column.
    words = {
        index: cell
        for index, cell in enumerate(first)
        if not is_number(cell) and cell.casefold() not in MISSING and cell not in known_labels
    }
    for row in rest():
        if any(map(eq, row, first)):
            words = {index: cell for index, cell in words.items() if row[index] != cell}
        if not words:
            break
    numbers = list(filter(is_number, first))
    # An id or a date is such a word too, but heads no column of numbers.
    head = list(islice(rest(), 100))
    headings = [index for index in words if any(is_number(row[index]) for row in head)]
    if words and (not numbers or len(headings) > len(numbers)):
        return True
    counts = len(numbers) > 1 and numbers == list(map(str, range(len(numbers))))
    if counts and not first[0] and numbers_rows([row[0] for row in rest()]):
        return True  # pandas numbered both the columns and the rows
    advice = "pass --header if this row holds the column names, or --no-header if it is data"
    if words:
        raise InputError(
            f"{cells.source}: row {cells.lines[0]}, column {min(words) + 1}: "
            f"{words[min(words)][:40]!r} is text among numbers; {advice}"
        )
    if len(numbers) > 2 and list(filter(None, first)) == list(map(str, range(len(numbers)))):
        raise InputError(f"{cells.source}: row {cells.lines[0]} counts 0, 1, 2, ...; {advice}")
    return False


def _each(option: str, columns: Sequence[str]) -> str:
    return " ".join(f"{option} {column!r}" for column in columns)


def _why_not_a_number(cell: str) -> str:
    if not cell:
        return "the cell is empty"
    if cell.casefold() in MISSING:
        return f"the value is missing ({cell!r})"
    return f"{cell[:40]!r} is not a number"
