"""What a design that finds events makes of a set's runs, beside the set's annotations."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from evolith.data.beat_metrics import IGNORED, BeatMarks, Pairs
from evolith.data.dataset import Dataset, Indices
from evolith.data.decisions import CodedRuns
from evolith.data.labels import label_key
from evolith.data.matching import UNMATCHED, match, tolerance_samples
from evolith.data.runs import Runs, annotations_of
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.running import events_in
from evolith.model.triggered import Triggered
from evolith.tools import progress


class Detections(NamedTuple):
    """In one run."""

    samples: Indices  # at which the circuit gives them
    places: Indices  # at which it takes them to have happened
    scores: Integers  # events × labels

    @classmethod
    def of(cls, design: Design, codes: Integers) -> Self:
        if design.detector:
            samples, scores = (model := Triggered(design)).decisions(codes)
            return cls(samples, samples - model.delay_samples, scores)
        assert design.events
        samples, features = events_in(design, codes)
        places = samples - design.events.delay_samples
        return cls(samples, places, design.events.class_scores(features))

    @property
    def outputs(self) -> Indices:
        outputs: Indices = self.scores.argmax(axis=1) + 1
        return outputs

    def sample_outputs(self, length: int) -> Indices:
        """For every sample of the run."""
        outputs = np.zeros(length, np.int64)
        outputs[self.samples] = self.outputs
        return outputs


class RunOrigin(NamedTuple):
    recording: str  # or else its subject, or its number
    start_s: float


def is_raw(data: Dataset) -> bool:
    """Whether its windows only stand for its runs, as `raw_signal.py` makes them."""
    return data.samples == 1 and data.labels is None


def detections_on(design: Design, coded: CodedRuns) -> list[Detections]:
    found = []
    with progress.task("Playing the runs", sum(map(len, coded.codes))) as advance:
        for codes in coded.codes:
            found.append(Detections.of(design, codes))
            advance(len(codes))
    return found


def annotated_marks(data: Dataset, runs: Runs, labels: Sequence[str]) -> list[BeatMarks]:
    """A bare detector has one label, which then stands for every other."""
    every = annotations_of(data, runs)
    if len(labels) == 1:
        return [BeatMarks(places, np.where(names == "", IGNORED, 1)) for places, names in every]
    data.class_indices(labels)  # which refuses a window of another class
    code = {label_key(label): number for number, label in enumerate(labels, 1)}
    return [
        BeatMarks(places, np.array([code.get(label_key(n), IGNORED) for n in names.tolist()], int))
        for places, names in every
    ]


def paired(
    data: Dataset, runs: Runs, labels: Sequence[str], detected: Sequence[BeatMarks]
) -> list[Pairs]:
    """For each run, within the stretches that the set stands for."""
    annotated = annotated_marks(data, runs, labels)
    assert runs.covered and data.rate_hz
    tolerance = tolerance_samples(data.rate_hz)
    return [
        Pairs.of(ours, theirs, tolerance, spans)
        for ours, theirs, spans in zip(annotated, detected, runs.covered, strict=True)
    ]


def origins_of(data: Dataset, runs: Runs) -> list[RunOrigin]:
    windows = np.unique(runs.run, return_index=True)[1]
    names = runs.subjects if data.recordings is None else data.recordings[windows]
    starts_s = np.zeros(len(windows))
    if data.times_s is not None and data.rate_hz:
        starts_s = data.times_s[windows] - (runs.last[windows] + 1 - data.samples) / data.rate_hz
    return [
        RunOrigin(f"run {number + 1}" if names is None else str(names[number]), start_s)
        for number, start_s in enumerate(starts_s.tolist())
    ]


def at_windows(data: Dataset, runs: Runs, found: Sequence[Detections]) -> tuple[Indices, Integers]:
    """The output and the scores for each window's beat, or 0 if that was missed.

    A window that was not cut around a beat takes the last event within it.
    """
    outputs = np.zeros(len(data), np.int64)
    scores = np.zeros((len(data), found[0].scores.shape[1]), np.int64)
    for number, each in enumerate(found):
        windows = np.flatnonzero(runs.run == number)
        firsts = runs.last[windows] + 1 - data.samples
        if data.beat_at is None or not data.rate_hz:
            latest = np.searchsorted(each.places, runs.last[windows], "right") - 1
            chosen = np.where(latest >= np.searchsorted(each.places, firsts), latest, UNMATCHED)
        else:
            own = firsts + data.beat_at
            beats = np.union1d(own, runs.beats[number].places if runs.beats else own)
            partners = match(beats, each.places, tolerance_samples(data.rate_hz))
            chosen = partners[np.searchsorted(beats, own)]
        windows, chosen = windows[chosen != UNMATCHED], chosen[chosen != UNMATCHED]
        outputs[windows], scores[windows] = each.outputs[chosen], each.scores[chosen]
    return outputs, scores
