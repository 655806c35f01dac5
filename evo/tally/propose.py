"""Proposing a term: the one that a second-order model of the loss likes best for its gates."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.evo.bits import add_pair, copy, summing
from evolith.evo.tally.terms import (
    BITS,
    CLAUSE,
    COLUMN,
    CONDITION_FIELDS,
    CONDITIONS,
    DROP,
    FIRST,
    FULL_ADDER,
    GREATER,
    LEVEL,
    MOST_CONDITIONS,
    POINTS,
    Levels,
    Terms,
    comparator_gates,
    conditions,
    ramp_gates,
    unmet_clauses,
)
from evolith.model.scaling import Floats

Indices = NDArray[np.uint32]
_COLUMNS = 16  # looked at in one proposal
_AT_ONCE = 8  # columns, whose levels fill a word, so that no sum waits for the one before
_DOUBLINGS = 4  # from one point to the most
_NEGLIGIBLE = 0.1  # of the mean second derivative; an example below it has no say in a proposal


class GatePrices(NamedTuple):
    bits: int
    gate: float  # what a gate is worth, in loss
    noise: float  # on each column's offers, so that proposals vary
    compared: NDArray[np.bool_]  # comparators that exist already


@njit(cache=True, error_model="numpy")
def propose_change(
    term: Terms, x: Levels, slopes: Floats, prices: GatePrices, rng: np.random.Generator
) -> int:
    """Replace `term`, keeping some of its conditions, and return the change of the start.

    `slopes` holds a row of the examples' first derivatives of the loss without the term, and a row
    of the second.
    """
    input_bits, gate, noise, compared = prices
    former = term[FIRST + CONDITION_FIELDS * int(rng.random() * max(term[CONDITIONS], 1))]
    kept = _keep_some(term, rng)
    clause, joins = _clause_to_extend(term, rng)
    unmet = unmet_clauses(term, x)
    total, sure = _totals(unmet, joins, slopes)
    members = _at_stake(unmet, joins << clause, slopes, _NEGLIGIBLE * total[1] / len(unmet))
    base, levels, turns = term.copy(), 1 << input_bits, min(len(x), _COLUMNS)
    columns, lucks = np.zeros(_COLUMNS, np.uint32), np.empty(turns)
    for turn in range(turns):
        columns[turn] = turn if turns == len(x) else int(rng.random() * len(x)) if turn else former
        lucks[turn] = noise * 3 * (rng.random() - 0.5)

    best, _, shift = _offer(0.0, 0.0, 0.0, total, 0.0)
    term.fill(0)
    sums, changes = np.empty((_AT_ONCE, levels, 2)), np.full((2, levels), np.inf)
    for turn in range(turns):
        column, luck, lane = columns[turn], lucks[turn], np.uint32(turn % _AT_ONCE)
        if not lane:
            _sum_up_to_levels(x, columns[turn:], members, slopes, sums)
        slope, curve = sums[lane, -1, 0], sums[lane, -1, 1]
        if kept and not turn:
            own = sure if joins else (slope, curve)
            cost = gate * (FULL_ADDER + kept - 1)
            change, points, start = _offer(own[0], own[1], own[1], total, cost)
            if change < best:
                copy(base, term)
                best, shift, term[POINTS] = change, start, points

        least = luck + gate * (FULL_ADDER + kept)
        sides = sure, (sure[0] + slope, sure[1] + curve)  # at most the level, or greater
        for greater in range(0 if kept else 1, 2):  # alone, the opposite is negative points
            _find_changes(sums[lane], sides[greater], 1.0 - 2 * greater, total, changes[greater])
        for level in range(levels - 1):
            if least + min(changes[0, level], changes[1, level]) >= best:
                continue
            for greater in range(0 if kept else 1, 2):
                side, sign = sides[greater], 1.0 - 2 * greater
                own = side[0] + sign * sums[lane, level, 0], side[1] + sign * sums[lane, level, 1]
                gates = 0 if compared[column, level] else comparator_gates(level, input_bits)
                cost = luck + gate * (FULL_ADDER + kept + gates)
                change, points, start = _offer(own[0], own[1], own[1], total, cost)
                if change < best:
                    copy(base, term)
                    best, shift = change, start
                    term[POINTS], term[CONDITIONS] = points, kept + 1
                    new = FIRST + CONDITION_FIELDS * kept
                    term[new + COLUMN], term[new + LEVEL] = column, level
                    term[new + GREATER], term[new + CLAUSE] = greater, clause

        for drop in range(0 if kept else input_bits - 1):
            ramp_slope = ramp_curve = square = 0.0
            for bits in range(1, min(input_bits - drop, 5) + 1):
                for step in range(1 << bits - 1, 1 << bits):  # each lifts all the levels above it
                    above = curve - sums[lane, (step << drop) - 1, 1]
                    ramp_slope += slope - sums[lane, (step << drop) - 1, 0]
                    ramp_curve, square = ramp_curve + above, square + (2 * step - 1) * above
                if bits == 1:  # that is a rule
                    continue
                cost = luck + gate * (FULL_ADDER * bits + ramp_gates(drop, bits, input_bits))
                change, points, start = _offer(ramp_slope, ramp_curve, square, total, cost)
                if change < best:
                    term.fill(0)
                    best, shift = change, start
                    term[POINTS], term[BITS], term[DROP], term[FIRST] = points, bits, drop, column
    return int(shift)


@njit(cache=True)
def _sum_up_to_levels(
    x: Levels, columns: Indices, members: Indices, slopes: Floats, sums: Floats
) -> None:
    """For each of the first few `columns` and each level, the derivatives of members up to it."""
    words = np.zeros(x.shape[1], np.uint64)
    for lane in range(0, _AT_ONCE, 4):
        a, b = x[columns[lane]], x[columns[lane + 1]]
        c, d = x[columns[lane + 2]], x[columns[lane + 3]]
        for example in range(len(words)):
            four = a[example] | b[example] << 8 | c[example] << 16 | d[example] << 24
            words[example] |= np.uint64(four) << np.uint64(8 * lane)
    sums.fill(0)
    for example in members:
        word, slope, curve = words[example], slopes[0, example], slopes[1, example]
        for lane in range(_AT_ONCE):
            add_pair(sums, (lane, np.uint8(word >> np.uint64(8 * lane))), slope, curve)
    for level in range(sums.shape[1] - 1):
        for lane in range(_AT_ONCE):
            add_pair(sums, (lane, level + 1), sums[lane, level, 0], sums[lane, level, 1])


@njit(cache=True, error_model="numpy")
def _find_changes(
    sums: Floats, side: tuple[float, float], sign: float, total: tuple[float, float], found: Floats
) -> None:
    """Of the loss, for a condition at each level, before the price of its gates."""
    flat = sums.reshape(-1)
    for level in range(len(found)):
        slope, curve = side[0] + sign * flat[2 * level], side[1] + sign * flat[2 * level + 1]
        found[level] = _offer(slope, curve, curve, total, 0.0)[0]


@njit(cache=True, error_model="numpy")
def _offer(
    slope: float, curve: float, square: float, total: tuple[float, float], cost: float
) -> tuple[float, float, float]:
    """The change of loss, the points and the change of the start that suit a term's sums.

    It has no branch and no integer, so that several can be worked out at once.
    """
    inverse = 1 / total[1]
    pull, spread = total[0] * curve * inverse - slope, square - curve * curve * inverse + 1e-9
    size = 1.0
    for doubling in range(_DOUBLINGS):
        size = 2.0 * (1 << doubling) if abs(pull) > 1.5 * (1 << doubling) * spread else size
    points = size if pull > 0 else -size
    start = np.rint(min(max(-(total[0] + points * curve) * inverse, -1e3), 1e3))
    linear = points * slope + start * total[0]
    quadratic = points * points * square + 2 * points * start * curve + start * start * total[1]
    return cost + linear + quadratic / 2, points, start


@njit(cache=True)
def _keep_some(term: Terms, rng: np.random.Generator) -> int:
    """Make `term` a rule of one point, with room for one more condition."""
    rows = conditions(term)
    dropped = int(rng.random() * (len(rows) + (len(rows) < MOST_CONDITIONS)))
    kept = 0 if rng.random() < 0.15 else len(rows) - (dropped < len(rows))
    if dropped < kept:
        copy(rows[kept], rows[dropped])
    term[FIRST + CONDITION_FIELDS * kept :] = 0
    term[POINTS], term[BITS], term[DROP], term[CONDITIONS] = 1, 0, 0, kept
    return kept


@njit(cache=True)
def _clause_to_extend(term: Terms, rng: np.random.Generator) -> tuple[int, bool]:
    """A clause for one more condition, and whether it has others."""
    rows = conditions(term)
    sizes = np.zeros(MOST_CONDITIONS, np.int64)
    for row in rows:
        sizes[row[CLAUSE]] += 1
    # A plain "and" or "or" is the opposite of the other, which can grow in other ways.
    if len(rows) > 1 and sizes.max() in (1, len(rows)) and rng.random() < 0.3:
        is_and = sizes.max() == 1
        sizes.fill(0)
        for number, row in enumerate(rows):
            row[GREATER], row[CLAUSE] = 1 - row[GREATER], 0 if is_and else number
            sizes[row[CLAUSE]] += 1
    if len(rows) > 1 and rng.random() < 0.6:
        return int(rows[int(rng.random() * len(rows)), CLAUSE]), True
    return int(sizes.argmin()), False


@summing
def _totals(
    unmet: Levels, joins: bool, slopes: Floats
) -> tuple[tuple[float, float], tuple[float, float]]:
    """The derivatives of all examples, and of those that hold whatever alternative `joins`."""
    slope = curve = sure_slope = sure_curve = 0.0
    for example in range(len(unmet)):
        holds = 0.0 if unmet[example] else 1.0
        slope, curve = slope + slopes[0, example], curve + slopes[1, example]
        sure_slope += holds * slopes[0, example]
        sure_curve += holds * slopes[1, example]
    return (slope, curve + 1e-9), (joins * sure_slope, joins * sure_curve)


@njit(cache=True)
def _at_stake(unmet: Levels, open_clause: int, slopes: Floats, negligible: float) -> Indices:
    """The examples that a new condition decides."""
    is_member = np.empty(len(unmet), np.uint8)
    for example in range(len(unmet)):
        matters = abs(slopes[0, example]) + slopes[1, example] > negligible
        is_member[example] = (unmet[example] == open_clause) & matters
    members, count = np.empty(len(unmet) + 1, np.uint32), np.uint64(0)
    for example in range(len(unmet)):  # without a branch, which would be mispredicted
        members[count] = example
        count += np.uint64(is_member[example])
    return members[:count]
