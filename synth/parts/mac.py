"""Multiply-accumulate units and memories, for the stages that are too large to unroll."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from amaranth import Cat, Module, Shape, Signal, Value
from scipy.stats import entropy

from evolith.cost.cost import Cost
from evolith.cost.energy_table import EnergyTable
from evolith.hw.arithmetic import multiplexer
from evolith.hw.memory import ram, rom
from evolith.model.port import Integers, Word
from evolith.synth.parts import Part

_BYTE = Word(bits=8)
_GUARD_BITS = 2  # of a measured accumulator, above its product
_ROM_BYTES = 4


def _mac(m: Module, a: Value, b: Value) -> Value:
    accumulator = Signal(len(a) + len(b) + _GUARD_BITS, name="accumulator")
    m.d.sync += accumulator.eq(accumulator + a * b)
    return accumulator


def _rom(rows: int, m: Module, address: Value) -> Value:
    contents = np.random.default_rng(rows).integers(0, 256, (rows, _ROM_BYTES))
    return Cat(rom(m, address, contents.tolist(), name="rom"))


def _ram(depth: int, m: Module, written: Value, data: Value, read: Value, write: Value) -> Value:
    words = ram(m, Shape(_BYTE.bits), depth, address=written, data=data, write=write, name="ram")
    return multiplexer(read, words)


def _address(depth: int) -> Word:
    return Word.holding(0, depth - 1)


def _in_order(depth: int, x: Integers) -> Integers:
    """The first input counts, and any others that only enable stay on."""
    x[:, 0] = np.arange(len(x)) % depth
    x[:, 3:] = 1
    return x


PARTS = [
    *(
        Part(name, bits, [Word(bits=bits, signed=signed)] * 2, _mac)
        for name, signed in (("mac", True), ("mac_unsigned", False))
        for bits in (2, 4, 6, 8, 12)
    ),
    # So many rows of 32 random bits, read in order.
    *(
        Part("rom", n, [_address(n)], partial(_rom, n), partial(_in_order, n))
        for n in (4, 16, 64, 256)
    ),
    # So many bytes. Each clock writes the next one, and reads one at random.
    *(
        Part(
            "ram",
            n,
            [_address(n), _BYTE, _address(n), Word(bits=1)],
            partial(_ram, n),
            partial(_in_order, n),
            warm_up=n + 1,
        )
        for n in (4, 16, 64)
    ),
]


def register_cost(bits: float, busy: float, table: EnergyTable) -> Cost:
    return table.cost("register", _BYTE.bits, busy) * (bits / _BYTE.bits)


def counter_cost(steps: int, table: EnergyTable) -> Cost:
    """Of one step. Two bits toggle, on average."""
    bits = steps.bit_length()
    return register_cost(bits, min(1, 4 / bits), table) + table.cost("add", bits, 2 / bits) * 0.5


def mac_cost(
    component: str, factors: tuple[int, int], bits: int, busy: float, table: EnergyTable
) -> Cost:
    """Of one product of `factors` bits, added to an accumulator of `bits` bits."""
    size = float(np.sqrt(factors[0] * factors[1]))
    further = max(0.0, bits - 2 * size - _GUARD_BITS)
    carries = busy / 2 if component == "mac" else 0  # a signed product reaches every bit
    upper = register_cost(further, carries, table) + table.cost("add", further, carries)
    return table.cost(component, size, busy) + upper


def rom_cost(rows: Integers | Sequence[Sequence[int]], table: EnergyTable) -> Cost:
    """Of one read. Logic grows with the information in the rows, and not with their width."""
    counts = (np.unique(column, return_counts=True)[1] for column in np.transpose(rows))
    bits = sum(float(entropy(count, base=2)) for count in counts)
    return table.cost("rom", len(rows)) * (bits / (_BYTE.bits * _ROM_BYTES))


def bits_of(values: Integers | Sequence[int]) -> int:
    return Word.holding(int(np.min(values)), int(np.max(values))).bits
