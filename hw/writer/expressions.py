"""Amaranth's expressions with their constants folded. Equal ones are the same object."""

import operator as python
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from amaranth import Const, Shape
from amaranth.hdl._ast import Operator

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
REDUCTIONS = {"r|": "|", "r&": "&", "r^": "^"}

_EXACT: dict[str, Callable[..., int]] = {
    "+": python.add, "-": python.sub, "*": python.mul, "<<": python.lshift, ">>": python.rshift,
    "&": python.and_, "|": python.or_, "^": python.xor, "~": python.inv, "neg": python.neg,
    "==": python.eq, "!=": python.ne, "<": python.lt, "<=": python.le, ">": python.gt,
    ">=": python.ge,
}  # fmt: skip


@dataclass(frozen=True, eq=False, slots=True)
class Expr:
    """An exact integer in so many bits: one of Amaranth's operators, or one of these.

    | Operator | Operands | `number` |
    |---|---|---|
    | `constant` | | its value |
    | `signal` | | the signal's `id` |
    | `cast` | the same bits, of the other signedness | |
    | `slice` | the whole | its lowest bit |
    | `join` | the parts, from the lowest | |
    | `mux` | a bit, the value if it is 1, and the value if it is 0 | |
    | `table` | the address, the default, and each address with its row | |
    """

    operator: str
    bits: int
    signed: bool
    operands: tuple["Expr", ...] = ()
    number: int = 0

    def equals(self, value: int) -> bool:
        return self.operator == "constant" and self.number == value


class ExprPool:
    """Makes those of one module. Where a wire is `known` to hold one, it gives that wire."""

    def __init__(self) -> None:
        self.known: dict[Expr, Expr] = {}
        self._made: dict[tuple[object, ...], Expr] = {}

    def make(
        self, operator: str, bits: int, signed: bool, *operands: Expr, number: int = 0
    ) -> Expr:
        key = operator, bits, signed, operands, number
        expr = self._made.get(key) or self._made.setdefault(key, Expr(*key))
        return self.known.get(expr, expr)

    def constant(self, value: int, bits: int, signed: bool = False) -> Expr:
        half = 1 << bits - 1 if signed else 0
        return self.make("constant", bits, signed, number=(value + half) % (1 << bits) - half)

    def cast(self, expr: Expr, signed: bool) -> Expr:
        if expr.signed == signed:
            return expr
        if expr.operator == "constant":
            return self.constant(expr.number, expr.bits, signed)
        if expr.operator == "cast":
            return expr.operands[0]
        return self.make("cast", expr.bits, signed, expr)

    def slice(self, expr: Expr, start: int, stop: int) -> Expr:
        if expr.operator == "constant" or stop <= start:
            return self.constant(expr.number >> start, max(stop - start, 0))
        if stop - start == expr.bits:
            return self.cast(expr, False)
        if expr.operator in ("cast", "slice"):
            return self.slice(expr.operands[0], start + expr.number, stop + expr.number)
        if expr.operator != "join":
            return self.make("slice", stop - start, False, expr, number=start)
        parts = []
        for part in expr.operands:
            if start < part.bits and stop > 0:
                parts.append(self.slice(part, max(start, 0), min(stop, part.bits)))
            start, stop = start - part.bits, stop - part.bits
        return self.join(parts)

    def join(self, exprs: Iterable[Expr]) -> Expr:
        parts: list[Expr] = []
        for expr in (self.cast(each, False) for each in exprs if each.bits):
            for part in expr.operands if expr.operator == "join" else (expr,):
                if parts and (both := self._merged(parts[-1], part)):
                    parts[-1] = both
                else:
                    parts.append(part)
        if len(parts) < 2:
            return parts[0] if parts else self.constant(0, 0)
        return self.make("join", sum(part.bits for part in parts), False, *parts)

    def fitted(self, expr: Expr, bits: int, signed: bool = False) -> Expr:
        """Cut or extended, as by an assignment."""
        if bits <= expr.bits:
            return self.cast(self.slice(expr, 0, bits), signed)
        top = self.slice(expr, expr.bits - 1, expr.bits) if expr.signed else self.constant(0, 1)
        return self.cast(self.join([expr, *[top] * (bits - expr.bits)]), signed)

    def mux(self, test: Expr, one: Expr, zero: Expr) -> Expr:
        shape = _shape("|", *((each.bits, each.signed) for each in (one, zero)))
        test = self.apply("r|", test)
        if test.operator == "constant" or one is zero:
            return self.fitted(one if test.number else zero, *shape)
        if shape == (1, False) and {one, zero} == {self.constant(n, 1) for n in (0, 1)}:
            return test if one.number else self.apply("~", test)
        if one.operator == "constant" and zero.equals(0) and one.number < 0:  # a sign, spread out
            bits = (test if one.number >> n & 1 else self.constant(0, 1) for n in range(shape[0]))
            return self.cast(self.join(bits), True)
        return self.make("mux", *shape, test, one, zero)

    def apply(self, operator: str, *operands: Expr) -> Expr:
        if operator in REDUCTIONS:
            return self._reduced(operator, *operands)
        shape = _shape(operator, *((each.bits, each.signed) for each in operands))
        if all(each.operator == "constant" for each in operands):
            return self.constant(_EXACT[operator](*(each.number for each in operands)), *shape)
        simpler = self._simpler(operator, operands[0], operands[-1])
        if not simpler and operator in ("&", "|"):
            simpler = self._picked(operator, shape[0], *operands)
        return self.fitted(simpler, *shape) if simpler else self.make(operator, *shape, *operands)

    def _simpler(self, operator: str, a: Expr, b: Expr) -> Expr | None:
        """A sum with 0 stays, since the proof of frames finds a component's words by it."""
        if operator == "~":
            return a.operands[0] if a.operator == "~" else None
        if a is b and operator in ("&", "|", "=="):
            return self.constant(1, 1) if operator == "==" else a
        if a.operator == "constant" and operator in ("&", "|", "^"):
            a, b = b, a
        if b.operator != "constant":
            return None
        is_bit = a.bits == 1 and not a.signed
        match operator, b.number:
            case "&", 0:
                return b
            case "|" | "^" | "-", 0 if not a.signed:
                return a
            case "|", 1 if is_bit:
                return b
            case ("&" | "==", 1) | (">" | "!=", 0) if is_bit:
                return a
            case ("^" | "!=", 1) | ("==", 0) if is_bit:
                return self.apply("~", a)
        return None

    def _picked(self, operator: str, bits: int, a: Expr, b: Expr) -> Expr | None:
        """Plain wiring, if in each place one of the two has a constant bit."""
        if not (_has_constant(a) or _has_constant(b)):
            return None
        a, b, parts = self.fitted(a, bits), self.fitted(b, bits), []
        for place in range(bits):
            pair = (self.slice(each, place, place + 1) for each in (a, b))
            known, other = sorted(pair, key=lambda bit: bit.operator != "constant")
            if known.operator != "constant":
                return None
            parts.append(other if known.number == (operator == "&") else known)
        return self.join(parts)

    def _reduced(self, operator: str, expr: Expr) -> Expr:
        if expr.operator == "join" and operator != "r^":  # without the parts that change nothing
            fill = -(operator == "r&")
            parts = dict.fromkeys(expr.operands)
            expr = self.join(p for p in parts if p is not self.constant(fill, p.bits))
        if expr.operator == "constant":
            ones = (expr.number % (1 << expr.bits)).bit_count()
            return self.constant({"r|": ones > 0, "r&": ones == expr.bits, "r^": ones}[operator], 1)
        return self.cast(expr, False) if expr.bits == 1 else self.make(operator, 1, False, expr)

    def _merged(self, low: Expr, high: Expr) -> Expr | None:
        bits = low.bits + high.bits
        if low.operator == high.operator == "constant":
            return self.constant(high.number << low.bits | low.number, bits)
        are_slices = low.operator == high.operator == "slice" and low.operands == high.operands
        if are_slices and high.number == low.number + low.bits:
            return self.slice(low.operands[0], low.number, low.number + bits)
        return None


def _has_constant(expr: Expr) -> bool:
    is_wiring = expr.operator in ("cast", "join")
    return expr.operator == "constant" or (is_wiring and any(map(_has_constant, expr.operands)))


@cache
def _shape(operator: str, *operands: tuple[int, bool]) -> tuple[int, bool]:
    """By Amaranth's rules. Its own `shape()` would walk the whole expression each time."""
    zeros = [Const(0, Shape(*each)) for each in operands]
    shape = Operator("-" if operator == "neg" else operator, zeros).shape()
    return shape.width, shape.signed
