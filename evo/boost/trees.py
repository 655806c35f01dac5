"""Growing one tree to follow a residual. `pull` is the loss's slope for each example, and
`mass` its curvature; for AdaBoost they are the signed and the plain sample weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.evo.bits import add_pair
from evolith.evo.boost.task import BoostTask
from evolith.model.port import Integers
from evolith.model.scaling import Floats
from evolith.model.stages.boost import Tree

Flags = NDArray[np.bool_]
_TINY = 1e-12


class Residual(NamedTuple):
    pull: Floats
    mass: Floats
    ridge: float = _TINY  # added to the mass of every leaf

    def error(self, votes: Flags) -> float:
        """The weighted share of examples that `votes` pulls the wrong way."""
        return float(self.mass[votes != (self.pull > 0)].sum() / self.mass.sum())


def decision_tree(task: BoostTask, residual: Residual, columns: Flags) -> Tree:
    """The paper's learner: each node splits the one leaf that gains most, by Gini impurity.

    A column has one comparator, so nodes that share a column share its threshold.
    """
    nodes, rungs = task.array.nodes, task.rungs
    leaf, leaf_of_address = np.zeros(len(task.y), np.int64), np.zeros(1 << nodes, np.int64)
    questions: list[tuple[int, int]] = []
    for node in range(nodes):
        gains = _gains(rungs, columns, leaf, node + 1, *residual)
        for column, rung in questions:
            gains[:, column, np.arange(gains.shape[2]) != rung] = -np.inf
        split = int(gains.max(axis=(1, 2)).argmax())
        column, rung = _best(gains[split])
        questions.append((column, rung))
        if gains[split, column, rung] > 0:
            leaf[(leaf == split) & (rungs[column] > rung)] = node + 1
            leaf_of_address[
                (leaf_of_address == split) & (np.arange(1 << nodes) >> node & 1 == 1)
            ] = node + 1
    return task.tree(questions, (np.bincount(leaf, residual.pull, nodes + 1) > 0)[leaf_of_address])


def full_tree(task: BoostTask, residual: Residual, columns: Flags) -> Tree:
    """Ours: each node splits every leaf, since the table has an entry for every address anyway.

    `columns` says, for each node, which it may select.
    """
    address = np.zeros(len(task.y), np.int64)
    questions: list[tuple[int, int]] = []
    unused = np.ones(task.array.inputs, bool)
    for node, allowed in enumerate(columns):
        cells, cell = _occupied(address)
        gains = _gains(task.rungs, allowed & unused, cell, cells, *residual).sum(axis=0)
        if gains.max() > 0:
            column, rung = _best(gains)
        else:  # nothing is left to ask, so ask again, or ask what never holds
            column, rung = questions[0] if questions else (0, gains.shape[1] - 1)
        questions.append((column, rung))
        unused[column] = False
        address |= (task.rungs[column] > rung).astype(np.int64) << node
    return task.tree(questions, best_table(address, len(columns), residual))


def best_thresholds(task: BoostTask, residuals: Sequence[Residual]) -> tuple[Integers, Floats]:
    """For each column, that of its best stump, and what the stump gains."""
    everything, root = np.ones(task.array.inputs, bool), np.zeros(len(task.y), np.int64)
    gains = np.sum([_gains(task.rungs, everything, root, 1, *each)[0] for each in residuals], 0)
    rungs = [_best(own[None])[1] for own in gains]
    return task.ladders.constants[np.arange(len(rungs)), rungs], gains.max(axis=1)


def best_table(address: Integers, nodes: int, residual: Residual) -> Flags:
    """The table that best parts the examples in two, given the address that each one reads.

    An entry with few examples leans on the entries that share its lower address bits.
    """
    pull, mass = (np.bincount(address, part, 1 << nodes) for part in residual[:2])
    step = np.zeros(1)
    for node in range(nodes):
        pulls, masses = (part.reshape(-1, 2 << node).sum(axis=0) for part in (pull, mass))
        step = (pulls + residual.ridge * np.tile(step, 2)) / (masses + residual.ridge)
    order = np.argsort(step, kind="stable")
    below, weight = np.cumsum(pull[order]), np.cumsum(mass[order])
    gains = below**2 / (weight + residual.ridge)
    gains += (below[-1] - below) ** 2 / (weight[-1] - weight + residual.ridge)
    table: Flags = step > step[order[gains[:-1].argmax()]]
    return table


def _occupied(address: Integers) -> tuple[int, Integers]:
    used = np.bincount(address) > 0
    return int(used.sum()), (np.cumsum(used) - 1)[address]


def _best(gains: Floats) -> tuple[int, int]:
    """The best column, and the middle of the gap between examples in which its best rung lies."""
    column = int(gains.max(axis=1).argmax())
    first = int(gains[column].argmax())
    gap = int(np.append(gains[column, first:] == gains[column, first], False).argmin())
    return column, first + (gap - 1) // 2


@njit(cache=True, error_model="numpy")
def _gains(
    rungs: NDArray[np.uint8],
    columns: Flags,
    leaf: Integers,
    leaves: int,
    pull: Floats,
    mass: Floats,
    ridge: float,
) -> Floats:
    """The Newton gain of each split, as leaves × columns × rungs."""
    top, every = np.uint8(0), rungs.reshape(-1)
    for index in range(len(every)):  # `max` would look at one at a time
        top = max(top, every[index])
    steps = int(top) + 1
    gains = np.zeros((leaves, len(rungs), steps))
    sums = np.empty((leaves, steps, 2))
    for column in range(len(rungs)):
        if not columns[column]:
            gains[:, column] = -np.inf
            continue
        sums.fill(0)
        for example in range(len(leaf)):
            add_pair(sums, (leaf[example], rungs[column, example]), pull[example], mass[example])
        for own in range(leaves):
            all_pull = all_mass = 0.0
            for rung in range(steps):
                sums[own, rung, 0] = all_pull = all_pull + sums[own, rung, 0]
                sums[own, rung, 1] = all_mass = all_mass + sums[own, rung, 1]
            whole = all_pull**2 / (all_mass + ridge)
            for rung in range(steps):
                low_pull, low_mass = sums[own, rung, 0], sums[own, rung, 1]
                high = (all_pull - low_pull) ** 2 / (all_mass - low_mass + ridge)
                gains[own, column, rung] = low_pull**2 / (low_mass + ridge) + high - whole
    return gains
