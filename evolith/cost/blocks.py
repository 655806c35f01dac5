"""What the blocks cost that many stages are made of: registers, counters, memories, the vote."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evolith.cost.cost import Cost
from evolith.cost.energy_table import EnergyTable
from evolith.data.metrics import entropy_bits
from evolith.model.port import Integers, Word
from evolith.model.stage import Register

GUARD_BITS = 2  # of the table's accumulators, above their product
ROM_BYTES = 4  # in a row of the table's ROMs
_BYTE, _NARROW = 8, 4


def register_cost(bits: float, busy: float, table: EnergyTable) -> Cost:
    """Of one load. Registers that load together share a clock gate, which is not in this."""
    if not table.is_gated:
        return table.cost("register", _BYTE, busy) * (bits / _BYTE)
    wide, narrow = (table.cost("register", size, busy) for size in (_NARROW + _BYTE, _NARROW))
    return (wide - narrow) * (bits / _BYTE)


def flag_cost(bits: float, busy: float, table: EnergyTable) -> Cost:
    """Flip-flops that get no clock gate: they keep their multiplexers, and are always clocked."""
    cost = register_cost(bits, busy, table)
    if table.is_gated:
        cost += table.cost("mux", _BYTE, 0) * (bits / _BYTE)
    pulse_pj = register_cost(bits, 0, table).data_pj
    return cost + Cost(data_pj=-pulse_pj, clock_pj=pulse_pj)


def gate_cost(table: EnergyTable) -> Cost:
    """A closed gate on the free-running clock, with its enable. Nothing without clock gating."""
    if not table.is_gated:
        return Cost()
    alone = table.row("register_idle", _BYTE).cost(0) - register_cost(_BYTE, 0, table)
    return replace(alone, data_pj=0.0) + table.cost("mux", _BYTE, 0) * (1 / _BYTE)


def counter_cost(steps: int, table: EnergyTable) -> Cost:
    """Of one step. Two bits toggle, on average."""
    bits = steps.bit_length()
    return register_cost(bits, min(1, 4 / bits), table) + table.cost("add", bits, 2 / bits) * 0.5


def mac_cost(
    component: str, factors: tuple[int, int], bits: int, busy: float, table: EnergyTable
) -> Cost:
    """Of one product of `factors` bits, added to an accumulator of `bits` bits."""
    size = float(np.sqrt(factors[0] * factors[1]))
    further = max(0.0, bits - 2 * size - GUARD_BITS)
    carries = busy / 2 if component == "mac" else 0  # a signed product reaches every bit
    upper = register_cost(further, carries, table) + table.cost("add", further, carries)
    return table.cost(component, size, busy) + upper


def rom_cost(rows: Integers | Sequence[Sequence[int]], table: EnergyTable) -> Cost:
    """Of one read. Logic grows with the information in the rows, and not with their width."""
    bits = sum(map(entropy_bits, np.transpose(rows)))
    return table.cost("rom", len(rows)) * (bits / (_BYTE * ROM_BYTES))


def bits_of(values: Integers | Sequence[int]) -> int:
    return Word.holding(int(np.min(values)), int(np.max(values))).bits


def settings_cost(registers: list[Register], table: EnergyTable) -> Cost:
    """The configuration of a programmable stage. A parent gate stops the clock of all of it."""
    each = (table.cost("setting", register.bits, 0) for register in registers)
    return sum(each, Cost()).used(0) + gate_cost(table) * bool(registers)


def vote_cost(classes: int, bits: float, activity: float, table: EnergyTable) -> Cost:
    """A tournament's last match only compares. Each of the others also passes its winner on."""
    final = table.cost("vote2", bits, activity)
    if classes == 2:
        return final
    return final * (2 - classes / 2) + table.cost("vote4", bits, activity) * (classes / 2 - 1)
