"""Trees and their ensembles as a graph of comparators, multiplexers and adders."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import ensemble
from sklearn.dummy import DummyClassifier
from sklearn.tree import BaseDecisionTree

from evolith.data.dataset import Dataset, Floats
from evolith.errors import InputError
from evolith.model.graph.graph import GraphClassifier
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Word
from evolith.model.scaling import Column, Scaling

_FORESTS = (ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier)
_GRADIENT = (ensemble.GradientBoostingClassifier, ensemble.HistGradientBoostingClassifier)
_MARGIN = 1e-9  # so that the lowest threshold lies at the very top of its code
_ROUNDING = 1e-13  # so that a value equal to a threshold stays left when a scaler is undone
_NOISE = 1e-9  # a boosted tree that never split has a leaf of about zero, which sets no scale


class DecisionTree(NamedTuple):
    """By node, children after their parent. A value up to `threshold` goes left."""

    is_leaf: Integers
    column: Integers
    threshold: Floats
    left: Integers
    right: Integers
    values: Floats  # what a leaf adds to each score

    def scores(self, row: Floats) -> Floats:
        node = 0
        while not self.is_leaf[node]:
            goes_left = row[self.column[node]] <= self.threshold[node]
            node = self.left[node] if goes_left else self.right[node]
        return self.values[node]  # type: ignore[no-any-return]


def accepts(model: Any) -> bool:
    return isinstance(model, (BaseDecisionTree, ensemble.AdaBoostClassifier, *_FORESTS, *_GRADIENT))


def convert(
    model: Any, data: Dataset, slope: Floats, intercept: Floats, word: Word, weight_bits: int
) -> tuple[Scaling, GraphClassifier]:
    trees, base = _trees(model), np.zeros(len(model.classes_))
    if isinstance(model, _GRADIENT):
        base = _base_scores(model, trees, data.x[0] * slope + intercept)
    is_whole = np.all(data.x == np.rint(data.x), axis=0)
    trees = [_unscaled(tree, slope, intercept, is_whole) for tree in trees]
    if len(base) == 2:  # only the difference counts
        trees, base = [t._replace(values=t.values - t.values[:, :1]) for t in trees], base - base[0]
    scaling = _scaling(trees, data, word)
    largest = max(_NOISE, *(np.abs(tree.values[tree.is_leaf == 1]).max() for tree in trees))
    unit = largest / 2 ** (weight_bits - 1)  # a power of two, so that halves stay exact
    starts = np.rint(base / unit).astype(np.int64)
    # Only this model gives a score of exactly zero to its second class.
    starts[-1] += len(base) == 2 and isinstance(model, ensemble.GradientBoostingClassifier)

    builder = Builder(scaling.gives)
    roots = [
        _lowered(builder, tree, unit, alone=len(trees) == 1)
        for tree in _in_codes(trees, scaling, data.x)
    ]
    terms = [[builder.constant(start), *own] for start, *own in zip(starts, *roots, strict=True)]
    return scaling, builder.classifier([builder.total(score) for score in terms])


def _trees(model: Any) -> list[DecisionTree]:
    classes = np.eye(len(model.classes_))
    if isinstance(model, BaseDecisionTree):
        return [_of(model, model.tree_.value[:, 0])]
    if isinstance(model, _FORESTS):
        return [_of(tree, tree.tree_.value[:, 0]) for tree in model.estimators_]
    if isinstance(model, ensemble.AdaBoostClassifier):
        if not isinstance(model.estimator_, BaseDecisionTree):
            raise InputError("AdaBoost must be made of decision trees")
        weighted = zip(model.estimators_, model.estimator_weights_, strict=False)
        return [_of(t, w * classes[t.tree_.value[:, 0].argmax(axis=1)]) for t, w in weighted]
    scored = classes[len(classes) == 2 :]  # two classes share one tree a round
    if isinstance(model, ensemble.GradientBoostingClassifier):
        return [
            _of(tree, model.learning_rate * tree.tree_.value[:, 0] * score)
            for stage in model.estimators_
            for tree, score in zip(stage, scored, strict=True)
        ]
    if model.is_categorical_ is not None:
        raise InputError("a model with categorical features cannot be converted")
    fields = ("is_leaf", "feature_idx", "num_threshold", "left", "right")
    return [
        DecisionTree(*(tree.nodes[field] for field in fields), tree.nodes["value"][:, None] * score)  # type: ignore[call-arg]
        for stage in model._predictors
        for tree, score in zip(stage, scored, strict=True)
    ]


def _of(estimator: Any, values: Floats) -> DecisionTree:
    """scikit-learn rounds its inputs to single precision first, which moves each threshold."""
    tree = estimator.tree_
    rounded = tree.threshold.astype(np.float32)
    below = np.where(rounded > tree.threshold, np.nextafter(rounded, -np.inf), rounded)
    threshold = (below.astype(np.float64) + np.nextafter(below, np.inf)) / 2
    tie_goes_up = threshold.astype(np.float32) > below
    threshold = np.where(tie_goes_up, np.nextafter(threshold, -np.inf), threshold)
    is_leaf, column = tree.children_left < 0, np.maximum(tree.feature, 0)
    return DecisionTree(is_leaf, column, threshold, tree.children_left, tree.children_right, values)


def _base_scores(model: Any, trees: list[DecisionTree], row: Floats) -> Floats:
    """What the model adds to its trees."""
    start = getattr(model, "init_", "zero")
    is_fixed = isinstance(start, DummyClassifier) and start.strategy != "stratified"
    if not (is_fixed or start == "zero"):
        raise InputError("gradient boosting must start from a constant, not from another model")
    with warnings.catch_warnings(action="ignore"):  # that the row has no column names
        raw = model.decision_function([row])[0]
    scores: Floats = raw if raw.ndim else np.array([0, raw])
    return scores - sum(tree.scores(row) for tree in trees)


def _unscaled(
    tree: DecisionTree, slope: Floats, intercept: Floats, is_whole: NDArray[np.bool_]
) -> DecisionTree:
    """In the user's units. Between whole numbers, a threshold is the last that goes left."""
    slope, intercept = slope[tree.column], intercept[tree.column]
    is_scaled = (slope != 1) | (intercept != 0)
    slack = np.where(is_scaled, _ROUNDING * (np.abs(tree.threshold) + np.abs(intercept)), 0)
    threshold = (tree.threshold + slack - intercept) / slope
    return tree._replace(threshold=np.where(is_whole[tree.column], np.floor(threshold), threshold))


def _scaling(trees: list[DecisionTree], data: Dataset, word: Word) -> Scaling:
    """Only thresholds matter, so each column's codes span just those."""
    plain = Scaling.spanning(data.x, data.columns, word, data.x.min(axis=0), data.x.max(axis=0))
    columns: list[Column] = []
    for index, column in enumerate(plain.columns):
        used = np.concatenate([t.threshold[(t.column == index) & (t.is_leaf == 0)] for t in trees])
        used = used[np.isfinite(used)]
        unchanged = np.array_equal(data.x[:, index], np.rint(data.x[:, index]).clip(0, word.high))
        if len(used) and not unchanged:
            gain = max(word.high - 1, 1) / (np.ptp(used) or np.ptp(data.x[:, index]) or 1.0)
            column = column.replace(offset=used.min() - (0.5 - _MARGIN) / gain, gain=gain)
        columns.append(column)
    return plain.replace(columns=columns)


def _in_codes(trees: list[DecisionTree], scaling: Scaling, x: Floats) -> Iterator[DecisionTree]:
    """A threshold's own code goes left, unless most of the values in `x` that share it do not."""
    values = np.sort(x, axis=0).T.copy()
    codes = scaling.codes(values.T).T.copy()

    def last_on_the_left(index: int, threshold: float) -> int:
        column = scaling.columns[index]
        place = np.floor((threshold - column.offset) * column.gain + 0.5)
        code = int(np.clip(place, -1, scaling.word.high))
        first, end = codes[index].searchsorted([code, code + 1])
        above = values[index].searchsorted(threshold, "right")
        return code - int(end - above > above - first)

    for tree in trees:
        limits = list(map(last_on_the_left, tree.column, tree.threshold))
        yield tree._replace(threshold=np.array(limits))


def _lowered(builder: Builder, tree: DecisionTree, unit: float, *, alone: bool) -> list[int]:
    """The node of each score."""
    nodes: dict[int, list[int]] = {}
    for node in reversed(range(len(tree.values))):
        if tree.is_leaf[node]:
            points = np.rint(tree.values[node] / unit).astype(np.int64)
            winner = tree.values[node].argmax()
            points[winner] += alone and points.argmax() != winner  # rounding must make no tie
            nodes[node] = list(map(builder.constant, points))
            continue
        limit = builder.constant(tree.threshold[node])
        test = builder.apply("greater", builder.input(tree.column[node]), limit)
        sides = zip(nodes.pop(tree.right[node]), nodes.pop(tree.left[node]), strict=True)
        nodes[node] = [builder.apply("mux", test, right, left) for right, left in sides]
    return nodes[0]
