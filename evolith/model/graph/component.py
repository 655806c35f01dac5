"""A user's own two-input component, as the gates that synthesis made of it."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import and_, or_, xor
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from evolith.model.frozen import Frozen
from evolith.model.graph.functions import Number
from evolith.model.graph.operators import CGP_BITS, OPERATORS, REPLACEABLE, Operator, Span
from evolith.model.netlist.gates import ONE, Op
from evolith.model.port import Integers, Word

MOST_GATES, MOST_RESULT_BITS = 3000, 32  # so many gates still fit a spreadsheet's cell

SYMBOLS = ("&", "~&", "|", "~|", "^", "~^")  # by `Op`
_GATE = re.compile(r"([0-9]{1,9})(~?[&|^])([0-9]{1,9})")
_FUNCTIONS = (and_, or_, xor)
_CHUNK = 1 << 17  # pairs of arguments whose nets are in memory together

Coding = Literal["signed", "offset", "unsigned"]
PlainGate = tuple[Op, int, int]  # its output is the next net


def logic_text(gates: Iterable[PlainGate], outputs: Iterable[int]) -> str:
    return " ".join([*(f"{a}{SYMBOLS[op]}{b}" for op, a, b in gates), ":", *map(str, outputs)])


class UserComponent(Frozen):
    """The operator of a graph's `component` nodes. Its two arguments are words of `bits` bits.

    `logic` is its gates, a colon, and the nets of its result from the lowest bit up. Nets 0 and 1
    are the constants, then come the bits of each argument, and each gate drives the next net. A
    `~` inverts the gate's output. A one-bit full sum would be `2^3 2&3 : 4 5`.

    The codings say which bits stand for a number. `signed` is two's complement, and `offset` counts
    up from the lowest value, which is how a circuit for unsigned numbers serves signed ones.
    `approximates` names the exact operator that it is used as, which guides only estimates.
    """

    name: str = Field(pattern=r"^[!-~]{1,200}$")
    bits: int = Field(ge=CGP_BITS[0], le=CGP_BITS[-1])
    logic: str = Field(repr=False)
    argument_coding: Literal["signed", "offset"] = "signed"
    result_coding: Coding = "signed"
    approximates: str = "sat_add"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.approximates not in REPLACEABLE:
            raise ValueError(f"a component approximates one of {', '.join(REPLACEABLE)}")
        first = 2 + 2 * self.bits
        if len(self.gates) > MOST_GATES or not 1 <= len(self.outputs) <= MOST_RESULT_BITS:
            raise ValueError(
                f"a component has at most {MOST_GATES:,} gates, and 1 to {MOST_RESULT_BITS} outputs"
            )
        if any(max(a, b) >= net for net, (_, a, b) in enumerate(self.gates, first)):
            raise ValueError("a gate may only read the nets before its own")
        if max(self.outputs) >= first + len(self.gates):
            raise ValueError("an output is not one of the nets")
        return self

    @cached_property
    def gates(self) -> list[PlainGate]:
        gates = []
        for text in self.logic.partition(":")[0].split():
            if not (found := _GATE.fullmatch(text)):
                raise ValueError(f"{text[:20]!r} is not a gate")
            gates.append((Op(SYMBOLS.index(found[2])), int(found[1]), int(found[3])))
        return gates

    @cached_property
    def outputs(self) -> list[int]:
        nets = self.logic.partition(":")[2].split()
        if not all(re.fullmatch(r"[0-9]{1,9}", net) for net in nets):
            raise ValueError("its outputs must be the numbers of nets")
        return list(map(int, nets))

    @property
    def gives(self) -> Word:
        return Word(bits=len(self.outputs), signed=self.result_coding != "unsigned")

    @property
    def operator(self) -> Operator:
        """Its parameter is its place among the graph's components."""
        depth = OPERATORS[self.approximates].depth
        return Operator(2, self._function, {"place": range(1 << 16)}, self._span, depth=depth)

    def _function(self, a: Number, b: Number, place: int) -> Number:
        is_array = isinstance(a, np.ndarray) or isinstance(b, np.ndarray)
        return self.run(a, b) if is_array else self.exact(a, b)

    def _span(self, _: object, spans: Sequence[Span], parameters: Sequence[int]) -> Span:
        if all(low == high for low, high in spans):
            return Span(*[self.exact(*(span.low for span in spans))] * 2)
        return Span(self.gives.low, self.gives.high)

    def nets_read(self, mask: int = -1) -> set[int]:
        """Those on which these bits of the result depend."""
        read = {net for place, net in enumerate(self.outputs) if mask >> place & 1}
        for net, (_, *given) in reversed(list(enumerate(self.gates, 2 + 2 * self.bits))):
            read.update(given if net in read else ())
        return read

    def bits_read(self, mask: int, argument: int) -> int:
        """Likewise, as a mask of the first or second argument."""
        read, first = self.nets_read(mask), 2 + argument * self.bits
        return sum(1 << place for place in range(self.bits) if first + place in read)

    def result_bits(
        self,
        a: Sequence[Number],
        b: Sequence[Number],
        constants: tuple[Number, Number],
        inverse: Callable[[Number], Number],
    ) -> list[Number]:
        """From the arguments' two's complement to the result's, lowest bits first. A bit is
        anything with `&`, `|` and `^`."""
        nets = [*constants, *a, *b]
        if self.argument_coding == "offset":
            for top in (ONE + self.bits, ONE + 2 * self.bits):
                nets[top] = inverse(nets[top])
        for op, first, second in self.gates:
            value = _FUNCTIONS[op >> 1](nets[first], nets[second])
            nets.append(inverse(value) if op & 1 else value)
        *lower, top = (nets[net] for net in self.outputs)
        return [*lower, inverse(top) if self.result_coding == "offset" else top]

    def exact(self, a: Number, b: Number) -> Number:
        """On integers, or on symbols for them."""
        x, y = ([value >> place & 1 for place in range(self.bits)] for value in (a, b))
        zero = a & 0
        return self._number(self.result_bits(x, y, (zero, zero + 1), lambda bit: bit ^ 1))

    def _number(self, bits: Sequence[Number]) -> Number:
        *terms, top = (bit << place for place, bit in enumerate(bits))
        lower = sum(terms, top & 0)
        return lower - top if self.gives.signed else lower + top

    def run(self, a: Integers, b: Integers) -> Integers:
        """`exact` on arrays, with eight pairs of arguments in each byte."""
        pairs = np.stack(np.broadcast_arrays(a, b)).astype(np.int16)
        flat, results = pairs.reshape(2, -1), np.empty(pairs[0].size, np.int64)
        for start in range(0, len(results), _CHUNK):
            some = flat[:, start : start + _CHUNK]
            x, y = ([np.packbits(v & 1 << place) for place in range(self.bits)] for v in some)
            zero = np.zeros_like(x[0])
            packed = self.result_bits(x, y, (zero, ~zero), np.invert)
            wide = np.int16 if len(packed) < 16 else np.int64
            bits = [np.unpackbits(each, count=some.shape[1]).astype(wide) for each in packed]
            results[start : start + _CHUNK] = self._number(bits)
        return results.reshape(pairs.shape[1:])

    def summary(self) -> str:
        codings = f"{self.argument_coding} arguments, {self.result_coding} result"
        return f"{self.name} at {self.bits} bits: your own, of {len(self.gates)} gates ({codings})"
