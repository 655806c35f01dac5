"""Shifts and saturation, as `model/fixed_point.py` defines them."""

from collections.abc import Sequence

from amaranth import Module, Mux, Signal, Value

from evolith.hw.arithmetic import shape_of, wire
from evolith.model.fixed_point import Narrowing
from evolith.model.port import Word


def shifted(m: Module, value: Value, shift: int, word: Word, *, name: str) -> Signal:
    """`value` shifted right (left, if negative) and saturated to `word`."""
    wide = wire(m, value.shift_right(shift), name=f"{name}_wide")
    limited = Mux(wide > word.high, word.high, Mux(wide < word.low, word.low, wide))
    return wire(m, limited, shape_of(word), name=name)


def narrowed(m: Module, values: Sequence[Value], narrowing: Narrowing, name: str) -> list[Signal]:
    settings = zip(values, narrowing.offsets, narrowing.shifts, strict=True)
    return [
        shifted(m, value - offset if offset else value, shift, narrowing.word, name=f"{name}{n}")
        for n, (value, offset, shift) in enumerate(settings)
    ]
