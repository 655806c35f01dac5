"""Runs pieced together from the windows of a set that keeps none."""

from typing import NamedTuple

import numpy as np

from evolith.data.dataset import Dataset, Floats, Indices

_OFF_GRID = 1e-3  # of a sample


class Stitched(NamedTuple):
    """The first three are as in `StoredRuns`."""

    samples: Floats
    edges: Indices
    ends: Indices
    how: str  # the end of a sentence


def stitched(data: Dataset, *, trust_times: bool) -> Stitched:
    """Windows that overlap are joined if all overlaps agree. Nothing can bear out the times of
    those that only abut, so they are joined only on trust."""
    if data.times_s is None or data.rate_hz is None:
        return _apart(data, "each window is a run of its own")
    recording, starts = _recording_numbers(data), data.times_s * data.rate_hz
    order = np.lexsort((starts, recording))
    exact = np.minimum(np.diff(starts[order]), data.samples + 1)
    steps = np.rint(exact)
    reach = data.samples - 1
    joins = (np.diff(recording[order]) == 0) & (
        (steps <= reach) | (trust_times & (np.abs(exact - data.samples) < _OFF_GRID))
    )
    if not joins.any():
        return _apart(data, "each window is a run of its own, since none joins the next")
    fresh = np.r_[data.samples, np.where(joins, steps, data.samples)].astype(np.int64)
    stops = fresh.cumsum()
    samples = np.empty((stops[-1], data.x.shape[1]))
    for row, count, stop in zip(order.tolist(), fresh.tolist(), stops.tolist(), strict=True):
        window, known = data.x[row].T, data.samples - count
        if not np.array_equal(samples[stop - data.samples : stop - count], window[:known]):
            cause = f"window {row + 1:,} differs from the one that its time overlaps"
            return _apart(data, f"each window is a run of its own, since {cause}")
        samples[stop - count : stop] = window[known:]
    ends = np.empty_like(stops)
    ends[order] = stops - 1
    edges = np.r_[0, stops[:-1][~joins], stops[-1]]
    how = f"its windows were joined by their times into {len(edges) - 1:,}"
    return Stitched(samples, edges, ends, f"{how} {'run' if len(edges) == 2 else 'runs'}")


def _apart(data: Dataset, how: str) -> Stitched:
    edges = np.arange(len(data) + 1) * data.samples
    return Stitched(data.x.swapaxes(1, 2).reshape(-1, data.x.shape[1]), edges, edges[1:] - 1, how)


def _recording_numbers(data: Dataset) -> Indices:
    """In the order in which they appear. Two subjects share no recording, whatever its name."""
    keys = np.zeros(len(data), np.int64)
    if data.recordings is not None:
        keys += np.unique(data.recordings, return_inverse=True)[1] * len(data)
    if data.groups is not None:
        keys += data.subject_indices()
    _, firsts, member = np.unique(keys, return_index=True, return_inverse=True)
    numbers: Indices = firsts[member]
    return numbers
