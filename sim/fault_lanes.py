"""Single faults on a few long runs: a fault in each lane, and the whole circuit at every clock.

A stuck net passes through one more gate, whose other input is a mask of its lane.
"""

import numpy as np
from numba import njit

from evolith.model.netlist.faults import ENABLE, RESET, STATE, FaultNetlist, Flags
from evolith.model.netlist.gates import ONE, ZERO, Nets, Op
from evolith.model.port import Integers
from evolith.sim.faulty import levels, zeroed_values
from evolith.sim.gates import ALL, LANES, Words
from evolith.sim.vectors import VECTOR, evaluate, fill_row, kernel, load_flops
from evolith.sim.workload import Workload

AT_ONCE = LANES * VECTOR - 1  # one lane stays sound


def differences_in_lanes(netlist: FaultNetlist, work: Workload, faults: Integers) -> Words:
    """Faults × watched nets × words, for up to `AT_ONCE` rows of site and level. One more comes
    last, which holds the sound circuit's own values."""
    sites, is_high = faults.T
    lanes, out = np.arange(len(faults)), netlist.gates[sites, 1]
    added = np.column_stack([np.where(is_high, Op.OR, Op.AND), out, out, netlist.nets + lanes])
    gates = np.insert(netlist.gates, sites + 1, added, axis=0)
    start = zeroed_values(netlist.nets + len(faults), VECTOR)
    start[ONE], start[netlist.flops[:, STATE]] = ALL, levels(work.state)
    start[netlist.nets + lanes, lanes // LANES] = np.uint64(1) << (lanes % LANES).astype(np.uint64)
    start[netlist.nets :] ^= levels(is_high == 0)

    flops = netlist.flops[(netlist.flops[:, [ENABLE, RESET]] != ZERO).any(axis=1)]
    early = _fan_in(gates, flops[:, :STATE].ravel(), len(start))
    late = _fan_in(gates, work.watched, len(start)) & ~early
    circuit = gates[early], gates[late], flops, flops[:, STATE].copy()
    (watched, words), values = work.result_shape, zeroed_values(*start.shape)
    seen = np.zeros((watched, len(faults) // LANES + 1, words * LANES), np.uint64)
    for lane in range(work.lanes):
        values[:] = start
        given = work.values[:, :, lane // LANES] >> np.uint64(lane % LANES) & np.uint64(1)
        ports = work.driven, given, work.schedule, work.watched, work.reads
        _run(circuit, ports, values, seen, lane, work.lanes)
    found = _by_lane(seen)[: len(faults) + 1]
    found[:-1] ^= found[-1]
    return found


@njit(cache=True)
def _fan_in(gates: Nets, roots: Nets, nets: int) -> Flags:
    """The gates that those nets depend on within a clock."""
    needed, found = np.zeros(nets, np.bool_), np.zeros(len(gates), np.bool_)
    for net in roots:
        needed[net] = True
    for gate in range(len(gates) - 1, -1, -1):
        if needed[gates[gate, 1]]:
            found[gate] = needed[gates[gate, 2]] = needed[gates[gate, 3]] = True
    return found


@kernel
def _run(
    circuit: tuple[Nets, Nets, Nets, Nets],
    ports: tuple[Nets, Words, Integers, Nets, Integers],
    values: Words,
    seen: Words,
    reading: int,
    lanes: int,
) -> None:
    """`seen` is watched nets × words of faults × readings."""
    (early, late, flops, states), (driven, given, schedule, watched, reads) = circuit, ports
    read = 0
    for now in range(len(schedule)):
        for index in range(len(driven)):
            fill_row(values, driven[index], ALL * given[schedule[now], index])
        evaluate(early, values)
        if now == reads[read]:
            evaluate(late, values)
            for index in range(len(watched)):
                for word in range(seen.shape[1]):
                    seen[index, word, reading + read * lanes] = values[watched[index], word]
            read += 1
        load_flops(flops, values, values, states)


@njit(cache=True)
def _by_lane(seen: Words) -> Words:
    """Turns each square of 64 readings by 64 faults over, by swapping ever smaller corners."""
    watched, words, readings = seen.shape
    turned = np.empty((words * LANES, watched, readings // LANES), np.uint64)
    for net in range(watched):
        for word in range(words):
            for first in range(0, readings, LANES):
                square, half, low = seen[net, word, first : first + LANES], 32, ALL >> np.uint64(32)
                while half:
                    shift = np.uint64(half)
                    for pair in range(LANES // 2):
                        row = pair + (pair & -half)
                        swapped = (square[row] >> shift ^ square[row + half]) & low
                        square[row] ^= swapped << shift
                        square[row + half] ^= swapped
                    half //= 2
                    low ^= low << np.uint64(half)
                for lane in range(LANES):
                    turned[word * LANES + lane, net, first // LANES] = square[lane]
    return turned
