"""Which detection belongs to which annotation, by the rule of wfdb's `compare_annotations`."""

import numpy as np
from numba import njit

from evolith.data.dataset import Indices

TOLERANCE_S = 0.15  # as ANSI/AAMI EC57 has it for heartbeats
UNMATCHED = -1


def tolerance_samples(rate_hz: float) -> int:
    return int(TOLERANCE_S * rate_hz + 1e-9)


def match(annotated: Indices, detected: Indices, tolerance: int) -> Indices:
    """For each annotation, the index of its detection, or `UNMATCHED`. Both are rising sample
    numbers of one run, and a pair lies at most `tolerance` apart.

    Each annotation in turn takes the nearest detection that is left. If that is nearer to the
    next annotation, and that one's nearest too, it takes the detection before it.
    """
    partners: Indices = _walk(
        np.ascontiguousarray(annotated, np.int64),
        np.ascontiguousarray(detected, np.int64),
        int(tolerance),
    )
    return partners


def inverse(partners: Indices, detections: int) -> Indices:
    """For each detection, the index of its annotation, or `UNMATCHED`."""
    owners, found = np.full(detections, UNMATCHED), np.flatnonzero(partners != UNMATCHED)
    owners[partners[found]] = found
    return owners


@njit(cache=True, nogil=True)
def _walk(annotated: Indices, detected: Indices, tolerance: int) -> Indices:
    partners = np.full(len(annotated), UNMATCHED)
    first, taken = 0, UNMATCHED  # the first detection that is left, and the last that was matched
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
