"""Proposing a term: the one that a second-order model of the loss likes best for its gates."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.evo.bits import copy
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

_COLUMNS = 16  # looked at in one proposal
_MOST_POINTS = 16
_NEGLIGIBLE = 0.1  # of the mean second derivative; an example below it has no say in a proposal


class GatePrices(NamedTuple):
    bits: int
    gate: float  # what a gate is worth, in loss
    noise: float  # on each column's offers, so that proposals vary
    compared: NDArray[np.bool_]  # comparators that exist already


@njit(cache=True)
def propose_change(
    term: Terms, x: Levels, slopes: Floats, prices: GatePrices, rng: np.random.Generator
) -> int:
    """Replace `term`, keeping some of its conditions, and return the change of the start.

    `slopes` holds each example's first and second derivative of the loss without the term.
    """
    total = (slopes[:, 0].sum(), slopes[:, 1].sum() + 1e-9)
    former = term[FIRST + CONDITION_FIELDS * int(rng.random() * max(term[CONDITIONS], 1))]
    kept = _keep_some(term, rng)
    clause, joins = _clause_to_extend(term, rng)
    negligible = _NEGLIGIBLE * total[1] / len(slopes)
    members, sure = _at_stake(unmet_clauses(term, x), joins << clause, slopes, negligible)
    base, levels = term.copy(), 1 << prices.bits

    best, _, shift = _offer(0.0, 0.0, 0.0, total, 0.0)
    term.fill(0)
    sums = np.empty((levels, 2))
    for turn in range(min(len(x), _COLUMNS)):
        column = turn if len(x) <= _COLUMNS else int(rng.random() * len(x)) if turn else former
        sums.fill(0)
        for example in members:
            level = x[column, np.uint32(example)]
            sums[level, 0] += slopes[np.uint32(example), 0]
            sums[level, 1] += slopes[np.uint32(example), 1]
        luck = prices.noise * 3 * (rng.random() - 0.5)
        slope, curve = sums[:, 0].sum(), sums[:, 1].sum()
        if kept and not turn:
            own = sure if joins else (slope, curve)
            cost = prices.gate * (FULL_ADDER + kept - 1)
            change, points, start = _offer(own[0], own[1], own[1], total, cost)
            if change < best:
                copy(base, term)
                best, shift, term[POINTS] = change, start, points

        slope_below = curve_below = 0.0
        for level in range(levels - 1):
            slope_below, curve_below = slope_below + sums[level, 0], curve_below + sums[level, 1]
            gates = 0 if prices.compared[column, level] else comparator_gates(level, prices.bits)
            for greater in range(0 if kept else 1, 2):  # alone, the opposite is negative points
                own = (
                    (sure[0] + slope - slope_below, sure[1] + curve - curve_below)
                    if greater
                    else (sure[0] + slope_below, sure[1] + curve_below)
                )
                cost = luck + prices.gate * (FULL_ADDER + kept + gates)
                change, points, start = _offer(own[0], own[1], own[1], total, cost)
                if change < best:
                    copy(base, term)
                    best, shift = change, start
                    term[POINTS], term[CONDITIONS] = points, kept + 1
                    new = conditions(term)[kept]
                    new[COLUMN], new[LEVEL] = column, level
                    new[GREATER], new[CLAUSE] = greater, clause

        for drop in range(0 if kept else prices.bits - 1):
            for bits in range(2, min(prices.bits - drop, 5) + 1):
                slope = curve = square = 0.0
                for level in range(levels):
                    step = min(level >> drop, (1 << bits) - 1)
                    slope, curve = slope + step * sums[level, 0], curve + step * sums[level, 1]
                    square += step * step * sums[level, 1]
                cost = luck + prices.gate * (
                    FULL_ADDER * bits + ramp_gates(drop, bits, prices.bits)
                )
                change, points, start = _offer(slope, curve, square, total, cost)
                if change < best:
                    term.fill(0)
                    best, shift = change, start
                    term[POINTS], term[BITS], term[DROP], term[FIRST] = points, bits, drop, column
    return shift


@njit(cache=True)
def _offer(
    slope: float, curve: float, square: float, total: tuple[float, float], cost: float
) -> tuple[float, int, int]:
    """The change of loss, the points and the change of the start that suit a term's sums."""
    ideal = (total[0] * curve / total[1] - slope) / (square - curve * curve / total[1] + 1e-9)
    points = 1
    while points < _MOST_POINTS and abs(ideal) > 1.5 * points:
        points *= 2
    points = points if ideal > 0 else -points
    start = round(min(max(-(total[0] + points * curve) / total[1], -1e3), 1e3))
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


@njit(cache=True)
def _at_stake(
    unmet: Levels, open_clause: int, slopes: Floats, negligible: float
) -> tuple[NDArray[np.int32], tuple[float, float]]:
    """The examples that a new condition decides, and the derivatives of those that hold anyway."""
    members, count, slope, curve = np.empty(len(unmet), np.int32), 0, 0.0, 0.0
    for example in range(len(unmet)):
        members[count] = example
        matters = abs(slopes[example, 0]) + slopes[example, 1] > negligible
        count += (unmet[example] == open_clause) & matters
        holds = (unmet[example] == 0) & (open_clause != 0)
        slope, curve = slope + holds * slopes[example, 0], curve + holds * slopes[example, 1]
    return members[:count], (slope, curve)
