"""Counting a frame's samples in Gray code.

One bit changes a clock, so what decodes the count neither races nor wakes an idle unit.
"""

from typing import TypeVar

from amaranth import Cat, Module, Mux, Signal, Value

from evolith.hw.arithmetic import wire

FAST_BITS = 3  # the others change once in eight samples, and take no clock between

Count = TypeVar("Count", int, Value)


def gray(count: Count) -> Count:
    return count ^ count >> 1


def gray_position(m: Module, samples: int, moves: Value, last: Value) -> Value:
    """The `gray` code of the sample on offer. It returns to 0 when the `last` one moves."""
    bits = (samples - 1).bit_length()
    fast = Signal(min(bits, FAST_BITS), name="position_fast")
    slow = Signal(bits - len(fast), name="position_slow")
    code = wire(m, Cat(fast, slow), name="position")
    odd = wire(m, code.xor(), name="position_odd")
    flips = [~odd, *(odd & code[n] & ~code[:n].any() for n in range(bits - 1))]
    following = wire(m, Mux(last, 0, code ^ Cat(flips)[:bits]), code.shape(), name="position_next")
    with m.If(moves):
        m.d.sync += fast.eq(following[: len(fast)])
    with m.If(moves & (last | odd & ~fast[:-1].any())):
        m.d.sync += slow.eq(following[len(fast) :])
    return code
