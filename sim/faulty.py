"""The gate simulator with faults as data: a stuck site's gate becomes a buffer of a constant."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.model.netlist.faults import (
    DATA,
    ENABLE,
    RESET,
    RESET_LEVEL,
    STATE,
    FaultNetlist,
    Faults,
    Flags,
)
from evolith.model.netlist.gates import Nets, Op
from evolith.model.port import Integers
from evolith.sim.gates import ALL, Words, settle
from evolith.sim.vectors import evaluate

_SOUND = -1  # the level of a site that is not stuck


class Wiring:
    """The rows that `settle` and `clock` evaluate under some faults: every gate, with no folding.

    Memory bounds their speed. So the rows go in the order of their nets, as far as they can, and
    a buffer that only stands for a site has none: its readers are wired to its source, or to a
    constant if it is stuck.
    """

    def __init__(self, netlist: FaultNetlist) -> None:
        self._flops = netlist.flops
        section = np.digitize(np.arange(len(netlist.gates)), [netlist.write_gates, netlist.late])
        order = np.lexsort((_highest_net_needed(netlist.gates, netlist.nets), section))
        self._sites, self._has_row = netlist.gates[order], _needs_row(netlist)[order]
        self.gates: Nets = self._sites[self._has_row]
        self.flops: Nets = netlist.flops.copy()
        written, late = np.searchsorted(section[self._has_row], [1, 2]).tolist()
        self.write_port = self.gates[:written]
        self.early, self.late = self.gates[:late], self.gates[late:]
        self._place = np.argsort(order)
        self.changed = np.zeros(netlist.nets, bool)  # for `resettle`
        self.stick({})

    def stick(self, faults: Faults) -> None:
        """Rewire in place for just these faults, and mark the gates that change."""
        stuck = np.full(len(self._sites), _SOUND, np.int8)
        stuck[self._place[list(faults)]] = list(faults.values())
        source = _rewire(self._sites, self._has_row, stuck, self.gates, self.changed)
        source.take(self._flops, out=self.flops)


def _needs_row(netlist: FaultNetlist) -> Flags:
    """Ports and taps are read by their nets, and no flip-flop may read another's state itself."""
    op, out, source, _ = netlist.gates.T
    watched = np.isin(out, np.concatenate([*netlist.outputs.values(), *netlist.taps.values()]))
    maybe_state = np.isin(source, np.concatenate([netlist.flops[:, STATE], out[op == Op.BUF]]))
    needed: Flags = (op != Op.BUF) | watched | maybe_state & np.isin(out, netlist.flops)
    return needed


@njit(cache=True)
def _highest_net_needed(gates: Nets, nets: int) -> Nets:
    """Of each gate and those before it in its cone. Sorting by this keeps gates after drivers."""
    highest = np.zeros(nets, np.int32)
    for op, out, a, b in gates:
        highest[out] = max(highest[a], highest[b], 0 if op == Op.BUF.value else out)
    return highest[gates[:, 1]]


@njit(cache=True)
def _rewire(
    sites: Nets, has_row: Flags, stuck: NDArray[np.int8], gates: Nets, changed: Flags
) -> Nets:
    """Returns the net to read in the place of each net."""
    source, row = np.arange(len(changed), dtype=np.int32), 0
    for site in range(len(sites)):
        op, out = sites[site, 0], sites[site, 1]
        a, b = source[sites[site, 2]], source[sites[site, 3]]
        if stuck[site] != _SOUND:
            op, a, b = Op.BUF.value, stuck[site], stuck[site]
        if not has_row[site]:
            source[out] = a
            continue
        if (gates[row, 0], gates[row, 2], gates[row, 3]) != (op, a, b):
            gates[row, 0], gates[row, 2], gates[row, 3], changed[out] = op, a, b, True
        row += 1
    return source


@njit(cache=True)
def reusing_rows(gates: Nets, kept: Nets, nets: int) -> Nets:
    """The same gates, writing over values that no gate needs any more, so that they stay in the
    processor's cache. Of the nets that they drive, only those `kept` can be read afterwards."""
    last_use, row = np.full(nets, -1), np.arange(nets, dtype=np.int32)
    for gate in range(len(gates)):
        last_use[gates[gate, 2]] = last_use[gates[gate, 3]] = gate
    is_scratch = np.zeros(nets, np.bool_)
    is_scratch[gates[:, 1]] = True
    is_scratch[kept] = False
    reusing, free = gates.copy(), [np.int32(0)][:0]
    for gate in range(len(gates)):
        for pin in (2, 3):
            net = gates[gate, pin]
            reusing[gate, pin] = row[net]
            if is_scratch[net] and last_use[net] == gate:
                free.append(row[net])
                last_use[net] = -1
        out = gates[gate, 1]
        if is_scratch[out] and free:
            reusing[gate, 1] = row[out] = free.pop()
    return reusing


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
def drive_writes(
    gates: Nets, flops: Nets, values: Words, port: Nets, writes: Words, state: Flags
) -> None:
    """Clock the configuration `state` once for each lane of `writes`, which is `port` × words.

    The write port has no state, so 64 clocks settle at once, and the last to load a bit sets it.
    """
    for word in range(writes.shape[1]):
        for index, net in enumerate(port):
            values[net, 0] = writes[index, word]
        settle(gates, values)
        for flop in range(len(flops)):
            reset = values[flops[flop, RESET], 0]
            loads = reset | values[flops[flop, ENABLE], 0]
            if loads:
                data, level = values[flops[flop, DATA], 0], values[flops[flop, RESET_LEVEL], 0]
                ones = loads & (data ^ (data ^ level) & reset)
                state[flop] = ones > loads ^ ones


@njit(cache=True)
def resettle(gates: Nets, values: Words, changed: Flags) -> None:
    """Evaluate only the gates that touch a changed net. It leaves no net marked.

    The rows of `values` must be whole vectors.
    """
    pending = np.empty_like(gates)
    count = 0
    for gate in range(len(gates)):
        out = gates[gate, 1]
        if changed[gates[gate, 2]] | changed[gates[gate, 3]] | changed[out]:
            changed[out] = True
            for field in range(4):
                pending[count, field] = gates[gate, field]
            count += 1
    evaluate(pending[:count], values)
    changed[:] = False


def lane_bits(words: Words, lanes: int) -> Flags:
    """From nets × words to lanes × nets."""
    bits = np.unpackbits(words.view(np.uint8), axis=1, count=lanes, bitorder="little")
    return bits.view(bool).T


def numbers(bits: Flags) -> Integers:
    """The number in each row, from its lowest bit."""
    result: Integers = (bits << np.arange(bits.shape[1])).sum(axis=1)
    return result
