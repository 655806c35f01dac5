"""How much each class counts in training."""

import numpy as np
from numpy.typing import NDArray

from evolith.model.port import Integers


def class_weights(y: Integers, classes: int) -> NDArray[np.float64]:
    """Weights that average 1 over the examples, and give each class at least half the total
    weight of the largest. A rare class cannot be ignored, and a mild imbalance stays as it is."""
    sizes = np.bincount(y, minlength=classes)
    weights = np.maximum(1, sizes.max() / np.maximum(sizes, 1) / 2)
    normalised: NDArray[np.float64] = weights / weights[y].mean()
    return normalised
