"""Narrowing, as the model defines it, and products with constants from a ROM."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from amaranth import Module, Mux, Shape, Signal, Value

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


def distances(m: Module, value: Value, word: Word, name: str) -> tuple[Value, Value]:
    """From the bottom of the word, and from its top."""
    up = wire(m, value - word.low, Shape(word.bits), name=f"{name}_above_bottom")
    return up, wire(m, ~up, name=f"{name}_below_top")


class RomWeight(NamedTuple):
    negative: Value
    size: Signal

    def rise(self, m: Module, up: Value, down: Value) -> Value:
        """How far its product with a value is above the lowest that it could be.

        That is its size times one of the value's `distances`, so no sign bits flap.
        """
        return wire(
            m, Mux(self.negative, down, up) * self.size, name=self.size.name.replace("size", "rise")
        )


def rom_weights(
    m: Module, address: Value, weights: Integers, code: Callable[[int], int] = int
) -> list[RomWeight]:
    """A row of `weights`, which are read in order. Row n is at the address `code(n)`."""
    steps = np.arange(len(weights))
    # A zero keeps the sign of the weight before it, so that nothing switches for it.
    latest = np.maximum.accumulate(np.where(weights != 0, steps[:, None], 0))
    addresses = list(map(code, steps.tolist()))
    negative, sizes = np.zeros((2, max(addresses) + 1, weights.shape[1]), np.int64)
    negative[addresses], sizes[addresses] = np.take_along_axis(weights, latest, 0) < 0, abs(weights)
    signs = rom(m, address, negative.tolist(), name="weight_negative")
    return list(map(RomWeight, signs, rom(m, address, sizes.tolist(), name="weight_size")))
