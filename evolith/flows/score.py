"""What a design decides, and how often it is right."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from evolith.data.dataset import Dataset
from evolith.data.decisions import CodedRuns, scores_on
from evolith.data.events import EventMetrics, measure_events
from evolith.data.inputs import Data, data_for
from evolith.data.labels import indices_of
from evolith.data.runs import runs_of
from evolith.data.split import Split
from evolith.data.unseen import Novelty, Standing
from evolith.flows.approximation import Comparison, Own, compare
from evolith.flows.measure import Figures, Yardstick
from evolith.model.design import Design
from evolith.model.port import Integers


@dataclass(frozen=True, kw_only=True)
class Caveats:
    """Where the data did not reach the circuit as it was meant to."""

    clipped: int  # values outside the range that the codes cover, or that a stream reads
    unsettled: int = 0  # windows that end before a streaming circuit has settled after its reset
    note: str | None = None  # on runs that are not the recordings' own

    @classmethod
    def of(cls, design: Design, data: Dataset) -> Self:
        if not design.has_state:
            return cls(clipped=sum(map(design.scaling.clipped, data.batches())))
        runs = runs_of(data)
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
class Prediction(Caveats):
    """One entry for each example. A streaming design is read at the last sample of each window."""

    labels: list[str]
    classes: list[int]  # the circuit's output
    scores: list[list[int]]  # of each class; the first highest wins
    codes: list[str] | list[list[str]]  # its input in hex; for a frame, each beat's
    runs: list[RunTrace] | None  # for a streaming design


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
    # For GP features that approximate a reference; `approximation.Comparison` explains them.
    feature_quality: float | None = None
    unaware: Figures | None = None
    reference: Figures | None = None

    def basis(self) -> str:
        whose = f" of {', '.join(self.groups)}" if self.groups else ""
        return {
            "held-out": f"{self.examples} held-out examples ({self.split})",
            "new": f"all {self.examples} examples given{whose} (not the data set of the fit)",
            "unknown": f"all {self.examples} examples given; the design does not record whether "
            "its training saw them",
            "partly seen": f"all {self.examples} examples given; they include about "
            f"{100 * self.overlap:.0f} % of the training examples, so these figures may flatter",
            "training": f"the {self.examples} training examples; there is no held-out part, "
            "so these figures flatter",
        }[self.part]


def explain(design: Design) -> list[str]:
    """What the circuit computes, a line at a time: its equations or its rules."""
    return design.explain()


def predict(design: Design, data: Data, *, with_codes: bool = True) -> Prediction:
    """Without the codes, long recordings take far less time and memory."""
    dataset, codes = data_for(design, data), list[list[str]]()
    scores, runs = scores_on(design, dataset), None
    if design.has_state:
        coded = CodedRuns.of(design.scaling, dataset)
        runs = [_run(design, each) for each in coded.codes] if with_codes else None
        codes = (
            [[runs[n].codes[at]] for n, at in zip(coded.runs.run, coded.runs.last, strict=True)]
            if runs
            else []
        )
    elif with_codes:
        batches = map(design.scaling.codes, dataset.batches())
        codes = [frame for batch in batches for frame in design.takes.to_hex(batch)]
    classes = scores.argmax(axis=1).tolist()
    return Prediction(
        labels=[design.labels[index] for index in classes],
        classes=classes,
        scores=scores.tolist(),
        codes=codes if design.takes.is_stream else [beat for (beat,) in codes],
        runs=runs,
        **vars(Caveats.of(design, dataset)),
    )


def _run(design: Design, codes: Integers) -> RunTrace:
    return RunTrace(
        [beat for (beat,) in design.takes.to_hex(codes)], design.classify(codes).tolist()
    )


def score(
    design: Design, data: Data, y: ArrayLike | None = None, *, reference: Own | None = None
) -> Score:
    """Metrics of the integer design. Given the data of the fit, on its held-out part.

    A design does not keep a `reference` of the user's own, so its quality needs it again.
    """
    novelty = Novelty.of(design, data_for(design, data, y, labelled=True))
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
    own = scores_on(design, data)
    scores = np.full((len(data), len(yardstick.labels)), own.min() - 1)
    scores[:, indices_of(np.array(design.labels), yardstick.labels, data.source)] = own
    alarms = scores.argmax(axis=1) == yardstick.labels.index(yardstick.positive)
    knows_all = own.shape == scores.shape
    return Score(
        **vars(yardstick.figures(data, scores)),
        **vars(compare(design, data, reference, among) if knows_all else Comparison()),
        part="held-out" if split else "new",
        split=split.method if split else None,
        groups=data.subjects(),
        labels=yardstick.labels,
        positive=yardstick.positive,
        **vars(Caveats.of(design, data)),
        events=measure_events(data, alarms, yardstick.positive),
    )
