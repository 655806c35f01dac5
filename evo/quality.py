"""How closely features follow their reference."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolith.model.scaling import Floats


def feature_quality(reference: Floats, features: NDArray[Any]) -> Floats:
    """For each column, the share of the reference's variance that the features explain, once
    their gain and offset are the best. A constant reference counts as wholly explained."""
    wanted, given = reference - reference.mean(axis=0), features - features.mean(axis=0)
    lengths = (wanted**2).sum(axis=0) * (given**2).sum(axis=0)
    explained = (wanted * given).sum(axis=0) ** 2 / np.where(lengths > 0, lengths, 1)
    return np.where(np.ptp(reference, axis=0) > 0, explained, 1.0)
