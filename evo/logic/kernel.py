"""Gates over bit-parallel examples: what is at stake in one net, and what could replace it.

`gates[net]` is an operation and two nets. Nets below `first` are the constants and the inputs.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.evo.bits import ALL, Words, count_ones
from evolith.model.netlist.gates import Nets

Flags = NDArray[np.bool_]
AND, OR, XOR, BUF = 0, 2, 4, 6  # as `Op`, which a kernel cannot index with
# What a move combines with another net: one of the gate's inputs, the gate itself, or nothing.
FIRST, SECOND, ITSELF, NOTHING = range(4)


@njit(cache=True, inline="always")
def _applied(op: int, a: np.uint64, b: np.uint64) -> np.uint64:
    value = a & b if op < OR else a | b if op < XOR else a ^ b if op < BUF else b
    return value ^ ALL if op & 1 else value


@njit(cache=True)
def apply(op: int, a: Words, b: Words, result: Words) -> None:
    for word in range(len(result)):
        result[word] = _applied(op, a[word], b[word])


@njit(cache=True)
def live(gates: Nets, roots: Nets, first: int) -> Nets:
    """The gates that `roots` depend on, each after those that it reads."""
    order, stack = np.empty(len(gates), np.int32), np.empty(len(gates), np.int32)
    seen, count = np.arange(len(gates)) < first, 0
    for root in roots:
        depth, stack[0] = 0 if seen[root] else 1, root
        while depth:
            net = stack[depth - 1]
            unseen = gates[net, 2] if seen[gates[net, 1]] else gates[net, 1]
            if seen[unseen]:
                seen[net], order[count] = True, net
                depth, count = depth - 1, count + 1
            else:
                stack[depth], depth = unseen, depth + 1
    return order[:count]


@njit(cache=True)
def simulate(gates: Nets, order: Nets, values: Words) -> None:
    for net in order:
        apply(gates[net, 0], values[gates[net, 1]], values[gates[net, 2]], values[net])


@njit(cache=True)
def stakes(
    gates: Nets, order: Nets, outputs: Nets, net: int, values: Words, wanted: Words, flipped: Words
) -> tuple[Words, Flags]:
    """The examples that flipping `net` would mend, and spoil; and the nets that depend on it."""
    after = np.zeros(len(gates), np.bool_)
    after[net] = True
    apply(BUF + 1, values[net], values[net], flipped[net])
    for other in order:
        op, a, b = gates[other]
        if after[a] or after[b]:
            after[other] = True
            apply(
                op,
                flipped[a] if after[a] else values[a],
                flipped[b] if after[b] else values[b],
                flipped[other],
            )
    wrong = np.zeros((2, values.shape[1]), np.uint64)
    for bit, output in enumerate(outputs):
        now, then = values[output], flipped[output] if after[output] else values[output]
        for word in range(len(now)):
            wrong[0, word] |= now[word] ^ wanted[bit, word]
            wrong[1, word] |= then[word] ^ wanted[bit, word]
    for word in range(values.shape[1]):
        both = wrong[0, word] & wrong[1, word]
        wrong[0, word] ^= both
        wrong[1, word] ^= both
    return wrong, after


@njit(cache=True)
def gain(old: Words, new: Words, at_stake: Words, start: int, stop: int) -> int:
    """Examples mended less those spoilt, outside the words from `start` to `stop`."""
    total = 0
    for word in range(len(old)):
        changed = old[word] ^ new[word] if not start <= word < stop else np.uint64(0)
        total += count_ones(changed & at_stake[0, word]) - count_ones(changed & at_stake[1, word])
    return total


@njit(cache=True)
def _freed(gates: Nets, order: Nets, outputs: Nets, net: int, base: int) -> Nets:
    """For each net, the gates that are saved if the gate `net` reads only that and `base`."""
    needed = np.zeros(len(gates), np.bool_)
    needed[base] = True
    for output in outputs:
        needed[output] = True
    for other in order[::-1]:
        if needed[other] and other != net:
            needed[gates[other, 1]] = needed[gates[other, 2]] = True
    revived, dead = np.zeros(len(gates), np.int32), 0
    for other in order:
        if not needed[other]:  # a shared cone counts twice, so this only ranks moves
            dead += 1
            revived[other] = min(1 + revived[gates[other, 1]] + revived[gates[other, 2]], dead)
    return dead - revived


@njit(cache=True)
def best_moves(
    gates: Nets,
    order: Nets,
    outputs: Nets,
    net: int,
    sources: Nets,
    values: Words,
    at_stake: Words,
    span: tuple[int, int],
    price: float,
    most_saved: int,
    rng: np.random.Generator,
) -> Nets:
    """For each kind of move, the operation and source that look best on the words of `span`."""
    own, a, b = gates[net]
    start, stop = span
    # The examples at stake, apart by the gate's inputs, so that one count serves every move.
    cases, totals = np.empty((8, stop - start), np.uint64), np.zeros(8, np.int64)
    for case in range(8):
        for word in range(start, stop):
            x = values[a, word] if case & 1 else ~values[a, word]
            y = values[b, word] if case & 2 else ~values[b, word]
            cases[case, word - start] = x & y & at_stake[case >> 2, word]
            totals[case] += count_ones(cases[case, word - start])
    changes = np.zeros((4, 8), np.int64)  # a bit for each case and level of the source
    for kind in range(4):
        for op in range(8):
            for situation in range(8):
                x, y = np.uint64(situation & 1), np.uint64(situation >> 1 & 1)
                old = _applied(own, x, y)
                base = x if kind == FIRST else y if kind == SECOND else old
                new = _applied(op, base, np.uint64(situation >> 2))
                changes[kind, op] |= np.int64((old ^ new) & np.uint64(1)) << situation
    saved = np.full((4, len(gates)), -1, np.int32)
    saved[FIRST] = _freed(gates, order, outputs, net, a)
    saved[SECOND] = _freed(gates, order, outputs, net, b)
    saved[NOTHING] = _freed(gates, order, outputs, net, 0) + 1

    moves, merits = np.zeros((4, 2), np.int32), np.full(4, -np.inf)
    mended, spoilt = np.empty(8, np.int64), np.empty(8, np.int64)
    for source in sources:
        row = values[source, start:stop]
        for case in range(8):
            ones, members = 0, cases[case]
            for word in range(len(row) if totals[case] else 0):
                ones += count_ones(row[word] & members[word])
            counts = spoilt if case >> 2 else mended
            counts[case & 3], counts[4 + (case & 3)] = totals[case] - ones, ones
        luck = 0.5 * rng.random()
        for kind in range(4):
            for op in range(BUF if kind == NOTHING else 0, BUF + 1 if kind == NOTHING else BUF):
                if op == own and source == (b if kind == FIRST else a) and kind < ITSELF:
                    continue
                good = bad = 0
                for situation in range(8):
                    counted = changes[kind, op] >> situation & 1
                    good += counted * mended[situation]
                    bad += counted * spoilt[situation]
                if kind == ITSELF and not good:
                    continue
                merit = good - bad + price * min(saved[kind, source], most_saved) + luck
                if merit > merits[kind] and merit - np.sqrt(good + bad) > merits[kind]:
                    merits[kind] = merit - np.sqrt(good + bad)  # less its standard error
                    moves[kind, 0], moves[kind, 1] = op, source
    return moves
