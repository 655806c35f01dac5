"""How often each net switches while a netlist works on real examples."""

import heapq
import random
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from evolith.errors import CheckError
from evolith.model.netlist.gates import Netlist
from evolith.model.port import Bits, Integers
from evolith.sim.gates import LANES, GateSimulator, Words, pack_lanes, unpack_lanes
from evolith.sim.glitches import Ticks, timed_toggles

TIMED_CYCLES = 96  # of 64 lanes each
_PATIENCE = 1000  # clocks without a transfer, beyond the stated latency


@dataclass(frozen=True)
class Stimulus:
    """What the input `nets` held in each cycle after reset, in every lane."""

    nets: list[int] = field(default_factory=list)
    warm_up: list[Words] = field(default_factory=list)
    counted: list[Words] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Activity:
    """Averages for one decision."""

    toggles: NDArray[np.float64]  # for each net
    high: NDArray[np.float64]  # the share of clocks in which each net is 1
    cycles: float
    stimulus: Stimulus = field(default_factory=Stimulus)


def stream_activity(
    netlist: Netlist,
    frames: Bits,
    classes: Integers,
    *,
    latency: int,
    back_to_back: bool,
    delays: Ticks | None = None,
) -> Activity:
    """Run `frames` (examples × beats × bits) through the netlist, in order and in a ring.

    Each lane takes a stretch of the ring, and counting starts only once its pipeline is full,
    so no toggle is due to reset. Every result must equal `classes`. Unless `back_to_back`, an
    example waits for the result of the one before. With `delays`, glitches count.
    """
    share, starts = _stretches(len(frames))
    simulator = GateSimulator(netlist)
    counter = _Counter(simulator, delays)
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


def run_activity(
    netlist: Netlist, samples: Bits, results: Bits, *, warm_up: int, delays: Ticks | None
) -> Activity:
    """Give each lane a run of its own from reset, as fast as the netlist takes it.

    `samples` and the `results` that must come of them are lanes × beats × bits. Averages are for
    one result, after the first `warm_up`, during which the state settles.
    """
    given, wanted = pack_lanes(samples), pack_lanes(results)
    simulator = GateSimulator(netlist)
    counter = _Counter(simulator, delays)
    simulator.reset()
    simulator.drive("o__ready", True)
    simulator.drive("i__valid", True)
    sent = received = quiet = 0
    while received < len(wanted):
        simulator.drive("i__payload", given[sent % len(given)])
        simulator.settle()
        counter.observe(counts=received >= warm_up)
        sent += bool(simulator.read("i__ready").all())
        quiet += 1
        if simulator.read("o__valid").any():
            if not np.array_equal(simulator.read("o__payload"), wanted[received]):
                raise CheckError("the synthesized netlist gives another result than the model")
            received, quiet = received + 1, 0
        if quiet > _PATIENCE:
            raise CheckError("the synthesized netlist hung")
        simulator.clock()
    return counter.per_decision(len(wanted) - warm_up)


def vector_activity(
    netlist: Netlist, stimulus: Mapping[str, Bits], *, warm_up: int, delays: Ticks | None
) -> Activity:
    """Apply one vector a clock, in a ring. `stimulus` is vectors × bits for each input port;
    other inputs stay low. Averages are for one vector, after `warm_up` uncounted clocks."""
    count = len(next(iter(stimulus.values())))
    share, starts = _stretches(count)
    simulator = GateSimulator(netlist)
    counter = _Counter(simulator, delays)
    if "rst" in netlist.inputs:
        simulator.reset()
    for step in range(-warm_up, share):
        for port, vectors in stimulus.items():
            simulator.drive(port, pack_lanes(vectors[(starts + step) % count]))
        simulator.settle()
        counter.observe(counts=step >= 0)
        simulator.clock()
    return counter.per_decision(share)


def _stretches(count: int) -> tuple[int, Integers]:
    """How many of a ring's items each lane takes, and where it starts."""
    return -(-count // LANES), np.arange(LANES) * count // LANES


class _Counter:
    """Counts settled toggles in every cycle, and glitches in a sample of the cycles.

    The sample favours busy cycles and is weighted to be unbiased (priority sampling, after
    Duffield, Lund and Thorup), so a rare cycle that does all the work is not missed.
    """

    def __init__(self, simulator: GateSimulator, delays: Ticks | None) -> None:
        self.gates, self.delays = simulator.netlist.gates, delays
        self.values = simulator.values[:, 0]
        self.previous = self.values.copy()
        self.toggles, self.high = np.zeros((2, len(self.values)), np.int64)
        self.cycles = 0
        self.inputs = np.concatenate(list(simulator.netlist.inputs.values()))
        self.stimulus = Stimulus(self.inputs.tolist())
        self.random = random.Random(0)
        self.sample: list[tuple[float, int, int, Words, Words]] = []

    def observe(self, *, counts: bool) -> None:
        current = self.values.copy()
        if counts or not self.cycles:
            cycles = self.stimulus.counted if counts else self.stimulus.warm_up
            cycles.append(current[self.inputs])
        if counts:
            toggles = np.bitwise_count(current ^ self.previous)
            self.toggles += toggles
            self.high += np.bitwise_count(current)
            self.cycles += 1
            if self.delays is not None and (busy := int(toggles.sum())):
                priority = busy / (1 - self.random.random())
                heapq.heappush(self.sample, (priority, self.cycles, busy, self.previous, current))
                if len(self.sample) > TIMED_CYCLES + 1:
                    heapq.heappop(self.sample)
        self.previous = current

    def per_decision(self, decisions: int) -> Activity:
        return Activity(
            toggles=(self.toggles + self._glitches()) / (LANES * decisions),
            high=self.high / (LANES * self.cycles),
            cycles=self.cycles / decisions,
            stimulus=self.stimulus,
        )

    def _glitches(self) -> NDArray[np.float64]:
        glitches = np.zeros(len(self.values))
        if self.delays is None:
            return glitches
        threshold = heapq.heappop(self.sample)[0] if len(self.sample) > TIMED_CYCLES else 0
        for _, _, busy, before, after in self.sample:
            timed = timed_toggles(self.gates, self.delays, before, after)
            glitches += (timed - np.bitwise_count(before ^ after)) * max(1, threshold / busy)
        return glitches
