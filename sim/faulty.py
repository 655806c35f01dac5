"""The gate simulator with faults as data: a stuck site's gate becomes a buffer of a constant."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from evolith.model.faults import (
    DATA,
    ENABLE,
    RESET,
    RESET_LEVEL,
    STATE,
    FaultNetlist,
    Faults,
    Flags,
)
from evolith.model.netlist import Nets, Op
from evolith.model.port import Integers
from evolith.sim.gates import ALL, Words, settle


def with_faults(netlist: FaultNetlist, faults: Faults) -> Nets:
    gates, sites = netlist.gates.copy(), list(faults)
    gates[sites, 0] = Op.BUF
    gates[sites, 2:] = np.array(list(faults.values()), np.int32)[:, None]
    return gates


def zeroed_values(nets: int, words: int) -> Words:
    """Nets × words, starting on a cache line, which nearly doubles the speed of `settle`."""
    room = np.zeros(nets * words + 8, np.uint64)
    start = -room.ctypes.data % 64 // 8
    return room[start : start + nets * words].reshape(nets, words)


def levels(flags: Flags) -> Words:
    """Each flag in every lane, as a column that fills any number of words."""
    return np.where(flags, ALL, np.uint64(0))[:, None]


def state_after_reset(nets: int, gates: Nets, flops: Nets, high: Sequence[int]) -> Flags:
    """One clock from all zeros, with the nets `high` at 1."""
    values = np.zeros((nets, 1), np.uint64)
    values[high] = ALL
    settle(gates, values)
    clock(flops, values)
    state: Flags = values[flops[:, STATE], 0] != 0
    return state


@njit(cache=True)
def clock(flops: Nets, values: Words) -> None:
    """In place, since no flip-flop reads another's state but through a buffer."""
    for flop in range(len(flops)):
        data, enable, reset = flops[flop, DATA], flops[flop, ENABLE], flops[flop, RESET]
        level, state = values[flops[flop, RESET_LEVEL], 0], flops[flop, STATE]
        for word in range(values.shape[1]):
            kept = values[state, word]
            loaded = kept ^ (kept ^ values[data, word]) & values[enable, word]
            values[state, word] = loaded ^ (loaded ^ level) & values[reset, word]


@njit(cache=True)
def drive_writes(gates: Nets, flops: Nets, values: Words, port: Nets, bits: Flags) -> None:
    """Clock the configuration once for each row of `bits`, with those levels on `port`."""
    for row in bits:
        for index in range(len(port)):
            values[port[index], 0] = ALL * np.uint64(row[index])
        settle(gates, values)
        for flop in range(len(flops)):
            if values[flops[flop, ENABLE], 0] | values[flops[flop, RESET], 0]:
                clock(flops[flop : flop + 1], values)


@njit(cache=True)
def resettle(gates: Nets, values: Words, changed: Flags) -> None:
    """Evaluate only the gates that touch a changed net. It leaves no net marked."""
    pending = np.empty_like(gates)
    count = 0
    for gate in range(len(gates)):
        out = gates[gate, 1]
        if changed[gates[gate, 2]] | changed[gates[gate, 3]] | changed[out]:
            changed[out] = True
            for field in range(4):
                pending[count, field] = gates[gate, field]
            count += 1
    settle(pending[:count], values)
    changed[:] = False


def lane_bits(words: Words, lanes: int) -> Flags:
    """From nets × words to lanes × nets."""
    bits = np.unpackbits(words.view(np.uint8), axis=1, count=lanes, bitorder="little")
    return bits.view(bool).T


def numbers(bits: Flags) -> Integers:
    """The number in each row, from its lowest bit."""
    result: Integers = (bits << np.arange(bits.shape[1])).sum(axis=1)
    return result
