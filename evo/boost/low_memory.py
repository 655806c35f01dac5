"""The paper's embedded trainer: a few columns, and a small fresh batch of examples each round."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evolith.evo.boost.paper import class_of_round, sample_weights, weighted
from evolith.evo.boost.slots import Slots
from evolith.evo.boost.task import Task
from evolith.evo.boost.trees import Residual, decision_tree
from evolith.evo.chip import Chip
from evolith.evo.weights import class_weights
from evolith.model.boost import Boost, Tree
from evolith.model.port import Integers

_LABEL_BYTES, _WEIGHT_BYTES = 1, 4
_MEASURED_BATCHES = 4  # a tree's error is two running sums, so these take no memory


class Budget(NamedTuple):
    """How much of the training data is held at once."""

    examples: int = 200
    columns: int = 8

    def bytes_for(self, array: Boost) -> int:
        value_bytes = min(self.columns, array.inputs) * -(-array.word.bits // 8)
        return self.examples * (value_bytes + _LABEL_BYTES + _WEIGHT_BYTES)


def ranked_columns(offline: Boost) -> list[int]:
    """From the column that the off-line trees use most often."""
    uses = Counter(s for tree in offline.trees if any(tree.weights) for s in set(tree.selects))
    return sorted(range(offline.inputs), key=lambda column: -uses[column])


def adaboost_in_batches(chip: Chip, task: Task, codes: Integers, budget: Budget) -> Boost:
    """`task.array` is the off-line classifier. The examples arrive in a ring, in a seeded order.

    An example's weight comes from the chip's own votes as it passes, so none is ever stored.
    """
    array, ring = task.blank, np.random.default_rng(task.seed).permutation(len(task.y))
    kept = np.isin(np.arange(array.inputs), ranked_columns(task.array)[: budget.columns])
    importance = class_weights(task.y, array.classes)
    trees: list[Tree] = []
    arrived = 0

    def acquire(count: int, target: int) -> tuple[Integers, Residual]:
        nonlocal arrived
        rows = ring.take(np.arange(arrived, arrived + min(count, len(ring))), mode="wrap")
        arrived += len(rows)
        scores = np.zeros((len(rows), array.classes), np.int64)
        for tree, votes in zip(trees, chip.run(codes[rows]).votes.T, strict=False):
            scores += tree.scores(votes)
        return rows, sample_weights(array, scores, task.y[rows], importance[task.y[rows]], target)

    for slot in range(len(array.trees)):
        target = class_of_round(array, slot)
        rows, residual = acquire(budget.examples, target)
        batch = replace(task, x=task.x[rows] * kept, y=task.y[rows])
        tree = decision_tree(batch, residual, kept)
        rows, residual = acquire(_MEASURED_BATCHES * budget.examples, target)
        votes = Slots(chip, array, codes[rows]).realise(slot, tree)
        trees.append(weighted(array, tree, target, residual.error(votes)))
    return array.replace(trees=trees)
