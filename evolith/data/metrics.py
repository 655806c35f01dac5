"""How good a classifier's decisions are."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Indices


@dataclass(frozen=True, kw_only=True)
class Metrics:
    """Fractions. One that the examples cannot tell, for lack of a class, is None.

    Sensitivity and specificity set the positive class against the rest. The AUC is the mean
    over classes of each against the rest.
    """

    examples: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    balanced_accuracy: float
    auc: float | None
    sensitivity: float | None
    specificity: float | None
    confusion: list[list[int]]  # a row for each true class


def measure(y: Indices, predicted: Indices, scores: NDArray[Any], positive: int) -> Metrics:
    classes = scores.shape[1]
    confusion = np.bincount(y * classes + predicted, minlength=classes**2).reshape(classes, -1)
    present = np.flatnonzero(confusion.sum(axis=1))
    areas = [
        auc(y == label, scores[:, label] - np.delete(scores, label, axis=1).max(axis=1))
        for label in (present if len(present) > 1 else [])
    ]
    return Metrics(
        examples=len(y),
        accuracy=float(np.mean(predicted == y)),
        accuracy_interval=wilson_interval(int(np.trace(confusion)), len(y)),
        balanced_accuracy=float(np.mean(confusion.diagonal()[present] / np.bincount(y)[present])),
        auc=_mean(np.array(areas)),
        sensitivity=_mean(predicted[y == positive] == positive),
        specificity=_mean(predicted[y != positive] != positive),
        confusion=confusion.tolist(),
    )


def auc(is_positive: NDArray[np.bool_], score: NDArray[Any]) -> float:
    """The chance that a positive outscores a negative; a tie counts half."""
    negatives = np.sort(score[~is_positive])
    below = np.searchsorted(negatives, score[is_positive], "left")
    not_above = np.searchsorted(negatives, score[is_positive], "right")
    return float(np.mean(below + not_above) / (2 * len(negatives)))


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    """The 95 % confidence interval of a proportion, for independent examples."""
    z = 1.959964
    centre = right + z**2 / 2
    spread = z * (right * (total - right) / total + z**2 / 4) ** 0.5
    return (centre - spread) / (total + z**2), (centre + spread) / (total + z**2)


def _mean(values: NDArray[Any]) -> float | None:
    return float(values.mean()) if len(values) else None
