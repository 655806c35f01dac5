"""Examples that are copies of one another, and so must stay on one side of every split."""

from collections.abc import Iterable
from hashlib import sha256
from itertools import zip_longest
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from evolith.model.large_tables import batches, column_groups, columns_of

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]

_FEW_VALUES = 16
_ORDINARY = 5  # repeats that chance alone would give
_COMMONPLACE = 0.05  # of a table
_IDENTIFYING = 3  # columns of many values
_DRIFTING, _DRIFT_ROWS = 0.8, 10_000  # the correlation of neighbours, among the first rows

_DIMENSIONS, _LARGEST_HUDDLE, _PROBES = 8, 32, 1000
_FEW_PAIRS = 2_000_000  # are compared in less time than it takes to import a k-d tree
_ISOLATION = 8  # times as far to the nearest other example as to the farthest in a huddle
_NEAR_ROW, _NEAR_WINDOW = 0.1, 0.03  # of the table's spread, and of the window's own


def twin_sets(x: Floats, y: Indices) -> Indices:
    """For each example, the first of which it is a copy or nearly one, even of another class."""
    twins = exact_twins(x)
    if x.ndim == 2 and (same := _same_but_for_noise(x)) is not None:
        twins = same
    firsts, member = np.unique(twins, return_inverse=True)
    near = firsts[_huddles(x if len(firsts) == len(x) else x[firsts])][member]
    # A huddle that holds a whole class is just a tight class.
    labels, huddles = np.unique([y, near], axis=1)
    return np.where(np.isin(near, huddles[np.bincount(labels)[labels] == 1]), twins, near)


def rows_drift(x: Floats, y: Indices) -> bool:
    """Whether each row of a table is much like the one before, as a logger's are, in most of the
    columns that have many values. Being sorted by class or by one column does not count."""
    alike = []
    for column in map(np.nan_to_num, columns_of(x[:_DRIFT_ROWS])):
        if len(np.unique(column)) > _FEW_VALUES:
            own = y[: len(column)]
            rest = column - (np.bincount(own, column) / np.maximum(np.bincount(own), 1))[own]
            alike.append(np.sum(rest[1:] * rest[:-1]) > _DRIFTING * np.sum(rest**2))
    return bool(sum(alike) >= max(_IDENTIFYING, len(alike) / 2))


def row_hashes(x: Floats, labels: Iterable[str] = ()) -> NDArray[np.bytes_]:
    """One for each example. Saved designs hold these, so they must never change."""
    rows = ((row.astype("<f8") + 0.0).tobytes() for row in x)  # adding zero merges -0 with 0
    both = zip_longest(rows, map(str.encode, labels), fillvalue=b"")
    return np.array([sha256(row + label).digest()[:16] for row, label in both], "S16")


def exact_twins(x: Floats) -> Indices:
    """For each example, the first that has the same inputs.

    A table of a few coarse columns repeats its rows by chance, and so will the data that a circuit
    meets. Such rows are separate observations, as are the flat windows of a silent sensor: to hold
    all of them out would hide a case from the search.
    """
    _, first, member, copies = np.unique(
        row_hashes(x), return_index=True, return_inverse=True, return_counts=True
    )
    if len(first) == len(x):
        return first[member]
    ordinary = _by_chance(x, copies[member]) if x.ndim == 2 else ~np.ptp(x, axis=2).any(axis=1)
    return np.where(ordinary, np.arange(len(x)), first[member])


def _by_chance(x: Floats, copies: Indices) -> NDArray[np.bool_]:
    """Whether columns that were drawn independently would repeat a row about as often."""
    expected = np.full(len(x), float(len(x)))
    for column in columns_of(x):
        if expected.max() < _ORDINARY:  # it only falls
            break
        values, member, counts = np.unique(column, return_inverse=True, return_counts=True)
        # Where a column has many values, a row's own copies must not make its value look common.
        expected *= (counts[member] - copies * (len(values) > _FEW_VALUES)) / len(x)
    plausible = (copies <= 2 * expected) | (copies >= _COMMONPLACE * len(x))
    return np.asarray((expected >= _ORDINARY) & plausible)


def _same_but_for_noise(x: Floats) -> Indices | None:
    """Twins in all the columns that repeat, as one patient's visits are, if most rows have one."""
    if all(map(_is_coarse, column_groups(x))):
        return None
    values = np.array([len(np.unique(column)) for column in columns_of(x)])
    repeats = values <= len(x) / 2
    if repeats.all() or np.count_nonzero(repeats & (values > _FEW_VALUES)) < _IDENTIFYING:
        return None
    twins = exact_twins(x[:, repeats])
    return twins if len(np.unique(twins)) <= len(x) / 2 else None


def _is_coarse(columns: Floats) -> bool:
    """Whether they must repeat, being whole numbers in a short range. That needs no sorting."""
    return bool(np.ptp(columns) < columns.shape[1] // 2 and np.all(columns == np.rint(columns)))


def _huddles(x: Floats) -> Indices:
    """For each example, the first of a few that lie far nearer to each other than to any other,
    as copies do that were rounded or jittered."""
    alone = np.arange(len(x))
    if len(x) <= 2 * _LARGEST_HUDDLE:
        return alone
    places, reach = _places(x)

    def mates(rows: Indices) -> Indices:
        """For each of `rows`, the others of its huddle, and -1 in the remaining places."""
        distances, neighbours = _nearest(places, rows, _LARGEST_HUDDLE + 1)
        inner, outer = distances[:, 1:-1], distances[:, 2:]
        is_edge = (inner > 0) & (inner <= reach[rows, None]) & (outer >= _ISOLATION * inner)
        inside = np.logical_or.accumulate(is_edge[:, ::-1], axis=1)[:, ::-1]
        return np.where(inside, neighbours[:, 1:-1], -1)

    # In few dimensions some examples huddle by chance.
    by_chance = max(2 / _ISOLATION ** places.shape[1], 0.02)
    if np.mean(mates(alone[:: 1 + len(x) // _PROBES])[:, 0] >= 0) <= by_chance:
        return alone
    found = mates(alone)
    first = np.minimum(alone, np.where(found < 0, len(x), found).min(axis=1))
    return first[first] if len(np.unique(first)) > _FEW_VALUES else alone


def _nearest(places: Floats, rows: Indices, count: int) -> tuple[Floats, Indices]:
    """For each of `rows`, the distances to the nearest places, and which they are."""
    if len(rows) * len(places) > _FEW_PAIRS:
        from scipy.spatial import KDTree

        found: tuple[Floats, Indices] = KDTree(places).query(places[rows], count)
        return found
    squares = sum((axis[rows, None] - axis) ** 2 for axis in places.T)
    neighbours = np.argsort(squares, axis=1)[:, :count]
    return np.sqrt(np.take_along_axis(np.asarray(squares), neighbours, 1)), neighbours


def _places(x: Floats) -> tuple[Floats, Floats]:
    """Points in a few dimensions that keep the distances roughly, and how far a copy may lie."""
    if x.ndim == 2:
        x = np.nan_to_num(x) if np.isnan(x.min()) else x
        spread = np.concatenate([group.std(axis=1) for group in column_groups(x)])
        flat, scales = x, np.divide(1, spread, np.zeros_like(spread), where=spread > 0)
        reach = np.full(len(x), _NEAR_ROW * np.sqrt(np.count_nonzero(spread)))
    else:
        flat, scales = x.reshape(len(x), -1), np.ones(x[0].size)
        reach = _NEAR_WINDOW * np.sqrt([window.var(axis=1).sum() * x.shape[2] for window in x])
    if len(scales) <= _DIMENSIONS:
        return flat * scales, reach
    mixture = np.random.default_rng(0).normal(0, _DIMENSIONS**-0.5, (len(scales), _DIMENSIONS))
    weights = (scales[:, None] * mixture).T.copy()
    # Not BLAS, whose sums vary with the threads.
    places = [np.einsum("ev,dv->ed", rows.astype(float), weights) for rows in batches(flat)]
    return np.concatenate(places), reach
