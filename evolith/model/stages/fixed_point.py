"""What the multiply-accumulate stages share: bounded constants, and narrowing by shifts."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from evolith.model.frozen import Frozen
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Word

MOST_BITS = 16

# Bounded so that no sum of products in a stage can overflow 64 bits.
Coefficient = Annotated[int, Field(ge=-(2**15), lt=2**15)]
Matrix = tuple[tuple[Coefficient, ...], ...]
Bias = Annotated[int, Field(ge=-(2**60), le=2**60)]
Shift = Annotated[int, Field(ge=-MOST_BITS, le=62)]


class Narrowing(Frozen):
    """For each value: subtract an offset, shift right (left, if negative) and saturate."""

    word: Word
    offsets: tuple[Bias, ...] = Field(min_length=1)
    shifts: tuple[Shift, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.offsets) != len(self.shifts):
            raise ValueError("every offset needs a shift")
        if self.word.bits > MOST_BITS:
            raise ValueError(f"a narrowed word has up to {MOST_BITS} bits")
        return self

    @classmethod
    def covering(cls, x: Integers, word: Word) -> Self:
        """Right shifts alone, that fit all but a thousandth of each column of `x` in `word`."""
        peaks = np.quantile(np.abs(x), 0.999, axis=0, method="higher").tolist()
        shifts = [max(0, peak.bit_length() - word.high.bit_length()) for peak in peaks]
        return cls(word=word, offsets=(0,) * len(shifts), shifts=tuple(shifts))

    def __len__(self) -> int:
        return len(self.shifts)

    def __call__(self, x: Integers) -> Integers:
        return shifted(x - np.array(self.offsets), np.array(self.shifts), self.word)

    def lower(self, builder: Builder, values: Sequence[int]) -> list[int]:
        return [
            lower_shifted(builder, builder.plus(value, -offset), shift, self.word)
            for value, offset, shift in zip(values, self.offsets, self.shifts, strict=True)
        ]


def shifted(x: Integers, shifts: Integers | int, word: Word) -> Integers:
    """`x` shifted right (left, if negative) and saturated to `word`."""
    fitting = np.clip(x >> np.maximum(shifts, 0), word.low, word.high)
    result: Integers = np.clip(fitting << np.maximum(-shifts, 0), word.low, word.high)
    return result


def lower_shifted(builder: Builder, node: int, shift: int, word: Word) -> int:
    for left in (-max(shift, 0), max(-shift, 0)):
        node = builder.apply("clip", builder.apply("shift", node, left), word.low, word.high)
    return node


def require_shape(name: str, nested: Sequence[Any], *shape: int) -> None:
    level = [nested]
    for size in shape:
        if any(len(part) != size for part in level):
            raise ValueError(f"{name} must be {' × '.join(map(str, shape))} numbers")
        level = [item for part in level for item in part]
