"""The estimates of the sliding window and the accumulator, which are made of common parts."""

from evolith.model.cgp import Accumulate, SlidingWindow
from evolith.model.cgp_cost import accumulator_cost, counter_cost, flags_cost
from evolith.model.cost import Cost, activities
from evolith.model.energy_table import EnergyTable
from evolith.model.port import Integers
from evolith.model.stage import Form
from evolith.synth.parts import Part, estimate

PARTS: list[Part] = []


@estimate.register
def _window(stage: SlidingWindow, form: Form, table: EnergyTable, x: Integers) -> Cost:
    cost = flags_cost(table) + counter_cost(table, stage.warm_up)
    chains = zip(stage.takes.words, stage.depths, activities(x, stage.takes), strict=True)
    for word, depth, busy in chains:
        cost += table.cost("register", word.bits, busy) * depth
    return cost.used(x.shape[2])


@estimate.register
def _accumulate(stage: Accumulate, form: Form, table: EnergyTable, x: Integers) -> Cost:
    cost = flags_cost(table)
    for word, busy in zip(
        stage.gives.words, activities(x.cumsum(axis=2), stage.gives), strict=True
    ):
        cost += accumulator_cost(table, word.bits, busy)
    return cost.used(x.shape[2])
