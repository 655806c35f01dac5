"""What a design decides, and how often it is right."""

from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from evolith.data.dataset import Floats
from evolith.data.events import EventMetrics, measure_events
from evolith.data.metrics import Metrics, measure
from evolith.flows.approximation import compare
from evolith.flows.fit import training_split
from evolith.flows.gp_reference import Own
from evolith.flows.inputs import Data, data_for
from evolith.model.design import Design

Part = Literal["held-out", "new", "partly seen", "training", "unknown"]
_BATCH_VALUES = 2**22


@dataclass(frozen=True, kw_only=True)
class Prediction:
    labels: list[str]
    classes: list[int]  # the circuit's output
    codes: list[str] | list[list[str]]  # its input in hex; for a stream, each beat's
    clipped: int  # values outside the range that the codes cover


@dataclass(frozen=True, kw_only=True)
class Score(Metrics):
    """`part` says what was scored. Only "held-out" and "new" are examples the fit never saw."""

    part: Part
    overlap: float = 0  # if partly seen, about what share of the training examples was given
    split: str | None
    labels: tuple[str, ...]
    positive: str
    clipped: int
    events: EventMetrics | None = None  # for continuous recordings
    # For GP features that approximate a reference; `approximation.Comparison` explains them.
    feature_quality: float | None = None
    unaware: Metrics | None = None
    reference: Metrics | None = None

    def basis(self) -> str:
        return {
            "held-out": f"{self.examples} held-out examples ({self.split})",
            "new": f"all {self.examples} examples given (not the data set of the fit)",
            "unknown": f"all {self.examples} examples given; the design does not record whether "
            "its training saw them",
            "partly seen": f"all {self.examples} examples given; they include about "
            f"{100 * self.overlap:.0f} % of the training examples, so these figures may flatter",
            "training": f"the {self.examples} training examples; there is no held-out part, "
            "so these figures flatter",
        }[self.part]


def predict(design: Design, data: Data, *, with_codes: bool = True) -> Prediction:
    """Without the codes, long recordings take far less time and memory."""
    classes, frames, clipped = [], [], 0
    for x in _batches(data_for(design, data).x):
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
    dataset = data_for(design, data, y, labelled=True)
    split, among = training_split(design, dataset), None
    overlap = dataset.share_of(design.training.witnesses) if design.training and not split else 0
    part: Part = "training" if split else "partly seen" if overlap else "new"
    if not design.training:
        part = "unknown"
    elif split and len(split.test):
        part, among = "held-out", np.isin(np.arange(len(dataset)), split.test)
        dataset = dataset.subset(split.test)
    batches = _batches(dataset.x)
    scores = np.concatenate([design.scores(design.scaling.codes(x)) for x in batches])
    decided, positive = scores.argmax(axis=1), design.labels.index(design.positive)
    truth = dataset.class_indices(design.labels)
    metrics = measure(truth, decided, scores, positive, dataset.clusters())
    return Score(
        **asdict(metrics),
        **vars(compare(design, dataset, reference, among)),
        part=part,
        overlap=overlap,
        split=split.method if split else None,
        labels=design.labels,
        positive=design.positive,
        clipped=sum(map(design.scaling.clipped, batches)),
        events=measure_events(dataset, decided == positive, design.positive),
    )


def _batches(x: Floats) -> list[Floats]:
    return np.array_split(x, min(len(x), 1 + x.size // _BATCH_VALUES))
