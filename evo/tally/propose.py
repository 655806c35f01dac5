"""Proposing a term: the one that a second-order model of the loss likes best for its gates."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.evo.bits import copy
from evolith.evo.tally.terms import (
    BITS,
    CONDITIONS,
    DROP,
    FIRST,
    FULL_ADDER,
    MOST_CONDITIONS,
    POINTS,
    Levels,
    Terms,
    comparator_gates,
    evaluate,
    ramp_gates,
)

Floats = NDArray[np.float64]
_COLUMNS = 16  # looked at in one proposal
_MOST_POINTS = 16


class Prices(NamedTuple):
    bits: int
    gate: float  # what a gate is worth, in loss
    noise: float  # on each column's offers, so that proposals vary
    compared: NDArray[np.bool_]  # comparators that exist already


@njit(cache=True)
def propose(
    term: Terms, x: Levels, slopes: Floats, prices: Prices, rng: np.random.Generator
) -> int:
    """Replace `term`, keeping some of its conditions, and return the change of the start.

    `slopes` holds each example's first and second derivative of the loss without the term.
    """
    total = (slopes[:, 0].sum(), slopes[:, 1].sum() + 1e-9)
    former = term[FIRST + 3 * int(rng.random() * max(term[CONDITIONS], 1))]
    kept = _keep_some(term, rng)
    members = np.empty(x.shape[1], np.int32)
    evaluate(term, x, members)
    members, count = _indices(members)
    base, levels = term.copy(), 1 << prices.bits

    best, _, shift = _offer(0.0, 0.0, 0.0, total, 0.0)
    term.fill(0)
    sums = np.empty((levels, 2))
    for turn in range(min(len(x), _COLUMNS)):
        column = turn if len(x) <= _COLUMNS else int(rng.random() * len(x)) if turn else former
        sums.fill(0)
        for example in members[:count]:
            level = x[column, np.uint32(example)]
            sums[level, 0] += slopes[np.uint32(example), 0]
            sums[level, 1] += slopes[np.uint32(example), 1]
        luck = prices.noise * 3 * (rng.random() - 0.5)
        slope, curve = sums[:, 0].sum(), sums[:, 1].sum()
        if kept and not turn:
            change, points, start = _offer(
                slope, curve, curve, total, prices.gate * (FULL_ADDER + kept - 1)
            )
            if change < best:
                copy(base, term)
                best, shift, term[POINTS] = change, start, points

        slope_below = curve_below = 0.0
        for level in range(levels - 1):
            slope_below, curve_below = slope_below + sums[level, 0], curve_below + sums[level, 1]
            gates = 0 if prices.compared[column, level] else comparator_gates(level, prices.bits)
            for greater in range(0 if kept else 1, 2):  # alone, the opposite is negative points
                own = (
                    (slope - slope_below, curve - curve_below)
                    if greater
                    else (slope_below, curve_below)
                )
                cost = luck + prices.gate * (FULL_ADDER + kept + gates)
                change, points, start = _offer(own[0], own[1], own[1], total, cost)
                if change < best:
                    copy(base, term)
                    best, shift = change, start
                    term[POINTS], term[CONDITIONS], field = points, kept + 1, FIRST + 3 * kept
                    term[field], term[field + 1], term[field + 2] = column, level, greater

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
    kept, count = 0, term[CONDITIONS]
    dropped = int(rng.random() * (count + (count < MOST_CONDITIONS)))
    for number in range(count if rng.random() < 0.85 else 0):
        if number != dropped:
            for field in range(FIRST, FIRST + 3):
                term[field + 3 * kept] = term[field + 3 * number]
            kept += 1
    term[FIRST + 3 * kept :] = 0
    term[POINTS], term[BITS], term[DROP], term[CONDITIONS] = 1, 0, 0, kept
    return kept


@njit(cache=True)
def _indices(flags: NDArray[np.int32]) -> tuple[NDArray[np.int32], int]:
    count = 0
    for example in range(len(flags)):
        flag, flags[count] = flags[example], example
        count += flag
    return flags, count
