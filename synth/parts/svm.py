"""The estimates of the three SVMs."""

import numpy as np

from evolith.model.cost import Cost, activity
from evolith.model.energy_table import EnergyTable
from evolith.model.port import Integers
from evolith.model.stage import Form
from evolith.model.svm import LinearSvm, PolynomialSvm, RbfSvm, Svm
from evolith.synth.parts import Part, estimate
from evolith.synth.parts.common import vote_cost
from evolith.synth.parts.mac import bits_of, counter_cost, mac_cost, register_cost, rom_cost

PARTS: list[Part] = []

_ONE_STILL = 0.5  # the activity of two operands, one of which holds still


@estimate.register
def _linear(svm: LinearSvm, form: Form, table: EnergyTable, x: Integers) -> Cost:
    step = _selection(svm, table) + _weighing(svm, svm.weights, svm.operands(x), table)
    return _around(step, svm, table)


@estimate.register
def _polynomial(svm: PolynomialSvm, form: Form, table: EnergyTable, x: Integers) -> Cost:
    bits, rows = svm.operands.word.bits, np.reshape(svm.quadratic, (-1, svm.inputs))
    step = _selection(svm, table) + rom_cost(np.column_stack([np.ravel(svm.linear), rows]), table)
    for column in rows.T:
        width, busy = bits_of(abs(column)), float(np.mean(column != 0))
        step += table.cost("mul", np.sqrt(bits * width), busy) + table.cost(
            "add", bits + width, busy
        )
    first, *others = (word.bits for word in svm.score_words())
    step += mac_cost("mac", (bits, bits_of(svm.largest_rows()) + 1), first, 1, table)
    step += register_cost(sum(others), 1 / svm.machines, table)
    return _around(step, svm, table)


@estimate.register
def _rbf(svm: RbfSvm, form: Form, table: EnergyTable, x: Integers) -> Cost:
    bits, operands = svm.operands.word.bits, svm.operands(x)
    busy = activity(np.transpose(svm.vectors), bits)
    lane = (
        table.cost("sub", bits, busy * _ONE_STILL)
        + table.cost("square", bits + 1, busy)
        + table.cost("add", 2 * bits + 1, busy)
    )
    memories = rom_cost(svm.vectors, table) + rom_cost([[value] for value in svm.kernel], table)
    weighing = _weighing(svm, svm.weights, svm.similarities(operands), table)
    return _around(lane * svm.inputs + memories + weighing, svm, table)


def _selection(svm: Svm, table: EnergyTable) -> Cost:
    """A selector whose choice moves costs about what one does whose inputs move."""
    return table.cost("selector", svm.inputs) * (svm.operands.word.bits / 8)


def _weighing(
    svm: Svm, weights: tuple[tuple[int, ...], ...], terms: Integers, table: EnergyTable
) -> Cost:
    cost, bits = rom_cost(np.transpose(weights), table), bits_of(terms)
    for row, word in zip(weights, svm.score_words(), strict=True):
        busy = (activity(terms, bits) + activity(np.array(row), bits_of(row))) / 2
        cost += mac_cost("mac", (bits, bits_of(row)), word.bits, busy, table)
    return cost


def _around(step: Cost, svm: Svm, table: EnergyTable) -> Cost:
    """The whole circuit, from the cost of one step of its datapath."""
    bits = svm.word.bits
    narrowing = table.cost("add", bits) * 0.5 + table.cost("clip", bits)  # one operand is fixed
    step += counter_cost(svm.steps, table)
    if svm.machines > 1:  # one machine's vote is its sign
        step += vote_cost(svm.classes, svm.score_words()[0].bits, _ONE_STILL, table)
    return step.used(svm.steps) + narrowing.used(2) * svm.inputs  # on, then off again
