"""A large and regular text table, which is kept as lines and not as a string for each cell."""

import csv
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from evolith.data.numerals import is_number, number
from evolith.model.large_tables import fits_single_precision

_BATCH_CELLS = 2**18
_MOST_TEXT_COLUMNS = 8  # each takes a pass over all the lines


class PlainRows(Sequence[list[str]]):
    """Each row is split when it is asked for. Numbers are parsed in bulk."""

    def __init__(self, lines: list[str], delimiter: str) -> None:
        self.lines, self.delimiter = lines, delimiter
        self._columns: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return len(self.lines)

    @overload
    def __getitem__(self, place: int) -> list[str]: ...
    @overload
    def __getitem__(self, place: slice) -> Self: ...
    def __getitem__(self, place: int | slice) -> list[str] | Self:
        if isinstance(place, slice):
            return type(self)(self.lines[place], self.delimiter)
        return list(map(str.strip, self._split(self.lines[place])))

    @property
    def is_regular(self) -> bool:
        """Whether each line is one row of the same width, and nearly all columns are numbers."""
        width = len(self[-1])
        if len(self._text_columns) > min(_MOST_TEXT_COLUMNS, width - 1):
            return False
        try:
            return all(
                line.count(self.delimiter) == width - 1
                and ('"' not in line or len(self._split(line)) == width)
                for line in self.lines
            )
        except csv.Error:
            return False

    def column(self, index: int) -> list[str]:
        if index not in self._columns:
            self._columns[index] = [self._split(line)[index].strip() for line in self.lines]
        return self._columns[index]

    @cached_property
    def values(self) -> NDArray[Any]:
        """Columns × rows, with NaN where a cell is no number."""
        values = np.empty((len(self[0]), len(self)), np.float32)
        step = 1 + _BATCH_CELLS // len(values)
        for first in range(0, len(self), step):
            found = self[first : first + step]._parsed(self._text_columns)
            if not fits_single_precision(found):
                values = np.asarray(values, np.float64)
            values[:, first : first + step] = found.T
        return values

    @cached_property
    def _text_columns(self) -> list[int]:
        return [index for index, cell in enumerate(self[-1]) if not is_number(cell)]

    def _parsed(self, text_columns: list[int]) -> NDArray[np.float64]:
        slowly: dict[Any, Any] = dict.fromkeys(text_columns, number)
        try:
            return np.loadtxt(
                self.lines,
                comments=None,
                delimiter=self.delimiter,
                converters=slowly,
                ndmin=2,
                quotechar='"',
            )
        except ValueError:  # a gap, or a numeral that only `number` knows
            return np.array([list(map(number, row)) for row in self])

    def _split(self, line: str) -> list[str]:
        if '"' not in line:
            return line.split(self.delimiter)
        rows = csv.reader(
            [line.strip(" ")], delimiter=self.delimiter, skipinitialspace=True, strict=True
        )
        return next(rows)
