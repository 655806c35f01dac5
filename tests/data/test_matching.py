"""The matching of detections to annotations, beside wfdb's own."""

import numpy as np
import pytest
import wfdb
from wfdb.processing import compare_annotations

from evolith.data.matching import UNMATCHED, inverse, match, tolerance_samples

TOLERANCE = 54


def by_wfdb(annotated, detected):
    """Its window excludes its ends."""
    return compare_annotations(annotated, detected, TOLERANCE + 1).matching_sample_nums


def spoilt(annotated, rng, jitter):
    kept = annotated[rng.random(len(annotated)) > 0.15]
    extra = rng.integers(0, annotated[-1], 1 + len(annotated) // 4)
    return np.unique(np.r_[kept + rng.integers(-jitter, jitter + 1, len(kept)), extra])


@pytest.mark.parametrize("record", ["203", "207", "232"])
def test_it_equals_wfdb_on_real_annotations(record, real_data):
    annotated = np.unique(wfdb.rdann(str(real_data / "mitdb" / record), "atr").sample)
    detected = spoilt(annotated, np.random.default_rng(int(record)), 70)
    ours = match(annotated, detected, TOLERANCE)
    assert 0.5 < np.mean(ours != UNMATCHED) < 0.9
    assert np.array_equal(ours, by_wfdb(annotated, detected))


def test_it_equals_wfdb_in_crowds_except_that_no_detection_counts_twice():
    rng, twice = np.random.default_rng(0), 0
    for _ in range(600):
        annotated = rng.integers(1, rng.choice([30, 110, 300]), rng.integers(1, 14)).cumsum()
        detected = spoilt(annotated, rng, rng.choice([3, 56, 120]))
        theirs = by_wfdb(annotated, detected)
        repeats = np.setdiff1d(np.arange(len(theirs)), np.unique(theirs, return_index=True)[1])
        twice += np.any(theirs[repeats] != UNMATCHED)
        theirs[repeats] = UNMATCHED
        assert np.array_equal(match(annotated, detected, TOLERANCE), theirs)
    assert twice


def test_150_ms_is_near_enough_and_no_more():
    assert tolerance_samples(360) == TOLERANCE
    partners = match(np.array([100, 1000, 2000, 3000]), np.array([46, 945, 2054, 3055]), TOLERANCE)
    assert partners.tolist() == [0, UNMATCHED, 2, UNMATCHED]
    assert inverse(partners, 4).tolist() == [0, UNMATCHED, 2, UNMATCHED]


def test_either_side_may_be_empty():
    some, none = np.array([5]), np.array([], np.int64)
    assert match(some, none, TOLERANCE).tolist() == [UNMATCHED]
    assert match(none, some, TOLERANCE).tolist() == []
