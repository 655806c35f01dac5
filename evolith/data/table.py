"""Tables: an example a row, with or without a header."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evolith.data.cells import Cells
from evolith.data.dataset import Dataset, Floats, Texts, numbered_columns
from evolith.errors import InputError

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "<na>", "null"})
_BOOKKEEPING = re.compile(r"(?i:|unnamed: \d+|index|row|time_?stamp|(.*[ _.-])?id)|.*[a-z](Id|ID)")


@dataclass(frozen=True)
class Table:
    source: str
    header: tuple[str, ...]
    named: bool
    rows: list[list[str]]
    lines: list[int]

    @classmethod
    def of(cls, cells: Cells, *, named: bool) -> "Table":
        if not named:
            header = numbered_columns(len(cells.rows[0]))
            return cls(cells.source, header, False, cells.rows, cells.lines)
        if len(cells.rows) == 1:
            raise InputError(f"{cells.source}: there is a header but no rows")
        header = tuple(
            name or f"Unnamed: {number}" for number, name in enumerate(cells.rows[0], start=1)
        )
        name, count = Counter(header).most_common(1)[0]
        if count > 1:
            raise InputError(f"{cells.source}: {count} columns are named {name!r}")
        return cls(cells.source, header, True, cells.rows[1:], cells.lines[1:])

    def find(self, name: str) -> str | None:
        """The column of that name; failing that, the only one that differs in case."""
        if name in self.header:
            return name
        alike = [column for column in self.header if column.casefold() == name.strip().casefold()]
        return alike[0] if len(alike) == 1 else None

    def column(self, name: str) -> str:
        """The column that the user means by a name, or by a number counted from 1."""
        if found := self.find(name):
            return found
        if name.isdecimal() and 1 <= int(name) <= len(self.header):
            return self.header[int(name) - 1]
        known = ", ".join(map(repr, self.header[:12])) + (", ..." if len(self.header) > 12 else "")
        raise InputError(f"{self.source}: there is no column {name!r}; it has {known}")

    def texts(self, column: str) -> Texts:
        cells = self._cells(column)
        spellings: dict[str, str] = {}
        for cell, line in zip(cells, self.lines, strict=True):
            if cell.casefold() in MISSING:
                raise self._error(line, column, _why_not_a_number(cell))
            if (first := spellings.setdefault(cell.casefold(), cell)) != cell:
                cause = f"{cell!r} and {first!r} differ only in case; spell them alike, or apart"
                raise self._error(line, column, cause)
        return np.array(cells)

    def marks(self, column: str) -> Texts:
        """Annotations, where case matters. A missing one is blank."""
        return np.array(["" if c.casefold() in MISSING else c for c in self._cells(column)])

    def numbers(self, column: str, missing: float | None = None) -> Floats:
        """`missing` stands in for missing cells, which are otherwise refused."""
        cells = self._cells(column)
        values = np.array([_number(cell) for cell in cells])
        for row in np.flatnonzero(~np.isfinite(values)):
            if missing is None or cells[row].casefold() not in MISSING:
                raise self._error(self.lines[row], column, _why_not_a_number(cells[row]))
            values[row] = missing
        return values

    def dataset(self, features: Sequence[str], label: str | None, group: str | None) -> Dataset:
        if not features:
            raise InputError(f"{self.source}: there is no input column beside the label")
        return Dataset(
            x=np.column_stack([self.numbers(column) for column in features]),
            labels=self.texts(label) if label else None,
            groups=self.texts(group) if group else None,
            columns=tuple(features),
            source=self.source,
        )

    def refuse_bookkeeping(self, columns: Sequence[str]) -> None:
        """An id or row number predicts a sorted table perfectly, and new data not at all."""
        for column in columns:
            values = np.array([_number(cell) for cell in self._cells(column)])
            counts = len(values) >= 20 and values[0] in (0, 1) and np.all(np.diff(values) == 1)
            if counts or _BOOKKEEPING.fullmatch(column):
                raise InputError(
                    f"{self.source}: column {column!r} looks like a row number, id or timestamp; "
                    f"pass --ignore {column!r}, or --keep {column!r} if it is a measurement"
                )

    def _cells(self, column: str) -> list[str]:
        index = self.header.index(column)
        return [row[index] for row in self.rows]

    def _error(self, line: int, column: str, cause: str) -> InputError:
        place = f"column {column!r}" if self.named else column
        return InputError(f"{self.source}: row {line}, {place}: {cause}")


def has_header(cells: Cells, known_labels: Sequence[str] = ()) -> bool:
    """Whether the first row holds names. Where it could be either, the user must say."""
    first, *rest = cells.rows
    # Words that stand only in the first row of their column.
    words = [
        cell
        for index, cell in enumerate(first)
        if math.isnan(_number(cell))
        and cell.casefold() not in MISSING
        and cell not in known_labels
        and all(row[index] != cell for row in rest)
    ]
    numbers = [cell for cell in first if not math.isnan(_number(cell))]
    if words and (not numbers or len(words) > len(numbers)):
        return True
    advice = "pass --header if this row holds the column names, or --no-header if it is data"
    if words:
        raise InputError(
            f"{cells.source}: row {cells.lines[0]}, column {first.index(words[0]) + 1}: "
            f"{words[0]!r} is text among numbers; {advice}"
        )
    if len(first) > 2 and first == [str(number) for number in range(len(first))]:
        raise InputError(f"{cells.source}: row {cells.lines[0]} counts 0, 1, 2, ...; {advice}")
    return False


def _number(cell: str) -> float:
    try:
        return math.nan if "_" in cell else float(cell)
    except ValueError:
        return math.nan


def _why_not_a_number(cell: str) -> str:
    if not cell:
        return "the cell is empty"
    if cell.casefold() in MISSING:
        return f"the value is missing ({cell!r})"
    if re.fullmatch(r"[-+]?[\d.]*,\d+([eE][-+]?\d+)?", cell):
        return f"{cell!r} has a comma; save numbers with a decimal point and no grouping"
    return f"{cell[:40]!r} is not a number"
