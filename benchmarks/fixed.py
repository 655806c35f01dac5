"""Fixed-point expressions that build a graph as they are written."""

import math
from dataclasses import dataclass
from typing import Self

from evolith.model.graph.operators import Span
from evolith.model.graph_builder import Builder

_BASE_BITS = 12  # of the factor between natural and binary logarithms


@dataclass(frozen=True)
class Fixed:
    """A node that stands for its integer / 2^point. The point may be negative.

    Sums and products are exact and grow. `truncated`, `at` and `clipped` make them narrow again:

        x, y = Fixed.input(builder, 0), Fixed.input(builder, 1)
        gene = ((x - y).square().truncated(10) + x).sqrt(8)
        builder.graph([gene.times(0.37, 6).node])
    """

    builder: Builder
    node: int
    point: int = 0

    @classmethod
    def input(cls, builder: Builder, index: int, point: int = 0) -> Self:
        return cls(builder, builder.input(index), point)

    @classmethod
    def constant(cls, builder: Builder, value: float, point: int = 0) -> Self:
        return cls(builder, builder.constant(round(math.ldexp(value, point))), point)

    @property
    def span(self) -> Span:
        return self.builder.spans[self.node]

    @property
    def step(self) -> float:
        """What the lowest bit is worth."""
        return math.ldexp(1, -self.point)

    def at(self, point: int) -> "Fixed":
        """With the point elsewhere. Dropped bits round down."""
        return self._then("shift", max(point - self.point, -self.span.bits), point=point)

    def truncated(self, bits: int) -> "Fixed":
        """Without the low bits that make it wider than `bits`."""
        return self.at(self.point - max(self.span.bits - bits, 0))

    def clipped(self, low: float, high: float) -> "Fixed":
        """Saturated to the narrowest word that holds `low` to `high`, which takes no comparator."""
        word = Span(math.floor(low / self.step), math.ceil(high / self.step)).word
        return self._then("clip", word.low, word.high, point=self.point)

    def __add__(self, other: "Fixed") -> "Fixed":
        point = max(self.point, other.point)
        return self.at(point)._then("add", other.at(point).node, point=point)

    def __sub__(self, other: "Fixed") -> "Fixed":
        point = max(self.point, other.point)
        return self.at(point)._then("sub", other.at(point).node, point=point)

    def __mul__(self, other: "Fixed") -> "Fixed":
        return self._then("mul", other.node, point=self.point + other.point)

    def square(self) -> "Fixed":
        return self * self

    def times(self, factor: float, bits: int) -> "Fixed":
        """Multiplied, by shifts and adds, by `factor` rounded to `bits` significant bits."""
        point = bits - math.frexp(factor)[1]
        whole = round(math.ldexp(factor, point))
        zeros = (whole & -whole).bit_length() - 1 if whole else point
        return self._then("scale", whole >> zeros, point=self.point + point - zeros)

    def sqrt(self, bits: int) -> "Fixed":
        """The root of the magnitude, in at most `bits` bits."""
        size = max(-self.span.low, self.span.high).bit_length()
        point = (self.point + 2 * bits - size) // 2
        return self.at(2 * point)._then("sqrt", point=point)

    def log2(self, fraction: int) -> "Fixed":
        """The logarithm of the magnitude, and 0 for 0, with `fraction` fractional bits."""
        return self._then("log2", self.point, fraction, point=fraction)

    def exp2(self, fraction: int, bits: int) -> "Fixed":
        """With `fraction` fractional bits, saturated to `bits` bits in all."""
        power = self.at(min(max(self.point, 0), _BASE_BITS))
        return power._then("exp2", power.point, fraction, bits, point=fraction)

    def log(self, fraction: int) -> "Fixed":
        """`log2` to the natural base, which costs a multiplication more."""
        return self.log2(fraction).times(math.log(2), _BASE_BITS).at(fraction)

    def exp(self, fraction: int, bits: int) -> "Fixed":
        """`exp2` to the natural base, which costs a multiplication more."""
        return self.times(math.log2(math.e), _BASE_BITS).exp2(fraction, bits)

    def _then(self, operator: str, *operands: int, point: int) -> "Fixed":
        return Fixed(self.builder, self.builder.apply(operator, self.node, *operands), point)
