"""Every gene alive, with its outputs. Genes never change, so each is computed once.

The outputs are the circuit's own integers, which saturate: nothing here can overflow.
"""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.evo.bits import copy
from evolith.evo.gp.trees import ARITIES, Gene
from evolith.model.port import Integers
from evolith.model.scaling import Floats
from evolith.model.stages.gp_primitives import ARITY, PRIMITIVES, Arithmetic

Shorts = NDArray[np.int16]
ADD, SUB, MUL = (PRIMITIVES.index(name) for name in ("add", "sub", "mul"))


class Outputs(NamedTuple):
    """By slot."""

    values: Shorts  # slots × examples
    sums: Integers
    norms: Floats  # the root of the sum of squared deviations
    word_bits: Integers  # of the signed word that the gene saturates to
    serials: Integers  # never reused, unlike slots


class Store:
    def __init__(self, x: Integers, arithmetic: Arithmetic, capacity: int) -> None:
        """`x` is examples × inputs."""
        self.arithmetic, self.capacity = arithmetic, capacity
        self.genes: list[Gene] = [Gene(())] * capacity
        self.outputs = Outputs(
            np.empty((capacity, len(x)), np.int16),
            np.zeros(capacity, np.int64),
            np.zeros(capacity),
            *np.zeros((2, capacity), np.int64),
        )
        self._inputs = np.ascontiguousarray(x.T, np.int16)
        self._slots: dict[Gene, int] = {}
        self._free = list(reversed(range(capacity)))
        self._new: list[int] = []
        self._made = 0
        every = np.arange(arithmetic.word.low, arithmetic.word.high + 1)
        self._tables = np.array(
            [arithmetic.compute(name, every) if ARITY[name] == 1 else every for name in PRIMITIVES],
            np.int16,
        )

    def __len__(self) -> int:
        return len(self._slots)

    def slot(self, gene: Gene) -> int:
        """Its outputs are there after the next `compute`."""
        slot = self._slots.get(gene)
        if slot is None:
            slot = self._slots[gene] = self._free.pop()
            self.genes[slot] = gene
            self._new.append(slot)
        return slot

    def compute(self) -> tuple[Integers, Integers, Integers]:
        """Evaluate the new genes. Gives their slots, and their trees as `packed` does."""
        genes, slots = [self.genes[slot] for slot in self._new], np.array(self._new, np.int64)
        tokens, starts = packed([gene.tree for gene in genes])
        cuts = [(low, -1 if high is None else high) for _, low, high in genes]
        self.outputs.serials[slots] = self._made + 1 + np.arange(len(slots))
        self._made, self._new = self._made + len(slots), []
        point = self.arithmetic.sample_bits - 1
        narrowing = np.array(cuts, np.int64).reshape(-1, 2)
        _evaluate(self.outputs, slots, tokens, starts, narrowing, self._inputs, self._tables, point)
        return slots, tokens, starts

    def keep_only(self, alive: Iterable[int]) -> None:
        kept = set(alive)
        self._free += [slot for slot in self._slots.values() if slot not in kept]
        self._slots = {gene: slot for gene, slot in self._slots.items() if slot in kept}


def packed(rows: list[tuple[int, ...]]) -> tuple[Integers, Integers]:
    """The rows end to end, and where each starts and the last ends."""
    starts = np.cumsum([0, *map(len, rows)])
    return np.fromiter(chain.from_iterable(rows), np.int64, starts[-1]), starts


@njit(cache=True)
def _evaluate(
    outputs: Outputs,
    slots: Integers,
    tokens: Integers,
    starts: Integers,
    cuts: Integers,
    inputs: Shorts,
    tables: Shorts,
    point: int,
) -> None:
    if not len(slots):
        return
    stack = np.empty((np.diff(starts).max() // 2 + 1, inputs.shape[1]), np.int16)
    top = tables.shape[1] // 2 - 1
    for number, slot in enumerate(slots):
        size = 0
        for node in tokens[starts[number] : starts[number + 1]][::-1]:
            if node >= 0:
                copy(inputs[node], stack[size])
                size += 1
            elif ARITIES[~node] == 1:
                _look_up(tables[~node], stack[size - 1])
            else:
                size -= 1
                _combine(~node, stack[size], stack[size - 1], point, top)
        _narrow(outputs, slot, stack[0], cuts[number, 0], cuts[number, 1], top)


@njit(cache=True)
def _look_up(table: Shorts, a: Shorts) -> None:
    zero = len(table) // 2
    for n in range(len(a)):
        a[n] = table[np.uint16(a[n] + zero)]


@njit(cache=True)
def _combine(primitive: int, a: Shorts, b: Shorts, point: int, top: int) -> None:
    """Into `b`. The casts keep the arithmetic in 32 bits, which doubles the vectors' lanes."""
    low, high, shift = np.int32(~top), np.int32(top), np.int32(point & 15)
    if primitive == MUL:
        for n in range(len(a)):
            b[n] = min(max(np.int32(np.int32(a[n] * b[n]) >> shift), low), high)
    else:
        sign = np.int16(1 if primitive == ADD else -1)
        for n in range(len(a)):
            b[n] = min(max(np.int32(a[n] + sign * b[n]), low), high)


@njit(cache=True)
def _narrow(
    outputs: Outputs, slot: int, raw: Shorts, low_cut: int, high_cut: int, top: int
) -> None:
    least = most = raw[0]
    for n in range(len(raw)):
        least, most = min(least, raw[n]), max(most, raw[n])
    size = top if high_cut < 0 else max(~least, most) >> low_cut + high_cut
    bits = 2
    while size >> bits - 1:
        bits += 1
    high, values = np.int16((1 << bits - 1) - 1), outputs.values[slot]
    low, shift, total = np.int16(~high), low_cut & 15, 0
    for n in range(len(raw)):
        values[n] = min(max(np.int16(raw[n] >> shift), low), high)
        total += values[n]
    outputs.sums[slot] = total
    outputs.norms[slot] = np.sqrt(max(dot(values, values) - total * (total / len(raw)), 0))
    outputs.word_bits[slot] = bits


@njit(cache=True)
def dot(a: Shorts, b: Shorts) -> int:
    """Exact, so that no result depends on the order of a sum or on what was cached."""
    total = 0
    for n in range(len(a)):
        total += a[n] * b[n]
    return total
