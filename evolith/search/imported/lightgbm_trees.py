"""The trees of a LightGBM classifier or booster, from its dump."""

from typing import Any

import numpy as np

from evolith.data.dataset import Floats
from evolith.errors import InputError
from evolith.search.imported.ensemble import (
    DecisionTree,
    Ensemble,
    TreeFork,
    cuts_around,
    for_each_class,
)

_OBJECTIVES = ("binary", "cross_entropy", "multiclass", "multiclassova")
_ZERO = float(np.float32(1e-35))  # up to this, LightGBM takes a value for zero
_INFINITY = 1e300  # as a dump writes it


def ensemble_of(model: Any) -> Ensemble:
    """Up to the best iteration, at which both its dump and its own `predict` stop."""
    booster = model.booster_ if hasattr(model, "get_params") else model
    dump = _dump(booster)
    if (objective := dump.get("objective", "custom").split()[0]) not in _OBJECTIVES:
        raise InputError(
            f"the objective is {objective}, and only {', '.join(_OBJECTIVES)} give classes"
        )
    if not dump["tree_info"]:
        raise InputError("the model is not fitted: this booster has no trees")
    outputs, names = dump["num_tree_per_iteration"], tuple(booster.feature_name())
    scored = np.eye(max(outputs, 2))[outputs == 1 :]
    roots = (tree["tree_structure"] for tree in dump["tree_info"])
    return Ensemble(
        trees=[_tree(root, scored[number % outputs]) for number, root in enumerate(roots)],
        classes=scored.shape[1],
        inputs=len(names),
        names=() if names[0] == "Column_0" else names,
        margins=lambda rows: for_each_class(booster.predict(rows, raw_score=True)),
    )


def _dump(booster: Any) -> Any:
    """LightGBM does not escape a backslash in a name, and then cannot read its own JSON."""
    if any("\\" in name for name in booster.feature_name()):
        text = booster.model_to_string()
        booster = type(booster)(model_str=text.replace("\\", "/"))
    return booster.dump_model()


def _tree(root: dict[str, Any], score: Floats) -> DecisionTree:
    """The base score is part of the leaves. It is taken out, or it would use up their precision."""
    nodes, forks = [root], {}
    for number, node in enumerate(nodes):
        if "leaf_const" in node:
            raise InputError("a linear_tree has a regression in each leaf, and cannot be converted")
        if "leaf_value" not in node:
            forks[number] = _fork(node, len(nodes), len(nodes) + 1)
            nodes += [node["left_child"], node["right_child"]]
    values = [node["leaf_value"] for node in nodes if "leaf_value" in node]
    middle = (min(values) + max(values)) / 2
    return {
        n: forks.get(n) or score * (node["leaf_value"] - middle) for n, node in enumerate(nodes)
    }


def _fork(node: dict[str, Any], left: int, right: int) -> TreeFork:
    column, threshold = node["split_feature"], node["threshold"]
    if node["decision_type"] == "==":  # these categories go left, and all else goes right
        return TreeFork(
            column, cuts_around(map(int, str(threshold).split("||"))), right, left, False
        )
    cut = threshold if abs(threshold) < _INFINITY else threshold * np.inf
    if node["missing_type"] == "None":  # it saw none in training, and takes one for zero
        return TreeFork(column, (cut,), left, right, cut < 0)
    fork = TreeFork(column, (cut,), left, right, not node["default_left"])
    return fork.with_missing_between(-_ZERO, _ZERO) if node["missing_type"] == "Zero" else fork
