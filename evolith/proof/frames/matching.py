"""Keeping the circuit's words in step with the model's.

A word that has the same samples as a term of the model may be that term. If a small lemma shows
so, the term takes its place. What the circuit then adds or multiplies is the very same term as in
the model, so that no solver ever sees a whole frame's arithmetic.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from evolith.proof.frames.algebra import Term, Terms, Value
from evolith.proof.frames.lemmas import Cone, Lemmas
from evolith.proof.solver import Solver

_MOST_CANDIDATES = 12
_MOST_UNDECIDED = 8


class _Limits(NamedTuple):
    leaves: int
    terms: int
    depth: int  # how often a cut that is too loose moves back
    steps: int


_MATCH = _Limits(leaves=14, terms=20_000, depth=1, steps=2_000_000)  # a kernel's table is one lemma
_DECISION = _Limits(leaves=2_000, terms=30_000, depth=3, steps=10_000_000)


class Matcher:
    def __init__(self, solver: Solver) -> None:
        self.terms, self.lemmas = Terms(), Lemmas(solver)
        self._offered: dict[bytes, list[int]] = {}
        self._found: dict[Term, Value] = {}
        self._is_learning = False

    @contextmanager
    def learning(self) -> Iterator[None]:
        """The words of the block are the model's, so each that has no match is offered."""
        self._is_learning = True
        yield
        self._is_learning = False

    def adopt(self, value: Value) -> None:
        """As part of the model, with all that it is made from."""
        waiting = [value] if isinstance(value, Term) else []
        while waiting:
            if not (term := waiting.pop()).is_model:
                term.is_model, term.anchor = True, term.index
                waiting += term.reads

    def offer(self, value: Value) -> None:
        """As something that a word of the circuit may be."""
        self.adopt(value)
        if isinstance(value, Term):
            indices = self._offered.setdefault(value.samples.tobytes(), [])
            place = bisect_left(indices, value.index)
            if indices[place : place + 1] != [value.index]:
                indices.insert(place, value.index)
            if value.operator == "absolute":  # an adder may take the inverse and a carry apart
                self.offer(value - (value.arguments[0] < 0))

    def matched(self, value: Value) -> Value:
        """An offered term or a constant that is always equal to it, or else itself."""
        if isinstance(value, Term) and not value.is_model:
            if value not in self._found:
                proved = (c for c in self._candidates(value) if self._follows(value, c, _MATCH))
                found = self._found[value] = next(proved, value)
                if isinstance(found, Term):
                    found.restrict(value.low, value.high)
            value = self._found[value]
        if self._is_learning:
            self.offer(value)
        return value

    def are_equal(self, word: Value, model: Value) -> bool:
        """Whether that could be shown, with more effort than a match gets."""
        return self._follows(word, model, _DECISION)

    def narrow(self, term: Term, low: int, high: int) -> None:
        """Give it the range that its graph claims, if its own last step shows that."""
        if self._follows((term < low) + (term > high), 0, _MATCH):
            term.restrict(low, high)

    def _candidates(self, term: Term) -> list[Value]:
        """Those that were made soonest after what it is made from."""
        if term.is_still and (term.low, term.high) == (0, 1):
            return []  # any rare condition would look the same
        indices = self._offered.get(term.samples.tobytes(), [])
        place = bisect_left(indices, term.anchor)
        near = indices[place : place + _MOST_CANDIDATES] + indices[max(place - 2, 0) : place][::-1]
        constant = [int(term.samples[0])] if term.is_still else []
        return [*constant, *(self.terms.all[index] for index in near)]

    def _follows(self, word: Value, model: Value, limits: _Limits) -> bool:
        if word is model:
            return True
        if isinstance(word, Term) and isinstance(model, Term) and _overlap(word, model):
            word, model = self.terms.difference(word, model), 0
        goal = self.terms.differ(word, model)
        if not isinstance(goal, Term) or goal.samples.any():
            return goal == 0
        for cone in _cones(goal, word, model, limits):
            if limits is _MATCH and self.lemmas.undecided >= _MOST_UNDECIDED:
                steps = 0  # the two have parted, and only wrong candidates are left
            else:
                steps = limits.steps
            if (holds := self.lemmas.holds(cone, steps)) is not False:
                return bool(holds)
        return False


def _overlap(a: Term, b: Term) -> bool:
    """Whether they are sums of which some part cancels."""
    shared = (a.summands or frozenset()) & (b.summands or frozenset())
    return any(index >= 0 for index, _ in shared)


def _cones(goal: Term, word: Value, model: Value, limits: _Limits) -> Iterator[Cone]:
    """Ever larger cuts. The first ends where the circuit's own terms start from the model's."""
    own, starts, waiting = set[Term](), set[Term](), [word] if isinstance(word, Term) else []
    while waiting:
        if (term := waiting.pop()).is_model:
            starts.add(term)
        elif term not in own:
            own.add(term)
            waiting += term.reads
        if len(own) > limits.terms or len(starts) > 2 * limits.leaves:
            return
    oldest = min((term.index for term in starts), default=0)
    roots = [model] if isinstance(model, Term) else []
    # The second is for a word that reads both a term and what that term is made from.
    cone = None
    for tops, ends in (roots, starts), ([*roots, *starts], set()):
        shared = _back_to(tops, ends, oldest, limits)
        if shared is not None and len((found := Cone(goal, own | shared)).leaves) <= limits.leaves:
            cone = cone or found
            yield found
    for _ in range(limits.depth):
        if cone is None or cone.is_whole:
            return
        yield (cone := cone.deeper())


def _back_to(tops: list[Term], ends: set[Term], oldest: int, limits: _Limits) -> set[Term] | None:
    """What `tops` are made from, as far as `ends`, and nothing older than the index `oldest`."""
    inner, others, waiting = set[Term](), set[Term](), deque(tops)
    while waiting:
        if (term := waiting.popleft()) in ends or term in inner:
            continue
        if term.index <= oldest or not term.arguments:
            others.add(term)
        else:
            inner.add(term)
            waiting += term.reads
        if len(inner) > limits.terms or len(others) > limits.leaves:
            return None
    return inner
