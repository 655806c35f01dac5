"""The estimates of the sliding window and the accumulator, which are made of common parts."""

from evolith.cost.cgp import accumulator_cost, counter_cost, flags_cost
from evolith.cost.cost import Cost, activities, activity
from evolith.cost.energy_table import EnergyTable
from evolith.model.port import Integers
from evolith.model.stage import Form
from evolith.model.stages.cgp import Accumulate, SlidingWindow
from evolith.synth.parts import Part, estimate

PARTS: list[Part] = []
_BYTE = 8


@estimate.register
def _window(stage: SlidingWindow, form: Form, table: EnergyTable, x: Integers) -> Cost:
    cost = flags_cost(table) + counter_cost(table, stage.warm_up)
    for index, (word, depth) in enumerate(zip(stage.takes.words, stage.depths, strict=True)):
        # Synthesis keeps no register for a bit that is constant, or a copy of another.
        planes = {(x[:, index] >> bit & 1).tobytes(): bit for bit in range(word.bits)}.values()
        for busy in filter(None, (activity(x[:, index] >> bit, 1) for bit in planes)):
            cost += table.cost("register", _BYTE, busy) * (depth / _BYTE)
    return cost.used(x.shape[2])


@estimate.register
def _accumulate(stage: Accumulate, form: Form, table: EnergyTable, x: Integers) -> Cost:
    cost = flags_cost(table)
    sums = activities(x.cumsum(axis=2), stage.gives)
    for added, word, busy in zip(stage.takes.words, stage.gives.words, sums, strict=True):
        cost += accumulator_cost(table, added.bits, word.bits, busy)
    return cost.used(x.shape[2])
