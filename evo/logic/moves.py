"""One step of the annealing: cut some pins from their net, and find them a better signal.

The signal is any net, the source; or a new gate on a source and a base, which is the old net or
one that it reads. So a move can rewire, remove or insert a gate. Moves are chosen on a few blocks
and accepted on others, so that the luck of the best among thousands is not taken for a gain.
"""

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

from evolith.evo.bits import count_ones
from evolith.evo.logic.netlist import Flags, GateList, gate_count, phases_of, tidied
from evolith.evo.logic.stakes import (
    BLOCK,
    WORDS,
    Blocks,
    Cut,
    apply,
    find_stakes,
    inversion,
    scratch_for,
)
from evolith.model.port import Integers
from evolith.model.scaling import Floats
from evolith.model.stages.logic import FIRST_INPUT

# A move is a gate, and whether to invert it. A wire reads one literal twice.
Moves = NDArray[np.int64]
_WIRE, _XOR, _AND, _FORMS = 0, 1, 2, 4  # an AND has two forms: with the base, and with its inverse
_SHORTLIST = 4
# Moves are chosen on so many examples that a gate is worth this many, or that enough are at stake.
_SIGNAL, _ENOUGH = 2.0, 1000
_SURE, _PRECISION = 1.25, 0.4  # standard errors; and gates


@njit(cache=True)
def walk(
    netlist: GateList,
    blocks: Blocks,
    steps: int,
    price: float,
    heat: float,
    free: int,
    rng: np.random.Generator,
) -> GateList:
    """`price` and `heat` are error rates. Only gates beyond the `free` ones have the price, or a
    high one would make it pay to remove the whole circuit."""
    count = len(blocks.inputs)
    most = min(int(_SIGNAL / (price * BLOCK)) + 1, max(count // 8, 1))
    paid, precision = max(gate_count(netlist) - free, 0), _PRECISION * price * BLOCK
    for _ in range(steps):
        cut, start = _random_cut(netlist, blocks.varies, rng), int(rng.random() * count)
        base, order = _random_base(netlist, cut.net, rng), (start + np.arange(count)) % count
        counts, scanned = _scan(netlist, cut, base, blocks, order[:most])
        worth = BLOCK * scanned
        moves, merits = _shortlist(
            netlist, cut, base, counts, price * worth, heat * worth, paid, rng
        )
        luck = heat * np.log(1 - rng.random())
        needed = np.full(len(moves), np.inf)
        for number, move in enumerate(moves):
            if merits[number] > luck * worth:
                after = max(gate_count(_moved(netlist, cut, move)) - free, 0)
                needed[number] = BLOCK * (luck + price * (after - paid))
        chosen = _proven(netlist, cut, moves, needed, blocks, order[scanned:], precision)
        if chosen >= 0:
            netlist = _moved(netlist, cut, moves[chosen])
            paid = max(gate_count(netlist) - free, 0)
    return netlist


@njit(cache=True)
def _random_cut(netlist: GateList, varies: Flags, rng: np.random.Generator) -> Cut:
    """One pin, or all that read a gate."""
    gates, first, outputs = netlist
    reader = first + int(rng.random() * (len(gates) - first))
    side = 1 if reader >= len(gates) - outputs else 1 + int(rng.random() * 2)
    net = gates[reader, side] >> 1
    takes_all = net >= first and rng.random() < 0.5
    pins, is_after = np.zeros(gates.shape, np.bool_), np.zeros(len(gates), np.bool_)
    pins[reader, side] = True
    for other in range(first, len(gates)):
        for pin in (1, 2):
            pins[other, pin] |= takes_all and gates[other, pin] >> 1 == net
            is_after[other] |= pins[other, pin] | is_after[gates[other, pin] >> 1]
    is_source = ~is_after
    is_source[FIRST_INPUT:first], is_source[-outputs:] = varies[FIRST_INPUT:], False
    is_source[net] |= net < first
    return Cut(int(net), pins, is_after, np.flatnonzero(is_after), np.flatnonzero(is_source))


@njit(cache=True)
def _random_base(netlist: GateList, net: int, rng: np.random.Generator) -> int:
    for chance in (0.7, 0.15):
        if net < netlist.first or rng.random() > chance:
            break
        net = netlist.gates[net, 1 + int(rng.random() * 2)] >> 1
    return net


@njit(cache=True)
def _scan(
    netlist: GateList, cut: Cut, base: int, blocks: Blocks, numbers: Integers
) -> tuple[Integers, int]:
    """Nets × the base's two levels: the examples at stake on which that net has the wrong level."""
    misses = np.zeros((len(netlist.gates), 2), np.int64)
    levels, stakes = scratch_for(netlist, blocks), np.empty((2, WORDS), np.uint64)
    for scanned, block in enumerate(numbers, 1):
        find_stakes(netlist, cut, blocks, block, levels, stakes)
        for source in cut.sources:
            both = 0  # two counts in one word, since summing a vector's lanes is slow
            for word in range(WORDS):
                missed = (levels[source, word] ^ stakes[1, word]) & stakes[0, word]
                both += count_ones(missed) + (count_ones(missed & levels[uint64(base), word]) << 32)
            misses[source, 0] += (both & 0xFFFFFFFF) - (both >> 32)
            misses[source, 1] += both >> 32
        if misses[:2].sum() > _ENOUGH:
            return misses, scanned
    return misses, len(numbers)


@njit(cache=True)
def _revived(netlist: GateList, cut: Cut) -> tuple[Integers, int]:
    """For each net, about how many of the gates that the cut frees it needs; and all of those."""
    gates, first, outputs = netlist
    is_needed = np.arange(len(gates)) >= len(gates) - outputs
    for net in range(len(gates) - 1, first - 1, -1):
        for pin in (1, 2):
            is_needed[gates[net, pin] >> 1] |= is_needed[net] and not cut.pins[net, pin]
    revived, freed = np.zeros(len(gates), np.int64), 0
    for net in range(first, len(gates)):
        if not is_needed[net]:  # a shared cone counts twice, so this only ranks moves
            freed += 1
            revived[net] = min(1 + revived[gates[net, 1] >> 1] + revived[gates[net, 2] >> 1], freed)
    return revived, freed


@njit(cache=True)
def _shortlist(
    netlist: GateList,
    cut: Cut,
    base: int,
    misses: Integers,
    price: float,
    heat: float,
    paid: int,
    rng: np.random.Generator,
) -> tuple[Moves, Floats]:
    """The moves that look best, and their merits in examples."""
    revived, freed = _revived(netlist, cut)
    group, is_inverted, has_inverter = phases_of(netlist)
    a, b = netlist.gates[cut.net, 1] >> 1, netlist.gates[cut.net, 2] >> 1
    moves, merits = np.zeros((_SHORTLIST, 4), np.int64), np.full(_SHORTLIST, -np.inf)
    before, worst = misses[cut.net, 0] + misses[cut.net, 1], 0
    for source in cut.sources:
        if source == cut.net:
            continue
        is_tied = group[source] == group[base] and not (has_inverter[source] or has_inverter[base])
        is_same = source == base or (source == a and base == b) or (source == b and base == a)
        best, move = -np.inf, (0, 0, 0, 0)
        for form in range(_WIRE + 1 if is_same or min(source, base) < FIRST_INPUT else _FORMS):
            wrong, option = _best_of_form(form, base, source, misses)
            added = min(revived[source] + revived[base], freed) + 1 if form else revived[source]
            if form >= _AND and is_tied:  # then it may need an inverter
                added += (option[1] ^ option[2]) & 1 != is_inverted[source] ^ is_inverted[base]
            merit = before - wrong - price * max(added - freed, -paid)
            if merit > best:
                best, move = merit, option
        if best + heat > merits[worst] and (best := best + heat * rng.random()) > merits[worst]:
            merits[worst] = best
            for field in range(4):
                moves[worst, field] = move[field]
            worst = int(merits.argmin())
    return moves, merits


@njit(cache=True, inline="always")
def _best_of_form(
    form: int, base: int, source: int, misses: Integers
) -> tuple[int, tuple[int, int, int, int]]:
    """The fewest misses that any inversions give, and the move. What a net misses its inverse
    does not, and the constants' misses add up to all that is at stake."""
    stake = misses[0, 0] + misses[1, 0], misses[0, 1] + misses[1, 1]
    own = misses[source, 0], misses[source, 1]
    if form < _AND:
        wrong, whole = own[0] + (stake[1] - own[1] if form == _XOR else own[1]), stake[0] + stake[1]
        move = (form, 2 * (base if form else source), 2 * source, int(2 * wrong > whole))
        return min(wrong, whole - wrong), move
    passes = form - _AND  # the base's level at which the source passes; at the other, a constant
    constant = int(misses[1, 1 - passes] < misses[0, 1 - passes])
    flips = int(2 * own[passes] > stake[passes]) ^ constant
    wrong = misses[constant, 1 - passes] + min(own[passes], stake[passes] - own[passes])
    return wrong, (0, 2 * base + 1 - passes, 2 * source + flips, constant)


@njit(cache=True)
def _proven(
    netlist: GateList,
    cut: Cut,
    moves: Moves,
    needed: Floats,
    blocks: Blocks,
    numbers: Integers,
    precision: float,
) -> int:
    """The best of the moves that mend the examples `needed` in a block, or -1. Blocks are tried
    until that is clear, or the gain is known to the `precision`."""
    levels, stakes = scratch_for(netlist, blocks), np.empty((2, WORDS), np.uint64)
    leads, changes = np.where(np.isinf(needed), -np.inf, 0.0), np.ones(len(moves))
    new, old = len(levels) - 1, uint64(cut.net)
    for tried, block in enumerate(numbers, 1):
        if np.isinf(leads.max()):
            return -1
        find_stakes(netlist, cut, blocks, block, levels, stakes)
        for number in range(len(moves)):
            if np.isinf(leads[number]):
                continue
            apply(levels, new, moves[number, 0], moves[number, 1], moves[number, 2])
            flip, changed, spoilt = inversion(moves[number, 3]), 0, 0
            for word in range(WORDS):
                differs = (levels[uint64(new), word] ^ flip ^ levels[old, word]) & stakes[0, word]
                changed += count_ones(differs)
                spoilt += count_ones(differs & ~(levels[old, word] ^ stakes[1, word]))
            leads[number] += changed - 2 * spoilt - needed[number]
            changes[number] += changed
            if leads[number] < -_SURE * np.sqrt(changes[number]):
                leads[number] = -np.inf
        best = leads.argmax()
        error = np.sqrt(changes[best])
        if leads[best] > 2 * _SURE * error or (error < precision * tried and leads[best] > -np.inf):
            break
    return int(leads.argmax()) if leads.max() > 0 else -1


@njit(cache=True)
def _moved(netlist: GateList, cut: Cut, move: Moves) -> GateList:
    nets = len(netlist.gates)
    gates = np.empty((nets + 1, 3), np.int32)
    literal = (move[1] if move[1] == move[2] else 2 * nets) ^ move[3]
    for field in range(3):
        gates[nets, field] = move[field]
        for net in range(nets):
            old = netlist.gates[net, field]
            gates[net, field] = literal ^ old & 1 if cut.pins[net, field] else old
    return tidied(GateList(gates, netlist.first, netlist.outputs), nets)
