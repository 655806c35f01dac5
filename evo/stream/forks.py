"""Many classes as a tree of two-way decisions, each of which is one integrator and a threshold."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage

from evolith.evo.stream.kernel import Array
from evolith.model.port import Integers

_SHRINKAGE = 0.3  # of the covariance within classes, towards its diagonal
_MOST_FEATURES = 400


class Fork(NamedTuple):
    """The classes on each side of a threshold."""

    below: tuple[int, ...]
    above: tuple[int, ...]


def forks_of(features: Array, y: Integers, classes: int) -> list[Fork]:
    """From the root down. Classes that are hard to tell apart are told apart last."""
    present = np.unique(y).tolist()
    if classes == 2 or len(present) < 2:
        return [Fork((0,), (1,))] if classes == 2 else [_alone(present[0], classes)]
    x = features[:, :: -(-features.shape[1] // _MOST_FEATURES)].astype(float)
    x /= x.std(axis=0) + 1e-9
    means = np.array([x[y == label].mean(axis=0) for label in present])
    within = x - means[np.searchsorted(present, y)]
    covariance = within.T @ within / len(x) + _SHRINKAGE * np.eye(x.shape[1])
    whitened = np.linalg.solve(np.linalg.cholesky(covariance), means.T).T
    members, forks = [(label,) for label in present], []
    for a, b, *_ in linkage(whitened, "average").astype(int).tolist():
        forks.append(Fork(*sorted((members[a], members[b]))))
        members.append(tuple(sorted(members[a] + members[b])))
    return forks[::-1]


def _alone(label: int, classes: int) -> Fork:
    return Fork((label,), ((label + 1) % classes,))
