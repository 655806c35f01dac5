"""What a window's control and an accumulator cost for one sample, from the energy table."""

from evolith.cost.cost import Cost
from evolith.cost.energy_table import EnergyTable

_BYTE = 8
_FLAGS = 2  # `valid`, and `last` or `started`
# Set by the gate-level energy of 45 accelerators; docs/energy-tables.md says which.
_CARRYING = 0.5  # of an adder
_LEAKAGE = 0.5  # once it has merged with the clear and the enable


def flags_cost(table: EnergyTable, count: int = _FLAGS) -> Cost:
    """A stage's handshake, which hardly ever toggles."""
    return table.cost("register", _BYTE, 0) * (count / _BYTE)


def counter_cost(table: EnergyTable, warm_up: int) -> Cost:
    """It rests once the window is full. Its increment merges into its registers' enables."""
    return flags_cost(table, warm_up.bit_length())


def accumulator_cost(table: EnergyTable, added: int, bits: int, activity: float) -> Cost:
    """Of adding `added` bits to a sum of `bits`, whose `activity` it is. The rest only carry."""
    low, high = (table.cost("add", size, activity) for size in (added, bits - added))
    return table.cost("register", bits, activity) + (low + high * _CARRYING).leaking(_LEAKAGE)
