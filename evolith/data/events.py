"""How a detector does on continuous recordings: by event, not by window."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Dataset, Floats
from evolith.data.labels import label_key

Mask = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class EventMetrics:
    events: int
    detected: int
    sensitivity: float | None
    latency_s: float | None  # the mean over detected events
    false_alarms: int
    hours: float
    false_alarms_per_hour: float


def measure_events(data: Dataset, alarms: Mask, positive: str) -> EventMetrics | None:
    """`alarms` marks the windows called positive. None unless the windows slide without thinning.

    An event is detected by the first alarm whose window overlaps it, at that window's end.
    A run of alarms is one false alarm if its first window overlaps no event.
    """
    if data.times_s is None or not data.rate_hz or data.beat_at is not None:
        return None
    names = np.full(len(data), "") if data.recordings is None else data.recordings
    order = np.lexsort((data.times_s, names))
    names, starts, alarms = names[order], data.times_s[order], alarms[order]
    sample_s = 1 / data.rate_hz
    stops = starts + data.samples * sample_s
    steps = np.where(names[1:] == names[:-1], np.diff(starts), np.inf)
    hop_s = data.hop * sample_s if data.hop else steps[steps > 0].min(initial=np.inf)
    follows = np.concatenate([[False], np.isclose(steps, hop_s, rtol=0, atol=sample_s)])
    if data.thinned or hop_s == np.inf or follows.mean() < 0.5:
        return None

    key = label_key(positive)
    if data.events:
        events = [
            (e.recording, e.start_s, e.stop_s) for e in data.events if label_key(e.label) == key
        ]
    else:
        labelled = np.array([label_key(label) == key for label in data.required_labels()[order]])
        events = [
            (names[run[0]], starts[run[0]], stops[run[-1]]) for run in _runs(labelled, follows)
        ]

    seen, latencies, in_event = 0, [], np.zeros(len(data), bool)
    for name, onset, end in events:
        first, last = np.searchsorted(names, name), np.searchsorted(names, name, "right")
        rows = first + _overlapping(starts[first:last], stops[first:last], onset, end, sample_s)
        in_event[rows] = True
        seen += len(rows) > 0
        if alarms[rows].any():
            # Where the scored stretch begins inside an event, the clock starts there.
            latencies.append(stops[rows][alarms[rows]][0] - max(onset, starts[rows[0]]))
    false_alarms = sum(not in_event[run[0]] for run in _runs(alarms, follows))
    hours = float(len(data) * hop_s / 3600)
    return EventMetrics(
        events=seen,
        detected=len(latencies),
        sensitivity=len(latencies) / seen if seen else None,
        latency_s=float(np.mean(latencies)) if latencies else None,
        false_alarms=false_alarms,
        hours=hours,
        false_alarms_per_hour=false_alarms / hours,
    )


def _overlapping(
    starts: Floats, stops: Floats, onset: float, end: float, sample_s: float
) -> NDArray[np.int64]:
    """The windows that share at least a sample with the event."""
    return np.flatnonzero((stops > onset + sample_s / 2) & (starts < end - sample_s / 2))


def _runs(marked: Mask, follows: Mask) -> list[NDArray[np.int64]]:
    rows = np.flatnonzero(marked)
    continues = follows[rows] & np.roll(marked, 1)[rows]
    return np.split(rows, np.flatnonzero(~continues))[1:]
