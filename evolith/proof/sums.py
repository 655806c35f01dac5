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

from evolith.proof.aig import FALSE, Aig, number_of
from evolith.proof.compressors import BitHeap, compressed
from evolith.proof.solver import Solver, UndecidedError

_LANES = 4096
_ONES = (1 << _LANES) - 1
_LONG = 32  # terms, beyond which the diagrams of a circuit's inner nodes can grow too large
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
    with suppress(UndecidedError):
        for each in sums:
            given |= finder.merges(each, solver)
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

    def merges(self, marked: MarkedSum, solver: Solver) -> dict[int, int]:
        """For some nodes, the result of the sum or the constant that each is proved to be."""
        pairs, aig = self._suggested(marked), self.aig
        if len(marked.terms) > _LONG and len(marked.results) > 1 and pairs:
            whole = self._weighed(marked)
            same = list(zip(marked.results, whole.built(aig), strict=True))
            if all(self._are_equal(same, self.terms, solver)):
                circuits = aig.cone(pairs.keys() - self.reference) - aig.cone(marked.terms)
                short = compressed(aig, sorted(circuits & aig.gates.keys()), whole)
                stand_ins = {
                    bit ^ sign: new ^ sign
                    for bit, new in zip(marked.results, short.built(aig), strict=True)
                    for sign in (0, 1)
                }
                same = [(node, stand_ins.get(bit, bit)) for node, bit in pairs.items()]
                at = [*short.weights, *self.terms]
                return dict(compress(pairs.items(), self._are_equal(same, at, solver)))
        return dict(compress(pairs.items(), self._are_equal([*pairs.items()], self.terms, solver)))

    def _weighed(self, marked: MarkedSum) -> BitHeap:
        """What the sum seems to be, from its results with no term true, and with each alone."""
        terms = list(dict.fromkeys(term for term in marked.terms if term & ~1))
        ones = (2 << len(terms)) - 1
        given = {term & ~1: 2 << n ^ ones * (term & 1) for n, term in enumerate(terms)}
        values = self.aig.simulate(given, len(terms) + 1)
        constant, *alone = (
            number_of(values[bit] >> lane & 1 for bit in marked.results)
            for lane in range(len(terms) + 1)
        )
        weights, half = dict[int, int](), 1 << len(marked.results) - 1
        steps = [(value - constant + half) % (2 * half) - half for value in alone]
        for term, step in zip(terms, steps, strict=True):
            if step:
                weights[term ^ (step < 0)] = abs(step)
        return BitHeap(weights, constant + sum(min(s, 0) for s in steps), len(marked.results))

    def _suggested(self, marked: MarkedSum) -> dict[int, int]:
        """By simulation."""
        own = reduce(or_, (self.reads[term & ~1] for term in marked.terms))
        alike, results = defaultdict(list), {bit & ~1 for bit in marked.results}
        local = {n for n in self.gates if (self.reads[n] & ~own).bit_count() <= _MOST_STRAYS}
        local = {node for node in local if self.reads[node] & own}
        leaving = {each & ~1 for n in self.gates if n not in local for each in self.aig.gates[n]}
        for node in sorted(local - self.reference | local & results):
            alike[self.real[node]].append(node)
            alike[self.real[node + 1]].append(node + 1)
        pairs: dict[int, int] = {}
        for bit in sorted(results - {FALSE}):
            others = [each for each in alike[self.real[bit]] if each & ~1 not in results]
            distances = {n: (self.free[n] ^ self.free[bit]).bit_count() for n in others}
            least = min(distances.values(), default=0)
            pairs |= {n & ~1: bit ^ n & 1 for n in others if distances[n] == least}
        zeros = (n for n in alike[0] if not self.free[n] and n & ~1 in leaving)
        return pairs | {zero & ~1: zero & 1 for zero in zeros}

    def _are_equal(
        self, pairs: Sequence[tuple[int, int]], at: Sequence[int], solver: Solver
    ) -> list[bool]:
        """By diagrams over the nodes `at`. Those depend on each other, so where a pair differs
        for free values of theirs, the solver is asked whether real ones can be like that."""
        if not pairs:
            return []
        cut, sources, built = _cut(self.aig, at, [each for pair in pairs for each in pair])
        differences = list(map(cut.xor, built[::2], built[1::2]))
        if any(differences):
            differences = solver.collapsed(cut, differences, _as_met(cut, built))
        left = self.aig.copy(cut, sources, differences)
        return [solver.satisfy(self.aig, [differs]) is None for differs in left]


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
