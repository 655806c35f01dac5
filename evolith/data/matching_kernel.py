"""The loop of `matching.match`, apart from it because Numba is slow to import."""

import numpy as np
from numba import njit

from evolith.data.dataset import Indices

_NONE = -1


@njit(cache=True, nogil=True)
def walk(annotated: Indices, detected: Indices, tolerance: int) -> Indices:
    partners = np.full(len(annotated), _NONE)
    first, taken = 0, _NONE  # the first detection that is left, and the last that was matched
    for number, place in enumerate(annotated):
        if first == len(detected):
            break
        own = _nearest(detected, first, place)
        if number + 1 < len(annotated):
            after = annotated[number + 1]
            is_nearer = abs(detected[own] - after) < abs(detected[own] - place)
            if is_nearer and _nearest(detected, first, after) == own:
                own -= 1
        # wfdb remembers only the annotation before, and so can give one detection to two.
        if own > taken and abs(detected[own] - place) <= tolerance:
            partners[number] = taken = own
        first = own + 1
    return partners


@njit(cache=True, nogil=True)
def _nearest(detected: Indices, first: int, place: int) -> int:
    """From `first` on; of two as near, the earlier."""
    best = first
    for number in range(first, len(detected)):
        if abs(detected[number] - place) < abs(detected[best] - place):
            best = number
        if detected[number] >= place:
            break
    return best
