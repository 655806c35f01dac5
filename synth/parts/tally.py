"""The tally's heaps of adders. Its comparators and conjunctions are FUR's."""

from collections import defaultdict
from collections.abc import Sequence

from amaranth import Cat, Module, Value

from evolith.hw.tally import Heap, add_up, reaches
from evolith.synth.parts.part import BIT, TablePart

_SIZES = (2, 4, 8, 16, 32)


def _heap(bits: Sequence[Value]) -> Heap:
    """Half the bits are worth one point, and the rest two or four."""
    half = (len(bits) + 1) // 2
    return defaultdict(
        list, {0: list(bits[:half]), 1: list(bits[half::2]), 2: list(bits[half + 1 :: 2])}
    )


def _sum(m: Module, *bits: Value) -> Value:
    return Cat(add_up(m, _heap(bits), 0, (2 * len(bits)).bit_length()))


def _threshold(m: Module, *bits: Value) -> Value:
    return reaches(m, _heap(bits), len(bits))


PARTS = [
    TablePart(name, size, [BIT] * size, circuit)
    for name, circuit in (("tally_sum", _sum), ("tally_threshold", _threshold))
    for size in _SIZES
]
