"""Annotated stretches on which to try chips that find beats, whose every output must be read."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evolith.data.beat_metrics import IGNORED, NO_BEAT, BeatMarks
from evolith.data.dataset import Dataset
from evolith.data.decisions import CodedRuns
from evolith.data.detections import annotated_marks
from evolith.data.matching import UNMATCHED, inverse, match, tolerance_samples
from evolith.data.runs import runs_of
from evolith.errors import InputError
from evolith.model.design import Design
from evolith.model.device import NO_ANSWER
from evolith.model.port import Integers

_MOST_SAMPLES = 2**19  # every chip of a batch keeps its outputs at all of them
_STRETCH = 2**16  # samples that a chip takes from reset


@dataclass(frozen=True)
class BeatTrial:
    """`runs` are stretches from all over a set, with a window at each sample.

    The examples are their beats.
    """

    runs: CodedRuns
    annotated: list[BeatMarks]
    delay_samples: int
    tolerance: int

    @classmethod
    def of(cls, design: Design, data: Dataset) -> Self:
        runs = runs_of(data)
        marks = annotated_marks(data, runs, design.labels)
        assert runs.covered and data.rate_hz and design.events
        spans = [
            (run, first, min(first + _STRETCH, stop))
            for run, own in enumerate(runs.covered)
            for start, stop in own.tolist()
            for first in range(start, stop, _STRETCH)
        ]
        step = -(-sum(stop - first for _, first, stop in spans) // _MOST_SAMPLES)
        samples, annotated = [], []
        for run, first, stop in spans[::step]:
            inside = slice(*np.searchsorted(marks[run].places, [first, stop]))
            annotated.append(BeatMarks(marks[run].places[inside] - first, marks[run].codes[inside]))
            samples.append(runs.samples[run][first:stop])
        if all(np.all(each.codes == IGNORED) for each in annotated):
            raise InputError(f"{data.source}: it has too few labelled beats to try a chip on")
        lengths = list(map(len, samples))
        every_sample = replace(
            runs,
            samples=samples,
            run=np.repeat(np.arange(len(samples)), lengths),
            last=np.concatenate([np.arange(length) for length in lengths]),
            subjects=None,
            beats=None,
            covered=None,
        )
        coded = CodedRuns(every_sample, [design.scaling.codes(each) for each in samples])
        return cls(coded, annotated, design.events.delay_samples, tolerance_samples(data.rate_hz))

    @property
    def y(self) -> Integers:
        codes = np.concatenate([each.codes for each in self.annotated])
        y: Integers = codes[codes != IGNORED] - 1
        return y

    @property
    def run(self) -> Integers:
        """Of each beat."""
        counts = [np.count_nonzero(each.codes != IGNORED) for each in self.annotated]
        return np.repeat(np.arange(len(counts)), counts)

    def classes(self, outputs: Integers) -> Integers:
        """Each beat's, from the output at each sample. It is `NO_ANSWER` if the beat was missed,
        or is the nearest to a false detection."""
        each_run = np.split(
            outputs, np.cumsum([len(each) for each in self.runs.codes[:-1]], dtype=int)
        )
        return np.concatenate(list(map(self._classes, self.annotated, each_run)))

    def _classes(self, annotated: BeatMarks, outputs: Integers) -> Integers:
        samples, beats = np.flatnonzero(outputs > NO_BEAT), annotated.places
        if not len(beats):
            return beats
        places = samples - self.delay_samples
        partners = match(beats, places, self.tolerance)
        classes = np.append(outputs[samples] - 1, NO_ANSWER)[partners]
        false = places[inverse(partners, len(places)) == UNMATCHED]
        classes[np.searchsorted((beats[:-1] + beats[1:]) // 2, false)] = NO_ANSWER
        scored: Integers = classes[annotated.codes != IGNORED]
        return scored
