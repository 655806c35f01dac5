"""One clock cycle with gate delays, to count the toggles that a zero-delay simulation misses.

Each net gets a waveform: a list of times, and the word of 64 lanes that it holds from each on.
Delays are inertial, as in Verilog: a gate swallows a pulse shorter than its own delay.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.model.netlist.gates import Nets
from evolith.sim.gates import ALL, Words, ones, output_of

Ticks = NDArray[np.int64]
_NEVER = 2**62
_at = np.uint64  # an unsigned index spares the check for a negative one


class TimedSimulator:
    """Nets that no gate drives change at time 0. `delays` are by the net that a gate drives."""

    def __init__(self, gates: Nets, delays: Ticks) -> None:
        self.gates, self.delays = gates, delays
        self._make_room(16 * len(delays))

    def toggles(self, before: Words, after: Words) -> Ticks:
        """Each net's, over all lanes, between two settled states of one word a net."""
        counts: Ticks = np.bitwise_count(before ^ after).astype(np.int64)
        while not _run(self.gates, self.delays, before, after, self.times, self.words, counts):
            self._make_room(4 * len(self.times))
        return counts

    def _make_room(self, events: int) -> None:
        """It serves all later cycles too, since fresh memory is slow."""
        self.times, self.words = np.empty(events, np.int64), np.empty(events, np.uint64)


@njit(cache=True)
def _run(
    gates: Nets,
    delays: Ticks,
    before: Words,
    after: Words,
    times: Ticks,
    words: Words,
    counts: Ticks,
) -> bool:
    """False if the waveforms do not fit. Each of them ends in an event that never comes."""
    nets = len(before)
    start = 2 * np.arange(nets)
    end = start + (before != after)
    for net in range(nets):
        times[start[net]], words[start[net]] = 0, after[net]
        times[end[net]] = _NEVER
    used = 2 * nets

    for gate in range(len(gates)):
        op, out, a, b = gates[gate, 0], gates[gate, 1], gates[gate, 2], gates[gate, 3]
        if used + end[a] - start[a] + end[b] - start[b] >= len(times):
            return False

        # The output as if there were no delay. No branch here depends on the data.
        first, held, count = used, before[out], 0
        next_a, next_b, value_a, value_b = start[a], start[b], before[a], before[b]
        while True:
            time_a, time_b = times[_at(next_a)], times[_at(next_b)]
            time, is_a, is_b = min(time_a, time_b), time_a <= time_b, time_b <= time_a
            if time == _NEVER:
                break
            value_a = _choose(is_a, words[_at(next_a)], value_a)
            value_b = _choose(is_b, words[_at(next_b)], value_b)
            value = output_of(op, value_a, value_b)
            times[_at(used)], words[_at(used)] = time, value
            next_a, next_b, used = next_a + is_a, next_b + is_b, used + (value != held)
            count += ones(value ^ held)
            held = value
        times[used] = _NEVER

        # Delayed, in the lanes in which it lasts.
        delay = delays[out]
        if delay > 0:
            last, used, held, count = used, first, before[out], 0
            for event in range(first, last):
                due, value, later = times[_at(event)] + delay, words[_at(event)], event + 1
                changing = value ^ held
                while times[_at(later)] < due:
                    changing &= ~(words[_at(later)] ^ value)
                    later += 1
                held ^= changing
                times[_at(used)], words[_at(used)] = due, held
                used += changing != 0
                count += ones(changing)
            times[used] = _NEVER
        start[out], end[out], counts[out] = first, used, count
        used += 1
    return True


@njit(cache=True)
def _choose(is_first: bool, first: np.uint64, second: np.uint64) -> np.uint64:
    return second ^ (first ^ second) & ALL * np.uint64(is_first)
