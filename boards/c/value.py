"""C expressions that know their range, and so never overflow, even where `int` has 16 bits."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from evolith.model.graph.operators import Span
from evolith.model.port import Word

Operand: TypeAlias = "Value | int"


def width(*spans: Span) -> int:
    """Of the narrowest signed type, from 16 bits, that holds them all."""
    most = max(max(~low, high) for low, high in spans)
    return next(bits for bits in (16, 32, 64) if most < 1 << bits - 1)


def storage(*spans: Span) -> str:
    """The type to keep them in. `uint16_t` is never used: it would turn comparisons unsigned."""
    low, high = min(span.low for span in spans), max(span.high for span in spans)
    if low >= -128 and high < 128:
        return "int8_t"
    return "uint8_t" if low >= 0 and high < 256 else f"int{width(*spans)}_t"


def bits_of(c_type: str) -> int:
    return int(c_type.strip("uint_"))


def dtype_of(c_type: str) -> np.dtype[np.generic]:
    return np.dtype(c_type.removesuffix("_t"))


def span_of(word: Word) -> Span:
    return Span(word.low, word.high)


@dataclass(frozen=True)
class Value:
    """`code` has a type of at least `bits` bits. With a span of one value it is a literal."""

    code: str
    span: Span
    bits: int

    @staticmethod
    def of(code: str, span: Span, bits: int = 0) -> "Value":
        if span.low == span.high:
            return Value(str(span.low), span, width(span))
        return Value(code, span, bits or width(span))

    def __str__(self) -> str:
        return self.code

    @property
    def is_atom(self) -> bool:
        return bool(re.fullmatch(r"-?\w+(\[[\w +]+\])*", self.code))

    @property
    def term(self) -> str:
        """The code, safe beside any operator."""
        is_call = re.fullmatch(r"\w+\([^()]*\)", self.code)
        return self.code if self.is_atom or is_call else f"({self.code})"

    def within(self, span: Span) -> "Value":
        """With a range that the caller knows."""
        return Value.of(self.code, span, self.bits)

    def cast(self, bits: int) -> "Value":
        if bits == self.bits:
            return self
        return replace(self, code=f"(int{bits}_t){self.term}", bits=bits)

    def __add__(self, other: Operand) -> "Value":
        other = as_value(other)
        if self.span == (0, 0) or other.span == (0, 0):
            return other if self.span == (0, 0) else self
        return self._binary("+", operator.add, other)

    def __sub__(self, other: Operand) -> "Value":
        other = as_value(other)
        return self if other.span == (0, 0) else self._binary("-", operator.sub, other)

    def __mul__(self, other: Operand) -> "Value":
        other = as_value(other)
        if other.span == (1, 1):
            return self
        plain = self._binary("*", operator.mul, other)
        is_shift = other.span.low == other.span.high and other.span.low.bit_count() == 1
        if width(self.span, other.span) > 16 or (is_shift and plain.bits == 16):
            return plain
        return Value.of(f"product({self}, {other})", plain.span, 32).cast(width(plain.span))

    def __lshift__(self, places: int) -> "Value":
        """As a multiplication, since C leaves the left shift of a negative value undefined."""
        return self._binary("*", operator.mul, as_value(1 << places)) if places else self

    def __rshift__(self, places: int) -> "Value":
        places = min(places, self.bits - 1)
        span = Span(self.span.low >> places, self.span.high >> places)
        return Value.of(f"{self.term} >> {places}", span, self.bits) if places else self

    def __abs__(self) -> "Value":
        low, high = self.span
        if low >= 0:
            return self
        span = Span(max(0, -high), max(-low, high))
        return call("magnitude", span, self)

    def shifted(self, left: int) -> "Value":
        return self << left if left > 0 else self >> -left

    def clipped(self, low: int, high: int) -> "Value":
        span = Span(*(min(max(end, low), high) for end in self.span))
        return self if span == self.span else call("clip", span, self, *span)

    def exceeds(self, other: Operand) -> "Value":
        """1 or 0. A comparison that cannot vary folds, as compilers warn of it."""
        other = as_value(other)
        span = Span(int(self.span.low > other.span.high), int(self.span.high > other.span.low))
        return Value.of(f"{self.term} > {other.term}", span if self != other else Span(0, 0))

    def chooses(self, yes: Operand, no: Operand) -> "Value":
        """For a value that is 1 or 0."""
        yes, no = as_value(yes), as_value(no)
        if self.span.low == self.span.high:
            return yes if self.span.low else no
        span = Span(min(yes.span.low, no.span.low), max(yes.span.high, no.span.high))
        return Value.of(f"{self.term} ? {yes.term} : {no.term}", span, max(yes.bits, no.bits))

    def _binary(self, sign: str, function: Callable[[int, int], int], other: "Value") -> "Value":
        corners = [function(a, b) for a in self.span for b in other.span]
        span = Span(min(corners), max(corners))
        bits = max(width(span), self.bits, other.bits)
        left = self if bits == other.bits else self.cast(bits)
        return Value.of(f"{left.term} {sign} {other.term}", span, bits)


def as_value(operand: Operand) -> Value:
    return operand if isinstance(operand, Value) else Value.of("", Span(operand, operand))


def call(helper: str, span: Span, *operands: Operand, room: int = 0) -> Value:
    """One of `helpers.c.jinja`, in a type that also holds ±`room`."""
    values = list(map(as_value, operands))
    bits = width(span, Span(-room, room), *(value.span for value in values))
    return Value.of(f"{helper}_{bits}({', '.join(map(str, values))})", span, bits)
