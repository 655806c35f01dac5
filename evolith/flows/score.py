"""What a design decides, and how often it is right."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from evolith.data.beat_metrics import NO_BEAT, BeatMarks, BeatMetrics, Pairs
from evolith.data.dataset import Dataset, Indices
from evolith.data.decisions import CodedRuns, scores_on
from evolith.data.detections import at_windows, detections_on, is_raw, origins_of, paired
from evolith.data.events import EventMetrics, measure_events
from evolith.data.inputs import Data, data_for
from evolith.data.labels import indices_of
from evolith.data.runs import Runs, annotations_of
from evolith.data.split import Split
from evolith.data.unseen import Novelty, Standing
from evolith.errors import InputError
from evolith.flows.approximation import Comparison, Own, compare
from evolith.flows.lean import made_lean
from evolith.flows.measure import Figures, Yardstick
from evolith.model.bounds import Lean
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.wording import split_in_words

MISSED = "(missed)"  # the label of a window whose beat was not found
_STRETCHES = 10


@dataclass(frozen=True, kw_only=True)
class Caveats:
    """Where the data did not reach the circuit as it was meant to."""

    clipped: int  # values outside the range that the codes cover, or that a stream reads
    unsettled: int = 0  # windows that end before a streaming circuit has settled after its reset
    note: str | None = None  # on runs that are not the recordings' own

    @classmethod
    def of(cls, design: Design, data: Dataset, coded: CodedRuns | None) -> Self:
        """A streaming design needs `coded`."""
        if not coded:
            return cls(clipped=sum(map(design.scaling.clipped, data.batches())))
        runs = coded.runs
        if design.detector:
            return cls(clipped=sum(map(design.scaling.clipped, runs.samples)), note=runs.note)
        return cls(
            clipped=sum(
                design.scaling.clipped(each, design.stages[0].ranges()) for each in runs.samples
            ),
            unsettled=int(np.count_nonzero(runs.last + 1 < design.settling_samples)),
            note=runs.note,
        )


@dataclass(frozen=True)
class RunTrace:
    """Each sample's `i__payload` in hex, and its `o__payload`, from reset."""

    codes: list[str]
    outputs: list[int]


@dataclass(frozen=True, kw_only=True)
class FoundEvent:
    """The circuit gives it `delay_samples` after `sample`."""

    recording: str
    time_s: float | None  # from the recording's start
    label: str
    run: int
    sample: int  # of that run


@dataclass(frozen=True, kw_only=True)
class Prediction(Caveats):
    """One entry for each example. A streaming design is read at the last sample of each window.

    One that finds events is read where it gives the window's beat. If it missed that, the label
    is `MISSED`, and the output and the scores are 0.
    """

    labels: list[str]
    classes: list[int]  # the circuit's output
    scores: list[list[int]]  # of each class; the first highest wins
    codes: list[str] | list[list[str]]  # its input in hex; for a frame, each beat's
    runs: list[RunTrace] | None  # for a streaming design
    events: list[FoundEvent] | None = None


@dataclass(frozen=True, kw_only=True)
class Score(Figures, Caveats):
    """`part` says what was scored."""

    part: Standing
    overlap: float = 0  # if partly seen, about what share of the training examples was given
    split: str | None
    groups: tuple[str, ...]  # the subjects that were scored
    labels: tuple[str, ...]
    positive: str
    events: EventMetrics | None = None  # for continuous recordings
    # For a design that finds events. Its examples are the annotated beats.
    beats: BeatMetrics | None = None
    records: dict[str, BeatMetrics] | None = None
    beat_interval_s: float | None = None  # the median, between annotations
    # For GP features that approximate a reference; `approximation.Comparison` explains them.
    feature_quality: float | None = None
    unaware: Figures | None = None
    reference: Figures | None = None

    def basis(self) -> str:
        whose = f" of {', '.join(self.records or self.groups)}" if self.groups else ""
        what = "beats" if self.beats else "examples"
        return {
            "held-out": f"{self.examples:,} held-out {what} ({split_in_words(self.split or '')})",
            "new": f"all {self.examples:,} {what} given{whose} (not the data set of the fit)",
            "unknown": f"all {self.examples:,} {what} given; the design does not record whether "
            "its training saw them",
            "partly seen": f"all {self.examples:,} {what} given; they include about "
            f"{100 * self.overlap:.0f} % of the training examples, so these figures may flatter",
            "training": f"the {self.examples:,} training {what}; there is no held-out part, "
            "so these figures flatter",
        }[self.part]


def explain(design: Design) -> list[str]:
    """What the circuit computes, a line at a time: its equations or its rules."""
    return design.explain()


def predict(
    design: Design, data: Data, *, with_codes: bool = True, lean: Lean | None = None
) -> Prediction:
    """Without the codes, long recordings take far less time and memory. With `lean`, they are
    laid out for such an export.

    A design that finds events also takes a recording's path, or an array of samples × channels.
    """
    dataset, design = data_for(design, data, end_to_end=True), made_lean(design, lean)
    if design.finds_events:
        return _events_predicted(design, dataset, with_codes)
    coded = CodedRuns.of(design.scaling, dataset) if design.has_state else None
    codes, runs = list[list[str]](), None
    if coded and with_codes:
        outputs = list[Integers]()

        def traced(run: Integers) -> Integers:
            scores = design.scores(run)
            outputs.append(scores.argmax(axis=1))
            return scores

        scores = coded.read(traced)
        runs = list(map(partial(_trace, design), coded.codes, outputs))
        codes = [[code] for code in _last_codes(runs, coded.runs)]
    else:
        scores = coded.scores(design) if coded else scores_on(design, dataset)
        for batch in dataset.batches() if with_codes else ():
            codes += design.takes.to_hex(design.scaling.codes(batch))
    classes = scores.argmax(axis=1).tolist()
    return Prediction(
        labels=[design.labels[index] for index in classes],
        classes=classes,
        scores=scores.tolist(),
        codes=codes if design.takes.is_stream else [beat for (beat,) in codes],
        runs=runs,
        **vars(Caveats.of(design, dataset, coded)),
    )


def _events_predicted(design: Design, data: Dataset, with_codes: bool) -> Prediction:
    assert design.stream_scaling
    coded = CodedRuns.of(design.stream_scaling, data)
    found, names, rate_hz = detections_on(design, coded), (MISSED, *design.labels), data.rate_hz
    events = [
        FoundEvent(
            recording=origin.recording,
            time_s=origin.start_s + place / rate_hz if rate_hz else None,
            label=names[output],
            run=number,
            sample=place,
        )
        for number, (origin, each) in enumerate(
            zip(origins_of(data, coded.runs), found, strict=True)
        )
        for place, output in zip(each.places.tolist(), each.outputs.tolist(), strict=True)
    ]
    runs = None
    if with_codes:
        outputs = (
            each.sample_outputs(len(codes)) for each, codes in zip(found, coded.codes, strict=True)
        )
        runs = list(map(partial(_trace, design), coded.codes, outputs))
    caveats = Caveats.of(design, data, coded)
    if is_raw(data):  # it has no windows
        blank = replace(caveats, unsettled=0)
        return Prediction(
            labels=[], classes=[], scores=[], codes=[], runs=runs, events=events, **vars(blank)
        )
    classes, scores = at_windows(data, coded.runs, found)
    return Prediction(
        labels=[names[output] for output in classes.tolist()],
        classes=classes.tolist(),
        scores=scores.tolist(),
        codes=_last_codes(runs, coded.runs) if runs else [],
        runs=runs,
        events=events,
        **vars(caveats),
    )


def _trace(design: Design, codes: Integers, outputs: Integers) -> RunTrace:
    """A long run of one channel repeats its codes, so each is spelt once."""
    distinct, member = codes, np.arange(len(codes))
    if codes.shape[1] == 1:
        values, member = np.unique(codes[:, 0], return_inverse=True)
        distinct = values[:, None]
    assert design.stream_scaling
    spelt = np.array([beat for (beat,) in design.stream_scaling.gives.to_hex(distinct)], object)
    return RunTrace(spelt[member].tolist(), outputs.tolist())


def _last_codes(traces: list[RunTrace], runs: Runs) -> list[str]:
    return [traces[run].codes[at] for run, at in zip(runs.run, runs.last, strict=True)]


def score(
    design: Design, data: Data, y: ArrayLike | None = None, *, reference: Own | None = None
) -> Score:
    """Metrics of the integer design. Given the data of the fit, on its held-out part.

    A design does not keep a `reference` of the user's own, so its quality needs it again.
    """
    novelty = Novelty.of(design, data_for(design, data, y, labelled=True, end_to_end=True))
    found = scored(design, novelty.data, novelty.held_out, Yardstick.of(design), reference)
    method = novelty.split.method if novelty.split else None
    return replace(found, part=novelty.standing, split=method, overlap=novelty.overlap)


def scored(
    design: Design,
    data: Dataset,
    split: Split | None,
    yardstick: Yardstick,
    reference: Own | None = None,
) -> Score:
    """On the held-out part of `split`, or else on all. The yardstick may know more classes than
    the design does, which then never gives them."""
    among = np.isin(np.arange(len(data)), split.test) if split else None
    data = data.subset(split.test) if split else data
    coded = CodedRuns.of(design.stream_scaling, data) if design.stream_scaling else None
    made = partial(
        Score,
        part="held-out" if split else "new",
        split=split.method if split else None,
        groups=data.subjects(),
        labels=yardstick.labels,
        positive=yardstick.positive,
        **vars(Caveats.of(design, data, coded)),
    )
    if coded and design.finds_events:
        figures, beats, records = _beats_scored(design, data, coded, yardstick)
        interval_s = _beat_interval_s(data, coded.runs)
        return made(**vars(figures), beats=beats, records=records, beat_interval_s=interval_s)
    own = coded.scores(design) if coded else scores_on(design, data)
    scores = np.full((len(data), len(yardstick.labels)), own.min() - 1)
    scores[:, indices_of(np.array(design.labels), yardstick.labels, data.source)] = own
    alarms = scores.argmax(axis=1) == yardstick.labels.index(yardstick.positive)
    knows_all = own.shape == scores.shape
    return made(
        **vars(yardstick.figures(data, scores)),
        **vars(compare(design, data, reference, among) if knows_all else Comparison()),
        events=measure_events(data, alarms, yardstick.positive),
    )


def _beats_scored(
    design: Design, data: Dataset, coded: CodedRuns, yardstick: Yardstick
) -> tuple[Figures, BeatMetrics, dict[str, BeatMetrics]]:
    runs, labels = coded.runs, yardstick.labels
    annotations_of(data, runs)  # before the runs are played
    codes = np.r_[NO_BEAT, 1 + indices_of(np.array(design.labels), labels, data.source)]
    found = [BeatMarks(each.places, codes[each.outputs]) for each in detections_on(design, coded)]
    pairs = Pairs.joined(each_run := paired(data, runs, labels, found))
    if not np.any(pairs.annotated != NO_BEAT):
        raise InputError(f"{data.source}: none of its annotated beats has a label to score")
    confusions = defaultdict[str, Integers](lambda: np.zeros((1 + len(labels),) * 2, np.int64))
    for origin, own in zip(origins_of(data, runs), each_run, strict=True):
        confusions[origin.recording] += own.confusion(len(labels))
    return (
        yardstick.beat_figures(pairs, _clusters(runs, each_run)),
        BeatMetrics.of(pairs.confusion(len(labels)), labels),
        {name: BeatMetrics.of(confusion, labels) for name, confusion in confusions.items()},
    )


def _beat_interval_s(data: Dataset, runs: Runs) -> float | None:
    intervals = np.concatenate([np.diff(each.places) for each in annotations_of(data, runs)])
    return float(np.median(intervals)) / data.rate_hz if len(intervals) and data.rate_hz else None


def _clusters(runs: Runs, each_run: list[Pairs]) -> Indices:
    """Beats that are not independent: a subject's, or else those of a stretch of time."""
    run = np.repeat(np.arange(len(each_run)), [len(each.places) for each in each_run])
    if runs.subjects is not None and len(set(runs.subjects[run])) > 1:
        return np.unique(runs.subjects[run], return_inverse=True)[1]
    order = np.lexsort((np.concatenate([each.places for each in each_run]), run))
    return order.argsort() * min(_STRETCHES, len(run)) // len(run)
