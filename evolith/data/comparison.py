"""Whether one model's lead over another, on the same examples, is more than luck."""

import numpy as np

from evolith.data.dataset import Floats, Indices

CLEARLY = 2.0  # standard errors
ABOUT_AS_ACCURATE = 0.005


def leads(gains: Floats, weights: Floats, errors: float, clusters: Indices | None = None) -> bool:
    """Whether the weighted mean of each example's gain is over so many standard errors.

    Neighbouring windows, and one subject's, err together; so each of the `clusters` counts once.
    """
    gap = np.average(gains, weights=weights)
    deviations = weights * (gains - gap)
    spread = np.linalg.norm(deviations if clusters is None else np.bincount(clusters, deviations))
    return bool(gap > errors * spread / weights.sum())
