"""The estimate of an array of boosted trees."""

import numpy as np

from evolith.cost.blocks import settings_cost, vote_cost
from evolith.cost.cost import Cost, activities, activity
from evolith.cost.energy_table import EnergyTable
from evolith.cost.fur import comparator_cost, compared_bits
from evolith.model.bounds import Form
from evolith.model.port import Integers
from evolith.model.stages.boost import Boost, Tree
from evolith.model.stages.fur import Unit

_WEIGHT_BITS = 8  # of the voters in the table


def array_cost(boost: Boost, form: Form, table: EnergyTable, x: Integers) -> Cost:
    fixed = form == "fixed"
    cost = (_fixed_trees if fixed else _programmable_trees)(boost, table, x)
    busy = np.array([activity(1 * votes, 1) for votes in boost.votes(x).T])
    for weights in np.array([tree.weights for tree in boost.trees]).T:
        counted = (weights != 0) & (busy > 0) if fixed else np.ones(len(weights), bool)
        if counted.sum() > fixed:
            voter = table.cost(
                "voter_fixed" if fixed else "voter", counted.sum(), busy[counted].mean()
            )
            cost += voter * (boost.weight_bits / _WEIGHT_BITS)
    if boost.classes > 2:
        bits = boost.weight_bits + len(boost.trees).bit_length()
        cost += vote_cost(boost.classes, bits, activity(boost.scores(x).T[1:], bits), table)
    return cost


def _programmable_trees(boost: Boost, table: EnergyTable, x: Integers) -> Cost:
    cost = settings_cost(boost.registers(), table)
    for busy in activities(x, boost.takes):
        cost += table.cost("tree_comparator", boost.word.bits, busy) * len(boost.trees)
    for tree in boost.trees:
        compared = activity(1 * (x > tree.thresholds).T, 1)
        cost += table.cost("tree_node", boost.inputs, compared) * boost.nodes
        cost += table.cost("tree_table", len(tree.table), activity(tree.addresses(x), boost.nodes))
    return cost


def _fixed_trees(boost: Boost, table: EnergyTable, x: Integers) -> Cost:
    cost, busy = Cost(), activities(x, boost.takes)
    for unit in sorted({unit for tree in boost.trees for unit in _needed(boost, tree)}):
        cost += comparator_cost(unit, boost.word, busy[unit.select], table)
    for tree in boost.trees:
        if (nodes := len(_needed(boost, tree))) > 1:
            cost += table.cost(
                "tree_table_fixed", 1 << nodes, activity(tree.addresses(x), boost.nodes)
            )
    return cost


def _needed(boost: Boost, tree: Tree) -> set[Unit]:
    """The comparisons that a fixed tree's weighted vote depends on."""
    return {
        Unit(select, tree.thresholds[select], True)
        for node, select in enumerate(tree.selects)
        if any(tree.weights)
        and select < boost.inputs
        and any(entry != tree.table[at ^ 1 << node] for at, entry in enumerate(tree.table))
    }


def bits_read(boost: Boost, form: Form) -> list[int]:
    masks = [-(form == "programmable")] * boost.inputs
    for tree in boost.trees:
        for unit in _needed(boost, tree):
            masks[unit.select] |= compared_bits(unit, boost.word)
    return masks
