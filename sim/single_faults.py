"""One stuck net at a time, on any `FaultNetlist`. It knows nothing of designs."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from evolith.model.netlist.faults import FaultNetlist
from evolith.sim import fault_cones, fault_lanes, fault_order
from evolith.sim.gates import LANES, Words
from evolith.sim.workload import StuckNet, Workload

__all__ = ["SingleFaultSimulator", "StuckNet", "Workload"]

_MOST_WORDS = 2**25  # of results and states at a time, which is 256 MB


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
    share the work, give each process `at_once` neighbouring groups at a time.

    A workload that fills a word is run by `fault_cones`, and one of fewer lanes by `fault_lanes`.
    """

    def __init__(self, netlist: FaultNetlist, workload: Workload) -> None:
        self.netlist, self.workload = netlist, workload
        self.readings = len(workload.reads) * workload.lanes
        self._sound: Words | None = None
        words = int(np.prod(workload.result_shape))
        if workload.lanes < LANES:
            self._simulate, most = fault_lanes.differences_in_lanes, fault_lanes.AT_ONCE
        else:
            self._simulate, most = fault_cones.differences_in_cones, fault_cones.AT_ONCE
            words += len(netlist.flops) * fault_cones.row_words(workload.lanes)
        self.at_once = min(max(_MOST_WORDS // words, LANES - 1), most)  # faults that share a pass

    @property
    def sound(self) -> Words:
        """What the circuit gives without a fault."""
        if self._sound is None:
            self._pass([])
        assert self._sound is not None
        return self._sound

    def equivalent_faults(self, sites: Iterable[int]) -> list[list[StuckNet]]:
        """Both faults of each site, in groups whose members no workload can tell apart.
        `differences` is fastest in this order, in which neighbours break the same logic."""
        return fault_order.equivalent_faults(self.netlist, self.workload.watched, sites)

    def differences(self, faults: Sequence[StuckNet]) -> Iterator[Words]:
        """For each fault in turn, the bits in which the circuit differs from `sound`."""
        for first in range(0, len(faults), self.at_once):
            yield from self._pass(faults[first : first + self.at_once])

    def _pass(self, faults: Sequence[StuckNet]) -> Words:
        rows = np.array(faults, np.int64).reshape(-1, 2)
        found = self._simulate(self.netlist, self.workload, rows)
        self._sound = found[-1].copy()
        return found[:-1]
