"""Shifting the codes so that each input's top bit is its best question.

The top bit has the shortest way through a comparator, so it is the last to be cut off by faults.
"""

import numpy as np
from numpy.typing import NDArray

from evolith.evo.boost.committee import Committee
from evolith.evo.boost.task import BoostTask
from evolith.evo.boost.trees import best_thresholds
from evolith.model.port import Integers
from evolith.model.stages.boost import Boost

_MOST_CHANGED = 0.002  # of the training decisions, by weight


def centring_shifts(task: BoostTask, movable: NDArray[np.bool_]) -> Integers:
    """What to add to the codes of each `movable` column, for the trained `task.array`.

    A shift clips one end of the range. If the array's decisions need a threshold out there, the
    column moves only as far as keeps every threshold.
    """
    array, word, importance = task.array, task.array.word, task.class_weights[task.y]
    residuals = Committee(task, importance, ridge=1.0).residuals()
    best, gains = best_thresholds(task, residuals)
    wanted = np.where(movable & (gains > 0), (word.low + word.high) // 2 - best, 0)
    thresholds = np.array([tree.thresholds for tree in array.trees])
    used = thresholds < word.high
    shifts: Integers = wanted.clip(
        word.low - thresholds.min(axis=0, where=used, initial=word.high),
        word.high - 1 - thresholds.max(axis=0, where=used, initial=word.low),
    )
    decisions = array.run(task.x)[:, 0]
    for column in sorted(np.flatnonzero(shifts != wanted), key=lambda column: -gains[column]):
        tried = np.where(np.arange(array.inputs) == column, wanted, shifts)
        codes = (task.x + tried).clip(word.low, word.high)
        changed = shifted(array, tried).run(codes)[:, 0] != decisions
        if np.average(changed, weights=importance) <= _MOST_CHANGED:
            shifts = tried
    return shifts


def shifted(array: Boost, shifts: Integers) -> Boost:
    """For codes with `shifts` added. A threshold that nothing exceeds stays so."""
    word, old = array.word, np.array([tree.thresholds for tree in array.trees])
    new = np.where(old < word.high, (old + shifts).clip(word.low, word.high - 1), old).tolist()
    pairs = zip(array.trees, new, strict=True)
    return array.replace(trees=[tree._replace(thresholds=tuple(own)) for tree, own in pairs])
