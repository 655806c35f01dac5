"""A tally as arrays, for the kernel, and what it costs in gates.

The kernel sees each input as a level of up to 8 bits, counted from the word's minimum.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.model.fur import Unit
from evolith.model.port import Integers, Word
from evolith.model.tally import Card, Ramp, Rule, Tally

Levels = NDArray[np.uint8]  # columns × examples
Terms = NDArray[np.int32]  # classes × slots × the fields below

# A term with no POINTS is empty. A ramp has BITS; a rule has CONDITIONS, each of three fields
# from FIRST on: the column, the level to exceed, and whether it must be exceeded.
POINTS, BITS, DROP, CONDITIONS, FIRST = range(5)
MOST_CONDITIONS = 3
FIELDS = FIRST + 3 * MOST_CONDITIONS
FULL_ADDER, HALF_ADDER, ARGMAX_BIT = 5, 2, 4  # gates
_PLACES = 20


def level_bits(word: Word) -> int:
    return min(word.bits, 8)


def levels_of(x: Integers, word: Word) -> Levels:
    return np.ascontiguousarray((x - word.low >> word.bits - level_bits(word)).T, np.uint8)


def stage_of(terms: Terms, starts: Integers, inputs: int, word: Word) -> Tally:
    unseen = word.bits - level_bits(word)
    cards = []
    for slots, start in zip(terms.tolist(), starts.tolist(), strict=True):
        ramps, rules = [], []
        for term in sorted((t for t in slots if t[POINTS]), key=lambda t: (-abs(t[POINTS]), t)):
            if term[BITS]:
                ramps.append(Ramp(term[FIRST], term[DROP] + unseen, term[BITS], term[POINTS]))
                continue
            tests = (term[FIRST + 3 * n :][:3] for n in range(term[CONDITIONS]))
            units = (
                Unit(c, word.low + (level + 1 << unseen) - 1, bool(g)) for c, level, g in tests
            )
            rules.append(Rule(tuple(units), term[POINTS]))
        cards.append(Card(start=start, ramps=tuple(ramps), rules=tuple(rules)))
    return Tally(inputs=inputs, word=word, cards=tuple(cards))


@njit(cache=True)
def evaluate(term: Terms, x: Levels, values: NDArray[np.int32]) -> None:
    """The points that a term gives each example."""
    points = term[POINTS]
    if term[BITS]:
        column, drop, top = x[term[FIRST]], term[DROP], (1 << term[BITS]) - 1
        for example in range(len(values)):
            values[example] = points * min(column[example] >> drop, top)
        return
    for example in range(len(values)):
        values[example] = points
    for field in range(FIRST, FIRST + 3 * term[CONDITIONS], 3):
        column, level, greater = x[term[field]], term[field + 1], term[field + 2] == 1
        for example in range(len(values)):
            values[example] *= (column[example] > level) == greater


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
        for term in terms[card]:
            if not term[POINTS]:
                continue
            place, width = _length(abs(term[POINTS])) - 1, max(term[BITS], 1)
            for bit in range(place, place + width):
                heaps[card, bit] += 1
            lowest[card] += min(term[POINTS], 0) * ((1 << width) - 1)
            gates += ramp_gates(term[DROP], width, bits) if term[BITS] else term[CONDITIONS] - 1
            for field in range(FIRST, FIRST + 3 * term[CONDITIONS], 3):
                if not compared[term[field], term[field + 1]]:
                    compared[term[field], term[field + 1]] = True
                    gates += comparator_gates(term[field + 1], bits)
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
