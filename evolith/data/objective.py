"""How much each class counts: in training, in every choice, and in the score that leads."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Floats, Indices
from evolith.model.bounds import NamedObjective
from evolith.model.large_tables import columns_of

Objective = (
    NamedObjective | tuple[float, ...] | None
)  # or each class's weight; or the default weights
BALANCED = "balanced accuracy"
ONE_IN_TWENTY = 1.645  # standard errors


def class_weights(y: Indices, classes: int, objective: Objective = None) -> Floats:
    """What an example of each class weighs. The examples' weights average 1."""
    if objective == "accuracy":
        weights = np.ones(classes)
    elif objective == "balanced":
        weights = 1 / np.maximum(np.bincount(y, minlength=classes), 1)
    else:
        weights = np.array(objective or default_weights(y, classes))
    normalised: Floats = weights / weights[y].mean()
    return normalised


def default_weights(y: Indices, classes: int, x: Floats | None = None) -> tuple[float, ...]:
    """A rare class is lifted, so that it cannot be ignored, but within two limits.

    The classes other than the largest share one lift, to half of its weight, so that many rare
    classes cannot outvote the common ones. And a few examples are little evidence of where their
    class lies, so each weighs at most as many as there are. The rows of a table `x` tell more.
    """
    sizes = np.maximum(np.bincount(y, minlength=classes), 1).astype(float)
    lifts, most = sizes.max() / (2 * max(classes - 1, 1)) / sizes, sizes.copy()
    if x is not None and x.ndim == 2:
        for label in np.flatnonzero(lifts > np.sqrt(sizes)):
            most[label] **= 2 if _stands_out(x, y == label) else 0.5
    return tuple(np.clip(lifts, 1, most).tolist())


def _stands_out(x: Floats, members: NDArray[np.bool_]) -> bool:
    """Whether one comparison with a constant finds the members with an F1 of a half or more."""
    for column in (sign * each for each in columns_of(x) for sign in (1, -1)):
        own = np.sort(column[members & ~np.isnan(column)])
        found = np.searchsorted(own, own, "right")
        called = np.searchsorted(np.sort(column), own, "right")
        if np.any(2 * found >= (called + members.sum()) / 2):
            return True
    return False


@dataclass(frozen=True)
class Measure:
    """The share of decisions that are right, where an example counts as its class's weight."""

    name: str
    weights: tuple[float, ...]

    @classmethod
    def of(cls, y: Indices, classes: int, objective: Objective = None) -> Self:
        """What a fit on the examples `y` optimises."""
        weights = class_weights(y, classes, objective)
        relative = tuple((weights / weights.min()).tolist())
        return cls(BALANCED, relative) if objective == "balanced" else cls.weighted(relative)

    @classmethod
    def weighted(cls, weights: tuple[float, ...]) -> Self:
        return cls("weighted accuracy" if len(set(weights)) > 1 else "accuracy", weights)

    def score(self, y: Indices, decided: Indices) -> float:
        return float(np.average(decided == y, weights=np.take(self.weights, y)))

    def best_constant(self, y: Indices) -> int:
        """The class to give always, if the inputs are to be ignored."""
        return int(np.bincount(y, np.take(self.weights, y)).argmax())

    def trivial(self, y: Indices) -> float:
        """The score of a circuit that ignores its inputs."""
        return self.score(y, np.full_like(y, self.best_constant(y)))

    def chance(self, y: Indices) -> float:
        """The score that luck alone rarely passes: one time in twenty."""
        weights, trivial = np.take(self.weights, y), self.trivial(y)
        examples = weights.sum() ** 2 / (weights**2).sum()
        return float(trivial + ONE_IN_TWENTY * np.sqrt(trivial * (1 - trivial) / examples))
