"""The operator library: for each operator, its integer function and its range rule.

`hw/operators.py` holds their circuits, under the same names.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np

from evolith.model.graph import functions
from evolith.model.graph.functions import Number
from evolith.model.port import Word

MAX_BITS = 62
CGP_BITS = range(3, 13)


class Span(NamedTuple):
    """The values from `low` to `high`, both included."""

    low: int
    high: int

    @property
    def bits(self) -> int:
        if self.low >= 0:
            return max(1, self.high.bit_length())
        return 1 + max(~self.low, self.high).bit_length()

    @property
    def word(self) -> Word:
        return Word.holding(*self)


Function = Callable[..., Number]
Rule = Callable[[Function, Sequence[Span], Sequence[int]], Span]


def _at(points: Sequence[Sequence[int]], function: Function, parameters: Sequence[int]) -> Span:
    results = [int(function(*point, *parameters)) for point in product(*points)]
    return Span(min(results), max(results))


def _corners(function: Function, spans: Sequence[Span], parameters: Sequence[int]) -> Span:
    """For a function that is monotone in each argument while the others are held."""
    return _at(spans, function, parameters)


def _magnitude(function: Function, spans: Sequence[Span], parameters: Sequence[int]) -> Span:
    """For a function that is monotone on each side of zero."""
    ((low, high),) = spans
    return _at([[low, high, *(n for n in (-1, 0, 1) if low < n < high)]], function, parameters)


def _distance(function: Function, spans: Sequence[Span], parameters: Sequence[int]) -> Span:
    a, b = spans
    return _magnitude(functions.sat_abs, [Span(a.low - b.high, a.high - b.low)], parameters)


def _bitwise(function: Function, spans: Sequence[Span], parameters: Sequence[int]) -> Span:
    if all(low == high for low, high in spans):
        return _corners(function, spans, parameters)
    a, b = spans
    top = (1 << max(a.high, b.high, ~a.low, ~b.low).bit_length()) - 1
    signs = _corners(function, [Span(-(s.low < 0), -(s.high < 0)) for s in spans], parameters)
    return Span(~top if signs.low else 0, -1 if signs.high else top)


def _masked(function: Function, spans: Sequence[Span], parameters: Sequence[int]) -> Span:
    """An AND with a value that is never negative cannot exceed it."""
    low, high = _bitwise(function, spans, parameters)
    return Span(low, min([high, *(span.high for span in spans if span.low >= 0)]))


def _or_zero(function: Function, spans: Sequence[Span], parameters: Sequence[int]) -> Span:
    ((low, high),) = spans
    return Span(min(low, 0), max(high, 0))


@dataclass(frozen=True)
class Operator:
    """`function(*arguments, *parameters)` is the definition. Parameters are fixed in the circuit.

    `depth` is a rough delay in adders, by which pipelines are balanced. `widest` limits the bits
    of an argument, so that `function` cannot overflow on the way to its result.
    """

    arity: int
    function: Function
    parameters: Mapping[str, range] = field(default_factory=dict)
    rule: Rule = _corners
    commutes: bool = False
    depth: int = 1
    widest: int = MAX_BITS

    def span(self, arguments: Sequence[Span], parameters: Sequence[int]) -> Span:
        """A range that holds every result. `ValueError` if the operator cannot be used so."""
        if len(arguments) != self.arity or len(parameters) != len(self.parameters):
            raise ValueError(f"it takes {self.arity} arguments and {list(self.parameters)}")
        for (name, allowed), value in zip(self.parameters.items(), parameters, strict=True):
            if value not in allowed:
                raise ValueError(f"its {name} must be {allowed[0]} to {allowed[-1]}, not {value}")
        if any(argument.bits > self.widest for argument in arguments):
            raise ValueError(f"its arguments may have at most {self.widest} bits")
        result = self.rule(self.function, arguments, parameters)
        if result.bits > MAX_BITS:
            raise ValueError(f"its result needs {result.bits} bits, more than {MAX_BITS}")
        return result


_ANY = range(-(1 << MAX_BITS - 1), 1 << MAX_BITS)
_BITS = {"bits": range(2, 33)}
_FRACTION = range(21)

_CGP = {
    "constant": Operator(0, lambda value: value, {"value": _ANY}, depth=0),
    "sat_add": Operator(2, functions.sat_add, _BITS, commutes=True),
    "sat_sub": Operator(2, functions.sat_sub, _BITS),
    "average": Operator(2, lambda a, b: a + b >> 1, commutes=True),
    "abs_diff": Operator(2, functions.abs_diff, _BITS, _distance, commutes=True, depth=2),
    "sat_abs": Operator(1, functions.sat_abs, _BITS, _magnitude),
    "min": Operator(2, lambda a, b: np.minimum(a, b), commutes=True),
    "max": Operator(2, lambda a, b: np.maximum(a, b), commutes=True),
    "half": Operator(1, lambda a: a >> 1, depth=0),
    "quarter": Operator(1, lambda a: a >> 2, depth=0),
    "sat_double": Operator(1, functions.sat_double, _BITS),
    "and": Operator(2, lambda a, b: a & b, rule=_masked, commutes=True),
    "or": Operator(2, lambda a, b: a | b, rule=_bitwise, commutes=True),
    "xor": Operator(2, lambda a, b: a ^ b, rule=_bitwise, commutes=True),
    "not": Operator(1, lambda a: ~a),
    "compare": Operator(2, functions.compare, _BITS),
    "select": Operator(2, lambda a, b: (a < 0) * b),
    "sat_mul": Operator(2, functions.sat_mul, _BITS, commutes=True, depth=3, widest=31),
}
CGP_FUNCTIONS = tuple(_CGP)
"""On signed words of `bits` bits, each of these gives such a word."""
REPLACEABLE = tuple(name for name, operator in _CGP.items() if operator.arity == 2)
"""By a user's own component."""

OPERATORS = _CGP | {
    "add": Operator(2, lambda a, b: a + b, commutes=True),
    "sub": Operator(2, lambda a, b: a - b),
    "mul": Operator(2, lambda a, b: a * b, commutes=True, depth=3),
    "square": Operator(1, lambda a: a * a, rule=_magnitude, depth=3),
    "sqrt": Operator(1, functions.sqrt, rule=_magnitude, depth=5, widest=40),
    "log2": Operator(
        1,
        functions.log2,
        {"point": range(-40, 41), "fraction": _FRACTION},
        _magnitude,
        depth=4,
        widest=40,
    ),
    "exp2": Operator(
        1,
        functions.exp2,
        {"point": _FRACTION, "fraction": range(-40, 41), "bits": range(1, 33)},
        depth=4,
    ),
    "scale": Operator(1, lambda a, factor: a * factor, {"factor": _ANY}, depth=2),
    "shift": Operator(1, functions.shift, {"left": range(-MAX_BITS, MAX_BITS)}, depth=0),
    "clip": Operator(
        1, lambda a, low, high: np.minimum(np.maximum(a, low), high), {"low": _ANY, "high": _ANY}
    ),
    "greater": Operator(2, lambda a, b: (a > b) * 1),
    "mux": Operator(3, lambda test, a, b: (test > 0) * a + (test <= 0) * b),
    "leak": Operator(2, functions.leak, {"right": range(1, 33)}, depth=2),
    "register": Operator(1, functions.register, rule=_or_zero, depth=0),
}


def signed_digits(factor: int) -> list[tuple[int, int]]:
    """The fewest (sign, shift) terms that sum to `factor`: its canonical signed digits."""
    digits, place = [], 0
    while factor:
        if factor & 1:
            sign = 2 - (factor & 3)
            digits.append((sign, place))
            factor -= sign
        factor, place = factor >> 1, place + 1
    return digits
