"""Multiply-accumulate units and memories, for the stages that are too large to unroll."""

from functools import partial

import numpy as np
from amaranth import Cat, Module, Shape, Signal, Value

from evolith.cost.blocks import GUARD_BITS, ROM_BYTES
from evolith.hw.arithmetic import multiplexer
from evolith.hw.memory import ram, rom
from evolith.model.port import Integers, Word
from evolith.synth.parts.part import TablePart

_BYTE = Word(bits=8)


def _mac(m: Module, a: Value, b: Value) -> Value:
    accumulator = Signal(len(a) + len(b) + GUARD_BITS, name="accumulator")
    m.d.sync += accumulator.eq(accumulator + a * b)
    return accumulator


def _rom(rows: int, m: Module, address: Value) -> Value:
    contents = np.random.default_rng(rows).integers(0, 256, (rows, ROM_BYTES))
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
        TablePart(name, bits, [Word(bits=bits, signed=signed)] * 2, _mac)
        for name, signed in (("mac", True), ("mac_unsigned", False))
        for bits in (2, 4, 6, 8, 12)
    ),
    # So many rows of 32 random bits, read in order.
    *(
        TablePart("rom", n, [_address(n)], partial(_rom, n), partial(_in_order, n))
        for n in (4, 16, 64, 256)
    ),
    # So many bytes. Each clock writes the next one, and reads one at random.
    *(
        TablePart(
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
