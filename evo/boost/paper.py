"""AdaBoost as published. A round takes its weight from what its tree really outputs."""

from collections.abc import Callable

import numpy as np

from evolith.evo.boost.task import BoostTask
from evolith.evo.boost.trees import Residual, decision_tree
from evolith.model.port import Integers
from evolith.model.scaling import Floats
from evolith.model.stages.boost import Boost, Tree, Votes

LARGEST_ALPHA = 4.0  # a weight's full scale: that of a tree that errs once in 3,000 examples

# Puts a tree in a slot of the array, and returns its outputs on the task's examples.
Realise = Callable[[int, Tree], Votes]


def adaboost(task: BoostTask, realise: Realise | None = None) -> Boost:
    """Without `realise` the trees are ideal."""
    array = task.array
    importance = task.class_weights[task.y]
    scores = np.zeros((len(task.y), array.classes), np.int64)
    trees = []
    for slot in task.slots():
        target = class_of_round(array, slot)
        residual = sample_weights(array, scores, task.y, importance, target)
        tree = decision_tree(task, residual, np.ones(array.inputs, bool))
        votes = realise(slot, tree) if realise else tree.votes(task.x)
        tree = weighted(array, tree, target, residual.error(votes))
        scores += tree.scores(votes)
        trees.append(tree)
    return task.blank.replace(trees=trees)


def class_of_round(array: Boost, slot: int) -> int:
    """A tree sets one class against the rest. With more than two, they take turns."""
    return 1 if array.classes == 2 else slot % array.classes


def sample_weights(
    array: Boost,
    scores: Integers,
    y: Integers,
    importance: Floats,
    target: int,
    *,
    capped: bool = False,
) -> Residual:
    """The terms of the loss, the sum of exp(rival's score - own score), that `target` moves.

    With two classes these are AdaBoost's weights. If `capped`, an example that is decided
    wrongly weighs no more than a tie.
    """
    own = y == target
    leads = (scores - scores[np.arange(len(y)), y, None]) * LARGEST_ALPHA / array.weight_word.high
    leads[np.arange(len(y)), y] = -np.inf
    logs = np.where(own, np.logaddexp.reduce(leads, axis=1), leads[:, target])
    logs = np.minimum(logs, 0) if capped else logs
    weights = importance * np.exp(logs - logs.max())
    return Residual(np.where(own, weights, -weights), weights)


def weighted(array: Boost, tree: Tree, target: int, error: float) -> Tree:
    """The tree with AdaBoost's weight, quantised.

    An inverted tree gets a negative weight, and a perfect one the largest.
    """
    least = 1 / (1 + np.exp(2 * LARGEST_ALPHA))
    error = min(max(error, least), 1 - least)
    alpha = round(np.log((1 - error) / error) / 2 * array.weight_word.high / LARGEST_ALPHA)
    scores = alpha * (np.arange(array.classes) == target)
    return tree._replace(weights=tuple((scores[1:] - scores[0]).tolist()))
