"""From measured values to the circuit's integers: a converter's gain and offset."""

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evolith.errors import InputError
from evolith.model.frozen import Frozen
from evolith.model.port import MAX_SAMPLES, Integers, Port, Word

Floats = NDArray[np.float64]
_NARROWEST = 1e-150  # a column within this span is constant, so that its gain stays finite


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

    @classmethod
    def spanning(
        cls, x: Floats, names: Sequence[str], word: Word, low: Floats, high: Floats
    ) -> Self:
        """Map each column's `low`..`high` to the word. Integers that fit go in unchanged."""
        columns = []
        for index, name in enumerate(names):
            values = x[:, index][~np.isnan(x[:, index])]
            if not len(values):
                raise InputError(f"column {name!r} has no value in the training part")
            missing = float(np.quantile(values, 0.5, method="lower")) if x.ndim == 2 else None
            if np.all((values == np.rint(values)) & (word.low <= values) & (values <= word.high)):
                columns.append(Column(name=name, missing=missing))
                continue
            span = float(high[index] - low[index])
            gain = (word.high - word.low) / (span if span > _NARROWEST else 1.0)
            offset = low[index] - word.low / gain
            columns.append(Column(name=name, offset=offset, gain=gain, missing=missing))
        return cls(columns=tuple(columns), word=word, samples=x.shape[2] if x.ndim == 3 else None)

    @property
    def gives(self) -> Port:
        return Port(words=(self.word,) * len(self.columns), samples=self.samples)

    def codes(self, x: Floats) -> Integers:
        return np.clip(self._rounded(x), self.word.low, self.word.high).astype(np.int64)

    def clipped(self, x: Floats) -> int:
        """How many values lie outside the range that the codes cover."""
        rounded = self._rounded(x)
        return int(np.count_nonzero((rounded < self.word.low) | (rounded > self.word.high)))

    def _rounded(self, x: Floats) -> Floats:
        across = (-1,) + (1,) * (x.ndim - 2)
        offset = np.reshape([column.offset for column in self.columns], across)
        gain = np.reshape([column.gain for column in self.columns], across)
        if x.ndim == 2:
            x = np.where(np.isnan(x), [column.missing or 0 for column in self.columns], x)
        with np.errstate(over="ignore"):  # infinity clips like any other large value
            rounded: Floats = np.floor((x - offset) * gain + 0.5)
        return rounded


def typical_range(x: Floats, y: Integers) -> tuple[Floats, Floats]:
    """Each column's 1st to 99th percentile, so that outliers do not use up the codes.

    The range also covers the middle of every class, since a rare class may be the outliers.
    """
    axes = (0, *range(2, x.ndim))
    with warnings.catch_warnings(action="ignore"):  # a class may lack a column altogether
        low, high = np.nanpercentile(x, [1, 99], axis=axes)
        for label in np.unique(y):
            middle = np.nanmedian(x[y == label], axis=axes)
            low, high = np.fmin(low, middle), np.fmax(high, middle)
        flat = low == high
        return np.where(flat, np.nanmin(x, axes), low), np.where(flat, np.nanmax(x, axes), high)
