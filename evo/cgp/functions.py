"""The functions that a node can have: the 18 of the library, and the user's own components."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

from evolith.evo.cgp.grid import FULL_BITS, MOST_FUNCTIONS
from evolith.model.graph.component import Coding, UserComponent
from evolith.model.graph.functions import shift
from evolith.model.graph.operators import CGP_FUNCTIONS, OPERATORS, REPLACEABLE
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Word

EXACT, ABSENT = -1, -2  # in place of the start of a truth table
_TRIALS = 4096  # pairs of arguments on which a component is compared with a function


class TruthTables(NamedTuple):
    """A result is `entries[starts[function, bits] + (a << bits | b)]`, of the bits of a and b."""

    entries: NDArray[np.int16]
    starts: Integers


@dataclass(frozen=True)
class Adapted:
    """A component whose result is shifted `right` and saturated, to be a word like its arguments.

    `error` is its mean distance from the function that it approximates, in steps.
    """

    component: UserComponent
    right: int
    error: float

    @classmethod
    def nearest(cls, component: UserComponent, functions: Iterable[str]) -> Self:
        """In the codings and with the shift that bring it closest to one of the `functions`.
        Ports say too little: many signed circuits do not declare theirs `signed`."""
        bits, excess = component.bits, len(component.outputs) - component.bits
        word = Word(bits=bits, signed=True)
        a, b = np.random.default_rng(0).integers(word.low, word.high + 1, (2, _TRIALS))
        exact = {name: _exact(name, a, b, bits) for name in functions}
        shifts, found = range(min(excess, 0), max(excess, 0) + 2), []
        for arguments, result in product(("signed", "offset"), get_args(Coding)):
            coded = component.replace(argument_coding=arguments, result_coding=result)
            values = coded.run(a, b)
            for name, right in product(exact, shifts):
                error = np.abs(_narrowed(values, right, bits) - exact[name]).mean()
                found.append((float(error), coded, name, right))
        error, coded, name, right = min(found, key=lambda each: each[0])
        return cls(coded.replace(approximates=name), right, error)

    @property
    def saturates(self) -> bool:
        highest: int = shift(self.component.gives.high, -self.right)
        return highest >= 1 << self.component.bits - 1

    def truth_table(self) -> NDArray[np.int16]:
        bits = self.component.bits
        every = np.arange(1 << bits)
        blocks = np.array_split(every[:, None], 1 + (1 << 2 * bits >> 20))  # to save memory
        rows = (_narrowed(self.component.run(a, every), self.right, bits) for a in blocks)
        return np.concatenate([block.astype(np.int16).ravel() for block in rows])

    def node(self, builder: Builder, a: int, b: int) -> int:
        word = Word(bits=self.component.bits, signed=True)
        result = builder.apply("shift", builder.component(self.component, a, b), -self.right)
        return builder.apply("clip", result, word.low, word.high)


class OwnFunction(NamedTuple):
    """A user's component as the function that the gene `number` names, at each of its widths."""

    number: int
    widths: tuple[Adapted, ...]


@dataclass(frozen=True)
class FunctionSet:
    """At a width that its component lacks, a user's function passes its first argument on."""

    own: tuple[OwnFunction, ...] = ()

    @property
    def count(self) -> int:
        return max([len(CGP_FUNCTIONS), *(each.number + 1 for each in self.own)])

    def including(self, widths: Sequence[UserComponent], replaced: str | None = None) -> Self:
        """With one more component: beside the other functions, or in place of one."""
        number = CGP_FUNCTIONS.index(replaced) if replaced else self.count
        widest = max(widths, key=lambda each: each.bits)
        like = replaced or Adapted.nearest(widest, REPLACEABLE).component.approximates
        added = OwnFunction(number, tuple(Adapted.nearest(each, [like]) for each in widths))
        return type(self)((*self.own, added))

    def by_width(self, function: int) -> Mapping[int, Adapted] | None:
        """None for a function of the library."""
        for number, widths in self.own:
            if number == function:
                return {each.component.bits: each for each in widths}
        return None

    def node(self, builder: Builder, function: int, a: int, b: int, bits: int, value: int) -> int:
        if (widths := self.by_width(function)) is None:
            return builder.cgp(CGP_FUNCTIONS[function], a, b, bits=bits, value=value)
        return widths[bits].node(builder, a, b) if bits in widths else a


LIBRARY = FunctionSet()


@lru_cache(maxsize=1)  # each process makes its own: one of 12 bits is too large to send with a run
def truth_tables(functions: FunctionSet) -> TruthTables:
    starts = np.full((MOST_FUNCTIONS, FULL_BITS + 1), EXACT)
    tables = [np.empty(0, np.int16)]
    for number, widths in functions.own:
        starts[number] = ABSENT
        for adapted in widths:
            starts[number, adapted.component.bits] = sum(map(len, tables))
            tables.append(adapted.truth_table())
    return TruthTables(np.concatenate(tables), starts)


def _exact(name: str, a: Integers, b: Integers, bits: int) -> Integers:
    result: Integers = OPERATORS[name].function(a, b, *[bits] * len(OPERATORS[name].parameters))
    return result


def _narrowed(values: Integers, right: int, bits: int) -> Integers:
    narrowed: Integers = np.clip(shift(values, -right), -(1 << bits - 1), (1 << bits - 1) - 1)
    return narrowed
