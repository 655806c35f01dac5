"""Exact integer expressions, in which equal sums are one object however they were added up."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from operator import add, and_, lshift, mul, or_, sub, xor
from typing import Any, TypeAlias

import numpy as np

from evolith.model.port import Integers
from evolith.proof.solver import UndecidedError

MOST_TERMS = 1_500_000
MOST_SUMMANDS = 40_000_000  # in all sums together
_MACHINE_BITS = 62

Value: TypeAlias = "Term | int"
Summands: TypeAlias = frozenset[tuple[int, int]]  # each term's index and factor; -1 is the unit

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sum": lambda constant, *rest: sum(map(np.multiply, rest[::2], rest[1::2]), constant),
    "product": np.multiply,
    "shift": np.right_shift,
    "less": lambda a, b: np.less(a, b) * 1,
    "differ": lambda a, b: np.not_equal(a, b) * 1,
    "choice": np.where,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "absolute": np.absolute,
    "and": and_,
    "or": or_,
    "xor": xor,
}
_OPERATORS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: add,
    np.subtract: sub,
    np.multiply: mul,
    np.left_shift: lshift,
}


class Term:
    """One of `FUNCTIONS` of `arguments`, or an input. It never leaves `low` to `high`.

    `samples` are its values on some trial inputs. They suggest what is equal, and prove nothing.
    Python's operators and a few of NumPy's work on it, so the model's own functions can be run
    on terms. `==` is identity.
    """

    __slots__ = (
        *("terms", "index", "operator", "arguments", "low", "high"),
        *("samples", "summands", "is_model", "anchor"),
    )

    def __init__(
        self, terms: "Terms", operator: str, arguments: Sequence[Any], low: int, high: int
    ) -> None:
        self.terms, self.index = terms, len(terms.all)
        self.operator, self.arguments, self.low, self.high = operator, arguments, low, high
        self.samples: Any = None
        self.summands: Summands | None = None  # of a sum
        self.is_model = False  # the specification holds it
        self.anchor: int = max((each.anchor for each in self.reads), default=0)  # the newest such

    @property
    def reads(self) -> list["Term"]:
        return [each for each in self.arguments if isinstance(each, Term)]

    @property
    def is_still(self) -> bool:
        """On the trial inputs."""
        return bool((self.samples == self.samples[0]).all())

    def restrict(self, low: int, high: int) -> None:
        """To a range that it was shown to keep."""
        self.low, self.high = max(self.low, low), min(self.high, high)

    def __add__(self, other: Value) -> Value:
        return self.terms.sum([(1, self), (1, other)])

    def __sub__(self, other: Value) -> Value:
        return self.terms.sum([(1, self), (-1, other)])

    def __rsub__(self, other: Value) -> Value:
        return self.terms.sum([(-1, self), (1, other)])

    def __invert__(self) -> Value:
        return -1 - self

    def __mul__(self, other: Value) -> Value:
        return self.terms.product(self, plain(other))

    def __lshift__(self, places: Value) -> Value:
        return self.terms.shifted(self, plain(places), left=True)

    def __rlshift__(self, other: Value) -> Value:
        return self.terms.shifted(other, self, left=True)

    def __rshift__(self, places: Value) -> Value:
        return self.terms.shifted(self, plain(places), left=False)

    def __lt__(self, other: Value) -> Value:
        return self.terms.less(self, plain(other))

    def __gt__(self, other: Value) -> Value:
        return self.terms.less(plain(other), self)

    def __and__(self, other: Value) -> Value:
        return self.terms.bitwise("and", self, plain(other))

    def __or__(self, other: Value) -> Value:
        return self.terms.bitwise("or", self, plain(other))

    def __xor__(self, other: Value) -> Value:
        return self.terms.bitwise("xor", self, plain(other))

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value")

    def __array_ufunc__(self, function: np.ufunc, method: str, *arguments: Any) -> Any:
        """`minimum`, `maximum` and `absolute`; or an operator, after one of NumPy's integers."""
        own = _OPERATORS.get(function) or getattr(self.terms, function.__name__)
        return own(*map(plain, arguments))


def plain(value: "Value | np.integer[Any]") -> Value:
    """On constants the model's functions give NumPy's integers, which could overflow here."""
    return value if isinstance(value, Term) else int(value)


def span(value: Value) -> tuple[int, int]:
    return (value.low, value.high) if isinstance(value, Term) else (value, value)


def signed_bits(value: Value) -> int:
    size = max(~value.low, value.high) if isinstance(value, Term) else max(~value, value)
    return 1 + size.bit_length()


def evaluated(term: Term, known: Callable[[Term], Any]) -> Any:
    """Its values, given those of its arguments. They are Python's integers if 64 bits won't do."""
    values = [known(each) if isinstance(each, Term) else each for each in term.arguments]
    if max(map(signed_bits, (term, *term.arguments))) <= _MACHINE_BITS:
        return FUNCTIONS[term.operator](*values)
    exact = FUNCTIONS[term.operator](*(np.array(each, object) for each in values))
    return exact.astype(np.int64 if signed_bits(term) <= _MACHINE_BITS else object)


class Terms:
    """Makes each term once. Whatever has only one possible value is given as an `int`."""

    def __init__(self) -> None:
        self.all: list[Term] = []
        self._known: dict[object, Term] = {}
        self._summands = 0
        self._spellings: dict[Term, Sequence[Value]] = {}

    def input(self, low: int, high: int, samples: Integers) -> Term:
        term = Term(self, "input", (), low, high)
        term.samples, term.is_model, term.anchor = samples, True, term.index
        self.all.append(term)
        return term

    def sum(
        self, parts: Iterable[tuple[int, Value]], within: tuple[int, int] | None = None
    ) -> Value:
        """Of factors times values. The caller may know that it lies `within` a range."""
        constant, factors = 0, dict[Term, int]()
        for factor, value in parts:
            if isinstance(value, Term):
                factors[value] = factors.get(value, 0) + factor
            else:
                constant += factor * int(value)
        if not factors:
            return constant
        if not constant and list(factors.values()) == [1]:
            return next(iter(factors))
        arguments: list[Value] = [constant]
        low = high = constant
        for term, factor in factors.items():
            ends = factor * term.low, factor * term.high
            low, high = low + min(ends), high + max(ends)
            arguments += [factor, term] if factor else []
        if within:
            low, high = max(low, within[0]), min(high, within[1])
        summands = self._flattened(constant, factors)
        if len(summands) < 2:
            index, factor = next(iter(summands), (-1, 0))
            if index < 0 or factor == 1:
                return factor if index < 0 else self.all[index]
        result = self._made("sum", arguments, low, high, summands)
        if isinstance(result, Term) and result.summands is None:
            result.summands = summands
        return result

    def spelled(self, bits: Sequence[Value], *, signed: bool) -> Value:
        """The word of these bits, lowest first. Its bits and shifts are made of them again."""
        *lower, top = (1 << place for place in range(len(bits)))
        word = self.sum(zip([*lower, -top if signed else top], bits, strict=True))
        if isinstance(word, Term) and word.high > word.low + 1:
            self._spellings.setdefault(word, [*bits, *[0] * (not signed)])
        return word

    def difference(self, a: Term, b: Term) -> Value:
        """Made only of the summands that do not cancel."""
        summands = sorted(self._flattened(0, {a: 1, b: -1}))
        return self.sum((factor, self.all[n] if n >= 0 else 1) for n, factor in summands)

    def product(self, a: Value, b: Value) -> Value:
        if not isinstance(a, Term):
            return self.sum([(a, b)])
        if not isinstance(b, Term):
            return self.sum([(b, a)])
        corners = [x * y for x, y in product(span(a), span(b))]
        low = max(0, min(corners)) if a is b else min(corners)
        return self._made("product", _ordered(a, b), low, max(corners))

    def shifted(self, a: Value, places: Value, *, left: bool) -> Value:
        """To the right it rounds down. `places` is never negative."""
        if isinstance(places, Term):
            for n in range(places.high.bit_length()):
                a = self.choice(self.field(places, n, 1), self.shifted(a, 1 << n, left=left), a)
            return a
        if places and isinstance(a, Term) and (bits := self._spellings.get(a)):
            moved = [*[0] * places, *bits] if left else bits[places:] or bits[-1:]
            return self.spelled(moved, signed=True)
        if left or not places:
            return self.sum([(1 << places, a)])
        low, high = (end >> places for end in span(a))
        if not isinstance(a, Term) or low == high:
            return low
        if a.high == a.low + 1:
            return a + (low - a.low)
        if a.operator == "shift":
            return self.shifted(a.arguments[0], a.arguments[1] + places, left=False)
        if a.operator == "sum" and not any(factor % 2 for factor in a.arguments[1::2]):
            constant, *rest = a.arguments
            halves = zip([factor >> 1 for factor in rest[::2]], rest[1::2], strict=True)
            half = self.sum([(1, constant >> 1), *halves], (a.low >> 1, a.high >> 1))
            return self.shifted(half, places - 1, left=False)
        if (low, high) == (-1, 0):
            return 0 - self.less(a, 0)
        return self._made("shift", (a, places), low, high)

    def field(self, a: Value, start: int, bits: int, *, signed: bool = False) -> Value:
        """Some bits of `a`, read as a word."""
        if bits == 1 and not signed and isinstance(a, Term) and (own := self._spellings.get(a)):
            return own[min(start, len(own) - 1)]
        upper, half = self.shifted(a, start, left=False), signed << bits - 1
        low, high = (end + half >> bits for end in span(upper))
        if low == high == 0:
            return upper
        if low != high and not start and (plainer := self._unwrapped(a, bits)) is not a:
            return self.field(plainer, 0, bits, signed=signed)
        wraps = low if low == high else self.shifted(upper + half, bits, left=False)
        return self.sum([(1, upper), (-1 << bits, wraps)], (-half, (1 << bits) - 1 - half))

    def less(self, a: Value, b: Value) -> Value:
        (a_low, a_high), (b_low, b_high) = span(a), span(b)
        if a_high < b_low or a_low >= b_high or a is b:
            return int(a_high < b_low)
        if b_low == b_high and a_high == a_low + 1:
            return a_high - a
        if isinstance(a, Term) and a.operator == "shift" and b == 0:
            return self.less(a.arguments[0], 0)
        return self._made("less", (a, b), 0, 1)

    def differ(self, a: Value, b: Value) -> Value:
        (a_low, a_high), (b_low, b_high) = span(a), span(b)
        if a == b or a_high < b_low or b_high < a_low:
            return int(a != b)
        return self._made("differ", _ordered(a, b), 0, 1)

    def choice(self, test: Value, if_one: Value, if_zero: Value) -> Value:
        if not isinstance(test, Term):
            return if_one if test else if_zero
        if if_one == if_zero:
            return if_one
        ends = *span(if_one), *span(if_zero)
        return self._made("choice", (test, if_one, if_zero), min(ends), max(ends))

    def minimum(self, a: Value, b: Value) -> Value:
        if not isinstance(is_less := self._surely_less(a, b), bool):
            return self._made("minimum", _ordered(a, b), *map(min, span(a), span(b)))
        return a if is_less else b

    def maximum(self, a: Value, b: Value) -> Value:
        if not isinstance(is_less := self._surely_less(a, b), bool):
            return self._made("maximum", _ordered(a, b), *map(max, span(a), span(b)))
        return b if is_less else a

    def absolute(self, a: Value) -> Value:
        low, high = span(a)
        if low < 0 < high:
            return self._made("absolute", (a,), 0, max(-low, high))
        return a if low >= 0 else 0 - a

    def bitwise(self, operator: str, a: Value, b: Value) -> Value:
        if not isinstance(a, Term) and not isinstance(b, Term):
            return int(FUNCTIONS[operator](a, b))
        term, other = _ordered(a, b)
        if span(term) == (0, 1) and (other is term or other in (0, 1)):  # a gate with one input
            ends = [FUNCTIONS[operator](n, n if other is term else other) for n in (0, 1)]
            return self.sum([(ends[0], 1), (ends[1] - ends[0], term)])
        top = (1 << max(signed_bits(a), signed_bits(b)) - 1) - 1
        natural = [high for low, high in (span(a), span(b)) if low >= 0]
        if operator == "and" and natural:
            return self._made(operator, _ordered(a, b), 0, min(natural))
        return self._made(operator, _ordered(a, b), 0 if len(natural) == 2 else ~top, top)

    def _unwrapped(self, a: Value, bits: int) -> Value:
        """With the same lowest bits: without what an earlier truncation took away above them."""
        if not isinstance(a, Term) or a.is_model or not a.summands:
            return a
        kept = [
            (factor, self.all[n] if n >= 0 else 1)
            for n, factor in sorted(a.summands)
            if n < 0 or factor % (1 << bits) or self.all[n].is_model
        ]
        if len(kept) == len(a.summands):
            return a
        plainer = self.sum(kept)
        return plainer if span(plainer)[1] - span(plainer)[0] < 1 << bits else a

    def _surely_less(self, a: Value, b: Value) -> bool | None:
        """By their ranges, with a tie counted either way."""
        (a_low, a_high), (b_low, b_high) = span(a), span(b)
        return a_high <= b_low if a_high <= b_low or b_high <= a_low or a is b else None

    def _flattened(self, constant: int, factors: dict[Term, int]) -> Summands:
        total = {-1: 0}
        for number, (term, factor) in enumerate(factors.items()):
            own = term.summands or ((term.index, 1),)
            if number == 0 and factor == 1:
                total.update(own)
                continue
            for index, inner in own:
                total[index] = total.get(index, 0) + factor * inner
        total[-1] += constant
        self._summands += len(total)
        if self._summands > MOST_SUMMANDS:
            raise UndecidedError(f"its sums grew past {MOST_SUMMANDS:,} summands")
        return frozenset(filter(lambda summand: summand[1], total.items()))

    def _made(
        self, operator: str, arguments: Sequence[Value], low: int, high: int, key: object = None
    ) -> Value:
        if low == high:
            return low
        key = key or (operator, *arguments)
        if (term := self._known.get(key)) is not None:
            term.restrict(low, high)
            return term
        if len(self.all) == MOST_TERMS:
            raise UndecidedError(f"its expressions grew past {MOST_TERMS:,} terms")
        term = self._known[key] = Term(self, operator, arguments, low, high)
        term.samples = evaluated(term, lambda each: each.samples)
        self.all.append(term)
        return term


def _ordered(a: Value, b: Value) -> tuple[Value, Value]:
    is_ordered = isinstance(a, Term) and (not isinstance(b, Term) or a.index <= b.index)
    return (a, b) if is_ordered else (b, a)
