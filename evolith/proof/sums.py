"""Long sums, which a SAT solver cannot compare once they are added up in different orders.

Over its terms, though, a sum has a small binary decision diagram. So the circuit's own bits of
each sum are found by simulation, compared with the reference's by diagrams, and then merged with
them. Simulation only suggests: every merge is proved.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce
from itertools import compress, islice
from operator import or_
from typing import NamedTuple

import numpy as np

from evolith.proof.aig import FALSE, Aig
from evolith.proof.solver import Solver, UndecidedError

_LANES = 4096
_ONES = (1 << _LANES) - 1
_MOST_STRAYS = 12  # signals other than its terms that a bit of a sum may read


class MarkedSum(NamedTuple):
    """In the reference: the bits that are added up, and bits that follow from their sum."""

    terms: Sequence[int]
    results: Sequence[int]


def satisfy_by_parts(
    aig: Aig, literals: Sequence[int], sums: Sequence[MarkedSum], solver: Solver
) -> dict[int, int] | None:
    """As `Solver.satisfy`."""
    if not sums or not any(literals):
        return solver.satisfy(aig, literals)
    marked = [literal for each in sums for part in each for literal in part]
    aig = aig.clone()
    swept = iter(solver.swept(aig, [*literals, *marked]))
    literals = [each for each in islice(swept, len(literals)) if each != FALSE]
    sums = [MarkedSum(*(list(islice(swept, len(part))) for part in each)) for each in sums]
    if not literals:
        return None
    variables = aig.variables([*literals, *marked])
    real = aig.simulate({each: _noise(each) for each in variables}, _LANES)
    if lanes := next(filter(None, (real[literal] for literal in literals)), 0):
        return {each: real[each] >> lanes.bit_length() - 1 & 1 for each in variables}
    finder, given = _Finder(aig, literals, sums, real), {each: each for each in variables}
    for each in sums:
        with suppress(UndecidedError):
            given |= finder.proved(finder.suggested(each), solver)
    literals = aig.copy(aig, given, literals)
    with suppress(UndecidedError):  # what follows the sums is usually right for any values
        cut, _, above = _cut(aig, (bit for each in sums for bit in each.results), literals)
        if solver.satisfy(cut, above) is None:
            return None
    return solver.satisfy(aig, literals)


class _Finder:
    def __init__(
        self, aig: Aig, literals: Sequence[int], sums: Sequence[MarkedSum], real: Sequence[int]
    ) -> None:
        self.aig, self.real = aig, real
        terms = {term & ~1: term & 1 for each in sums for term in each.terms if term & ~1}
        self.terms, nodes = list(terms), sorted(aig.cone(literals) | terms.keys())
        # Real inputs seldom reach a sum's top bits, but terms that are free do.
        given = {each: real[each] for each in aig.variables(literals)}
        given |= {node: _graded(node) ^ _ONES * sign for node, sign in terms.items()}
        self.free = aig.simulate(given, _LANES)
        self.reads = {FALSE: 0} | {node: 1 << n for n, node in enumerate(given)}
        self.reference = aig.cone(bit for each in sums for bit in each.results)
        self.gates = [node for node in nodes if node not in self.reads]
        for node in self.gates:
            a, b = aig.gates[node]
            self.reads[node] = self.reads[a & ~1] | self.reads[b & ~1]

    def suggested(self, marked: MarkedSum) -> dict[int, int]:
        """For some nodes, the result of the sum or the constant that each seems to be."""
        own = reduce(or_, (self.reads[term & ~1] for term in marked.terms))
        alike, results = defaultdict(list), {bit & ~1 for bit in marked.results}
        for node in self.gates:
            reads = self.reads[node]
            is_local = reads & own and (reads & ~own).bit_count() <= _MOST_STRAYS
            if is_local and (node not in self.reference or node in results):
                alike[self.real[node]].append(node)
                alike[self.real[node + 1]].append(node + 1)
        pairs: dict[int, int] = {}
        for bit in sorted(results - {FALSE}):
            others = [each for each in alike[self.real[bit]] if each & ~1 not in results]
            distances = {n: (self.free[n] ^ self.free[bit]).bit_count() for n in others}
            least = min(distances.values(), default=0)
            pairs |= {n & ~1: bit ^ n & 1 for n in others if distances[n] == least}
        return pairs | {n & ~1: n & 1 for n in alike[0] if not self.free[n]}

    def proved(self, pairs: dict[int, int], solver: Solver) -> dict[int, int]:
        """Terms depend on each other. So where a pair differs for free terms, the solver is asked
        whether real ones can be like that."""
        if not pairs:
            return {}
        aig = self.aig
        cut, sources, built = _cut(aig, self.terms, [*pairs, *pairs.values()])
        differences = list(map(cut.xor, built, built[len(pairs) :]))
        order = _as_met(cut, built)
        left = aig.copy(cut, sources, solver.collapsed(cut, differences, order))
        equal = (solver.satisfy(aig, [differs]) is None for differs in left)
        return dict(compress(pairs.items(), equal))


def _as_met(aig: Aig, literals: Sequence[int]) -> list[int]:
    """Their variables, in the order of a depth-first walk."""
    seen, left = dict[int, None](), list(reversed(literals))
    while left:
        if (node := left.pop() & ~1) not in seen:
            seen[node] = None
            left += aig.gates.get(node, ())
    return [node for node in seen if node and node not in aig.gates]


def _cut(
    aig: Aig, at: Iterable[int], literals: Sequence[int]
) -> tuple[Aig, dict[int, int], list[int]]:
    """A graph in which some nodes are variables, what its variables stand for, and `literals`."""
    cut = Aig()
    nodes = dict.fromkeys([*(each & ~1 for each in at if each & ~1), *aig.variables(literals)])
    sources = dict(zip(cut.free(len(nodes)), nodes, strict=True))
    return cut, sources, cut.copy(aig, {node: new for new, node in sources.items()}, literals)


def _noise(seed: int) -> int:
    return random.Random(seed).getrandbits(_LANES)


def _graded(seed: int) -> int:
    """Noise that has ever more ones from the first lanes to the last, where it has nothing else."""
    odds = np.linspace(-0.05, 1.05, _LANES)
    return int.from_bytes(np.packbits(np.random.default_rng(seed).random(_LANES) < odds).tobytes())
