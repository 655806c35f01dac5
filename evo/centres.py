"""Points for an RBF machine to measure distances to. A design stores them, so none is a row."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from evolith.model.port import Integers, Word
from evolith.model.scaling import FEWEST_EXAMPLES

_FEWEST_DRAWS = 64
_NEAR = 2**7  # within this share of a word's range in every column, a point is as good as a row


def centres_for(
    rows: Integers,
    y: Integers,
    sample: Integers,
    word: Word,
    count: int,
    seed: int,
    sources: Integers | None = None,
) -> Integers:
    """Candidates to stand in for the support vectors, of which `count` are wanted.

    They are the means of groups of neighbours of one class, among `rows[sample]`. Where those are
    too few, points drawn from nothing but the columns' means and deviations join them. Rows with
    the same number in `sources` are one person's.
    """
    distinct = sample[np.unique(rows[sample], axis=0, return_index=True)[1]]
    if sources is None or len(np.unique(sources)) < FEWEST_EXAMPLES:
        sources = np.arange(len(rows))
    classes = (distinct[y[distinct] == label] for label in np.unique(y))
    means = [
        group.mean(axis=0) for own in classes for group in neighbourhoods(rows[own], sources[own])
    ]
    shape = (max(2 * count, _FEWEST_DRAWS), rows.shape[1])
    draws = np.random.default_rng(seed).normal(rows.mean(axis=0), rows.std(axis=0), shape)
    points = np.rint([*means, *draws]).clip(word.low, word.high).astype(np.int64)
    drawn = np.arange(len(points)) >= len(means)
    kept = ~_telling(points, drawn, rows, (1 << word.bits) // _NEAR)
    if np.count_nonzero(kept & ~drawn) >= count:
        kept &= ~drawn
    return np.unique(points[kept], axis=0)


def neighbourhoods(rows: Integers, sources: Integers | None = None) -> list[Integers]:
    """Groups of five to nine rows that lie together, each row from another source. They share no
    row, so that no difference of their means leaves one. From the outside in, or the last group
    would be of stragglers."""
    if len(rows) < FEWEST_EXAMPLES:
        return []
    sources = np.arange(len(rows)) if sources is None else sources
    x = rows - rows.mean(axis=0)
    squares, free = (x**2).sum(axis=1), np.ones(len(x), bool)
    groups: list[Integers] = []
    for _ in range(len(x) // FEWEST_EXAMPLES - 1):
        outermost = x[np.where(free, squares, -1).argmax()]
        distances = np.where(free, squares - 2 * x @ outermost, np.inf)
        members = np.argpartition(distances, FEWEST_EXAMPLES)[:FEWEST_EXAMPLES]
        if len(set(sources[members])) < FEWEST_EXAMPLES:
            members = _one_each(np.argsort(distances)[: free.sum()], sources)[:FEWEST_EXAMPLES]
        if len(members) < FEWEST_EXAMPLES:
            return groups
        free[members] = False
        groups.append(rows[members])
    last = _one_each(np.flatnonzero(free), sources)
    return [*groups, rows[last]] if len(last) >= FEWEST_EXAMPLES else groups


def _one_each(order: Integers, sources: Integers) -> Integers:
    """The first row of each source, in the same order."""
    return order[np.sort(np.unique(sources[order], return_index=True)[1])]


def _telling(
    points: Integers, drawn: NDArray[np.bool_], rows: Integers, near: int
) -> NDArray[np.bool_]:
    """Which points give a row away: rounded to values that the columns take, they are at one.

    If most drawn points are too, the rows fill their space and being at one tells nothing. Then
    only an exact match counts, unless most drawn points are even that.
    """
    tree = KDTree(np.unique(rows, axis=0))
    rounded = np.column_stack(list(map(_nearest, points.T, rows.T)))
    for seen, reach in ((rounded, near), (points, 0)):
        hits: NDArray[np.bool_] = tree.query_ball_point(seen, reach, np.inf, return_length=True) > 0
        if hits[drawn].mean() <= 1 / 2:
            return hits
    return np.zeros_like(drawn)


def _nearest(values: Integers, column: Integers) -> Integers:
    taken = np.unique(column)
    nearest: Integers = taken[np.searchsorted((taken[1:] + taken[:-1]) / 2, values)]
    return nearest
