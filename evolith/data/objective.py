"""How much each class counts: in training, in every choice, and in the score that leads."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from evolith.data.dataset import Floats, Indices

Objective = Literal["accuracy", "balanced"] | None  # None lies between the two
ONE_IN_TWENTY = 1.645  # standard errors


def class_weights(y: Indices, classes: int, objective: Objective = None) -> Floats:
    """What an example of each class weighs. The examples' weights average 1.

    By default a rare class is lifted so that it cannot be ignored, within two limits. The classes
    other than the largest share one lift, to half of its weight, so that many rare classes cannot
    outvote the common ones. And an example counts for no more than its class has examples, since
    a few are little evidence of where their class lies.
    """
    sizes = np.maximum(np.bincount(y, minlength=classes), 1)
    weights = np.ones(classes)
    if objective == "balanced":
        weights /= sizes
    elif objective is None:
        weights = np.clip(sizes.max() / (2 * max(classes - 1, 1)) / sizes, 1, sizes)
    normalised: Floats = weights / weights[y].mean()
    return normalised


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
        return (
            cls("balanced accuracy", relative)
            if objective == "balanced"
            else cls.weighted(relative)
        )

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
