"""One run of a netlist from power-up, with 64 successive clocks in the lanes of a word."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from evolith.model.netlist.gates import Netlist
from evolith.model.port import Bits
from evolith.sim.activity import Activity, GlitchSample
from evolith.sim.gates import ALL, LANES, GateSimulator, Words, pack_lanes
from evolith.sim.glitches import Ticks
from evolith.tools import progress

_NEXT, _LAST = np.uint64(1), np.uint64(LANES - 1)


@dataclass(frozen=True, kw_only=True)
class OneRun:
    netlist: Netlist
    initial: Bits  # of each flip-flop
    inputs: Mapping[str, Bits]  # clocks × bits; other inputs stay low
    clocks: int

    def blocks(self) -> Iterator[Words]:
        """Every net's settled values, a word for each 64 clocks."""
        simulator, (data, states) = GateSimulator(self.netlist), self.netlist.flops.T
        values, first_state = simulator.values[:, 0], self.initial.astype(np.uint64)
        for first in range(0, self.clocks, LANES):
            for port, bits in self.inputs.items():
                block = bits[first : first + LANES]
                simulator.drive(port, pack_lanes(np.pad(block, ((0, LANES - len(block)), (0, 0)))))
            # Each lane takes its state from the lane before, so each pass puts one more lane right.
            state = first_state
            while True:
                values[states] = state
                simulator.settle()
                state = values[data] << _NEXT | first_state
                if np.array_equal(state, values[states]):
                    break
            first_state = values[data] >> _LAST
            yield values.copy()

    def each_clock(self) -> Iterator[Words]:
        """Every net's settled value, in the lowest bit."""
        lanes = (block >> np.uint64(lane) for block in self.blocks() for lane in range(LANES))
        return (values for _, values in zip(range(self.clocks), lanes, strict=False))

    def activity(self, start: int, delays: Ticks | None) -> Activity:
        """Averages for a clock, from the clock `start` on. With `delays`, glitches count."""
        toggles, high = np.zeros((2, self.netlist.nets), np.int64)
        glitches = GlitchSample(self.netlist, delays)
        carried = np.zeros(self.netlist.nets, np.uint64)
        with progress.task("Simulating the gates", self.clocks) as advance:
            for first, values in zip(range(0, self.clocks, LANES), self.blocks(), strict=True):
                counted = _lanes_below(self.clocks - first) & ~_lanes_below(start - first)
                changes = (values ^ (values << _NEXT | carried)) & counted
                toggles += np.bitwise_count(changes)
                high += np.bitwise_count(values & counted)
                glitches.offer(values ^ changes, values)
                carried = values >> _LAST
                advance(min(LANES, self.clocks - first))
        count = self.clocks - start
        return Activity(toggles=(toggles + glitches.total()) / count, high=high / count, cycles=1)


def _lanes_below(lane: int) -> np.uint64:
    return ALL if lane >= LANES else np.uint64((1 << max(lane, 0)) - 1)
