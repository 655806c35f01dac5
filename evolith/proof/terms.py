"""Exact integer arithmetic that writes itself down as plain Verilog, a wire for each step."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from evolith.model.graph.operators import Span
from evolith.model.port import Port, Word

_FEWEST_TERMS, _MOST_SUM_BITS = 6, 14


class PlainModule:
    """A Verilog module, a line at a time. Its registers are on `clk`, and reset by `rst`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._ports: list[str] = []
        self._lines: list[str] = []
        self.sums: list[tuple[Sequence[Integer], Sequence[Integer]]] = []  # terms, and results
        self._wires: dict[tuple[str, int, int], Integer] = {}

    def verilog(self) -> str:
        lines = [f"module {self.name}({', '.join(self._ports)});", *self._lines]
        return "\n  ".join(lines) + "\nendmodule\n"

    def input(self, name: str, bits: int = 1) -> "Integer":
        self._ports.append(f"input [{bits - 1}:0] {name}")
        return Integer(self, name, 0, (1 << bits) - 1)

    def output(self, name: str, values: "Sequence[Integer]", words: Iterable[Word]) -> None:
        """Side by side, the first lowest."""
        parts = [value.field(0, word.bits) for value, word in zip(values, words, strict=True)]
        joined = self.joined(parts)
        self._ports.append(f"output [{joined.bits - 1}:0] {name}")
        self._lines.append(f"assign {name} = {joined.name};")

    def constant(self, value: int) -> "Integer":
        bits = Span(value, value).bits
        pattern = f"{bits}'{'s' * (value < 0)}d{value & (1 << bits) - 1}"
        return Integer(self, pattern, value, value)

    def wire(self, expression: str, low: int, high: int, *adds: "Integer") -> "Integer":
        """The value of `expression`, which must lie from `low` to `high`."""
        if low == high:
            return self.constant(low)
        if (key := (expression, low, high)) not in self._wires:
            value = self._wires[key] = Integer(self, f"w{len(self._wires)}", low, high, adds)
            self._lines.append(f"wire {value.declaration} = {expression};")
        return self._wires[key]

    def unassigned(self) -> "Integer":
        """A bit that is read before its `assign`."""
        value = Integer(self, f"later{len(self._lines)}", 0, 1)
        self._lines.append(f"wire {value.declaration};")
        return value

    def assign(self, wire: "Integer", value: "Integer") -> None:
        self._lines.append(f"assign {wire.name} = {value.name};")

    def register(self, low: int, high: int, name: str | None = None) -> "Integer":
        """It may hold any pattern of the bits that this range needs. Give it a `load`."""
        name = name or f"held{len(self._lines)}"
        value = Integer(self, name, *_whole(Span(low, high).bits, low < 0))
        self._lines.append(f"reg {value.declaration};")
        return value

    def load(
        self, register: "Integer", value: "Integer", when: "Integer", start: int | None = None
    ) -> None:
        """Without a `start`, reset leaves it alone."""
        name = register.name
        reset = "" if start is None else f"if (rst) {name} <= {self.constant(start).name}; else "
        self._lines.append(f"always @(posedge clk) {reset}if ({when.name}) {name} <= {value.name};")

    def mark_sum(self, whole: "Integer", results: "Sequence[Integer]") -> None:
        """Tell the solver what follows from a sum, if that is long and its values are few."""
        terms = whole.terms()
        if len(terms) >= _FEWEST_TERMS and whole.bits <= _MOST_SUM_BITS:
            self.sums.append((terms, results))

    def joined(self, parts: "Sequence[Integer]") -> "Integer":
        """Their bits side by side, the first lowest."""
        names = ", ".join(part.name for part in reversed(parts))
        return self.wire(f"{{{names}}}", 0, (1 << sum(part.bits for part in parts)) - 1)


@dataclass(frozen=True, eq=False)
class Integer:
    """A wire that is wide enough for every value from `low` to `high`.

    It has Python's operators, and as with Python's integers nothing overflows. The ranges are
    worked out here, so a proof does not lean on those of the graph. A comparison gives 0 or 1.
    """

    module: PlainModule
    name: str
    low: int
    high: int
    adds: "Sequence[Integer]" = ()  # if it is a weighted sum: of what

    def terms(self) -> "list[Integer]":
        """Those of the whole sum that it ends, without constants."""
        found, left = dict[Integer, None](), [self]
        while left:
            if (value := left.pop()) not in found:
                found[value] = None
                left += reversed(value.adds)
        return [value for value in found if not value.adds and value.low < value.high]

    @cached_property
    def bits(self) -> int:
        return Span(self.low, self.high).bits

    @property
    def declaration(self) -> str:
        return f"{'signed ' * (self.low < 0)}[{self.bits - 1}:0] {self.name}"

    def field(self, first: int, bits: int, *, signed: bool = False) -> "Integer":
        """Some bits of its two's complement."""
        low, high = _whole(bits, signed)
        if self.low != self.high and first + bits <= self.bits:
            return self.module.wire(f"{self.name}[{first + bits - 1}:{first}]", low, high)
        return self.module.wire((self >> first).name, low, high)

    def word(self, word: Word, first: int = 0) -> "Integer":
        return self.field(first, word.bits, signed=word.signed)

    def words(self, port: Port) -> "list[Integer]":
        values, first = [], 0
        for word in port.words:
            values.append(self.word(word, first))
            first += word.bits
        return values

    def choose(self, a: "Integer | int", b: "Integer | int") -> "Integer":
        """`a` if this is not 0, and else `b`."""
        a, b = self._integer(a), self._integer(b)
        if self.low == self.high:
            return a if self.low else b
        first, second = _operands(a, b)
        low, high = min(a.low, b.low), max(a.high, b.high)
        return self.module.wire(f"{self.name} ? {first} : {second}", low, high)

    def at_most(self, other: "Integer | int") -> "Integer":
        b = self._integer(other)
        return (self > b).choose(b, self).within(min(self.low, b.low), min(self.high, b.high))

    def at_least(self, other: "Integer | int") -> "Integer":
        b = self._integer(other)
        return (self > b).choose(self, b).within(max(self.low, b.low), max(self.high, b.high))

    def within(self, low: int, high: int) -> "Integer":
        """The same value, where the caller knows a narrower range."""
        is_same = (low, high) == (self.low, self.high)
        return self if is_same else self.module.wire(self.name, low, high)

    def equals(self, other: "Integer | int") -> "Integer":
        return self._infix("==", other, [0, 1])

    def __gt__(self, other: "Integer | int") -> "Integer":
        b = self._integer(other)
        if (self.low, self.high, b.low, b.high) == (0, 1, 0, 0):
            return self
        return self._infix(">", b, [int(self.low > b.high), int(self.high > b.low)])

    def __lt__(self, other: "Integer | int") -> "Integer":
        return self._integer(other) > self

    def __add__(self, other: "Integer | int") -> "Integer":
        return self._infix("+", other, [a + b for a, b in self._corners(other)])

    def __sub__(self, other: "Integer | int") -> "Integer":
        return self._infix("-", other, [a - b for a, b in self._corners(other)])

    def __mul__(self, other: "Integer | int") -> "Integer":
        return self._infix("*", other, [a * b for a, b in self._corners(other)])

    def __neg__(self) -> "Integer":
        return self.module.constant(0) - self

    def __abs__(self) -> "Integer":
        size = (self < 0).choose(-self, self)
        return size.within(max(self.low, -self.high, 0), max(-self.low, self.high))

    def __and__(self, other: "Integer | int") -> "Integer":
        masks = [each.high for each in (self, self._integer(other)) if each.low >= 0]
        return self._infix("&", other, [0, min(masks)] if masks else self._any_bits(other))

    def __or__(self, other: "Integer | int") -> "Integer":
        return self._infix("|", other, self._any_bits(other))

    def __xor__(self, other: "Integer | int") -> "Integer":
        return self._infix("^", other, self._any_bits(other))

    def __lshift__(self, places: "Integer | int") -> "Integer":
        ends = [a << b for a, b in self._corners(places)]
        return self._shifted("<<<", places, ends)

    def __rshift__(self, places: "Integer | int") -> "Integer":
        ends = [a >> b for a, b in self._corners(places)]
        return self._shifted(">>>", places, ends)

    def _shifted(self, symbol: str, places: "Integer | int", ends: Sequence[int]) -> "Integer":
        if (by := self._integer(places)).high == 0:
            return self
        adds = [self] * (symbol == "<<<" and by.low == by.high)
        return self.module.wire(f"{self.name} {symbol} {by.name}", min(ends), max(ends), *adds)

    def _infix(self, symbol: str, other: "Integer | int", ends: Sequence[int]) -> "Integer":
        second = self._integer(other)
        is_linear = symbol in ("+", "-") or (symbol == "*" and second.low == second.high)
        expression = f" {symbol} ".join(_operands(self, second))
        return self.module.wire(expression, min(ends), max(ends), *[self, second] * is_linear)

    def _integer(self, value: "Integer | int") -> "Integer":
        return value if isinstance(value, Integer) else self.module.constant(value)

    def _corners(self, other: "Integer | int") -> Iterable[tuple[int, int]]:
        b = self._integer(other)
        return product((self.low, self.high), (b.low, b.high))

    def _any_bits(self, other: "Integer | int") -> tuple[int, int]:
        b = self._integer(other)
        span = Span(min(self.low, b.low), max(self.high, b.high))
        return _whole(span.bits, span.low < 0)


def total(terms: Sequence[Integer]) -> Integer:
    half = len(terms) // 2
    return total(terms[:half]) + total(terms[half:]) if half else terms[0]


def _operands(*values: Integer) -> list[str]:
    """Verilog takes an expression as signed only if all its operands are."""
    if all(value.low >= 0 for value in values):
        return [value.name for value in values]
    return [each.name if each.low < 0 else f"$signed({{1'b0, {each.name}}})" for each in values]


def _whole(bits: int, signed: bool) -> tuple[int, int]:
    low = -(1 << bits - 1) if signed else 0
    return low, low + (1 << bits) - 1
