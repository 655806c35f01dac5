"""A teacher: floating-point models, blended, that label as many examples as a search wants.

A discrete search fits every quirk of a small table. Fitted to a teacher's probabilities on many
nearby points instead, it can only learn what the teacher found worth learning.
"""

from typing import Any, NamedTuple
from warnings import catch_warnings

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from evolith.evo.remembered import remembered
from evolith.evo.tally.axes import Axes
from evolith.model.port import Integers, Word
from evolith.model.scaling import Floats

_MOST_EXAMPLES = 10_000
_FOLDS = 3
_TREES, _ROUGH_TREES = 40, 12  # of the forest, which takes most of the time
_MOST_BENT_COLUMNS = 48
_SPREAD = 0.4  # of the difference between two examples of a class
_LEAVES = 8  # of a tree that may teach alone
_DOUBT = 1e-3  # of such a tree, so that the odds that it teaches are finite


class DistillationSet(NamedTuple):
    """Made-up examples, with the teacher's chance of each class."""

    x: Integers
    chances: Floats  # examples × classes


class Teacher:
    def __init__(
        self,
        x: Integers,
        y: Integers,
        weights: Floats,
        word: Word,
        seed: int,
        clusters: Integers | None = None,
        is_rough: bool = False,
    ) -> None:
        """`weights` are the classes'. No cluster of examples is split to validate the blend."""
        classes = len(weights)
        self.axes = Axes(x, word)
        self.x, self.y, self.rng = self.axes.places(x), y, np.random.default_rng(seed)
        self.weights, self.sizes = weights, np.bincount(y, minlength=classes)
        # Every class keeps its share of a table that is too large.
        members = (self.rng.permutation(np.flatnonzero(y == label)) for label in range(classes))
        kept = np.concatenate([rows[: _MOST_EXAMPLES // classes] for rows in members])
        self.priors = self.weights * self.sizes / np.bincount(y[kept])
        sample = self.x[kept]
        spread = sample.std(axis=0)
        # A column that hardly varies is not blown up, nor is a flag lost among wide columns.
        least = np.minimum(spread.mean() / 2, np.maximum(np.ptp(sample, axis=0), 1) / 4) + 1e-9
        self.mean, self.spread = sample.mean(axis=0), np.maximum(spread, least)
        folds = _folds(y[kept], None if clusters is None else clusters[kept], seed)
        sample = (sample - self.mean) / self.spread
        with threadpool_limits(1):  # sums must not depend on the number of cores
            trees = _ROUGH_TREES if is_rough else _TREES
            self.blend, unseen = _blend(sample, y[kept], folds, trees, seed)
        self.tree = _better_tree(sample, y[kept], folds, self.priors, unseen, seed)
        is_right = (unseen * self.priors).argmax(axis=1) == y[kept]
        self.validated_accuracy = float(np.average(is_right, weights=self.priors[y[kept]]))

    def distillation_set(
        self, count: int, spread: float = _SPREAD, noise: float = 0.0
    ) -> DistillationSet:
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
        points = self.axes.codes(moved)
        with threadpool_limits(1):
            scaled = (self.axes.places(points) - self.mean) / self.spread
            if self.tree:
                chances = self.tree.predict_proba(scaled) + _DOUBT
            else:
                chances = self.priors * sum(
                    s * each.predict_proba(scaled) for s, each in self.blend
                )
        return DistillationSet(points, chances / chances.sum(axis=1, keepdims=True))


def _folds(y: Integers, clusters: Integers | None, seed: int) -> list[tuple[Integers, Integers]]:
    """Those that leave at least two classes to train on."""
    units = len(y) if clusters is None else len(np.unique(clusters))
    if min(units, np.bincount(y).max()) < _FOLDS:
        return []
    kind = StratifiedKFold if clusters is None else StratifiedGroupKFold
    with catch_warnings(action="ignore"):  # that a class is too rare to be in every fold
        folds = list(kind(_FOLDS, shuffle=True, random_state=seed).split(y, y, clusters))
    return [(train, test) for train, test in folds if len(test) and len(np.unique(y[train])) > 1]


@remembered
def _blend(
    x: Floats, y: Integers, folds: list[tuple[Integers, Integers]], trees: int, seed: int
) -> tuple[list[tuple[float, Any]], Floats]:
    """Each model with its share in the mixture that best predicts unseen examples, and the
    mixture's chances for each example while it was unseen."""
    kernel = Nystroem(gamma=0.5 / x.shape[1], n_components=min(300, len(x) // 2), random_state=seed)
    models = [
        LogisticRegression(C=0.1, max_iter=500),
        LogisticRegression(C=3, max_iter=500),
        make_pipeline(kernel, LogisticRegression(C=100, max_iter=200, tol=1e-3)),
        RandomForestClassifier(trees, max_features=0.5, random_state=seed),
    ]
    if x.shape[1] <= _MOST_BENT_COLUMNS:
        additive = LogisticRegression(C=0.2, max_iter=200, tol=1e-3)
        models.append(make_pipeline(FunctionTransformer(_with_bends), additive))
    shares = np.ones(len(models))
    unseen = np.zeros((len(models), len(y), y.max() + 1))
    for train, test in folds:
        for own, model in zip(unseen, models, strict=True):
            chances = clone(model).fit(x[train], y[train]).predict_proba(x[test])
            own[np.ix_(test, np.unique(y[train]))] = chances
    likelihood = 1e-3 + unseen[:, np.arange(len(y)), y]
    for _ in range(30):  # expectation maximisation; stopping early keeps the blend broad
        shares = shares * (likelihood / (shares @ likelihood)).mean(axis=1)
    shares *= shares > 0.02 * shares.sum()
    pairs = zip(shares.tolist(), models, strict=True)
    blend = [(share, model.fit(x, y)) for share, model in pairs if share]
    return blend, np.tensordot(shares, unseen, 1)


def _with_bends(x: Floats) -> Floats:
    """A linear model of these is a sum of one curve for each column."""
    return np.hstack([x, *(np.abs(x - knot) / 2 for knot in (-1, 0, 1))])


def _better_tree(
    x: Floats,
    y: Integers,
    folds: list[tuple[Integers, Integers]],
    priors: Floats,
    unseen: Floats,
    seed: int,
) -> Any:
    """A small tree, if it errs far less often than the blend did on `unseen`; else None.

    Smooth models blur a sharp edge, and a rare class's weight then moves the edge a long way.
    """
    tree, weights = DecisionTreeClassifier(max_leaf_nodes=_LEAVES, random_state=seed), priors[y]
    ours, theirs = np.zeros((2, len(y)), bool)
    for train, test in folds:
        ours[test] = tree.fit(x[train], y[train], weights[train]).predict(x[test]) != y[test]
        theirs[test] = (unseen[test] * priors).argmax(axis=1) != y[test]
    # Any sharp edge misses a rare class's few outermost examples, which decides nothing.
    is_no_worse = weights @ ours <= weights @ theirs + 3 * weights.max()
    is_better = is_no_worse and theirs.sum() >= 3 * ours.sum() + 10
    return tree.fit(x, y, weights) if is_better else None
