"""The signals that a streaming circuit can compute, as formulas over its channels.

Equal formulas are one piece of circuit. Steps, tops and levels are in the input's codes, so a
signal keeps its meaning when one before it gains or loses a bit. `stream_outline.py` defines the
functions.
"""

from functools import lru_cache
from typing import NamedTuple

from evolith.model.graph.operators import Span
from evolith.model.port import Word

MOST_BITS = 10  # of a channel once it is scaled
WIDEST = 13  # of any signal, so that the kernel works on 16 bits
FILTERS = ("delay", "difference", "mean", "lowpass", "highpass")
RECTIFIERS = ("magnitude", "positive", "negative")
MIXERS = ("add", "sub")
SWITCHES = ("flip", "gate")
FUNCTIONS = ("scaled", *FILTERS, *MIXERS, *RECTIFIERS, "above", *SWITCHES)


class Formula(NamedTuple):
    """Its values run from `low` to `high`, and each stands for 2^`step` codes."""

    function: str
    arguments: tuple["Formula", ...]
    parameters: tuple[int, ...]
    low: int
    high: int
    step: int

    @property
    def bits(self) -> int:
        return _bits(self.low, self.high)

    @property
    def floor(self) -> int:
        """The least value of its word."""
        return -(1 << self.bits - 1) if self.low < 0 else 0

    @property
    def is_bit(self) -> bool:
        return (self.low, self.high) == (0, 1)


@lru_cache(2**12)
def _bits(low: int, high: int) -> int:
    return Span(low, high).bits


def channel(index: int, word: Word) -> Formula:
    """Only `scaled` may read it."""
    return Formula("channel", (), (index,), word.low, word.high, 0)


@lru_cache(2**16)
def scaled(a: Formula, step: int, top: int, offset: int = 0) -> Formula:
    """(a − offset) in steps of 2^step, saturated at ±2^top."""
    step = min(max(step, a.step), a.step + a.bits - 1)
    centre = min(max(offset >> step, a.low >> step - a.step), a.high >> step - a.step)
    low, high = ((end >> step - a.step) - centre for end in (a.low, a.high))
    bits = min(max(top - step + 1, 2), MOST_BITS, Span(min(low, -1), high).bits)
    if a.arguments and (step, centre, bits) == (a.step, 0, a.bits):
        return a
    parameters = (step, step + bits - 1, centre << step)
    return Formula("scaled", (a,), parameters, -(1 << bits - 1), (1 << bits - 1) - 1, step)


@lru_cache(2**16)
def filtered(function: str, a: Formula, length: int) -> Formula:
    """`length` is a delay in ticks, or the shift of a leak."""
    if function == "delay" and a.function == "delay":
        a, length = a.arguments[0], length + a.parameters[0]
    if length < 1 or a.bits >= WIDEST:
        return a
    low, high = a.floor, a.floor + (1 << a.bits) - 1  # a register can hold its whole word
    if function in ("difference", "highpass"):
        low, high = low - high, high - low
    return Formula(function, (a,), (length,), low, high, a.step)


@lru_cache(2**16)
def mixed(function: str, a: Formula, b: Formula) -> Formula:
    """The sum or the difference, in the coarser step of the two."""
    if a == b or max(a.bits, b.bits) >= WIDEST:
        return a
    step = max(a.step, b.step)
    (a_low, a_high), (low, high) = (
        (e.low >> step - e.step, e.high >> step - e.step) for e in (a, b)
    )
    low, high = (low, high) if function == "add" else (-high, -low)
    return Formula(function, (a, b), (), a_low + low, a_high + high, step)


@lru_cache(2**16)
def rectified(function: str, a: Formula, step: int, top: int) -> Formula:
    """In steps of 2^step, saturated below 2^top."""
    if a.is_bit:
        return a
    whole = a.step + max(a.bits - (a.low < 0), 1)
    step = min(max(step, a.step), whole - 1)
    top = min(max(top, step + 1), whole)
    function = function if a.low < 0 else "positive"
    return Formula(function, (a,), (step, top), 0, (1 << top - step) - 1, step)


@lru_cache(2**16)
def above(a: Formula, level: int) -> Formula:
    """1 where a is at least `level`."""
    if a.is_bit:
        return a
    least = min(max(level >> a.step, a.low + 1), a.high)
    return Formula("above", (a,), (least << a.step,), 0, 1, 0)


@lru_cache(2**16)
def switched(function: str, a: Formula, b: Formula) -> Formula:
    """`b`, inverted (`flip`) or let through (`gate`) where the bit `a` is 1."""
    a = above(a, 0)
    if a == b:
        return a
    if b.is_bit and b < a:
        a, b = b, a
    return Formula(function, (a, b), (), b.floor, b.floor + (1 << b.bits) - 1, b.step)


def applied(function: str, a: Formula, b: Formula, parameters: tuple[int, ...]) -> Formula:
    """Any function on any signals: it ignores what it does not need, and mends what is invalid."""
    if function == "scaled":
        return scaled(a, *parameters[:3])
    if function in FILTERS:
        return filtered(function, a, parameters[0])
    if function in RECTIFIERS:
        return rectified(function, a, *parameters[:2])
    if function == "above":
        return above(a, parameters[0])
    return (mixed if function in MIXERS else switched)(function, a, b)


def in_order(terms: list[Formula]) -> list[Formula]:
    """Each formula behind the terms once, after its arguments."""
    found: dict[Formula, None] = {}

    def visit(formula: Formula) -> None:
        if formula not in found:
            for argument in formula.arguments:
                visit(argument)
            found[formula] = None

    for term in terms:
        visit(term)
    return list(found)
