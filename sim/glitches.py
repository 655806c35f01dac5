"""One clock cycle with gate delays, to count the toggles that a zero-delay simulation misses.

Each net gets a waveform: a list of times, and the word of 64 lanes that it holds from each on.
Delays are inertial, as in Verilog: a gate swallows a pulse shorter than its own delay.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.model.netlist.gates import Nets, Op
from evolith.sim.gates import ALL, Words

Ticks = NDArray[np.int64]
_NEVER = 2**62


@njit(cache=True)
def timed_toggles(gates: Nets, delays: Ticks, before: Words, after: Words) -> Ticks:
    """Each net's toggles, over all lanes, between two settled states of one word a net.

    Nets that no gate drives change at time 0. `delays` are by the net that a gate drives.
    """
    nets = len(before)
    times, words = np.zeros(4 * nets, np.int64), np.zeros(4 * nets, np.uint64)
    words[:nets] = after
    start = np.arange(nets)
    end = start + (before != after)
    used = nets
    toggles = np.zeros(nets, np.int64)
    for net in range(nets):
        toggles[net] = _ones(before[net] ^ after[net])

    for gate in range(len(gates)):
        op, out, a, b = gates[gate]
        while used + end[a] - start[a] + end[b] - start[b] > len(times):
            times, words = np.concatenate((times, times)), np.concatenate((words, words))

        # The output as if there were no delay.
        first, held = used, before[out]
        next_a, next_b, value_a, value_b = start[a], start[b], before[a], before[b]
        while next_a < end[a] or next_b < end[b]:
            time_a = times[next_a] if next_a < end[a] else _NEVER
            time_b = times[next_b] if next_b < end[b] else _NEVER
            if time_a <= time_b:
                value_a, next_a = words[next_a], next_a + 1
            if time_b <= time_a:
                value_b, next_b = words[next_b], next_b + 1
            value = _evaluate(op, value_a, value_b)
            if value != held:
                times[used], words[used], held = min(time_a, time_b), value, value
                used += 1

        # Delayed, in the lanes in which it lasts.
        last, used, held, count = used, first, before[out], 0
        for event in range(first, last):
            due, changing = times[event] + delays[out], words[event] ^ held
            for later in range(event + 1, last):
                if times[later] >= due:
                    break
                changing &= ~(words[later] ^ words[event])
            if changing:
                held ^= changing
                times[used], words[used] = due, held
                used, count = used + 1, count + _ones(changing)
        start[out], end[out], toggles[out] = first, used, count
    return toggles


@njit(cache=True, inline="always")
def _evaluate(op: int, a: np.uint64, b: np.uint64) -> np.uint64:
    plain = a ^ b if op & ~1 == Op.XOR.value else a | b if op & ~1 == Op.OR.value else a & b
    return plain ^ ALL if op & 1 else plain


@njit(cache=True, inline="always")
def _ones(word: np.uint64) -> int:
    count = 0
    while word:  # the compiler turns this loop into one instruction
        word &= word - np.uint64(1)
        count += 1
    return count
