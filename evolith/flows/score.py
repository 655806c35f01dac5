"""What a design decides, and how often it is right."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from evolith.data.dataset import Dataset
from evolith.data.events import EventMetrics, measure_events
from evolith.data.inputs import Data, data_for
from evolith.data.labels import indices_of
from evolith.data.split import Split
from evolith.data.unseen import Novelty, Standing
from evolith.flows.approximation import Comparison, Own, compare
from evolith.flows.measure import Figures, Yardstick
from evolith.model.design import Design


@dataclass(frozen=True, kw_only=True)
class Prediction:
    labels: list[str]
    classes: list[int]  # the circuit's output
    codes: list[str] | list[list[str]]  # its input in hex; for a stream, each beat's
    clipped: int  # values outside the range that the codes cover


@dataclass(frozen=True, kw_only=True)
class Score(Figures):
    """`part` says what was scored."""

    part: Standing
    overlap: float = 0  # if partly seen, about what share of the training examples was given
    split: str | None
    groups: tuple[str, ...]  # the subjects that were scored
    labels: tuple[str, ...]
    positive: str
    clipped: int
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
    classes, frames, clipped = [], [], 0
    for x in data_for(design, data).batches():
        codes = design.scaling.codes(x)
        classes += design.classify(codes).tolist()
        frames += design.takes.to_hex(codes) if with_codes else []
        clipped += design.scaling.clipped(x)
    return Prediction(
        labels=[design.labels[index] for index in classes],
        classes=classes,
        codes=frames if design.takes.is_stream else [beat for (beat,) in frames],
        clipped=clipped,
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
    batches = data.batches()
    own = np.concatenate([design.scores(design.scaling.codes(x)) for x in batches])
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
        clipped=sum(map(design.scaling.clipped, batches)),
        events=measure_events(data, alarms, yardstick.positive),
    )
