"""Holding a table of tens of millions of values, and passing over it without copying it whole."""

from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value", bound=np.generic)

_LARGE, _BATCH = 2**22, 2**19  # values
_COLUMNS_AT_ONCE = 16  # a line of the processor's cache
_MODEST = 2**24  # so that sums of squares stay finite in single precision


def compacted(x: NDArray[Any]) -> NDArray[Any]:
    """As doubles; but a large table in single precision, if that changes no value."""
    is_large = x.ndim == 2 and x.size >= _LARGE
    fits = is_large and all(map(fits_single_precision, batches(x)))
    return np.asarray(x, np.float32 if fits else np.float64)


def fits_single_precision(x: NDArray[Any]) -> bool:
    if x.dtype.kind != "f" and x.dtype.itemsize <= 2:
        return True
    with np.errstate(over="ignore"):
        single = x.astype(np.float32)
    return bool(np.all((single == x) & (np.abs(single) <= _MODEST) | np.isnan(single)))


def batches(x: NDArray[Value], values: int = _BATCH) -> list[NDArray[Value]]:
    """Views of some rows each, with about so many values."""
    return np.array_split(x, max(min(len(x), 1 + x.size // values), 1))


def column_groups(x: NDArray[Any]) -> Iterator[NDArray[np.float64]]:
    """A table's columns, a few at a time, as columns × rows of doubles."""
    for first in range(0, x.shape[1], _COLUMNS_AT_ONCE):
        group = np.ascontiguousarray(x[:, first : first + _COLUMNS_AT_ONCE])
        yield np.ascontiguousarray(group.T, np.float64)


def columns_of(x: NDArray[Any]) -> Iterator[NDArray[np.float64]]:
    """Far quicker to work on than the rows of `x.T`, whose values lie apart in memory."""
    for group in column_groups(x):
        yield from group
