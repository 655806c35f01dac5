"""The trees of an XGBoost classifier or booster, from its JSON model."""

import json
from functools import partial
from typing import Any

import numpy as np

from evolith.data.dataset import Floats
from evolith.errors import InputError
from evolith.search.imported.ensemble import (
    Ensemble,
    TreeFork,
    cuts_around,
    for_each_class,
    grown,
    last_below,
    last_up_to,
)
from evolith.tools import progress


def ensemble_of(model: Any) -> Ensemble:
    """As its own `predict` has it: only the scikit-learn wrapper stops at the best iteration."""
    is_wrapper = hasattr(model, "get_booster")
    booster = model.get_booster() if is_wrapper else model
    try:
        learner = json.loads(booster.save_raw("json"))["learner"]
    except ValueError as error:
        raise InputError("the model is not fitted: this booster is empty") from error
    objective = _checked_objective(learner)
    if not (rounds := booster.num_boosted_rounds()):
        raise InputError("the model is not fitted: this booster has no trees")
    if (best := int(booster.attr("best_iteration") or rounds - 1) + 1) < rounds and not is_wrapper:
        progress.announce(
            f"All {rounds} rounds are converted, as Booster.predict uses them. "
            f"For the best iteration, pass booster[:{best}]."
        )
    rounds = best if is_wrapper else rounds
    sentinel = model.missing if is_wrapper and model.missing is not None else np.nan
    # The wrapper compares whatever its objective gives with a half.
    threshold = 0.5 if is_wrapper and objective == "binary:logitraw" else 0.0

    def margins(rows: Floats) -> Floats:
        found = booster.inplace_predict(
            rows,
            iteration_range=(0, rounds),
            predict_type="margin",
            missing=sentinel,
            validate_features=False,
        )
        return for_each_class(found.astype(float) - threshold)

    outputs = max(int(learner["learner_model_param"]["num_class"]), 1)
    scored = np.eye(max(outputs, 2))[outputs == 1 :]
    outer = learner["gradient_booster"]
    forest = outer.get("gbtree", outer)["model"]
    count = forest["iteration_indptr"][rounds]
    weights = outer.get("weight_drop") or forest.get("weight_drop") or [1] * count  # dart's
    each = zip(forest["trees"][:count], forest["tree_info"], weights, strict=False)
    return Ensemble(
        trees=[grown(partial(_node, t, w * scored[output], sentinel)) for t, output, w in each],
        classes=scored.shape[1],
        inputs=booster.num_features(),
        names=tuple(booster.feature_names or ()),
        margins=margins,
    )


def _checked_objective(learner: dict[str, Any]) -> str:
    objective: str = learner["objective"]["name"]
    if not objective.startswith(("binary:", "multi:", "reg:logistic")):
        raise InputError(
            f"only a classifier can become a circuit, and the objective is {objective}"
        )
    if int(learner["learner_model_param"].get("num_target", 1)) > 1:
        raise InputError("only a classifier with one output can become a circuit")
    if learner["gradient_booster"]["name"] == "gblinear":
        raise InputError("XGBoost's gblinear cannot be converted; scikit-learn's linear models can")
    return objective


def _node(tree: dict[str, Any], score: Floats, sentinel: float, number: int) -> TreeFork | Floats:
    """Values are rounded to single precision, and go left if they are then below the condition."""
    if int(tree["tree_param"]["size_leaf_vector"]) > 1:
        raise InputError(
            "trees with a vector in each leaf cannot be converted; omit multi_strategy"
        )
    left, right = tree["left_children"][number], tree["right_children"][number]
    condition: float = tree["split_conditions"][number]
    if left < 0:
        return score * condition
    if tree["split_type"][number]:
        place = tree["categories_nodes"].index(number)
        first, size = tree["categories_segments"][place], tree["categories_sizes"][place]
        cuts = cuts_around(tree["categories"][first : first + size])
    else:
        cuts = (last_below(condition),)
    fork = TreeFork(
        tree["split_indices"][number], cuts, left, right, not tree["default_left"][number]
    )
    if np.isnan(single := float(np.float32(sentinel))):
        return fork
    return fork.with_missing_between(last_below(single), last_up_to(single))
