"""A teacher: floating-point models, blended, that label as many examples as a search wants.

A discrete search fits every quirk of a small table. Fitted to a teacher's probabilities on many
nearby points instead, it can only learn what the teacher found worth learning.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from evolith.data.objective import class_weights
from evolith.model.port import Integers, Word

Floats = NDArray[np.float64]
_MOST_EXAMPLES = 10_000
_FOLDS = 3
_AT_ONCE = 8192
_SPREAD = 0.4  # of the difference between two examples of a class


class Lessons(NamedTuple):
    x: Integers
    chances: Floats  # examples × classes


class Teacher:
    def __init__(self, x: Integers, y: Integers, classes: int, word: Word, seed: int) -> None:
        self.x, self.y, self.word, self.rng = x, y, word, np.random.default_rng(seed)
        self.weights, self.sizes = class_weights(y, classes), np.bincount(y, minlength=classes)
        # Every class keeps its share of a table that is too large.
        members = (self.rng.permutation(np.flatnonzero(y == label)) for label in range(classes))
        kept = np.concatenate([rows[: _MOST_EXAMPLES // classes] for rows in members])
        self.priors = self.weights * self.sizes / np.bincount(y[kept])
        spread = x[kept].std(axis=0)
        self.mean, self.spread = x[kept].mean(axis=0), np.maximum(spread, spread.mean() / 2 + 1e-9)
        with threadpool_limits(1):  # sums must not depend on the number of cores
            self.blend = _blend((x[kept] - self.mean) / self.spread, y[kept], seed)

    def lessons(self, count: int, spread: float = _SPREAD, noise: float = 0.0) -> Lessons:
        """Points around the examples, shaped like their class's spread, with the teacher's view.

        `noise` moves each column on its own too, in standard deviations.
        """
        rng, sizes, likelihood = self.rng, self.sizes, self.weights[self.y]
        centres = rng.choice(len(self.y), count, p=likelihood / likelihood.sum())
        own, order = self.y[centres], np.argsort(self.y, kind="stable")
        mates = (np.cumsum(sizes) - sizes)[own] + rng.integers(sizes[own], size=(2, count))
        one, other = self.x[order[mates]]
        moved = self.x[centres] + spread * (one - other)
        if noise:
            moved += noise * self.spread * rng.normal(size=moved.shape)
        points = np.rint(moved).clip(self.word.low, self.word.high)
        with threadpool_limits(1):
            scaled = (points - self.mean) / self.spread
            chances = self.priors * sum(s * model.predict_proba(scaled) for s, model in self.blend)
        return Lessons(points.astype(np.int64), chances / chances.sum(axis=1, keepdims=True))

    def labelled(self, count: int, spread: float, noise: float) -> tuple[Integers, Integers]:
        """Many lessons, each with just its likeliest class."""
        x, y = np.empty((count, self.x.shape[1]), np.int64), np.empty(count, np.int64)
        for part in np.split(np.arange(count), count // _AT_ONCE):
            x[part], chances = self.lessons(_AT_ONCE, spread, noise)
            y[part] = chances.argmax(axis=1)
        return x, y


def _blend(x: Floats, y: Integers, seed: int) -> list[tuple[float, Any]]:
    """Each model with its share in the mixture that best predicts unseen examples."""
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
    counted = (each for each in zip(shares, models, strict=True) if each[0] > 0.02 * shares.sum())
    return [(share, model.fit(x, y)) for share, model in counted]
