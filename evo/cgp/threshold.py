"""From sums to a class. Two classes have one sum, for the positive one; more have one each."""

import numpy as np
from numpy.typing import NDArray

from evolith.data.objective import Objective, class_weights
from evolith.model.graph.graph import GraphClassifier
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port
from evolith.model.scaling import Floats

_FINEST_WEIGHT = 4


def threshold(sums: Integers, is_positive: NDArray[np.bool_], weights: Floats) -> int:
    """What a positive must exceed: the middle of the gap with the best weighted accuracy."""
    values, places = np.unique(sums, return_inverse=True)
    gained = np.cumsum(np.bincount(places, np.where(is_positive, -weights, weights)))
    if len(values) == 1:
        return int(values[0])
    ties = np.flatnonzero(np.isclose(gained[:-1], gained[:-1].max()))
    best = ties[len(ties) // 2]
    return int(values[best] + values[best + 1]) // 2


def spread(sums: Integers, is_positive: NDArray[np.bool_]) -> float:
    """The standard deviation within the two sides, with that of rounding added."""
    return float(np.sqrt((sums[is_positive].var() + sums[~is_positive].var()) / 2 + 1 / 12))


def thresholded(
    port: Port, sums: Integers, y: Integers, positive: int, objective: Objective = None
) -> GraphClassifier:
    """Among more than two classes, the sum wins that is the most spreads above its threshold."""
    builder, weights = Builder(port), class_weights(y, max(len(port.words), 2), objective)[y]
    if len(port.words) == 1:
        # The first class wins a tie.
        level = builder.constant(threshold(sums[:, 0], y == positive, weights) + (positive == 0))
        pair = [level, builder.input(0)]
        return builder.classifier(pair if positive else pair[::-1])
    spreads, scores = [spread(column, y == label) for label, column in enumerate(sums.T)], []
    for label, column in enumerate(sums.T):
        # Against all the others together, any class is a rare one.
        own = y == label
        lift = max(1, weights[~own].sum() / 2 / weights[own].sum())
        level = builder.constant(threshold(column, own, weights * np.where(own, lift, 1)))
        weight = _few_bits(_FINEST_WEIGHT * max(spreads) / spreads[label])
        margin = builder.apply("sub", builder.input(label), level)
        scores.append(builder.apply("scale", margin, weight))
    return builder.classifier(scores)


def _few_bits(weight: float) -> int:
    """Rounded to three significant bits, so that multiplying by it takes one adder at most."""
    step = 1 << max(int(weight).bit_length() - 3, 0)
    return round(weight / step) * step
