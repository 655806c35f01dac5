"""Looking for inputs on which a circuit is wrong, once its proof has failed."""

from collections.abc import Iterator, Sequence

import numpy as np

from evolith.model.port import Integers
from evolith.model.trials import close_calls, varied
from evolith.proof.frames.algebra import Term, Value
from evolith.proof.frames.bench import SymbolicBench
from evolith.proof.frames.lemmas import Cone, Witness
from evolith.proof.solver import UndecidedError

_PAIRS = 1024
_MOST_RARE = 8
_MOST_SOLVED = 30_000  # terms
_RARE_STEPS, _WHOLE_STEPS = 2_000_000, 15_000_000


class Refuter:
    """A solver cannot invert a whole frame's arithmetic, but it can meet a rare condition. Close
    calls then carry the difference to the class."""

    def __init__(self, bench: SymbolicBench, examples: Sequence[Sequence[Term]]) -> None:
        self._bench, self._design, self._examples = bench, bench.model.design, examples
        self._rng = np.random.default_rng(0)

    def witness(self, word: Value, model: Value) -> Witness | None:
        """Inputs for which they differ, or `None` if there are none."""
        wrong = self._bench.terms.differ(word, model)
        if not isinstance(wrong, Term):
            return {} if wrong else None
        cone = Cone.whole(wrong)
        if wrong.samples.any():
            return {leaf: int(leaf.samples[wrong.samples.argmax()]) for leaf in cone.leaves}
        for fixed in self._leads(cone):
            if found := self._among_close_calls(cone, fixed):
                return found
        if self._bench.matcher.are_equal(word, model):
            return None
        lemmas = self._bench.matcher.lemmas
        answer = len(cone.inner) > _MOST_SOLVED or lemmas.witness(cone, _WHOLE_STEPS)
        if answer is True:
            raise UndecidedError(
                "its arithmetic could not be matched with the model's, and no input that tells "
                f"them apart was found in {lemmas.scaled(_WHOLE_STEPS):,} steps of the solver"
            )
        return answer or None

    def _leads(self, cone: Cone) -> Iterator[Witness]:
        """Nothing, and then inputs that stir a term of the circuit that no sample has stirred."""
        yield {}
        varying = [term for term in cone.inner if not term.is_still]
        read = {each for term in varying for each in term.reads}
        rare = [term for term in cone.inner if term in read and not term.is_model]
        rare = [term for term in rare if term.is_still]
        # The last may act on the class alone, and the first are where the two part.
        for term in dict.fromkeys(rare[: -_MOST_RARE // 2 - 1 : -1] + rare[: _MOST_RARE // 2]):
            stirred = self._bench.terms.differ(term, int(term.samples[0]))
            assert isinstance(stirred, Term)
            if len((own := Cone.whole(stirred)).inner) <= _MOST_SOLVED:
                found = self._bench.matcher.lemmas.witness(own, _RARE_STEPS)
                if not isinstance(found, bool):
                    yield found

    def _among_close_calls(self, cone: Cone, fixed: Witness) -> Witness | None:
        self._bench.solver.check_time()
        rng, columns = self._rng, dict[Term, Integers]()
        for example in self._examples:
            pool = varied(self._bench.port, rng)
            for place, term in enumerate(example):
                if term in fixed:
                    pool.reshape(len(pool), -1)[:, place] = fixed[term]
            calls = close_calls(self._design, pool, _PAIRS, rng)
            chosen = np.concatenate([calls, pool])[rng.permutation(len(calls) + len(pool))]
            flat = np.resize(chosen.reshape(len(chosen), -1), (2 * _PAIRS, len(example)))
            columns |= dict(zip(example, flat.T.copy(), strict=True))
        for leaf in cone.leaves:
            if leaf not in columns:
                low, high = (fixed[leaf],) * 2 if leaf in fixed else (leaf.low, leaf.high)
                columns[leaf] = rng.integers(low, high, 2 * _PAIRS, endpoint=True)
        wrong = cone.values([columns[leaf] for leaf in cone.leaves])
        if not wrong.any():
            return None
        return {leaf: int(column[wrong.argmax()]) for leaf, column in columns.items()}
