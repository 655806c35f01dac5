"""Follows a long sum through a circuit's adders, each of which a truth table shows to keep it.

What is left is the same sum of a few bits, which is small enough for a decision diagram.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evolith.proof.aig import FALSE, Aig, bits_of

_WIDEST = 6  # inputs of one adder
_ROWS = 1 << _WIDEST
_COLUMNS = [sum((row >> n & 1) << row for row in range(_ROWS)) for n in range(_WIDEST)]
_ONES = (1 << _ROWS) - 1


class BitHeap(NamedTuple):
    """A constant, plus the weight of each literal that is true, in so many bits."""

    weights: Mapping[int, int]
    constant: int
    bits: int

    def built(self, aig: Aig) -> list[int]:
        numbers = [
            [literal * bit for bit in bits_of(weight, self.bits)]
            for literal, weight in self.weights.items()
        ]
        numbers.append(bits_of(self.constant, self.bits))
        while len(numbers) > 1:
            pairs = zip(numbers[::2], numbers[1::2], strict=False)
            numbers = [*(_added(aig, *pair) for pair in pairs), *numbers[len(numbers) & ~1 :]]
        return numbers[0]


def compressed(aig: Aig, gates: Sequence[int], whole: BitHeap) -> BitHeap:
    """The same sum, as far into `gates` as adders are found. A part of a wide adder can look like
    a narrow one, but then other gates read more of it than its outputs."""
    readers = defaultdict(set)
    for node in gates:
        for each in aig.gates[node]:
            readers[each & ~1].add(node)
    for _ in gates:
        weights, constant = dict(whole.weights), whole.constant
        for inputs, inside in _candidates(aig, gates, list(weights)):
            adder = all(each in weights for each in inputs) and _adder(
                aig, inputs, inside, whole._replace(weights=weights)
            )
            if not adder:
                continue
            hidden = {each & ~1 for each in (*inputs, *inside)} - {n & ~1 for n in adder.weights}
            if all(readers[node].issubset(inside) for node in hidden):
                for literal in inputs:
                    del weights[literal]
                for literal, weight in adder.weights.items():
                    weights[literal] = weights.get(literal, 0) + weight
                constant += adder.constant
        if weights == whole.weights:
            break
        whole = BitHeap(weights, constant, whole.bits)
    return whole


def _candidates(
    aig: Aig, gates: Sequence[int], literals: Sequence[int]
) -> Iterator[tuple[list[int], list[int]]]:
    """A few of `literals`, and the gates that read nothing else."""
    reads = {literal & ~1: 1 << number for number, literal in enumerate(literals)}
    readers = defaultdict(list)
    for node in gates:
        a, b = (reads.get(each & ~1) for each in aig.gates[node])
        if a and b and node not in reads and (a | b).bit_count() <= _WIDEST:
            reads[node] = a | b
            readers[a | b].append(node)
    for mask in sorted(readers, key=int.bit_count, reverse=True):
        if mask.bit_count() > 1:
            inputs = [literal for n, literal in enumerate(literals) if mask >> n & 1]
            inside, part = [], mask
            while part:
                inside += readers.get(part, [])
                part = part - 1 & mask
            yield inputs, sorted(inside)


def _adder(
    aig: Aig, inputs: Sequence[int], inside: Sequence[int], whole: BitHeap
) -> BitHeap | None:
    """The share that `inputs` have of the sum, in fewer bits, if those are among the gates."""
    tables = {}
    for literal, column in zip(inputs, _COLUMNS, strict=False):
        tables[literal], tables[literal ^ 1] = column, column ^ _ONES
    for node in inside:
        a, b = aig.gates[node]
        tables[node] = tables[a] & tables[b]
        tables[node + 1] = tables[node] ^ _ONES
    known = {table: literal for literal, table in reversed(tables.items())} | {0: FALSE}
    weights = [whole.weights[literal] for literal in inputs]
    shares = [sum(w for n, w in enumerate(weights) if row >> n & 1) for row in range(_ROWS)]
    for added in range(0, 8 * min(weights), min(weights)):  # it may take in some of the constant
        digits = {
            1 << place: sum((share + added >> place & 1) << row for row, share in enumerate(shares))
            for place in range(min(whole.bits, (sum(weights) + added).bit_length()))
        }
        given = {known.get(table, -1): weight for weight, table in digits.items() if table}
        if -1 not in given and len(given) == sum(map(bool, digits.values())) <= len(inputs):
            return BitHeap(given, -added, whole.bits)
    return None


def _added(aig: Aig, first: Sequence[int], second: Sequence[int]) -> list[int]:
    digits, carry = [], FALSE
    for a, b in zip(first, second, strict=True):
        differ = aig.xor(a, b)
        digits.append(aig.xor(differ, carry))
        carry = aig.either(aig.both(a, b), aig.both(differ, carry))
    return digits
