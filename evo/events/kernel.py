"""The inner loops, each exactly as in the circuit.

`starts` holds the first tick of each passage, and then the end of the last. Each is from reset.
"""

import numpy as np
from numba import njit

from evolith.evo.stream.kernel import Array


@njit(cache=True, nogil=True)
def triggers(
    envelope: Array,
    starts: Array,
    attack: int,
    slowing: int,
    gain: int,
    floor: int,
    refractory: int,
    start: int,
    bias: int,
) -> Array:
    """The ticks at which a detector triggers. A `bias` other than 8 tries its margin: a trigger
    then needs so many eighths of the threshold, though the level moves as ever."""
    found, count = np.empty(len(envelope) // (refractory + 1) + len(starts), np.int64), 0
    slow, least = (1 << slowing) - 1, (1 << floor) - 1
    left, right = max(gain - attack, 0) & 63, max(attack - gain, 0) & 63
    for passage in range(len(starts) - 1):
        values, level, ready = envelope[starts[passage] : starts[passage + 1]], start, 0
        threshold = level << left >> right | least
        for tick in range(len(values)):
            value = values[tick]
            if 8 * value > bias * threshold and tick >= ready:
                found[count] = starts[passage] + tick
                count += 1
                ready = tick + refractory + 1
            if value > threshold or tick & slow == slow:
                level += value - (level >> attack)
                threshold = level << left >> right | least
    return found[:count]


@njit(cache=True, nogil=True)
def usual_lag(places: Array, found: Array, reach: int) -> int:
    """The median of how long after an event the nearest trigger comes, of those within reach."""
    counts, nearest = np.zeros(2 * reach + 1, np.int64), 0
    for place in places if len(found) else places[:0]:
        while nearest + 1 < len(found) and found[nearest + 1] - place < place - found[nearest]:
            nearest += 1
        if abs(found[nearest] - place) <= reach:
            counts[found[nearest] - place + reach] += 1
    passed, total = 0, counts.sum()
    for lag in range(len(counts)):
        passed += counts[lag]
        if 2 * passed > total:
            return lag - reach
    return 0


@njit(cache=True, nogil=True)
def summed(rows: Array, drop: int) -> Array:
    """The sum of ticks × events for each event, without each value's lowest bits."""
    total = np.zeros(rows.shape[1], np.int32)
    for row in rows:
        for event in range(len(row)):
            total[event] += row[event] >> drop
    return total


@njit(cache=True, nogil=True)
def deviations(values: Array, learns: Array, starts: Array, start: int, bits: int) -> Array:
    """From a running median, in signed words that wrap around. Here `starts` counts events."""
    result, half = np.empty(len(values), np.int32), 1 << bits - 1
    for passage in range(len(starts) - 1):
        median = start
        for event in range(starts[passage], starts[passage + 1]):
            result[event] = deviation = (values[event] - median + half & 2 * half - 1) - half
            median += (deviation >> 63 | 1) * learns[event]
    return result
