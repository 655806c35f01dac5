"""How good a classifier's decisions are."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Indices
from evolith.data.objective import ONE_IN_TWENTY

_Z = 1.959964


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


def measure(
    y: Indices,
    predicted: Indices,
    scores: NDArray[Any],
    positive: int,
    clusters: Indices | None = None,
) -> Metrics:
    """`clusters` number, from 0, the sets of examples that tend to be right or wrong together."""
    accuracy = float(np.mean(predicted == y))
    independent = len(y) if clusters is None else _effective_size(predicted == y, clusters)
    classes = scores.shape[1]
    confusion = np.bincount(y * classes + predicted, minlength=classes**2).reshape(classes, -1)
    present = np.flatnonzero(confusion.sum(axis=1))
    areas = [
        auc(y == label, scores[:, label] - np.delete(scores, label, axis=1).max(axis=1))
        for label in (present if len(present) > 1 else [])
    ]
    return Metrics(
        examples=len(y),
        accuracy=accuracy,
        accuracy_interval=wilson_interval(accuracy * independent, independent),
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


def lucky_auc(y: Indices) -> float:
    """The AUC that random scores pass one time in twenty, by Mann and Whitney's variance."""
    sizes = np.unique(y, return_counts=True)[1]
    variances = (len(y) + 1) / (12 * sizes * np.maximum(len(y) - sizes, 1))
    return float(
        0.5 + ONE_IN_TWENTY * np.sqrt(variances.sum() / len(sizes) / max(len(sizes) - 1, 1))
    )


def entropy_bits(*columns: NDArray[Any]) -> float:
    """The information in one row of these columns."""
    rows = np.transpose(columns) if len(columns) > 1 else columns[0]
    shares = np.unique(rows, axis=0, return_counts=True)[1] / len(rows)
    return float(np.sum(shares * np.log2(1 / shares)))


def wilson_interval(right: float, total: float) -> tuple[float, float]:
    """The 95 % confidence interval of a proportion, for independent examples."""
    centre = right + _Z**2 / 2
    spread = _Z * (right * (total - right) / total + _Z**2 / 4) ** 0.5
    return (centre - spread) / (total + _Z**2), (centre + spread) / (total + _Z**2)


def _effective_size(right: NDArray[np.bool_], clusters: Indices) -> float:
    """How many independent examples these are worth, by Korn and Graubard's adjustment."""
    from scipy.special import stdtrit

    count, share = int(clusters.max()) + 1, right.mean()
    if count == 1:
        return 1
    excess = np.bincount(clusters, right - share) / len(right)
    variance = count / (count - 1) * np.sum(excess**2)
    size = min(len(right), share * (1 - share) / variance if variance else np.inf)
    return float(size * (_Z / stdtrit(count - 1, 0.975)) ** 2)


def _mean(values: NDArray[Any]) -> float | None:
    return float(values.mean()) if len(values) else None
