"""Examples that are copies of one another, and so must stay on one side of every split."""

import hashlib

import numpy as np
from numpy.typing import NDArray

_FEW_VALUES = 16
_ORDINARY = 5  # repeats that chance alone would give


def twin_sets(x: NDArray[np.float64]) -> NDArray[np.int64]:
    """For each example, the first that has the same inputs, whatever its label.

    A table of a few coarse columns repeats its rows by chance, and so will the data that a circuit
    meets. Such rows are separate observations, as are the flat windows of a silent sensor: to hold
    all of them out would hide a case from the search.
    """
    # Adding zero merges -0 with 0.
    digests = np.array([hashlib.sha256((row + 0.0).tobytes()).digest()[:16] for row in x], "S16")
    _, first, member, copies = np.unique(
        digests, return_index=True, return_inverse=True, return_counts=True
    )
    if len(first) == len(x):
        return first[member]
    if x.ndim == 2:
        ordinary = _expected_copies(x, copies[member]) >= _ORDINARY
    else:
        ordinary = ~np.ptp(x, axis=2).any(axis=1)
    return np.where(ordinary, np.arange(len(x)), first[member])


def _expected_copies(x: NDArray[np.float64], copies: NDArray[np.int64]) -> NDArray[np.float64]:
    """Of each row, if the columns were drawn independently."""
    expected = np.full(len(x), float(len(x)))
    for column in x.T:
        values, member, counts = np.unique(column, return_inverse=True, return_counts=True)
        # Where a column has many values, a row's own copies must not make its value look common.
        expected *= (counts[member] - copies * (len(values) > _FEW_VALUES)) / len(x)
    return expected
