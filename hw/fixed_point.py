"""Narrowing, as `model/fixed_point.py` defines it."""

from collections.abc import Sequence

from amaranth import Module, Signal, Value

from evolith.hw.arithmetic import shape_of, wire
from evolith.hw.operators import CIRCUITS, Wires
from evolith.model.fixed_point import Narrowing
from evolith.model.port import Word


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
