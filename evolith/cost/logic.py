"""The estimate of evolved logic, from the table's bitwise operators."""

from evolith.cost.cost import Cost, activity
from evolith.cost.energy_table import EnergyTable
from evolith.model.bounds import Form
from evolith.model.port import Integers
from evolith.model.stages.logic import FIRST_INPUT, Logic


def logic_cost(logic: Logic, form: Form, table: EnergyTable, x: Integers) -> Cost:
    busy, cost = [activity(net.astype(int), 1) for net in logic.levels(x)], Cost()
    for op, a, b in logic.gates:
        cost += table.cost(("and", "or", "xor")[op >> 1], 1, (busy[a] + busy[b]) / 2)
    return cost


def bits_read(logic: Logic, form: Form) -> list[int]:
    masks = [0] * logic.inputs
    for net in {*logic.outputs, *(net for gate in logic.gates for net in gate[1:])}:
        if FIRST_INPUT <= net < logic.first_gate:
            word, place = divmod(net - FIRST_INPUT, logic.word.bits)
            masks[word] |= 1 << place
    return masks
