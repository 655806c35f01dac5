"""What an alarm adds to its scorer, whose own comparison it replaces."""

from evolith.cost.blocks import register_cost, settings_cost
from evolith.cost.cost import Cost
from evolith.cost.energy_table import EnergyTable
from evolith.model.bounds import Form
from evolith.model.stages.alarm import Alarm

_BUSY = 0.5


def added_cost(alarm: Alarm, form: Form, table: EnergyTable) -> Cost:
    cost = register_cost(1, 0, table) if alarm.hysteresis else Cost()
    if form == "programmable" and alarm.register_word:
        cost += settings_cost(alarm.registers()[-1:], table)
        cost += table.cost("vote2", alarm.register_word.bits, _BUSY)
    return cost
