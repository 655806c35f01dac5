"""Keeping the circuit's words in step with the model's.

A word that has the same samples as a term of the model may be that term. If a small lemma shows
so, the term takes its place. What the circuit then adds or multiplies is the very same term as in
the model, so that no solver ever sees a whole frame's arithmetic.
"""

from bisect import bisect_left
from heapq import heappop, heappush

from evolith.proof.frames.algebra import Term, Terms, Value
from evolith.proof.frames.lemmas import Cone, Lemmas
from evolith.proof.solver import Solver

_MOST_CANDIDATES = 12
_MOST_LEAVES = 6
_MOST_INNER = 20_000  # a kernel's table is one lemma
_LEMMA_STEPS = 3_000_000
_DECISION_STEPS = 20_000_000


class Matcher:
    def __init__(self, solver: Solver) -> None:
        self.terms, self.lemmas = Terms(), Lemmas(solver)
        self._offered: dict[bytes, list[int]] = {}
        self._found: dict[Term, Value] = {}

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

    def matched(self, value: Value) -> Value:
        """An offered term or a constant that is always equal to it, or else itself."""
        if not isinstance(value, Term) or value.is_model:
            return value
        if value not in self._found:
            proved = (each for each in self._candidates(value) if self._is_locally(value, each))
            found = self._found[value] = next(proved, value)
            if isinstance(found, Term):
                found.restrict(value.low, value.high)
        return self._found[value]

    def are_equal(self, word: Value, model: Value) -> bool:
        """Whether that could be shown, with more effort than a match gets."""
        goal = 1 - self.terms.equal(word, model)
        if not isinstance(goal, Term) or goal.samples.any():
            return goal == 0
        cone = _between(goal, model, len(self.terms.all))
        assert cone
        return self._holds(cone, 3, _DECISION_STEPS)

    def narrow(self, term: Term, low: int, high: int) -> None:
        """Give it the range that its graph claims, if its own last step shows that."""
        goal = (term < low) + (term > high)
        if isinstance(goal, Term) and (cone := _between(goal, 0, _MOST_INNER)):
            if self._holds(cone, 1, _LEMMA_STEPS):
                term.restrict(low, high)

    def _candidates(self, term: Term) -> list[Value]:
        """Those that were made soonest after what it is made from."""
        samples = term.samples
        indices = self._offered.get(samples.tobytes(), [])
        place = bisect_left(indices, term.anchor)
        near = indices[place : place + _MOST_CANDIDATES] + indices[max(place - 2, 0) : place][::-1]
        constant = [int(samples[0])] if (samples == samples[0]).all() else []
        return [*constant, *(self.terms.all[index] for index in near)]

    def _is_locally(self, word: Term, model: Value) -> bool:
        goal = 1 - self.terms.equal(word, model)
        if not isinstance(goal, Term):
            return goal == 0
        cone = _between(goal, model, _MOST_INNER, _MOST_LEAVES)
        return cone is not None and self._holds(cone, 1, _LEMMA_STEPS)

    def _holds(self, cone: Cone, retries: int, steps: int) -> bool:
        while not self.lemmas.holds(cone, steps):
            if not retries or cone.is_whole:
                return False
            cone, retries = cone.deeper(), retries - 1
        return True


def _between(goal: Term, model: Value, most: int, most_leaves: int | None = None) -> Cone | None:
    """The circuit's own terms in `goal`, and the terms of `model` back to where those start."""
    inner, starts, waiting = set[Term](), set[Term](), [goal]
    while waiting:
        term = waiting.pop()
        if term.is_model:
            starts.add(term)
        elif term not in inner:
            inner.add(term)
            is_top = term.operator == "equal" and model in term.arguments and len(inner) < 3
            waiting += [each for each in term.reads if not (is_top and each is model)]
        if len(inner) > most or len(starts) > 2 * (most_leaves or most):
            return None
    oldest = min((term.index for term in starts), default=0)
    newest_first = [-model.index] if isinstance(model, Term) else []
    others = set[Term]()
    while newest_first:
        term = goal.terms.all[-heappop(newest_first)]
        if term in starts or term in inner:
            continue
        if term.index < oldest or not term.arguments:
            others.add(term)
        else:
            inner.add(term)
            for each in term.reads:
                heappush(newest_first, -each.index)
        if len(inner) > most or len(others) > (most_leaves or most):
            return None
    cone = Cone(goal, inner)
    return cone if len(cone.leaves) <= (most_leaves or most) else None
