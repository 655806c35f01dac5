"""The estimates of the three SVMs."""

import numpy as np

from evolith.cost.blocks import bits_of, counter_cost, mac_cost, register_cost, rom_cost, vote_cost
from evolith.cost.cost import Cost, activity
from evolith.cost.energy_table import EnergyTable
from evolith.model.bounds import Form
from evolith.model.port import Integers
from evolith.model.stages.svm import LinearSvm, PolynomialSvm, RbfSvm, Svm

_ONE_STILL = 0.5  # the activity of two operands, one of which holds still
# Fitted to the gate-level energy of 36 SVMs; docs/energy-tables.md says which.
_SELECTED, _LOOKED_UP = 1.7, 1.2  # a factor glitches when it comes from a selector, or a ROM
_NARROWING = 0.5  # of an adder and a clip, since offset and shift are constant
_LEAKAGE = 0.7  # once the parts have merged


def linear_cost(svm: LinearSvm, form: Form, table: EnergyTable, x: Integers) -> Cost:
    step = _selection(svm, table) + _weighing(svm, svm.weights, _operands(svm, x), _SELECTED, table)
    return _around(step, svm, table)


def polynomial_cost(svm: PolynomialSvm, form: Form, table: EnergyTable, x: Integers) -> Cost:
    bits, rows = _operand_bits(svm), np.reshape(svm.quadratic, (-1, svm.inputs))
    step = _selection(svm, table) + rom_cost(np.column_stack([np.ravel(svm.linear), rows]), table)
    for column in rows.T:
        width, busy = bits_of(abs(column)), float(np.mean(column != 0))
        step += table.cost("mul", np.sqrt(bits * width), busy) + table.cost(
            "add", bits + width, busy
        )
    first, *others = (word.bits for word in svm.score_words())
    row_bits = bits_of(svm.largest_rows()) + 1
    step += register_cost(row_bits, 1, table)
    step += mac_cost("mac", (bits, row_bits), first, 1, table).used(_SELECTED * (1 - 1 / svm.steps))
    for width in others:  # each takes its turn
        step += register_cost(width, 1 / svm.machines, table) + table.cost("add", width)
    return _around(step, svm, table)


def rbf_cost(svm: RbfSvm, form: Form, table: EnergyTable, x: Integers) -> Cost:
    bits, operands = svm.operands.word.bits, svm.operands(x)
    busy = activity(np.transpose(svm.vectors), bits)
    lane = (
        table.cost("sub", bits, busy * _ONE_STILL)
        + table.cost("square", bits + 1, busy)
        + table.cost("add", 2 * bits + 1, busy)
    )
    memories = rom_cost(svm.vectors, table) + rom_cost([[value] for value in svm.kernel], table)
    distance = register_cost(len(svm.kernel).bit_length(), 1, table)
    weighing = _weighing(svm, svm.weights, svm.similarities(operands), _LOOKED_UP, table)
    return _around(lane * svm.inputs + memories + distance + weighing, svm, table)


def _operand_bits(svm: Svm) -> int:
    """Without the low zeros that a left shift gives all of them."""
    return max(svm.operands.word.bits + min(max(svm.operands.shifts), 0), 1)


def _operands(svm: Svm, x: Integers) -> Integers:
    return svm.operands(x) >> svm.operands.word.bits - _operand_bits(svm)


def _selection(svm: Svm, table: EnergyTable) -> Cost:
    """A selector whose choice moves costs about what one does whose inputs move."""
    return table.cost("selector", svm.inputs) * (_operand_bits(svm) / 8)


def _weighing(
    svm: Svm,
    weights: tuple[tuple[int, ...], ...],
    terms: Integers,
    glitchy: float,
    table: EnergyTable,
) -> Cost:
    cost, bits = rom_cost(np.transpose(weights), table), bits_of(terms)
    for row, word in zip(weights, svm.score_words(), strict=True):
        busy = (activity(terms, bits) + activity(np.array(row), bits_of(row))) / 2
        cost += mac_cost("mac", (bits, bits_of(row)), word.bits, busy, table).used(glitchy)
    return cost


def _around(step: Cost, svm: Svm, table: EnergyTable) -> Cost:
    """The whole circuit, from the cost of one step of its datapath."""
    bits = svm.word.bits
    narrowing = (table.cost("add", bits) + table.cost("clip", bits)) * _NARROWING
    step += counter_cost(svm.steps, table)
    if svm.machines > 1:  # one machine's vote is its sign
        step += vote_cost(svm.classes, svm.score_words()[0].bits, _ONE_STILL, table)
    whole = step.used(svm.steps) + narrowing.used(2) * svm.inputs  # on, then off again
    return whole.leaking(_LEAKAGE)
