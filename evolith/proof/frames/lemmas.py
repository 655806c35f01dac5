"""Deciding whether a term can be other than 0, when the terms at a cut may have any values."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

import numpy as np
import z3

from evolith.proof.frames.algebra import Term, Value, evaluated, signed_bits
from evolith.proof.solver import Solver

MOST_ENUMERATED = 2**16  # values at a cut

Witness = dict[Term, int]


class Cone:
    """The terms from which `goal` is computed, back to the `leaves`, which are taken as free.

    That allows every real input and more. So a goal that is always 0 here is always 0, but a
    witness may be one that no input brings about.
    """

    def __init__(self, goal: Term, inner: Iterable[Term]) -> None:
        self.goal, within = goal, {goal, *inner} if goal.arguments else set()
        read = {each for term in within for each in term.reads} or {goal}
        # A leaf that follows from the others costs nothing more, and loses less.
        for term in _in_order(read - within):
            if term.arguments and all(each in read for each in term.reads):
                within.add(term)
        self.inner, self.leaves = _in_order(within), _in_order(read - within)

    @classmethod
    def whole(cls, goal: Term) -> "Cone":
        inner, waiting = set(), [goal]
        while waiting:
            if (term := waiting.pop()) not in inner and term.arguments:
                inner.add(term)
                waiting += term.reads
        return cls(goal, inner)

    @property
    def is_whole(self) -> bool:
        return not any(leaf.arguments for leaf in self.leaves)

    def deeper(self) -> "Cone":
        return Cone(self.goal, [*self.inner, *(leaf for leaf in self.leaves if leaf.arguments)])

    def values(self, leaves: Sequence[Any]) -> Any:
        """Of the goal, for arrays of the leaves' values."""
        known = dict(zip(self.leaves, leaves, strict=True))
        last_use = {each: term for term in self.inner for each in term.reads}
        for term in self.inner:
            known[term] = evaluated(term, known.__getitem__)
            for each in term.reads:
                if last_use[each] is term:
                    known.pop(each, None)
        return known[self.goal]

    def shape(self) -> tuple[object, ...]:
        """Equal for cones that differ only in which terms their leaves are."""
        names = {term: (number,) for number, term in enumerate(self.leaves + self.inner)}
        inner = (
            (term.operator, signed_bits(term), *(names.get(a, a) for a in term.arguments))
            for term in self.inner
        )
        return names[self.goal], *((leaf.low, leaf.high) for leaf in self.leaves), *inner


class Lemmas:
    """Small cones are tried on every value, and others go to Z3. Each shape is solved once."""

    def __init__(self, solver: Solver) -> None:
        self._solver, self._context = solver, z3.Context()
        self._holds: dict[tuple[object, ...], bool] = {}
        self._tried: dict[tuple[object, ...], int] = {}  # with so many steps, in vain

    def scaled(self, steps: int) -> int:
        """Steps are Z3's own count of its work, which is the same on every machine."""
        return max(1, min(round(steps * self._solver.effort), 2**31))

    def holds(self, cone: Cone, steps: int) -> bool | None:
        """Whether the goal is always 0, or `None` if that is undecided."""
        if (shape := cone.shape()) not in self._holds and steps > self._tried.get(shape, -1):
            if (answer := self.witness(cone, steps)) is True:
                self._tried[shape] = steps
            else:
                self._holds[shape] = answer is False
        return self._holds.get(shape)

    @property
    def undecided(self) -> int:
        return len(self._tried)

    def witness(self, cone: Cone, steps: int) -> Witness | bool:
        """Leaves for which the goal is not 0. `False` if there are none; `True` if undecided."""
        leaves = cone.leaves
        sizes = [leaf.high - leaf.low + 1 for leaf in leaves]
        if prod(sizes) > MOST_ENUMERATED or max(map(signed_bits, leaves)) > 32:
            return self._solved(cone, steps) if steps else True
        grids = np.unravel_index(np.arange(prod(sizes)), sizes)
        columns = [grid + leaf.low for leaf, grid in zip(leaves, grids, strict=True)]
        found = np.flatnonzero(cone.values(columns))
        if not len(found):
            return False
        return {leaf: int(column[found[0]]) for leaf, column in zip(leaves, columns, strict=True)}

    def _solved(self, cone: Cone, steps: int) -> Witness | bool:
        left_ms = min(1000 * self._solver.check_time(), 2**31)
        solver = z3.SolverFor("QF_BV", ctx=self._context)
        solver.set(rlimit=self.scaled(steps), timeout=1 + int(left_ms), ctrl_c=False)
        solver.from_string("\n".join(_problem(cone)))
        answer = solver.check()
        if answer != z3.sat:
            return bool(answer != z3.unsat)
        model = solver.model()
        words = (z3.BitVec(f"t{t.index}", signed_bits(t), self._context) for t in cone.leaves)
        values = (model.eval(word, model_completion=True).as_signed_long() for word in words)
        return dict(zip(cone.leaves, values, strict=True))


def _in_order(terms: Iterable[Term]) -> list[Term]:
    return sorted(terms, key=lambda term: term.index)


def _problem(cone: Cone) -> Iterable[str]:
    """In SMT-LIB. Each term is a signed word that holds its range."""
    for term in cone.leaves + cone.inner:
        yield f"(declare-const t{term.index} (_ BitVec {signed_bits(term)}))"
    for leaf in cone.leaves:
        low, name, high = (_word(each, signed_bits(leaf)) for each in (leaf.low, leaf, leaf.high))
        yield f"(assert (and (bvsle {low} {name}) (bvsle {name} {high})))"
    for term in cone.inner:
        yield f"(assert (= t{term.index} {_definition(term)}))"
    yield f"(assert (distinct t{cone.goal.index} {_word(0, signed_bits(cone.goal))}))"


_EXACT = {  # on words that hold every argument and the result
    "shift": "(bvashr {0} {1})",
    "less": "(ite (bvslt {0} {1}) {one} {zero})",
    "differ": "(ite (= {0} {1}) {zero} {one})",
    "choice": "(ite (= {0} {zero}) {2} {1})",
    "minimum": "(ite (bvslt {0} {1}) {0} {1})",
    "maximum": "(ite (bvslt {0} {1}) {1} {0})",
    "absolute": "(ite (bvslt {0} {zero}) (bvneg {0}) {0})",
    "product": "(bvmul {0} {1})",
    "and": "(bvand {0} {1})",
    "or": "(bvor {0} {1})",
    "xor": "(bvxor {0} {1})",
}


def _definition(term: Term) -> str:
    bits = signed_bits(term)
    if term.operator == "sum":  # which may wrap on the way to a result that fits
        constant, *rest = term.arguments
        text = _word(constant, bits)
        for factor, each in zip(rest[::2], rest[1::2], strict=True):
            assert isinstance(factor, int)
            part = f"(bvmul {_word(abs(factor), bits)} {_word(each, bits)})"
            text = f"({'bvadd' if factor > 0 else 'bvsub'} {text} {part})"
        return text
    wide = max(2, bits, *map(signed_bits, term.arguments))
    words = (_word(each, wide) for each in term.arguments)
    exact = _EXACT[term.operator].format(*words, zero=_word(0, wide), one=_word(1, wide))
    return f"((_ extract {bits - 1} 0) {exact})"


def _word(value: Value, bits: int) -> str:
    if not isinstance(value, Term):
        return f"(_ bv{value % (1 << bits)} {bits})"
    more = bits - signed_bits(value)
    resize = f"sign_extend {more}" if more > 0 else f"extract {bits - 1} 0"
    return f"((_ {resize}) t{value.index})"
