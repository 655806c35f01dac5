"""A teacher: floating-point models, blended, that label as many examples as a search wants.

A discrete search fits every quirk of a small table. Fitted to a teacher's probabilities on many
nearby points instead, it can only learn what the teacher found worth learning.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from evolith.evo.weights import class_weights
from evolith.model.port import Integers, Word

Floats = NDArray[np.float64]
_MOST_EXAMPLES = 10_000
_FOLDS = 3
_SPREAD = 0.4  # of the difference between two examples of a class


class Lessons(NamedTuple):
    x: Integers
    chances: Floats  # examples × classes


def lessons(x: Integers, y: Integers, classes: int, word: Word, seed: int) -> Lessons:
    """Points around the examples, shaped like their class's spread, with the teacher's view."""
    rng, count = np.random.default_rng(seed), 6000 if classes == 2 else 12_000
    weights = class_weights(y, classes)
    order, sizes = np.argsort(y, kind="stable"), np.bincount(y, minlength=classes)
    centres = rng.choice(len(y), count, p=weights[y] / weights[y].sum())
    own = y[centres]
    one, other = x[
        order[(np.cumsum(sizes) - sizes)[own] + rng.integers(sizes[own], size=(2, count))]
    ]
    points = np.rint(x[centres] + _SPREAD * (one - other)).clip(word.low, word.high)

    # Every class keeps its share of a table that is too large.
    kept = np.concatenate(
        [
            rng.permutation(np.flatnonzero(y == c))[: _MOST_EXAMPLES // classes]
            for c in range(classes)
        ]
    )
    with threadpool_limits(1):  # sums must not depend on the number of cores
        chances = _blend(x[kept], y[kept], points, seed)
    chances *= weights * sizes / np.bincount(y[kept])
    return Lessons(points.astype(np.int64), chances / chances.sum(axis=1, keepdims=True))


def _blend(x: Integers, y: Integers, points: Floats, seed: int) -> Floats:
    """Each model counts by its share in the mixture that best predicts unseen examples."""
    mean, spread = x.mean(axis=0), np.maximum(x.std(axis=0), x.std(axis=0).mean() / 2 + 1e-9)
    x, points = (x - mean) / spread, (points - mean) / spread
    kernel = Nystroem(gamma=0.5 / x.shape[1], n_components=min(300, len(x) // 2), random_state=seed)
    models = [
        LogisticRegression(C=0.1, max_iter=500),
        LogisticRegression(C=3, max_iter=500),
        make_pipeline(kernel, LogisticRegression(C=100, max_iter=200, tol=1e-3)),
        RandomForestClassifier(40, max_features=0.5, random_state=seed),
    ]
    shares = np.ones(len(models))
    if np.bincount(y).min() >= _FOLDS:
        likelihood = np.zeros((len(models), len(y)))
        for train, test in StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(x, y):
            for row, model in zip(likelihood, models, strict=True):
                chances = clone(model).fit(x[train], y[train]).predict_proba(x[test])
                row[test] = chances[np.arange(len(test)), y[test]] + 1e-3
        for _ in range(30):  # expectation maximisation; stopping early keeps the blend broad
            shares = shares * (likelihood / (shares @ likelihood)).mean(axis=1)
    blended = np.zeros((len(points), y.max() + 1))
    for share, model in zip(shares, models, strict=True):
        if share > 0.02 * shares.sum():
            blended += share * model.fit(x, y).predict_proba(points)
    return blended
