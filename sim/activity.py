"""How often each net switches while a classifier's netlist works on real examples."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evolith.errors import CheckError
from evolith.model.netlist import Netlist
from evolith.model.port import Bits, Integers
from evolith.sim.gates import LANES, GateSimulator, pack_lanes, unpack_lanes

_PATIENCE = 1000  # clocks without a transfer, beyond the stated latency


@dataclass(frozen=True, kw_only=True)
class Activity:
    """Averages for one decision."""

    toggles: NDArray[np.float64]  # for each net
    high: NDArray[np.float64]  # the share of clocks in which each net is 1
    cycles: float


def stream_activity(
    netlist: Netlist, frames: Bits, classes: Integers, *, latency: int, back_to_back: bool
) -> Activity:
    """Run `frames` (examples × beats × bits) through the netlist, in order and in a ring.

    Each lane takes a stretch of the ring, and counting starts only once its pipeline is full,
    so no toggle is due to reset. Every result must equal `classes`. Unless `back_to_back`, an
    example waits for the result of the one before.
    """
    share = -(-len(frames) // LANES)
    starts = np.arange(LANES) * len(frames) // LANES
    simulator = GateSimulator(netlist)
    counter = _Counter(simulator)
    simulator.reset()
    simulator.drive("o__ready", True)
    example = beat = received = quiet = 0
    counted = range(0)

    while not counted or received <= counted.stop:
        offering = back_to_back or received == example
        if offering:
            if beat == 0:
                payloads = pack_lanes(frames[(starts + example) % len(frames)])
            simulator.drive("i__payload", payloads[beat])
        simulator.drive("i__valid", offering)
        simulator.settle()
        taken = offering and bool(simulator.read("i__ready").all())
        if taken and beat == 0 and received and not counted:
            counted = range(example, example + share)
        # A decision's clocks run from its first beat up to the next decision's first beat.
        current = example if taken or beat else example - 1
        counter.observe(counts=current in counted)

        quiet += 1
        if taken:
            example, beat = divmod(example * len(payloads) + beat + 1, len(payloads))
            quiet = 0
        if simulator.read("o__valid").any():
            wanted = classes[(starts + received) % len(frames)]
            if not np.array_equal(unpack_lanes(simulator.read("o__payload")), wanted):
                raise CheckError("the synthesized netlist gives another class than the model")
            received, quiet = received + 1, 0
        if quiet > latency + _PATIENCE:
            raise CheckError("the synthesized netlist hung")
        simulator.clock()
    return counter.per_decision(share)


class _Counter:
    def __init__(self, simulator: GateSimulator) -> None:
        self.values = simulator.values
        self.previous = self.values.copy()
        self.toggles, self.high = np.zeros((2, len(self.values)), np.int64)
        self.cycles = 0

    def observe(self, *, counts: bool) -> None:
        if counts:
            self.toggles += np.bitwise_count(self.values ^ self.previous)[:, 0]
            self.high += np.bitwise_count(self.values)[:, 0]
            self.cycles += 1
        self.previous[:] = self.values

    def per_decision(self, decisions: int) -> Activity:
        return Activity(
            toggles=self.toggles / (LANES * decisions),
            high=self.high / (LANES * self.cycles),
            cycles=self.cycles / decisions,
        )
