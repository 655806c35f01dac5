"""The paper's embedded trainer: a few columns, and a small fresh batch of examples each round."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evolith.evo.boost.paper import class_of_round, sample_weights, weighted
from evolith.evo.boost.slots import Slots
from evolith.evo.boost.task import BoostTask
from evolith.evo.boost.trees import Residual, decision_tree
from evolith.evo.chip import Chip
from evolith.model.port import Integers
from evolith.model.stages.boost import Boost, Tree, Votes

_LABEL_BYTES, _WEIGHT_BYTES = 1, 4
CANDIDATES = 8  # the arrivals that compete for each place in a batch


class Budget(NamedTuple):
    """How much of the training data is held at once."""

    examples: int = 200
    columns: int = 8

    @property
    def measured(self) -> int:
        """The arrivals over which a tree's error is summed. None of them is held."""
        return 2 * self.examples

    def bytes_for(self, array: Boost) -> int:
        value_bytes = min(self.columns, array.inputs) * -(-array.word.bits // 8)
        return self.examples * (value_bytes + _LABEL_BYTES + _WEIGHT_BYTES)


def ranked_columns(offline: Boost) -> list[int]:
    """From the column that the off-line trees use most often."""
    uses = Counter(s for tree in offline.trees if any(tree.weights) for s in set(tree.selects))
    return sorted(range(offline.inputs), key=lambda column: -uses[column])


def thinned(residual: Residual, rng: np.random.Generator) -> tuple[Integers, Residual]:
    """One of every CANDIDATES examples, drawn by weight. It takes the weight of them all, so no
    sum is biased. A stream needs no room for this: each arrival replaces the one that is held
    with a probability of its share of their weight so far."""
    so_far = residual.mass.reshape(-1, CANDIDATES).cumsum(axis=1)
    mass = so_far[:, -1]
    passed = (so_far < (rng.random(len(mass)) * mass)[:, None]).sum(axis=1)
    drawn = np.arange(len(mass)) * CANDIDATES + passed
    return drawn, Residual(np.copysign(mass, residual.pull[drawn]), mass)


def guarded_error(residual: Residual, votes: Votes) -> float:
    """The heaviest example also counts once on each side. Otherwise a few can outweigh all the
    others, and earn a useless tree a weight that overturns every decision."""
    doubt = float(residual.mass.max() / residual.mass.sum())
    return (residual.error(votes) + doubt) / (1 + 2 * doubt)


def adaboost_in_batches(chip: Chip, task: BoostTask, codes: Integers, budget: Budget) -> Boost:
    """`task.array` is the off-line classifier. The examples arrive in a ring, in a seeded order.

    An example's weight comes from the chip's own votes as it passes, so none outlives its round.
    It is capped, or the rare outlier would rule whichever batch it fell in.
    """
    array, rng = task.blank, np.random.default_rng(task.seed)
    ring = rng.permutation(len(task.y))
    kept = np.isin(np.arange(array.inputs), ranked_columns(task.array)[: budget.columns])
    importance = task.class_weights
    trees: list[Tree] = []
    arrived = 0

    def acquire(count: int, target: int) -> tuple[Integers, Residual]:
        nonlocal arrived
        rows = ring.take(np.arange(arrived, arrived + count), mode="wrap")
        arrived += count
        scores = np.zeros((count, array.classes), np.int64)
        for tree, votes in zip(trees, chip.votes(codes[rows]).T, strict=False):
            scores += tree.scores(votes)
        y = task.y[rows]
        return rows, sample_weights(array, scores, y, importance[y], target, capped=True)

    for slot in range(len(array.trees)):
        target = class_of_round(array, slot)
        rows, residual = acquire(CANDIDATES * budget.examples, target)
        drawn, residual = thinned(residual, rng)
        batch = replace(task, x=task.x[rows[drawn]] * kept, y=task.y[rows[drawn]])
        tree = decision_tree(batch, residual, kept)
        rows, residual = acquire(budget.measured, target)
        votes = Slots(chip, array, codes[rows]).realise(slot, tree)
        trees.append(weighted(array, tree, target, guarded_error(residual, votes)))
    return array.replace(trees=trees)
