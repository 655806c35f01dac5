"""One stuck net at a time, on any `FaultNetlist`. It knows nothing of designs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit

from evolith.model.netlist.faults import STATE, FaultNetlist, Flags
from evolith.model.netlist.gates import ONE, Nets, Op
from evolith.model.port import Integers
from evolith.sim.faulty import clock, lane_bits, levels, zeroed_values
from evolith.sim.gates import ALL, LANES, Words, settle


class StuckNet(NamedTuple):
    site: int
    level: bool


@dataclass(frozen=True, kw_only=True)
class Workload:
    """What a circuit is given, and what is read of it. Each lane is an example or a run of its own.

    In each clock the inputs are driven, the gates settle, the watched nets are read if it is one
    of `reads`, and the flip-flops load. An input that is not driven stays at 0. A combinational
    circuit takes one clock, with a vector in each lane; one long run takes one lane.
    """

    driven: Nets
    values: Words  # clocks × driven × words, as `pack_lanes` makes them
    lanes: int  # that are in use
    state: Flags  # of each flip-flop before the first clock, in every lane
    watched: Nets
    reads: Integers  # clocks, ascending


class SingleFaultSimulator:
    """Runs a workload once for each fault. The net is stuck from the first clock on.

        simulator = SingleFaultSimulator(netlist, workload)
        groups = simulator.equivalent_faults(sites)
        for group, wrong in zip(groups, simulator.differences([g[0] for g in groups])):
            seen = lane_bits(simulator.sound ^ wrong, simulator.readings)  # readings × watched

    A reading is one lane at one of the workload's `reads`, and is numbered `read * lanes + lane`.
    Results are watched nets × words, with a reading in each bit and zeros after the last.

    Of the netlist it uses `nets`, `gates` and `flops` alone. Each gate must come after its drivers,
    and no flip-flop may read a flip-flop's `STATE` net but through a buffer. It can be pickled: to
    share the work, give each process some hundreds of neighbouring groups at a time.
    """

    def __init__(self, netlist: FaultNetlist, workload: Workload) -> None:
        self.netlist, self.workload = netlist, workload
        self.readings = len(workload.reads) * workload.lanes

    @cached_property
    def sound(self) -> Words:
        """What the circuit gives without a fault."""
        return self._seen(self.netlist.gates)

    def equivalent_faults(self, sites: Iterable[int]) -> list[list[StuckNet]]:
        """Both faults of each site, in groups whose members no workload can tell apart."""
        gates = self.netlist.gates
        readers = np.bincount(
            np.concatenate([
                gates[:, 2], gates[gates[:, 2] != gates[:, 3], 3],
                self.netlist.flops[:, :STATE].ravel(), self.workload.watched,
            ]),
            minlength=self.netlist.nets,
        )  # fmt: skip
        rows = gates.tolist()
        reader = {net: site for site, row in enumerate(rows) for net in row[2:]}
        groups = defaultdict(list)
        for fault in (StuckNet(int(site), level) for site in sites for level in (False, True)):
            site, level = fault
            while readers[net := rows[site][1]] == 1 and net in reader:
                op = rows[reader[net]][0]
                if op & ~1 not in (Op.BUF, Op.OR if level else Op.AND):
                    break
                site, level = reader[net], level ^ bool(op & 1)
            groups[site, level].append(fault)
        return [groups[last] for last in sorted(groups)]

    def differences(self, faults: Sequence[StuckNet]) -> Iterator[Words]:
        """For each fault in turn, the bits in which the circuit differs from `sound`."""
        for site, level in faults:
            gates = self.netlist.gates.copy()
            gates[site] = Op.BUF, gates[site, 1], level, level
            yield self._seen(gates) ^ self.sound

    def _seen(self, gates: Nets) -> Words:
        work, flops = self.workload, self.netlist.flops
        values = zeroed_values(self.netlist.nets, work.values.shape[2])
        values[ONE], values[flops[:, STATE]] = ALL, levels(work.state)
        seen = _run(gates, flops, values, work.driven, work.values, work.watched, work.reads)
        bits = lane_bits(seen.reshape(-1, values.shape[1]), work.lanes).T
        bits = bits.reshape(len(work.watched), self.readings)
        bits = np.pad(bits, ((0, 0), (0, -self.readings % LANES)))
        return np.ascontiguousarray(np.packbits(bits, axis=1, bitorder="little")).view("<u8")


@njit(cache=True)
def _run(
    gates: Nets, flops: Nets, values: Words, driven: Nets, given: Words, watched: Nets,
    reads: Integers,
) -> Words:  # fmt: skip
    seen, read = np.zeros((len(watched), len(reads), values.shape[1]), np.uint64), 0
    for now in range(reads[-1] + 1):
        values[driven] = given[now]
        settle(gates, values)
        if reads[read] == now:
            seen[:, read] = values[watched]
            read += 1
        clock(flops, values)
    return seen
