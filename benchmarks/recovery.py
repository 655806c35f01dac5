"""What a sensor's mishaps do to a run, and how well a detector finds events after them."""

import numpy as np

from evolith.data.detections import Detections
from evolith.data.matching import UNMATCHED, match, tolerance_samples
from evolith.model.design import Design

RECOVERY_S, _BEFORE_S, _MISHAP_S, _AFTER_S = 10, 20, 30, 30
PLAYED_S = _BEFORE_S + _MISHAP_S + RECOVERY_S + _AFTER_S
MISHAPS = ("none", "flat line", "upper rail", "lower rail", "tenfold", "a tenth", "from tenfold")


def spoilt(codes: np.ndarray, mishap: str, design: Design) -> np.ndarray:
    """The last change comes at the same time in each. Only `tenfold` and `a tenth` then last."""
    word, middle, rate_hz = design.scaling.word, np.median(codes, axis=0), design.framing.rate_hz
    first, stop = (round(s * rate_hz) for s in (_BEFORE_S, _BEFORE_S + _MISHAP_S))
    part = slice(stop, None) if mishap in ("tenfold", "a tenth") else slice(first, stop)
    gain = {"none": 1, "tenfold": 10, "from tenfold": 10, "a tenth": 0.1}.get(mishap, 0)
    level = {"upper rail": word.high, "lower rail": word.low}.get(mishap, middle)
    codes = codes.copy()
    codes[part] = np.rint(level + gain * (codes[part] - middle)).clip(word.low, word.high)
    return codes


def counts_after(
    design: Design, samples: np.ndarray, places: np.ndarray, mishap: str
) -> np.ndarray:
    """Matched, annotated and detected events, from `RECOVERY_S` after the last change."""
    rate_hz = design.framing.rate_hz
    first, stop = (PLAYED_S - _AFTER_S) * rate_hz, PLAYED_S * rate_hz
    codes = design.scaling.codes(samples[: round(stop + rate_hz)])
    found = Detections.of(design, spoilt(codes, mishap, design)).places
    partners = match(places, found, tolerance_samples(rate_hz))
    is_found, counts = partners != UNMATCHED, (first <= places) & (places < stop)
    false = np.delete(found, partners[is_found])
    matched = np.count_nonzero(is_found & counts)
    return np.array([matched, counts.sum(), matched + ((first <= false) & (false < stop)).sum()])
