"""A tally as arrays, for the kernel, and what it costs in gates.

The kernel sees inputs through views, as levels of up to 8 bits counted from the word's minimum.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.model.port import Integers, Word
from evolith.model.stages.fur import Unit
from evolith.model.stages.tally import Card, Ramp, Rule, Tally

Levels = NDArray[np.uint8]  # views × examples
Terms = NDArray[np.int32]  # classes × slots × the fields below

# A term with no POINTS is empty. A ramp has BITS, and its column at FIRST. A rule has CONDITIONS
# from FIRST on, each with its column, a LEVEL, whether the input must be GREATER, and its CLAUSE.
POINTS, BITS, DROP, CONDITIONS, FIRST = range(5)
COLUMN, LEVEL, GREATER, CLAUSE, CONDITION_FIELDS = range(5)
MOST_CONDITIONS = 7  # a byte has a bit for each one's clause
FIELDS = FIRST + CONDITION_FIELDS * MOST_CONDITIONS
FULL_ADDER, HALF_ADDER, ARGMAX_BIT = 5, 2, 4  # gates
_PLACES = 20
_ZOOM, _CROWDED = 4, 0.15  # bits from one view to the next; the share of examples that earns one


def level_bits(word: Word) -> int:
    return min(word.bits, 8)


class View(NamedTuple):
    """An input without its lowest bits. Its level saturates."""

    column: int
    dropped: int


def views_of(x: Integers, word: Word) -> list[View]:
    """Each input's top bits, and finer views wherever many examples crowd into the lowest levels
    of a coarser one."""
    top = word.bits - level_bits(word)
    views = [View(column, top) for column in range(x.shape[1])]
    for column, values in enumerate(x.T - word.low):
        dropped = top
        while dropped and np.mean((values > 0) & (values >> dropped < 1 << _ZOOM)) > _CROWDED:
            dropped = max(dropped - _ZOOM, 0)
            views.append(View(column, dropped))
    return views


def levels_of(x: Integers, word: Word, views: list[View]) -> Levels:
    return np.array([np.minimum(x[:, n] - word.low >> low, 255) for n, low in views], np.uint8)


def stage_of(terms: Terms, starts: Integers, views: list[View], word: Word) -> Tally:
    cards = []
    for slots, start in zip(terms.tolist(), starts.tolist(), strict=True):
        ramps, rules = [], []
        for term in sorted((t for t in slots if t[POINTS]), key=lambda t: (-abs(t[POINTS]), t)):
            if term[BITS]:
                column, dropped = views[term[FIRST]]
                ramps.append(Ramp(column, term[DROP] + dropped, term[BITS], term[POINTS]))
                continue
            clauses = defaultdict(list)
            for view, level, greater, clause in conditions(np.array(term, np.int32)).tolist():
                column, dropped = views[view]
                constant = word.low + (level + 1 << dropped) - 1
                clauses[clause].append(Unit(column, constant, bool(greater)))
            rules.append(Rule(tuple(map(tuple, clauses.values())), term[POINTS]))
        cards.append(Card(start=start, ramps=tuple(ramps), rules=tuple(rules)))
    return Tally(inputs=max(views).column + 1, word=word, cards=tuple(cards))


@njit(cache=True)
def conditions(term: Terms) -> Terms:
    """A view of a rule's conditions, one a row."""
    return term[FIRST:].reshape(MOST_CONDITIONS, CONDITION_FIELDS)[: term[CONDITIONS]]


@njit(cache=True)
def unmet_clauses(term: Terms, x: Levels) -> Levels:
    """For each example, a bit for each of a rule's clauses that it fails."""
    every = 0
    for clause in conditions(term)[:, CLAUSE]:
        every |= 1 << clause
    unmet = np.full(x.shape[1], every, np.uint8)
    for condition in conditions(term):
        column, level = x[condition[COLUMN]], np.uint8(condition[LEVEL])
        met, unchanged = np.uint8(~(1 << condition[CLAUSE])), np.uint8(255)
        above, below = (met, unchanged) if condition[GREATER] else (unchanged, met)
        for example in range(len(unmet)):
            unmet[example] &= above if column[example] > level else below
    return unmet


@njit(cache=True)
def evaluate(term: Terms, x: Levels, values: NDArray[np.int32]) -> None:
    """The points that a term gives each example."""
    points = term[POINTS]
    if term[BITS]:
        column, drop, top = x[term[FIRST]], term[DROP], (1 << term[BITS]) - 1
        for example in range(len(values)):
            values[example] = points * min(column[example] >> drop, top)
        return
    unmet = unmet_clauses(term, x)
    for example in range(len(values)):
        values[example] = 0 if unmet[example] else points


@njit(cache=True)
def comparator_gates(level: int, bits: int) -> int:
    """The ones at the bottom of a constant need no gate."""
    while level & 1:
        level, bits = level >> 1, bits - 1
    return bits - 1


@njit(cache=True)
def ramp_gates(drop: int, ramp_bits: int, bits: int) -> int:
    beyond = bits - drop - ramp_bits
    return beyond - 1 + ramp_bits if beyond else 0


@njit(cache=True)
def count_gates(terms: Terms, starts: Integers, bits: int, compared: NDArray[np.bool_]) -> int:
    """The gates of `hw/tally.py`, before synthesis. Marks the comparators in use, to share."""
    compared.fill(False)
    heaps, lowest, gates = np.zeros((len(terms), _PLACES), np.int64), starts.copy(), 0
    for card in range(len(terms)):
        for slot in range(terms.shape[1]):
            term = terms[card, slot]
            if not term[POINTS]:
                continue
            place, width = _length(abs(term[POINTS])) - 1, max(term[BITS], 1)
            for bit in range(place, place + width):
                heaps[card, bit] += 1
            lowest[card] += min(term[POINTS], 0) * ((1 << width) - 1)
            gates += ramp_gates(term[DROP], width, bits) if term[BITS] else term[CONDITIONS] - 1
            for column, level, _, _ in conditions(term):
                if not compared[column, level]:
                    compared[column, level] = True
                    gates += comparator_gates(level, bits)
    if len(terms) == 2:
        threshold = max(1 - lowest[1], 1)
        places = min(_length(threshold - 1), _PLACES - 1)
        gates += _adder_gates(heaps[1], (1 << places) - threshold, places, False)
        return gates + max(int(heaps[1, places:].sum()) - 1, 0)
    for card in range(len(terms)):
        offset = lowest[card] - lowest.min()
        most = offset
        for place in range(_PLACES):
            most += heaps[card, place] << place
        places = min(_length(most), _PLACES - 1)
        gates += _adder_gates(heaps[card], offset, places, True) + ARGMAX_BIT * places
    return gates


@njit(cache=True)
def _adder_gates(heap: Integers, constant: int, places: int, keeps_sums: bool) -> int:
    gates = 0
    for place in range(places):
        one = constant >> place & 1
        full, half = divmod(max(heap[place] + one - 1, 0), 2)
        heap[place + 1] += full + half
        if full + half:
            gates += FULL_ADDER * full + HALF_ADDER * half
            gates -= one * (1 if half else FULL_ADDER - HALF_ADDER) + (not keeps_sums)
    return gates


@njit(cache=True)
def _length(value: int) -> int:
    length = 0
    while value >> length:
        length += 1
    return length
