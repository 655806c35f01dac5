"""The parts of a tree, the voter and the fault multiplexer, and the estimate of a tree array."""

import numpy as np
from amaranth import Cat, Const, Module, Mux, Signal, Value

from evolith.cost.cost import Cost, activities, activity
from evolith.cost.energy_table import EnergyTable
from evolith.hw.arithmetic import multiplexer, pieces
from evolith.hw.boost import fixed_sum, signed_sum
from evolith.model.port import Integers, Word
from evolith.model.stage import Form
from evolith.model.stages.boost import Boost, Tree
from evolith.model.stages.fur import Unit
from evolith.synth.parts import Part, bits_read, estimate, holding
from evolith.synth.parts.common import BIT, settings_cost, vote_cost
from evolith.synth.parts.fur import compared_bits

_WEIGHT = Word(bits=8, signed=True)
_TYPICAL_WEIGHTS = (83, -45, 127, 38, -61, 29, 54, -22) * 4
_TYPICAL_BIAS = 11


def _comparator(bits: int) -> Part:
    words = [Word(bits=bits)] * 2
    return Part(
        "tree_comparator",
        bits,
        words,
        lambda m, x, limit: x > limit,
        holding({1: 0x9A5A >> 16 - bits}),
    )


def _node(inputs: int) -> Part:
    words = [Word.holding(0, inputs - 1), *[BIT] * inputs]
    return Part(
        "tree_node",
        inputs,
        words,
        lambda m, select, *above: multiplexer(select, above),
        holding({0: inputs // 3}),
    )


def _tables(nodes: int) -> list[Part]:
    address, count = Word(bits=nodes), 1 << nodes
    entries = [int(2 * at.bit_count() > nodes) for at in range(count)]  # a majority is typical
    return [
        Part(
            "tree_table",
            count,
            [address, *[BIT] * count],
            lambda m, at, *table: multiplexer(at, table),
            holding(dict(enumerate(entries, 1))),
        ),
        Part(
            "tree_table_fixed",
            count,
            [address],
            lambda m, at: multiplexer(at, [Const(e, 1) for e in entries]),
        ),
    ]


def _voter(trees: int) -> Part:
    return Part(
        "voter",
        trees,
        [Word(bits=trees), *[_WEIGHT] * (trees + 1)],
        lambda m, votes, *terms: signed_sum(votes, terms[:-1], terms[-1]) > 0,
        holding(dict(enumerate((*_TYPICAL_WEIGHTS[:trees], _TYPICAL_BIAS), 1))),
    )


def _fixed_voter(trees: int) -> Part:
    weights = _TYPICAL_WEIGHTS[:trees]
    return Part(
        "voter_fixed",
        trees,
        [Word(bits=trees)],
        lambda m, votes: fixed_sum(votes, weights, _TYPICAL_BIAS) > 0,
    )


def _fault_muxes(m: Module, write: Value, data: Value, nets: Value) -> Value:
    control = Signal(len(data), name="control", reset_less=True)
    with m.If(write):
        m.d.sync += control.eq(data)
    return Cat(Mux(pair[0], pair[1], nets[n]) for n, pair in enumerate(pieces(control, len(nets))))


PARTS = [
    *map(_comparator, (2, 4, 8, 16)),
    *map(_node, (2, 8, 32)),
    *(part for nodes in (2, 3, 5) for part in _tables(nodes)),
    *map(_voter, (2, 4, 8, 16, 32)),
    *map(_fixed_voter, (4, 8, 16, 32)),
    # So many nets, none of them stuck, with their control bits.
    *(
        Part(
            "fault_mux",
            n,
            [BIT, Word(bits=2 * n), Word(bits=n)],
            _fault_muxes,
            holding({0: 0, 1: 0}),
        )
        for n in (1, 16)
    ),
]


@estimate.register
def _array(boost: Boost, form: Form, table: EnergyTable, x: Integers) -> Cost:
    fixed = form == "fixed"
    cost = (_fixed_trees if fixed else _programmable_trees)(boost, table, x)
    busy = np.array([activity(1 * votes, 1) for votes in boost.votes(x).T])
    for weights in np.array([tree.weights for tree in boost.trees]).T:
        counted = (weights != 0) & (busy > 0) if fixed else np.ones(len(weights), bool)
        if counted.sum() > fixed:
            voter = table.cost(
                "voter_fixed" if fixed else "voter", counted.sum(), busy[counted].mean()
            )
            cost += voter * (boost.weight_bits / _WEIGHT.bits)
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
        bits = compared_bits(unit, boost.word).bit_count()
        cost += table.cost("fur_unit_fixed", bits, busy[unit.select]) * (bits > 1)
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


@bits_read.register
def _read(boost: Boost, form: Form) -> list[int]:
    masks = [-(form == "programmable")] * boost.inputs
    for tree in boost.trees:
        for unit in _needed(boost, tree):
            masks[unit.select] |= compared_bits(unit, boost.word)
    return masks
