"""The trees of scikit-learn's own classifiers."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.dummy import DummyClassifier
from sklearn.tree import BaseDecisionTree
from sklearn.utils import get_tags

from evolith.data.dataset import Floats
from evolith.errors import InputError
from evolith.search.imported.ensemble import (
    DecisionTree,
    Ensemble,
    TreeFork,
    for_each_class,
    grown,
    last_up_to,
)

_FORESTS = (ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier)
_GRADIENT = (ensemble.GradientBoostingClassifier, ensemble.HistGradientBoostingClassifier)


def accepts(model: Any) -> bool:
    return isinstance(model, (BaseDecisionTree, ensemble.AdaBoostClassifier, *_FORESTS, *_GRADIENT))


def ensemble_of(model: Any) -> Ensemble:
    start = getattr(model, "init_", "zero")
    is_fixed = isinstance(start, DummyClassifier) and start.strategy != "stratified"
    if not (is_fixed or start == "zero"):
        raise InputError("gradient boosting must start from a constant, not from another model")
    return Ensemble(
        trees=_trees(model),
        classes=len(model.classes_),
        inputs=model.n_features_in_,
        margins=partial(_margins, model) if isinstance(model, _GRADIENT) else None,
        takes_missing=get_tags(model).input_tags.allow_nan,
        second_wins_ties=isinstance(model, ensemble.GradientBoostingClassifier),
    )


def _margins(model: Any, rows: Floats) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # that the rows have no column names
        return for_each_class(model.decision_function(rows))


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
        raise InputError("HistGradientBoosting with categorical features cannot be converted")
    return [
        grown(partial(_histogram_node, tree.nodes, score))
        for stage in model._predictors
        for tree, score in zip(stage, scored, strict=True)
    ]


def _histogram_node(nodes: Any, score: Floats, number: int) -> TreeFork | Floats:
    node = nodes[number]
    if node["is_leaf"]:
        return score * float(node["value"])
    column, left, right = (int(node[field]) for field in ("feature_idx", "left", "right"))
    return TreeFork(
        column, (float(node["num_threshold"]),), left, right, not node["missing_go_to_left"]
    )


def _of(estimator: Any, values: Floats) -> DecisionTree:
    """scikit-learn rounds its inputs to single precision first, which moves each threshold."""
    tree = estimator.tree_
    columns, thresholds, missing_left = tree.feature, tree.threshold, tree.missing_go_to_left
    left, right = tree.children_left.tolist(), tree.children_right.tolist()

    def node_at(n: int) -> TreeFork | Floats:
        if left[n] < 0:
            return np.asarray(values[n])
        cuts = (last_up_to(thresholds[n]),)
        return TreeFork(int(columns[n]), cuts, left[n], right[n], not missing_left[n])

    return grown(node_at)
