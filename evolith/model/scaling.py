"""From measured values to the circuit's integers: a converter's gain and offset."""

import hashlib
import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evolith.errors import InputError
from evolith.model.frozen import Frozen
from evolith.model.large_tables import batches, column_groups, columns_of
from evolith.model.port import MAX_SAMPLES, Integers, Port, Word

Floats = NDArray[np.float64]
_NARROWEST = 1e-150  # a column within this span is constant, so that its gain stays finite
FEWEST_EXAMPLES = 5  # distinct ones, behind any vector that a design stores
_NEAR = 1 / 256  # of a column's span; a number that close to a value is as good as it
_SOME_ROWS = 32
_TELLING_COLUMNS = 4  # exact values of one row, however wide the table


class Column(Frozen):
    """A table's column or a recording's channel: code = floor((value - offset) × gain + 1/2)."""

    name: str
    offset: float = 0.0
    gain: float = Field(default=1.0, gt=0)
    missing: float | None = None  # the value that stands in for a missing one

    def boundary_above(self, code: int) -> float:
        """The smallest value whose code exceeds `code`."""
        return (code + 0.5) / self.gain + self.offset


class Scaling(Frozen):
    """A scale, round and clip for each column. It happens outside the circuit."""

    columns: tuple[Column, ...] = Field(min_length=1)
    word: Word
    samples: int | None = Field(default=None, ge=1, le=MAX_SAMPLES)
    # It only undoes a converter's gain and offset, so the converter's integers need no scaling.
    is_as_recorded: bool = Field(default=False, exclude_if=lambda value: not value)
    # The word's top code says that a value is missing, and values clip just below it.
    has_missing_code: bool = Field(default=False, exclude_if=lambda value: not value)

    @classmethod
    def spanning(
        cls,
        x: Floats,
        names: Sequence[str],
        word: Word,
        low: Floats,
        high: Floats,
        sources: Integers | None = None,
    ) -> Self:
        """Map each column's `low`..`high` to the word. Integers that fit go in unchanged.

        Ends and stand-ins that would spell a row of a table are rounded. Rows with the same number
        in `sources` count as one.
        """
        marks = np.full((3, len(names)), np.nan)  # each column's two ends and its stand-in
        each_column = columns_of(x) if x.ndim == 2 else x.swapaxes(0, 1)
        for index, (name, given) in enumerate(zip(names, each_column, strict=True)):
            values = given[~np.isnan(given)]
            if not len(values):
                raise InputError(f"column {name!r} has no value in the training part")
            if x.ndim == 2:
                marks[2, index] = np.sort(values)[(len(values) - 1) // 2]
            if not are_codes(values, word):
                marks[:2, index] = low[index], high[index]
        if x.ndim == 2:
            marks = discreet(marks, x, high - low, sources)
        columns = []
        for name, (first, last, middle) in zip(names, marks.T.tolist(), strict=True):
            column = Column(name=name, missing=middle if x.ndim == 2 else None)
            if not np.isnan(first):
                gain = (word.high - word.low) / (last - first if last - first > _NARROWEST else 1.0)
                column = column.replace(offset=first - word.low / gain, gain=gain)
            columns.append(column)
        return cls(columns=tuple(columns), word=word, samples=x.shape[2] if x.ndim == 3 else None)

    @property
    def gives(self) -> Port:
        return Port(words=(self.word,) * len(self.columns), samples=self.samples)

    @property
    def highest_code(self) -> int:
        """Of a value that is not missing."""
        return self.word.high - self.has_missing_code

    @property
    def missing_code(self) -> int | None:
        return self.word.high if self.has_missing_code else None

    @property
    def is_needed(self) -> bool:
        """Whether a sensor's own integers must be scaled before they go in."""
        changes = any((column.gain, column.offset) != (1, 0) for column in self.columns)
        return (changes or self.has_missing_code) and not self.is_as_recorded

    def codes(self, x: Floats) -> Integers:
        codes = np.empty(x.shape, np.int64)
        for own, values in zip(batches(codes), batches(x), strict=True):
            own[:] = np.clip(self._rounded(values), self.word.low, self.highest_code)
            if self.has_missing_code:
                own[np.isnan(values)] = self.word.high
        return codes

    def clipped(self, x: Floats, ranges: Sequence[tuple[int, int]] = ()) -> int:
        """How many values lie outside the range that the codes cover, or their column's own."""
        rounded = self._rounded(x)
        low, high = np.transpose(ranges) if ranges else (self.word.low, self.highest_code)
        outside = (rounded < low) | (rounded > high)
        return int(np.count_nonzero(outside & ~np.isnan(x) if self.has_missing_code else outside))

    def _rounded(self, x: Floats) -> Floats:
        across = (-1,) + (1,) * (x.ndim - 2)
        offset = np.reshape([column.offset for column in self.columns], across)
        gain = np.reshape([column.gain for column in self.columns], across)
        if x.ndim == 2:
            x = np.where(np.isnan(x), [column.missing or 0 for column in self.columns], x)
        with np.errstate(over="ignore"):  # infinity clips like any other large value
            rounded: Floats = np.floor((x - offset) * gain + 0.5)
        return rounded


def are_codes(x: Floats, word: Word) -> bool:
    """Whether they are all whole numbers that the word holds."""
    return all(np.array_equal(own, np.rint(own).clip(word.low, word.high)) for own in batches(x))


def typical_range(x: Floats, y: Integers, sources: Integers | None = None) -> tuple[Floats, Floats]:
    """Each column's 1st to 99th percentile, so that outliers do not use up the codes.

    The range also covers the middle of every class, since a rare class may be the outliers. The
    middle of under five examples may be one of them, so the range reaches it in doubling steps.
    """
    sources = row_numbers(x) if sources is None else sources
    groups = (group.T for group in column_groups(x)) if x.ndim == 2 else [x]
    low, high = np.hstack([_typical_range(group, y, sources) for group in groups])
    return low, high


def _typical_range(x: Floats, y: Integers, sources: Integers) -> tuple[Floats, Floats]:
    axes = (0, *range(2, x.ndim))
    with warnings.catch_warnings(action="ignore"):  # a class may lack a column altogether
        first, last = low, high = np.nanpercentile(x, [1, 99], axis=axes)
        for label in np.unique(y):
            lower = upper = np.nanmedian(x[y == label], axis=axes)
            if len(np.unique(sources[y == label])) < FEWEST_EXAMPLES:
                lower = first - _doubled(first - lower, last - first)
                upper = last + _doubled(upper - last, last - first)
            low, high = np.fmin(low, lower), np.fmax(high, upper)
        flat = low == high
        return np.where(flat, np.nanmin(x, axes), low), np.where(flat, np.nanmax(x, axes), high)


def row_numbers(x: Floats) -> Integers:
    """A number for each example, which equal examples share."""
    seen: dict[bytes, int] = {}
    digests = (hashlib.sha256(row.tobytes()).digest() for row in x)
    return np.array([seen.setdefault(digest, len(seen)) for digest in digests], np.int64)


def _doubled(distance: Floats, span: Floats) -> Floats:
    """The first of a quarter of the span, a half, the whole and so on to cover each distance."""
    unit = np.where(span > _NARROWEST, span / 4, np.minimum(1.0, _power_of_two(distance)))
    steps = 2.0 ** np.ceil(np.log2(np.fmax(distance / unit, 1)))
    return np.where(distance > 0, unit * steps, 0.0)


def _power_of_two(values: Floats) -> Floats:
    """The largest that is no larger."""
    return np.ldexp(0.5, np.frexp(values)[1])


def discreet(marks: Floats, x: Floats, spans: Floats, sources: Integers | None = None) -> Floats:
    """The marks, but those that together spell a row go to a grid of four to eight steps a span.

    `marks` are the columns' low ends, high ends and middles, or NaN. One row may be the largest in
    every column, or the middle one of a small table.
    """
    sources = row_numbers(x) if sources is None else sources
    telling = np.zeros(marks.shape, bool)
    held: list[tuple[int, int, Integers]] = []
    exact, near, varied = np.zeros(len(x), int), np.zeros(len(x), int), 0
    for index, column in enumerate(columns_of(x)):
        # Flags tell nothing of a row, unless the table is hardly more than two rows.
        varied += len(np.unique(column)) > min(2, len(x) // 2)
        for counts, reach in ((exact, 0), (near, _NEAR * spans[index])):
            told = np.zeros(len(x), bool)
            for kind, mark in enumerate(marks[:, index]):
                rows = _few_at(column, mark, reach, sources)
                rows = rows if len(rows) else _few_at(column, mark, 0, sources)
                told[rows] = True
                held.append((kind, index, rows))
            counts += told
    most = (2 * near > varied) & (near >= min(2, x.shape[1]))  # one cell of several is no row
    spelt = most | (exact >= _TELLING_COLUMNS)
    for kind, index, rows in held:
        telling[kind, index] |= spelt[rows].any()
    step = _power_of_two(np.where(spans > _NARROWEST, spans, np.abs(marks[2])) / 4)
    low, high, middle = marks / step
    return np.where(telling, step * [np.floor(low), np.ceil(high), np.rint(middle)], marks)


def _few_at(column: Floats, mark: float, reach: float, sources: Integers) -> Integers:
    """The rows within reach of the mark, or none if they are many people's."""
    rows = np.flatnonzero(np.abs(column - mark) <= reach)
    # The first few mostly settle it.
    are_few = all(len(set(sources[some])) < FEWEST_EXAMPLES for some in (rows[:_SOME_ROWS], rows))
    return rows if are_few else np.arange(0)
