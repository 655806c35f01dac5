"""What Yosys's word-level cells compute, on wires that may be unknown or bits of terms."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from evolith.proof.frames.algebra import Terms, Value
from evolith.proof.frames.words import UNKNOWN, Wires, Words, resized
from evolith.proof.solver import UndecidedError

_ARITHMETIC: dict[str, Callable[[Value, Value], Value]] = {
    "$add": lambda a, b: a + b,
    "$sub": lambda a, b: a - b,
    "$mul": lambda a, b: a * b,
    "$neg": lambda a, b: 0 - a,
}
_COMPARISONS: dict[str, Callable[[Terms, Value, Value], Value]] = {
    "$lt": lambda terms, a, b: terms.less(a, b),
    "$gt": lambda terms, a, b: terms.less(b, a),
    "$ge": lambda terms, a, b: 1 - terms.less(a, b),
    "$le": lambda terms, a, b: 1 - terms.less(b, a),
}
_SHIFTS = ("$shl", "$sshl", "$shr", "$sshr", "$shift", "$shiftx")


class WordCell(NamedTuple):
    kind: str
    width: int
    is_a_signed: bool
    is_b_signed: bool


class WordCells:
    """An output is unknown wherever it could depend on an unknown input."""

    def __init__(self, words: Words) -> None:
        self.words, self.terms = words, words.terms

    def output(self, cell: WordCell, a: Wires, b: Wires = ()) -> Wires:
        kind, width = cell.kind, cell.width
        a, b = self.words.matched(a), self.words.matched(b)
        if kind in _SHIFTS:
            return self._shifted(cell, a, b)
        signed = cell.is_a_signed and (cell.is_b_signed or not b)
        if (bit := self._bit(kind, a, b, signed)) is not None:
            return resized(bit, width, signed=False)
        a, b = resized(a, width, signed=signed), resized(b, width, signed=signed)
        if kind in _ARITHMETIC:
            if UNKNOWN in a or UNKNOWN in b:
                is_zero = kind == "$mul" and not (any(a) and any(b))
                return (0 if is_zero else UNKNOWN,) * width
            operands = (self.words.integer(each, None) for each in (a, b))
            return self.words.wires(_ARITHMETIC[kind](*operands), width)
        match kind:
            case "$pos":
                return a
            case "$not":
                return self._inverted(a)
            case "$and" | "$or" | "$xor":
                return self._bitwise(kind[1:], a, b)
            case "$xnor":
                return self._inverted(self._bitwise("xor", a, b))
        raise UndecidedError(f"it has a cell of the kind {kind}, which the proof does not know")

    def chosen(self, select: int, if_one: Wires, if_zero: Wires) -> Wires:
        if select < UNKNOWN or if_one == if_zero:
            return if_one if select else if_zero
        if select == UNKNOWN or UNKNOWN in if_one or UNKNOWN in if_zero:
            pairs = list(zip(if_one, if_zero, strict=True))
            known = next(n for n, pair in enumerate(pairs) if UNKNOWN in (select, *pair))
            lower = self.chosen(select, if_one[:known], if_zero[:known])
            return lower + tuple(a if a == b else UNKNOWN for a, b in pairs[known:])
        words = self.words
        choices = (words.integer(each, None) for each in (if_one, if_zero))
        return words.wires(
            self.terms.choice(words.integer((select,), False), *choices), len(if_one)
        )

    def _bit(self, kind: str, a: Wires, b: Wires, signed: bool) -> Wires | None:
        """The result, if the cell gives a single bit."""
        if kind in _COMPARISONS:
            if UNKNOWN in a or UNKNOWN in b:
                return (UNKNOWN,)
            operands = (self.words.integer(each, signed) for each in (a, b))
            return self.words.wires(_COMPARISONS[kind](self.terms, *operands), 1)
        match kind:
            case "$eq" | "$ne":
                width = max(len(a), len(b))
                same = self._same(*(resized(each, width, signed=signed) for each in (a, b)))
                return same if kind == "$eq" else self._inverted(same)
            case "$logic_not":  # of one bit, it must be the very term that `~` gives
                return self._inverted(a) if len(a) == 1 else self._same(a, (0,) * len(a))
            case "$reduce_or" | "$reduce_bool":
                return self._any(a)
            case "$reduce_and":
                return self._same(a, (1,) * len(a))
            case "$reduce_xor" | "$reduce_xnor":
                start: Wires = (int(kind == "$reduce_xnor"),)
                return reduce(lambda odd, wire: self._bitwise("xor", odd, (wire,)), a, start)
            case "$logic_and" | "$logic_or":
                return self._bitwise(kind.removeprefix("$logic_"), self._any(a), self._any(b))
        return None

    def _any(self, a: Wires) -> Wires:
        return self._inverted(self._same(a, (0,) * len(a)))

    def _same(self, a: Wires, b: Wires) -> Wires:
        if any(x + y == 1 for x, y in zip(a, b, strict=True)):
            return (0,)
        if UNKNOWN in a or UNKNOWN in b:
            return (UNKNOWN,)
        operands = (self.words.integer(each, False) for each in (a, b))
        return self.words.wires(1 - self.terms.differ(*operands), 1)

    def _inverted(self, a: Wires) -> Wires:
        if UNKNOWN in a or max(a) < UNKNOWN:
            return tuple(1 - wire if wire < UNKNOWN else UNKNOWN for wire in a)
        if len(a) == 1:
            return self.words.wires(1 - self.words.integer(a, False), 1)
        return self.words.wires(~self.words.integer(a, None), len(a))

    def _bitwise(self, operator: str, a: Wires, b: Wires) -> Wires:
        plain = tuple(_plainly(operator, x, y) for x, y in zip(a, b, strict=True))
        if UNKNOWN not in plain or UNKNOWN in a or UNKNOWN in b:
            return plain
        operands = (self.words.integer(each, None if len(a) > 1 else False) for each in (a, b))
        return self.words.wires(self.terms.bitwise(operator, *operands), len(a))

    def _shifted(self, cell: WordCell, a: Wires, places: Wires) -> Wires:
        kind = cell.kind
        if kind in ("$shift", "$shiftx") and cell.is_b_signed and places[-1]:
            return (UNKNOWN,) * cell.width  # the place may be negative
        width = max(len(a), cell.width)
        if kind == "$shiftx":
            a, fill = a + (UNKNOWN,) * (width - len(a)), UNKNOWN
        else:
            a = resized(a, width, signed=cell.is_a_signed)
            fill = a[-1] if kind == "$sshr" and cell.is_a_signed else 0
        for power, wire in enumerate(places):
            padding = (fill,) * min(1 << power, width)
            moved = (padding + a)[:width] if kind.endswith("l") else (a + padding)[-width:]
            a = self.chosen(wire, moved, a)
        return a[: cell.width]


def _plainly(operator: str, a: int, b: int) -> int:
    """One bit of a bitwise operator, if that takes no new term."""
    a, b = min(a, b), max(a, b)
    if operator == "xor":
        return b if a == 0 else 0 if a == b != UNKNOWN else UNKNOWN
    if a < UNKNOWN:
        return b if a == (operator == "and") else a
    return a if a == b else UNKNOWN
