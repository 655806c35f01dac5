"""Sums of a hundred bits, in two orders of adding."""

import pytest

from evolith.proof.aig import Aig
from evolith.proof.compressors import BitHeap
from evolith.proof.solver import Solver
from evolith.proof.sums import MarkedSum, satisfy_by_parts


def heap_sum(aig, bits):
    digits = []
    while bits:
        carries = []
        while len(bits) > 1:
            (a, b, c), bits = [*bits, 0][:3], bits[3:]
            bits.append(aig.xor(aig.xor(a, b), c))
            carries.append(aig.mux(aig.xor(a, b), c, a))
        digits, bits = [*digits, *bits], carries
    return digits


@pytest.mark.parametrize("is_broken", [False, True])
def test_a_heap_of_adders_is_compared_with_a_plain_sum(is_broken):
    aig = Aig()
    terms, limit = aig.free(100), aig.free(7)
    plain = BitHeap(dict.fromkeys(terms, 1), 0, 7).built(aig)
    heap = heap_sum(aig, terms)
    heap[0] = aig.xor(heap[0], aig.every(aig.free(30)) * is_broken)
    differ = aig.xor(aig.differ(plain, limit), aig.differ(heap, limit))
    found = satisfy_by_parts(aig, [differ], [MarkedSum(terms, plain)], Solver())
    assert aig.simulate(found)[differ] if is_broken else found is None
