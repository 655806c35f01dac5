"""Narrowing, as the model defines it, and products with constants from a ROM."""

from collections.abc import Sequence

from amaranth import Module, Mux, Shape, Signal, Value, ValueLike

from evolith.hw.arithmetic import shape_of, wire
from evolith.hw.memory import rom
from evolith.hw.operators import CIRCUITS, Wires
from evolith.model.port import Integers, Word
from evolith.model.stages.fixed_point import Narrowing


def shifted(m: Module, value: Value, shift: int, word: Word, *, name: str) -> Signal:
    """`value` shifted right (left, if negative) and saturated to `word`."""
    limited = CIRCUITS["clip"](Wires(m, name), value.shift_right(shift), word.low, word.high)
    return wire(m, limited, shape_of(word), name=name)


def narrowed(m: Module, values: Sequence[Value], narrowing: Narrowing, name: str) -> list[Signal]:
    settings = zip(values, narrowing.offsets, narrowing.shifts, strict=True)
    return [
        shifted(m, value - offset if offset else value, shift, narrowing.word, name=f"{name}{n}")
        for n, (value, offset, shift) in enumerate(settings)
    ]


def distances(m: Module, value: Value, word: Word, enable: ValueLike = 1) -> tuple[Value, Value]:
    """From the bottom of the word, and from its top. Both are zero unless enabled."""
    up = wire(m, value - word.low, Shape(word.bits), name="distance")
    return wire(m, Mux(enable, up, 0), name="up"), wire(m, Mux(enable, ~up, 0), name="down")


def rises(
    m: Module, address: Value, weights: Integers, sides: Sequence[tuple[Value, Value]]
) -> list[Value]:
    """For each weight in a row of ROM, how far its product is above the lowest that it could be.

    That is its magnitude times one of the value's `distances`, so no sign bits flap.
    """
    sizes = rom(m, address, abs(weights).tolist(), name="size")
    signs = rom(m, address, (weights < 0).astype(int).tolist(), name="negative")
    return [
        wire(m, Mux(negative, down, up) * size, name="rise")
        for negative, size, (up, down) in zip(signs, sizes, sides, strict=True)
    ]
