"""Counters and an arg-max in the fewest six-input tables. They need no carry chain."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, product
from operator import ge
from typing import Any, NamedTuple

import numpy as np

from evolith.model.bounds import MAX_LUT_INPUTS
from evolith.model.netlist.gates import ZERO
from evolith.model.netlist.luts import Contender, Heap, LutNetlist, Number, number

_TALL = 10  # bits in one place, from which nothing beats six of them into three


class Compressor(NamedTuple):
    """Replaces some bits of neighbouring places, and a constant, by the bits of their sum."""

    takes: tuple[int, ...]
    constant: int
    gives: int  # each is one table


def summed(netlist: LutNetlist, heap: Heap, constant: int) -> Number:
    """The sum, in as many bits as the heap has places."""
    heap = [list(bits) for bits in heap]
    for place, (takes, added, gives) in _plan(tuple(map(len, heap)), constant)[1]:
        taken = [(heap[place + up].pop(0), up) for up, n in enumerate(takes) for _ in range(n)]
        reads, ups = zip(*taken, strict=True)
        for digit in range(gives):

            def of_sum(*bits: Any, digit: int = digit, ups: Any = ups, added: int = added) -> Any:
                return added + sum(map(np.left_shift, bits, ups)) >> digit

            heap[place + digit].append(netlist.add(of_sum, *reads))
        constant -= added << place
    return [bits[0] if bits else constant >> place & 1 for place, bits in enumerate(heap)]


@cache
def _plan(
    heights: tuple[int, ...], constant: int
) -> tuple[int, tuple[tuple[int, Compressor], ...]]:
    """The fewest tables that leave one bit in each place, and each compressor with its place."""
    place = next((p for p, n in enumerate(heights) if n + (constant >> p & 1) > 1), None)
    if place is None:
        return 0, ()
    plans = []
    near = tuple(map(min, heights[place:], (_TALL, 3, 3)))
    for step in _compressors(near, constant >> place & 7, min(len(heights) - place, 5)):
        left = list(heights)
        for up, count in enumerate(step.takes):
            left[place + up] -= count
        for up in range(step.gives):
            left[place + up] += 1
        tables, rest = _plan(tuple(left), constant - (step.constant << place))
        plans.append((tables + step.gives, ((place, step), *rest)))
    return min(plans, key=lambda plan: (plan[0], len(plan[1])))


@cache
def _compressors(heights: tuple[int, ...], constant: int, places: int) -> list[Compressor]:
    """Those worth trying on three places, of which the first is not finished, if `places` remain.

    One is not worth trying if another takes all that it does, and gives no more.
    """
    height, *above = heights
    if height >= _TALL:
        return [Compressor((MAX_LUT_INPUTS,), constant & 1, min(3, places))]
    own = range(min(height, 3), min(height, MAX_LUT_INPUTS) + 1)
    steps = [
        Compressor(takes, added, min((number(takes) + added).bit_length(), places))
        for takes in product(own, *(range(n + 1) for n in above))
        for added in sorted({constant & mask for mask in (0, 1, 3, 7)})
        if sum(takes) <= MAX_LUT_INPUTS and takes[0] + (added & 1) > 1
    ]

    def beats(other: Compressor, step: Compressor) -> bool:
        takes_all = all(map(ge, (*other.takes, other.constant), (*step.takes, step.constant)))
        return other != step and other.gives <= step.gives and takes_all

    return [step for step in steps if not any(beats(other, step) for other in steps)]


def best(netlist: LutNetlist, contenders: Sequence[Contender]) -> Number:
    """The label of the first with the highest score."""
    heats = _cheapest_heats(len(contenders), len(contenders[0].score))
    return _tournament(netlist, contenders, heats)


@cache
def _cheapest_heats(count: int, bits: int) -> tuple[int, ...]:
    """How many meet in a heat of each round. The last size repeats."""

    def tables(heats: tuple[int, ...]) -> tuple[int, int]:
        netlist = LutNetlist(count * bits)
        places = range((count - 1).bit_length())
        contenders = [
            Contender(list(netlist.inputs[n::count]), [n >> place & 1 for place in places])
            for n in range(count)
        ]
        merged = netlist.finished(_tournament(netlist, contenders, heats)).merged()
        return len(merged.luts), merged.depth

    return min([(2,), (2, 2, 3), (2, 3), (3,), (3, 2), (3, 4), (4, 3)], key=tables)


def _tournament(netlist: LutNetlist, left: Sequence[Contender], heats: Sequence[int]) -> Number:
    while len(left) > 1:
        size, heats = heats[0], heats[1:] or heats
        left = [_heat(netlist, left[start : start + size]) for start in range(0, len(left), size)]
    return left[0].label


def _heat(netlist: LutNetlist, rivals: Sequence[Contender]) -> Contender:
    """Each of up to four is compared with every other, so a bit of the winner takes one table."""
    if len(rivals) == 1:
        return rivals[0]
    pairs = list(combinations(range(len(rivals)), 2))
    beaten = [_exceeds(netlist, rivals[b].score, rivals[a].score) for a, b in pairs]

    def winner(*outcomes: Any) -> Any:
        """The last that beats all before it."""
        index = 0 * outcomes[0]
        for later in range(1, len(rivals)):
            own = [bit for bit, (_, b) in zip(outcomes, pairs, strict=True) if b == later]
            index = np.where(np.all(own, axis=0), later, index)
        return index

    is_encoded, selects = len(beaten) + len(rivals) > MAX_LUT_INPUTS, beaten
    if is_encoded:
        selects = [netlist.add(lambda *b, up=up: winner(*b) >> up, *beaten) for up in (0, 1)]

    def chosen(nets: Sequence[int]) -> int:
        def choose(*bits: Any) -> Any:
            given, choices = bits[len(nets) :], bits[: len(nets)]
            return np.choose(number(given) if is_encoded else winner(*given), choices)

        return netlist.add(choose, *nets, *selects)

    *lower, top = zip(*(rival.score for rival in rivals), strict=True)
    score = [*map(chosen, lower), netlist.add(lambda *bits: sum(bits) > 0, *top)]
    return Contender(score, list(map(chosen, zip(*(r.label for r in rivals), strict=True))))


def _exceeds(netlist: LutNetlist, a: Number, b: Number) -> int:
    """One table takes the lowest three bits of each, and every further one two more."""

    def greater(below: Any, *bits: Any) -> Any:
        return number(bits[0::2]) + below > number(bits[1::2])

    result, start = ZERO, 0
    for end in range(3, max(len(a), 3) + 2, 2):
        bits = [net for pair in zip(a[start:end], b[start:end], strict=True) for net in pair]
        result, start = netlist.add(greater, result, *bits), end
    return result
