"""Which stretches of a recording to show along time, and what a design did in them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evolith.data.dataset import Dataset, Floats, Indices
from evolith.data.labels import label_key
from evolith.data.runs import Runs, runs_of
from evolith.data.unseen import Novelty
from evolith.model.design import Design
from evolith.model.port import Integers

_WINDOWS_LONG = 40  # enough to hold several events, and few enough to see the signal
_MOST_STRETCHES = 3


class Spell(NamedTuple):
    """A time for which one class holds."""

    start: float
    stop: float
    label: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Stretch:
    """A part of one run. Times are in seconds from its recording's start, or else in samples."""

    name: str
    classes: int  # among its windows
    times: Floats
    samples: Floats  # samples × channels
    reset: float  # the time at which the run began
    settled: float
    decided_at: Floats  # every sample's time, or for a framed design that of each window's end
    features: Integers | None  # of a streaming design
    scores: Integers
    truth: list[Spell]
    decisions: list[Spell]


def stretches(design: Design, scored: Novelty) -> list[Stretch]:
    """By the labels alone: the stretch in which the classes are most evenly mixed, and then others
    for the classes that it lacks. There are none for a table, or for windows that lie apart."""
    data = scored.for_scoring
    if data.x.ndim != 3:
        return []
    runs = runs_of(data)
    if not design.has_state and len(runs.samples) == len(data):
        return []
    y = data.class_indices(design.labels)
    pieces, lacking, found = _pieces(scored, runs), np.unique(y), list[Stretch]()
    while len(lacking) and len(found) < _MOST_STRETCHES:
        mixed = (_most_mixed(rows, runs, y, lacking, data.samples) for rows in pieces)
        _, rows = max(mixed, key=lambda pair: pair[0])
        lacking = np.setdiff1d(lacking, y[rows])
        found.append(_stretch(design, data, runs, rows, y[rows]))
    return found


def _pieces(scored: Novelty, runs: Runs) -> list[Indices]:
    """The scored windows in the order of time, parted where a run ends or others lie between."""
    whole, order = scored.data, np.lexsort((runs.last, runs.run))
    parts = np.diff(runs.run[order]) != 0
    if scored.held_out and whole.times_s is not None:
        keys = (whole.times_s, whole.groups, whole.recordings)
        rank = np.lexsort([key for key in keys if key is not None]).argsort()
        parts |= np.diff(rank[scored.held_out.test[order]]) != 1
    return np.split(order, np.flatnonzero(parts) + 1)


def _most_mixed(
    rows: Indices, runs: Runs, y: Indices, classes: Indices, window: int
) -> tuple[float, Indices]:
    """Square roots of the counts favour many classes, in even shares."""
    ends = runs.last[rows]
    stops = np.searchsorted(ends, ends + (_WINDOWS_LONG - 1) * window, "right")
    counts = np.vstack([0 * classes, np.cumsum(y[rows, None] == classes, axis=0)])
    mixture = np.sqrt(counts[stops] - counts[:-1]).sum(axis=1)
    best = np.flatnonzero(mixture == mixture.max())
    first = best[len(best) // 2]  # which puts a short event in the middle
    return mixture[first], rows[first : stops[first]]


def _stretch(design: Design, data: Dataset, runs: Runs, rows: Indices, y: Indices) -> Stretch:
    run, ends, rate_hz = runs.run[rows[0]], runs.last[rows], data.rate_hz or 1
    window = data.samples - (data.runs.held if data.runs else 0)
    first, stop = max(ends[0] + 1 - window, 0), ends[-1] + 1
    starts_s = data.times_s if data.rate_hz else None
    reset = 0 if starts_s is None else starts_s[rows[0]] - first / rate_hz
    times = reset + np.arange(first, stop) / rate_hz
    end_times, hop_s, features = times[ends - first], (data.hop or window) / rate_hz, None
    if design.has_state:
        features = design.features(design.scaling.codes(runs.samples[run][:stop]))
        features, scores = features[first:], design.classifier.scores(features)[first:]
        decisions = _spells(times, scores.argmax(axis=1), 1 / rate_hz)
        labelled = _spells(end_times - hop_s, y, hop_s)  # up to the end, where a window is judged
    else:
        scores = design.scores(design.scaling.codes(data.x[rows]))
        decisions = _spells(end_times, scores.argmax(axis=1), hop_s)
        labelled = _spells(end_times, y, hop_s)
    recording = "" if data.recordings is None else str(data.recordings[rows[0]])
    subject = "" if runs.subjects is None else str(runs.subjects[run])
    events = (
        _events(design, data, recording) if starts_s is not None and data.beat_at is None else []
    )
    return Stretch(
        name=recording or subject or f"run {run + 1}",
        classes=len(np.unique(y)),
        times=times,
        samples=runs.samples[run][first:stop],
        reset=reset,
        settled=reset + design.settling_samples / rate_hz,
        decided_at=times if design.has_state else end_times,
        features=features,
        scores=scores,
        truth=[e for e in events if e.stop > times[0] and e.start < times[-1]] or labelled,
        decisions=decisions,
    )


def _events(design: Design, data: Dataset, recording: str) -> list[Spell]:
    index = {label_key(label): number for number, label in enumerate(design.labels)}
    return [
        Spell(event.start_s, event.stop_s, index[label_key(event.label)])
        for event in data.events
        if event.recording == recording and label_key(event.label) in index
    ]


def _spells(times: Floats, classes: Indices, step: float) -> list[Spell]:
    """Each class holds until the next time, unless that is well over a `step` away."""
    apart = np.diff(times) > 1.5 * step
    stops = np.r_[np.where(apart, times[:-1] + step, times[1:]), times[-1] + step]
    firsts = np.flatnonzero(np.r_[True, apart | (np.diff(classes) != 0)])
    lasts = np.r_[firsts[1:], len(times)] - 1
    return list(map(Spell, times[firsts].tolist(), stops[lasts].tolist(), classes[firsts].tolist()))
