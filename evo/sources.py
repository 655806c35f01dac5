"""Whom each example comes from, so that no number in a design rests on one person."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evolith.evo.remembered import remembered
from evolith.model.port import Integers
from evolith.model.scaling import FEWEST_EXAMPLES, Floats, row_numbers

_MANY_VALUES = 10
_MOST_COLUMNS, _SORTINGS, _KEYS = 64, 32, 3
_BY_CHANCE = 0.01  # other rows that are expected to agree as well with a row


def sources_of(x: Floats, subjects: Integers | None) -> Integers:
    """A number for each example: its subject's, if there are five. Else rows share a number
    where they seem to be one person's, and windows where they are equal."""
    if subjects is not None and len(np.unique(subjects)) >= FEWEST_EXAMPLES:
        return subjects
    numbers = row_numbers(x)
    if x.ndim != 2:
        return numbers
    return _alike(x, np.unique(numbers, return_index=True)[1])[numbers]


@remembered
def _alike(x: Floats, rows: Integers) -> Integers:
    """Joins those `rows` that agree exactly in half of their many-valued columns, not by chance.

    Sorting by a few of those columns makes neighbours of them, without comparing all pairs.
    """
    rng, values, surprises = np.random.default_rng(0), [], []
    for index in rng.permutation(x.shape[1]):
        _, own, counts = np.unique(x[rows, index], return_inverse=True, return_counts=True)
        if len(counts) >= _MANY_VALUES:
            values.append(own.astype(np.int32))
            # A value that most rows have, such as a blank pixel, is no sign of one person.
            surprises.append(np.log(len(rows) / counts[own]) * (counts[own] <= len(rows) / 5))
        if len(values) == _MOST_COLUMNS:
            break
    if not values:
        return np.arange(len(rows))
    table, surprise, pairs = np.column_stack(values), np.column_stack(surprises), []
    is_sign = surprise != 0
    for _ in range(_SORTINGS):
        order = np.lexsort(table[:, rng.permutation(len(values))[:_KEYS]].T)
        telling = (np.diff(table[order], axis=0) == 0) & is_sign[order[1:]]
        mostly = np.flatnonzero(2 * telling.sum(axis=1) >= len(values))
        evidence = (telling[mostly] * surprise[order[1:][mostly]]).sum(axis=1)
        joined = mostly[evidence > np.log(len(rows) / _BY_CHANCE)]
        pairs.append([order[1:][joined], order[:-1][joined]])
    one, other = np.hstack(pairs)
    links = coo_array((np.ones(len(one)), (one, other)), shape=(len(rows), len(rows)))
    numbers = connected_components(links, directed=False)[1]
    # A pair is more often chance, and cannot make up most of five.
    return np.where(np.bincount(numbers)[numbers] > 2, numbers, len(rows) + np.arange(len(rows)))
