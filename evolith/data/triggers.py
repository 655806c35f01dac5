"""A set's windows cut again, where a detector really triggers: late, early, or for no beat."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evolith.data.dataset import Dataset, Indices
from evolith.data.decisions import CodedRuns
from evolith.data.matching import UNMATCHED, inverse, match, tolerance_samples
from evolith.data.runs import annotations_of, checked_runs
from evolith.model.detector import FramingDetector


def at_triggers(data: Dataset, detector: FramingDetector, usual_label: str) -> Dataset:
    """A window for each trigger that belongs to one of the set's windows, with that one's label.

    A false trigger belongs to the nearest annotated beat, and gets `usual_label`, so that a
    classifier learns to raise no alarm for it. Thus a part of a set gives only its own triggers,
    though its runs are whole. A beat that the detector misses has no window.
    """
    (runs, codes), stored = CodedRuns.of(detector.scaling, data), checked_runs(data)
    annotated = annotations_of(data, runs)
    assert data.rate_hz and data.beat_at is not None
    after, pieces = data.samples - 1 - data.beat_at, []
    for run, (beats, run_codes) in enumerate(zip(annotated, codes, strict=True)):
        found, rows = detector.events(run_codes), np.flatnonzero(runs.run == run)
        owners = inverse(match(beats.places, found, tolerance_samples(data.rate_hz)), len(found))
        is_false = owners == UNMATCHED
        owners[is_false] = _nearest(beats.places, found[is_false])
        row_of = np.full(len(beats.places), UNMATCHED)
        row_of[_nearest(beats.places, runs.last[rows] - after)] = rows
        is_whole = (data.beat_at <= found) & (found + after < len(run_codes))
        kept = is_whole & (row_of[owners] != UNMATCHED)
        pieces.append((row_of[owners[kept]], found[kept] + after, is_false[kept]))
    rows, lasts, is_false = map(np.concatenate, zip(*pieces, strict=True))
    moved, late = data.subset(rows), lasts - runs.last[rows]
    ends = stored.ends[rows] + late
    windows = sliding_window_view(stored.samples, data.samples, axis=0)[ends + 1 - data.samples]
    return replace(
        moved,
        x=windows.astype(np.float64),
        labels=np.where(is_false, usual_label, moved.required_labels()),
        times_s=None if moved.times_s is None else moved.times_s + late / data.rate_hz,
        runs=replace(stored, ends=ends),
    )


def _nearest(rising: Indices, places: Indices) -> Indices:
    return np.searchsorted((rising[:-1] + rising[1:]) / 2, places)
