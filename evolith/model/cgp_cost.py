"""What a window's control and an accumulator cost for one sample, from the energy table."""

from evolith.model.cost import Cost
from evolith.model.energy_table import EnergyTable

_BYTE = 8
_FLAGS = 2  # `valid`, and `last` or `started`


def flags_cost(table: EnergyTable, count: int = _FLAGS) -> Cost:
    """A stage's handshake, which hardly ever toggles."""
    return (table.cost("register", _BYTE, 0) + table.cost("and", _BYTE, 0)) * (count / _BYTE)


def counter_cost(table: EnergyTable, warm_up: int) -> Cost:
    """It rests once the window is full. An increment is about half an addition."""
    bits = warm_up.bit_length()
    return flags_cost(table, bits) + table.cost("add", _BYTE, 0) * (bits / _BYTE / 2)


def accumulator_cost(table: EnergyTable, bits: int, activity: float) -> Cost:
    """`bits` and `activity` are the running sum's. A row of gates clears it."""
    parts = (table.cost(name, bits, activity) for name in ("register", "add", "and"))
    return sum(parts, Cost())
