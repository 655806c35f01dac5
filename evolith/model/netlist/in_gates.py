"""Tables, counters and an arg-max in the fewest two-input gates."""

from collections.abc import Sequence
from functools import cache, partial
from operator import and_, or_, xor

import numpy as np

from evolith.model.netlist.gates import ONE, ZERO
from evolith.model.netlist.luts import Contender, Heap, LutNetlist, Number
from evolith.model.port import Integers

EXACT_INPUTS = 4
_ALL = (1 << (1 << EXACT_INPUTS)) - 1
_VARIABLES = (0xAAAA, 0xCCCC, 0xF0F0, 0xFF00)


def looked_up(netlist: LutNetlist, entries: str, reads: Sequence[int]) -> int:
    """By the shortest formula. Each input beyond the fourth chooses between two halves."""
    if len(reads) > EXACT_INPUTS:
        half, select = len(entries) // 2, reads[-1]
        low, high = (looked_up(netlist, e, reads[:-1]) for e in (entries[:half], entries[half:]))
        return _chosen(netlist, select, low, high)
    splits = _splits()

    def net(function: int) -> int:
        if function in _VARIABLES:
            return reads[_VARIABLES.index(function)]
        if function in (0, _ALL):
            return function & 1
        a, b = splits[function].tolist()
        if not a:
            return netlist.add(np.invert, net(function ^ _ALL))
        return netlist.add(and_ if a & b == function else xor, net(a), net(b))

    return net(int(entries[::-1] * (16 // len(entries)), 2))


def summed(netlist: LutNetlist, heap: Heap, constant: int) -> Number:
    """The sum, in as many bits as the heap has places. The constant goes in last."""
    digits, carries = [], list[int]()
    for place, own in enumerate(heap):
        bits, carries, one = [*own, *carries], [], [ONE] * (constant >> place & 1)
        while len(bits) + len(one) > 1:
            if len(bits) < 3:
                bits, one = [*bits, *one, ZERO][:3], []
            a, b, c, *bits = bits
            differ = netlist.add(xor, a, b)
            bits.append(netlist.add(xor, differ, c))
            if c == ONE:
                carries.append(netlist.add(or_, a, b))
            else:
                both, passed = netlist.add(and_, a, b), netlist.add(and_, differ, c)
                carries.append(netlist.add(or_, both, passed))
        digits.append([*bits, *one, ZERO][0])
    return digits


def best(netlist: LutNetlist, contenders: Sequence[Contender]) -> Number:
    """The label of the first with the highest score. From the top bit down, a 0 loses to a 1."""
    both, either = partial(netlist.add, and_), partial(netlist.add, or_)

    def some(bits: Sequence[int]) -> int:
        half = 1 << (len(bits) - 1).bit_length() >> 1
        return either(some(bits[:half]), some(bits[half:])) if half else bits[0]

    def first(alive: Sequence[int], labels: Sequence[Number]) -> Number:
        half = 1 << (len(alive) - 1).bit_length() >> 1
        if not half:
            return labels[0]
        low, high = first(alive[:half], labels[:half]), first(alive[half:], labels[half:])
        return list(map(partial(_chosen, netlist, some(alive[:half])), high, low))

    alive = [ONE] * len(contenders)
    for bits in reversed(list(zip(*(each.score for each in contenders), strict=True))):
        none = netlist.add(np.invert, some(list(map(both, alive, bits))))
        alive = [both(a, either(bit, none)) for a, bit in zip(alive, bits, strict=True)]
    return first(alive, [each.label for each in contenders])


def _chosen(netlist: LutNetlist, select: int, if_zero: int, if_one: int) -> int:
    if min(if_zero, if_one) <= ONE or if_zero == if_one:
        return netlist.add(np.where, select, if_one, if_zero)
    kept = netlist.add(lambda s, bit: ~s & bit, select, if_zero)
    return netlist.add(or_, kept, netlist.add(and_, select, if_one))


@cache
def _splits() -> Integers:
    """For each function, two whose AND or XOR it is; or zeros, if its inverse has those."""
    splits, is_found = np.zeros((_ALL + 1, 2), np.int64), np.zeros(_ALL + 1, bool)
    by_gates = [np.array([*_VARIABLES, *(v ^ _ALL for v in _VARIABLES)], np.uint16)]
    is_found[[0, _ALL, *by_gates[0]]] = True
    while not is_found.all():
        was_found = is_found.copy()
        for few in range((len(by_gates) + 1) // 2):
            a, b = by_gates[few], by_gates[-1 - few]
            for joined in (a[:, None] & b, a[:, None] ^ b):
                rows, columns = np.nonzero(~is_found[joined])
                new, first = np.unique(joined[rows, columns], return_index=True)
                is_own = ~np.isin(new ^ _ALL, new) | (new < new ^ _ALL)
                splits[new[is_own]] = np.column_stack([a[rows[first]], b[columns[first]]])[is_own]
                is_found[new] = is_found[new ^ _ALL] = True
        by_gates.append(np.flatnonzero(is_found & ~was_found).astype(np.uint16))
    return splits
