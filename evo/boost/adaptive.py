"""Our training around faults. It finds out what each tree can still do, and asks only that of it.

A survey tries every route from an input through a node to the vote. A round then grows several
trees on the routes that work, reads back which entry of the table each example really reaches,
fills the table for that, and keeps whichever tree helps most as it really votes.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evolith.evo.boost.committee import gain
from evolith.evo.boost.search import BoostRecipe, committee_for, most_wrong
from evolith.evo.boost.slots import Slots
from evolith.evo.boost.task import BoostTask, table_text
from evolith.evo.boost.trees import Flags, Residual, best_table, full_tree
from evolith.evo.chip import Chip
from evolith.model.port import Integers
from evolith.model.stages.boost import Boost, Tree, Votes

_RANDOM_PROBES = 64  # they find life in a tree that has no whole route
_GROWN, _REVISITED = 4, 2  # trees tried in a round: new ones, and the best of the survey
_AGREEMENT = 0.5  # of a working route with its comparison; 1 is exact or exactly inverted


class Trial(NamedTuple):
    tree: Tree
    votes: Votes


class Health(NamedTuple):
    routes: Flags  # nodes × inputs
    trials: list[Trial]  # each different way in which the tree was seen to vote, constants aside


def adapt(chip: Chip, task: BoostTask, codes: Integers, recipe: BoostRecipe) -> Boost:
    """`codes` are what the chip is given for the task's examples."""
    if chip.has_features:  # jittered features could not be put through the chip
        recipe = recipe._replace(jitter=0.0)
    committee = committee_for(task, recipe)
    task, rng = committee.task, np.random.default_rng(task.seed)
    slots = Slots(chip, task.array, codes if chip.has_features else task.x)
    healths = _survey(slots, task, rng)
    for slot in sorted(range(len(healths)), key=lambda slot: -healths[slot].routes.sum()):
        if not healths[slot].trials:
            continue
        residuals = committee.residuals()
        trials = [
            trial
            for tree, residual in _candidates(task, healths[slot], residuals, rng)
            for trial in _refilled(slots, slot, tree, residual)
        ]
        committee.seat(slot, *max(trials, key=lambda trial: gain(trial.votes, residuals)))
    return committee.stage()


def _survey(slots: Slots, task: BoostTask, rng: np.random.Generator) -> list[Health]:
    """Every tree takes each probe at once."""
    array, nodes = task.array, task.array.nodes
    thresholds = np.sort(task.x, axis=0)[len(task.x) // 2]
    start = task.blank.trees[0]._replace(thresholds=tuple(thresholds.tolist()))
    routes = np.ones((len(array.trees), nodes, array.inputs), bool)
    seen: list[dict[bytes, Trial]] = [{} for _ in array.trees]

    def probe(selects: Sequence[int], table: str) -> Votes:
        tree = start._replace(selects=tuple(selects), table=table)
        votes = slots.realise_everywhere(tree)
        for slot in np.flatnonzero(np.ptp(votes.view(np.uint8), axis=1)):
            seen[slot].setdefault(np.packbits(votes[slot]).tobytes(), Trial(tree, votes[slot]))
        return votes

    for column, above in enumerate((task.x > thresholds).T):
        for node in range(nodes if above.any() else 0):  # else the probe would show nothing
            votes = probe([column] * nodes, _copying(node, nodes))
            agreement = votes[:, above].mean(axis=1) - votes[:, ~above].mean(axis=1)
            routes[:, node, column] = np.abs(agreement) > _AGREEMENT
    for _ in range(_RANDOM_PROBES):
        selects = rng.integers(array.select_word.high + 1, size=nodes).tolist()
        probe(selects, table_text(rng.random(1 << nodes) < 0.5))
    return [Health(own, list(trials.values())) for own, trials in zip(routes, seen, strict=True)]


def _candidates(
    task: BoostTask, health: Health, residuals: Sequence[Residual], rng: np.random.Generator
) -> Iterator[tuple[Tree, Residual]]:
    wrong = most_wrong(residuals)
    best = sorted(health.trials, key=lambda trial: -gain(trial.votes, residuals))[:_REVISITED]
    yield from ((trial.tree, wrong[0]) for trial in best)
    for number in range(_GROWN if health.routes.any() else 0):
        residual = wrong[number % len(wrong)]
        share = 1 if number < len(wrong) else 0.5  # fewer columns, for a different tree
        tree = full_tree(task, residual, health.routes & (rng.random(task.array.inputs) < share))
        # A faulty multiplexer may leak another comparator, so the rest stay as surveyed.
        pairs = enumerate(zip(tree.thresholds, best[0].tree.thresholds, strict=True))
        thresholds = tuple(own if n in tree.selects else surveyed for n, (own, surveyed) in pairs)
        yield tree._replace(thresholds=thresholds), residual


def _refilled(slots: Slots, slot: int, tree: Tree, residual: Residual) -> Iterator[Trial]:
    """The tree as it is, and with a table for the real addresses, both ways up."""
    yield Trial(tree, slots.realise(slot, tree))
    nodes, address = len(tree.selects), np.zeros(len(residual.pull), np.int64)
    for node in range(nodes):
        address[slots.realise(slot, tree._replace(table=_copying(node, nodes)))] += 1 << node
    table = best_table(address, nodes, residual)
    for entries in (table, ~table):  # a stuck entry spoils only one of the two
        tree = tree._replace(table=table_text(entries))
        yield Trial(tree, slots.realise(slot, tree))


def _copying(node: int, nodes: int) -> str:
    """The table that makes one node the vote."""
    return table_text(np.arange(1 << nodes) >> node & 1 == 1)
