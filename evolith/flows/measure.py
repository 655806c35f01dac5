"""The measure by which a design is judged: the one that its fit optimised."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Dataset, Indices
from evolith.data.metrics import Metrics, measure
from evolith.data.objective import Measure
from evolith.model.bounds import NamedObjective
from evolith.model.design import Design

AUC, CHANCE_AUC = "AUC", 0.5


@dataclass(frozen=True, kw_only=True)
class Figures(Metrics):
    """`figure` is in the `measure`, as is `trivial`: that of always giving `trivial_label`."""

    measure: str
    figure: float | None  # an AUC needs two classes
    trivial: float
    trivial_label: str
    trivial_accuracy: float  # of always giving the commonest class
    class_weights: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Yardstick:
    """What is needed to judge scores, whichever model gave them."""

    labels: tuple[str, ...]
    positive: str
    objective: NamedObjective | None = None
    class_weights: tuple[float, ...] = ()  # or else those that a fit on the scored examples takes
    by_auc: bool = False
    constant: int | None = None  # a trivial circuit's class; or else the best on the examples

    @classmethod
    def of(cls, design: Design) -> Self:
        if not (training := design.training):
            return cls(labels=design.labels, positive=design.positive)
        return cls(
            labels=design.labels,
            positive=design.positive,
            objective=training.objective,
            class_weights=training.class_weights,
            by_auc=bool(training.front and training.front.measure == AUC),
        )

    def measure(self, y: Indices) -> Measure:
        """Of decisions, on the examples `y`."""
        if self.class_weights and self.objective is None:
            return Measure.weighted(self.class_weights)
        return Measure.of(y, len(self.labels), self.objective)

    def figures(self, data: Dataset, scores: NDArray[Any]) -> Figures:
        y, decided = data.class_indices(self.labels), scores.argmax(axis=1)
        metrics = measure(y, decided, scores, self.labels.index(self.positive), data.clusters())
        own = self.measure(y)
        constant = own.best_constant(y) if self.constant is None else self.constant
        return Figures(
            **vars(metrics),
            measure=AUC if self.by_auc else own.name,
            figure=metrics.auc if self.by_auc else own.score(y, decided),
            trivial=CHANCE_AUC if self.by_auc else own.score(y, np.full_like(y, constant)),
            trivial_label=self.labels[constant],
            trivial_accuracy=max(map(sum, metrics.confusion)) / len(y),
            class_weights=own.weights,
        )


def measure_for(design: Design, y: Indices) -> Measure:
    """By which to judge a design's decisions on the examples `y`."""
    return Yardstick.of(design).measure(y)
