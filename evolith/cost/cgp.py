"""The estimates of the sliding window and the accumulator."""

from evolith.cost.blocks import register_cost
from evolith.cost.cost import Cost, activities, activity
from evolith.cost.energy_table import EnergyTable
from evolith.model.bounds import Form
from evolith.model.port import Integers
from evolith.model.stages.cgp import Accumulate, SlidingWindow

_FLAGS = 2  # `valid`, and `last` or `started`, which hardly ever toggle
# Set by the gate-level energy of 45 accelerators; docs/energy-tables.md says which.
_CARRYING = 0.5  # of an adder
_LEAKAGE = 0.5  # once it has merged with the clear and the enable


def warm_up_cost(table: EnergyTable, warm_up: int) -> Cost:
    """It rests once the window is full. Its increment merges into its registers' enables."""
    return register_cost(warm_up.bit_length(), 0, table)


def accumulator_cost(table: EnergyTable, added: int, bits: int, activity: float) -> Cost:
    """Of adding `added` bits to a sum of `bits`, whose `activity` it is. The rest only carry."""
    low, high = (table.cost("add", size, activity) for size in (added, bits - added))
    return register_cost(bits, activity, table) + (low + high * _CARRYING).leaking(_LEAKAGE)


def window_cost(stage: SlidingWindow, form: Form, table: EnergyTable, x: Integers) -> Cost:
    cost = register_cost(_FLAGS, 0, table) + warm_up_cost(table, stage.warm_up)
    for index, (word, depth) in enumerate(zip(stage.takes.words, stage.depths, strict=True)):
        # Synthesis keeps no register for a bit that is constant, or a copy of another.
        planes = {(x[:, index] >> bit & 1).tobytes(): bit for bit in range(word.bits)}.values()
        for busy in filter(None, (activity(x[:, index] >> bit, 1) for bit in planes)):
            cost += register_cost(depth, busy, table)
    return cost.used(x.shape[2])


def window_bits_read(stage: SlidingWindow, form: Form) -> list[int]:
    return [-(depth > 0) for depth in stage.depths]


def accumulate_cost(stage: Accumulate, form: Form, table: EnergyTable, x: Integers) -> Cost:
    cost = register_cost(_FLAGS, 0, table)
    sums = activities(x.cumsum(axis=2), stage.gives)
    for added, word, busy in zip(stage.takes.words, stage.gives.words, sums, strict=True):
        cost += accumulator_cost(table, added.bits, word.bits, busy)
    return cost.used(x.shape[2])
