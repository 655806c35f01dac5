"""Which detection belongs to which annotation, by the rule of wfdb's `compare_annotations`."""

import numpy as np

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
    from evolith.data.matching_kernel import walk

    partners: Indices = walk(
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
