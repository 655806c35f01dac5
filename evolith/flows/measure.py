"""The measure by which a design is judged: the one that its fit optimised."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evolith.data.beat_metrics import NO_BEAT, BeatMetrics, Pairs
from evolith.data.dataset import Dataset, Indices
from evolith.data.metrics import Metrics, measure
from evolith.data.objective import Measure
from evolith.model.bounds import NamedObjective
from evolith.model.design import Design

AUC, CHANCE_AUC = "AUC", 0.5
F1, MEAN_F1 = "F1", "mean F1"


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
    by_f1: bool = True  # if the design finds events; or else by the weighted accuracy of its fit
    constant: int | None = None  # a trivial circuit's class; or else the best on the examples

    @classmethod
    def of(cls, design: Design) -> Self:
        if not (training := design.training):
            return cls(labels=design.labels, positive=design.positive)
        yardstick = cls(
            labels=design.labels,
            positive=design.positive,
            objective=training.objective,
            class_weights=training.class_weights,
        )
        return yardstick.by(training.front.measure) if training.front else yardstick

    def by(self, measure: str) -> Self:
        """For a search whose `Merit` has that measure."""
        return replace(self, by_auc=measure == AUC, by_f1=measure in (F1, MEAN_F1))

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

    def beat_figures(self, pairs: Pairs, clusters: Indices | None = None) -> Figures:
        """Each annotated beat is an example, and each false detection one that is always wrong.
        A trivial circuit finds the same beats, and gives them all one class; a trivial bare
        detector finds none."""
        classes, (_, truth, given) = len(self.labels), pairs
        y, codes = truth[truth != NO_BEAT] - 1, range(1, classes + 1)
        own = self.measure(y)

        def figure(detected: Indices) -> float | None:
            if not self.by_f1:
                weights = np.take([min(own.weights), *own.weights], truth)
                return float(np.average(detected == truth, weights=weights))
            confusion = pairs._replace(detected=detected).confusion(classes)
            return BeatMetrics.of(confusion, self.labels).f1(self.positive)

        constants = [code * (given != NO_BEAT) * (classes > 1) for code in codes]
        trivial = [figure(each) or 0 for each in constants]
        positive = 1 + self.labels.index(self.positive)
        metrics = measure(truth, given, np.zeros((len(truth), 1 + classes)), positive, clusters)
        confusion = np.array(metrics.confusion)
        present = 1 + np.unique(y)
        metrics = replace(
            metrics,
            examples=len(y),
            balanced_accuracy=float(
                np.mean(confusion[present, present] / confusion[present].sum(1))
            ),
            auc=None,
            specificity=metrics.specificity if classes > 1 else None,
            confusion=confusion[1:, 1:].tolist(),
        )
        return Figures(
            **vars(metrics),
            measure=own.name if not self.by_f1 else MEAN_F1 if classes > 2 else F1,
            figure=figure(given),
            trivial=max(trivial),
            trivial_label=self.labels[int(np.argmax(trivial))],
            trivial_accuracy=max(float(np.mean(each == truth)) for each in constants),
            class_weights=own.weights,
        )


def measure_for(design: Design, y: Indices) -> Measure:
    """By which to judge a design's decisions on the examples `y`."""
    return Yardstick.of(design).measure(y)
