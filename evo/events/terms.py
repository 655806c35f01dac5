"""What a term's genes mean. Its steps and its words' widths follow from the data."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evolith.evo.events import measures
from evolith.evo.events.detection import BANDS
from evolith.evo.events.observed import ObservedEvents
from evolith.evo.stream.formulas import (
    RECTIFIERS,
    WIDEST,
    Formula,
    above,
    channel,
    filtered,
    in_order,
    rectified,
    scaled,
)
from evolith.evo.stream.kernel import Array

_SIDES = ("scaled", *RECTIFIERS)
_HISTORIES = ("now", "previous", "usual")
_UNFILTERED, _ENVELOPE, _INTERVAL = range(len(BANDS), len(BANDS) + 3)  # after those of `BANDS`
_CHANNEL_BITS = 8  # of one that the detector does not read
_SAMPLED = 400  # events of each class, from which sizes are taken
_LARGE, _LARGEST = 0.75, 0.99  # quantiles of those
_COUNTS = 5  # bits, in which a large deviation is counted. With fewer, its median strays.
_USUAL_LEAK = 4
_LUCK = 0.0015
_EVERY_EVENT, _NO_MEDIAN = 3, 4  # lower patiences say how early an event may be, to be learnt from


class MeasureGenes(NamedTuple):
    channel: int
    coarseness: int  # bits dropped before the filter
    source: int
    is_rectified: int
    first: int
    last: int
    rounding: int  # bits dropped before the sum
    resolution: int
    patience: int

    @property
    def has_median(self) -> bool:
        return self.patience != _NO_MEDIAN


class TermGenes(NamedTuple):
    measure: MeasureGenes
    side: int
    reach: int
    bits: int
    history: int = 0


class _Gauge(NamedTuple):
    formula: Formula
    large: int  # 2^this codes
    middle: int = 0


class TermCode:
    """Makes, varies and decodes genes, for the events of one detector."""

    def __init__(self, observed: ObservedEvents, rng: np.random.Generator) -> None:
        self.observed, self.rng = observed, rng
        task, detector = observed.task, observed.detector
        self._views = [self._view(index) for index in range(len(task.port.words))]
        members = (np.flatnonzero(observed.y == label) for label in range(task.classes))
        self._sampled = np.concatenate([rng.permutation(each)[:_SAMPLED] for each in members])
        self._measures: dict[MeasureGenes, _Gauge] = {}
        timer = measures.interval(task.interval // detector.decimation)
        start = int(np.median(observed.values(timer)))
        self._lateness = measures.deviation(timer, start)
        self._slack = max(start.bit_length() - 5, 0) + timer.step
        ticks = range(detector.refractory + 1)
        self._ranges = (
            *(range(len(self._views)), range(3), range(_INTERVAL + 1), range(2), ticks, ticks),
            *(range(4), range(-1, 3), range(_NO_MEDIAN + 1)),
            *(range(len(_SIDES)), range(-2, 3), range(1, 6), range(len(_HISTORIES))),
        )

    def pool(self, measures: int) -> Iterator[TermGenes]:
        """The terms of the interval, and of so many random stretches."""
        timing = MeasureGenes(0, 0, _INTERVAL, 0, 0, 0, 0, 0, _EVERY_EVENT)
        for side in range(len(_SIDES)):
            for reach in (-1, 0):
                yield from (TermGenes(timing, side, reach, 3, n) for n in range(len(_HISTORIES)))
        for genes in sorted({self._random() for _ in range(measures)}):
            yield from (TermGenes(genes, side, 0, 3 + (not side)) for side in range(len(_SIDES)))

    def _random(self) -> MeasureGenes:
        rng, ticks = self.rng, len(self._ranges[4])
        own = in_order([self.observed.detector.envelope])[0].parameters[0]
        length = 1 if rng.random() < 0.3 else int(rng.integers(2, ticks + 1))
        first = int(rng.integers(ticks - length + 1) * rng.random() ** (length == 1))
        return MeasureGenes(
            channel=own if rng.random() < 0.3 else int(rng.integers(len(self._views))),
            coarseness=0,
            source=int(rng.integers(_INTERVAL)),
            is_rectified=int(rng.random() < 0.35),
            first=first,
            last=first + length - 1,
            rounding=0,
            resolution=0,
            patience=_NO_MEDIAN if rng.random() < 0.25 else 1,
        )

    def mutated(self, genes: TermGenes) -> TermGenes:
        values, rng = [*genes.measure, *genes[1:]], self.rng
        is_interval = genes.measure.source == _INTERVAL
        first = len(genes.measure) - 1 if is_interval else len(self._views) == 1
        for number in rng.permutation(range(first, len(values)))[: rng.geometric(0.6)]:
            allowed = self._ranges[number]
            near = values[number] + rng.choice((-1, 1)) * rng.integers(1, 2 + len(allowed) // 10)
            value = rng.choice(allowed) if rng.random() < 0.2 else near
            values[number] = int(np.clip(value, allowed[0], allowed[-1]))
        return TermGenes(MeasureGenes(*values[: len(genes.measure)]), *values[len(genes.measure) :])

    def decoded(self, genes: TermGenes) -> Formula:
        if genes.measure not in self._measures:
            self._measures[genes.measure] = self._measure(genes.measure)
        (term, large, middle), side = self._measures[genes.measure], _SIDES[genes.side]
        top = max(large + genes.reach, term.step + 1)
        if side == "scaled":
            term = scaled(term, top + 1 - genes.bits, top, middle)
        else:
            term = scaled(term, top - genes.bits, term.step + term.bits, middle) if middle else term
            term = rectified(side, term, top - genes.bits, top)
        match _HISTORIES[genes.history]:
            case "previous":
                return measures.previous(term)
            case "usual":
                return measures.usual(term, _USUAL_LEAK)
        return term

    def luck(self, genes: TermGenes) -> float:
        """The share of the loss that such a term may gain by luck, as the best of many.

        A size of deviation means the same for every wearer. A sign or a history may suit just a
        few, and a value without a median can tell the subjects apart.
        """
        measure, is_size = genes.measure, _SIDES[genes.side] == "magnitude"
        has_sign = measure.source < _ENVELOPE and not measure.is_rectified and not is_size
        is_absolute = not measure.has_median and self.observed.task.subjects > 1
        return _LUCK * (1 + 3 * has_sign + 3 * bool(genes.history) + 12 * is_absolute)

    def _measure(self, genes: MeasureGenes) -> _Gauge:
        observed, has_median = self.observed, genes.has_median
        if genes.source == _INTERVAL:
            timer = self._lateness.arguments[0]
            formula, middle = (
                (self._lateness, 0) if has_median else (timer, self._lateness.parameters[0])
            )
            large = self._bits(observed.values(formula) - middle, _LARGE)
            return _Gauge(formula, large + timer.step, _coarse(middle, large) << timer.step)
        source, (first, last) = self._source(genes), sorted((genes.first, genes.last))
        first = max(first, min(last, 1))
        sums = observed.sums(source, first, last + 1, source.step)
        middle = int(np.median(sums[:: 1 + len(sums) // 2000]))
        # Running medians are not known yet, but each subject's mean is near enough for a scale.
        apart = sums - (self._subject_means(sums) if has_median else middle)
        large = self._bits(apart, _LARGE)
        largest = max(self._bits(apart, _LARGEST), large) if has_median else self._bits(sums, 1)
        drop = max(large - _COUNTS + genes.resolution, largest + 1 - WIDEST, 0)
        fine = drop if first == last else min(genes.rounding, drop)
        bits = max(largest - drop + (has_median or source.low < 0), 2)
        formula = measures.stretch(
            source, first, last + 1, source.step + fine, source.step + drop, bits
        )
        if not has_median:
            return _Gauge(formula, large + source.step, _coarse(middle, large) << source.step)
        sums = observed.sums(source, first, last + 1, source.step + fine) >> drop - fine
        learns = None
        if genes.patience != _EVERY_EVENT:
            learns = above(self._lateness, -1 << self._slack + genes.patience)
        start = int(np.median(sums[:: 1 + len(sums) // 2000]))
        return _Gauge(measures.deviation(formula, start, learns), large + source.step)

    def _source(self, genes: MeasureGenes) -> Formula:
        if genes.source == _ENVELOPE:
            return self.observed.detector.envelope
        view = self._views[genes.channel]
        signal = scaled(view, view.step + genes.coarseness, view.step + view.bits)
        if genes.source == _UNFILTERED:
            return signal
        signal = filtered(BANDS[genes.source][0], signal, BANDS[genes.source][1])
        whole = signal.step + signal.bits
        return rectified("magnitude", signal, 0, whole) if genes.is_rectified else signal

    def _view(self, index: int) -> Formula:
        """A channel as the detector takes it, or else with room for all that it holds."""
        whole = channel(index, self.observed.task.word)
        first, second, *_ = in_order([self.observed.detector.envelope])
        if first == whole:
            return second
        values = self.observed.course.signals.sample(whole)
        middle = int(np.median(values))
        top = int(np.abs(values - middle).max()).bit_length() + 1
        return scaled(whole, top + 1 - _CHANNEL_BITS, top, _coarse(middle, top))

    def _subject_means(self, values: Array) -> Array:
        subjects, is_usual = self.observed.subjects, self.observed.y == self.observed.usual
        counts = np.maximum(np.bincount(subjects, is_usual), 1)
        means: Array = (np.bincount(subjects, values * is_usual) / counts)[subjects]
        return means

    def _bits(self, values: Array, quantile: float) -> int:
        """Of their sizes, where the classes weigh alike."""
        sizes = np.sort(np.abs(values[self._sampled]))
        return int(sizes[int(quantile * (len(sizes) - 1))]).bit_length()


def _coarse(value: int, bits: int) -> int:
    """Rounded to a quarter of 2^bits, since a constant with few bits set is cheap to subtract."""
    step = max(bits - 2, 0)
    return round(value / (1 << step)) << step
