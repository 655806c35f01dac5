"""What a comparator with hysteresis decides, for every threshold at once."""

import numpy as np
from numba import njit

from evolith.model.port import Integers


@njit(cache=True)
def held_margins(margins: Integers, width: int, start: int) -> Integers:
    """For one run: an alarm of that `width` gives class 1 just where these are above its level.

    They follow the margins upwards at once, and downwards only once the slack is taken up.
    """
    held = np.empty_like(margins)
    value = np.iinfo(np.int64).max if start else np.iinfo(np.int64).min
    for sample, margin in enumerate(margins):
        value = held[sample] = min(max(value, margin), margin + width)
    return held
