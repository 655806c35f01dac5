"""How often each net switches while a netlist works on real examples."""

import heapq
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.errors import CheckError
from evolith.model.netlist.gates import Netlist
from evolith.model.port import Bits, Integers
from evolith.sim.gates import ALL, LANES, GateSimulator, Words, ones, pack_lanes, unpack_lanes
from evolith.sim.glitches import Ticks, TimedSimulator
from evolith.tools import cache, progress

TIMED_CYCLES = 96  # of 64 lanes each
_PATIENCE = 1000  # clocks without a transfer, beyond the stated latency
_LONGEST_WAIT = 1024  # idle clocks in a row that a `LaneInputs` keeps
_WORTH_CACHING = 20_000  # gates
_FILLING = 4  # examples, after which a circuit's stages are full


@dataclass(frozen=True)
class LaneInputs:
    """What the input `nets` held in each cycle after reset, in every lane."""

    nets: list[int] = field(default_factory=list)
    warm_up: list[Words] = field(default_factory=list)
    counted: list[Words] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Activity:
    """Averages for one decision, over the clocks in which the circuit is not idle."""

    toggles: NDArray[np.float64]  # for each net
    high: NDArray[np.float64]  # the share of clocks in which each net is 1
    cycles: float
    stimulus: LaneInputs = field(default_factory=LaneInputs)
    idle: "Activity | None" = None  # the other clocks, in which no flip-flop changes

    def whole(self) -> "Activity":
        """Over all clocks."""
        if not (idle := self.idle):
            return self
        cycles = self.cycles + idle.cycles
        high = (self.high * self.cycles + idle.high * idle.cycles) / cycles
        toggles = self.toggles + idle.toggles
        return replace(self, toggles=toggles, high=high, cycles=cycles, idle=None)


class Throughput(NamedTuple):
    """Of a circuit that is always offered a beat, and whose results are taken at once."""

    cycles: float  # for one example
    longest_gap: int  # in clocks between two beats; beats that come no closer never wait


def throughput(netlist: Netlist, frame: Bits, *, latency: int) -> Throughput:
    """`frame` is beats × bits. It is given again and again, until every stage is full."""
    simulator, taken, cycle = GateSimulator(netlist), [0], 0
    payloads = pack_lanes(np.broadcast_to(frame, (LANES, *frame.shape)))
    simulator.reset()
    simulator.drive("o__ready", True)
    simulator.drive("i__valid", True)
    while len(taken) <= 2 * _FILLING * len(frame):
        simulator.drive("i__payload", payloads[(len(taken) - 1) % len(frame)])
        simulator.settle()
        cycle += 1
        if simulator.read("i__ready").all():
            taken.append(cycle)
        if cycle - taken[-1] > latency + _PATIENCE:
            raise CheckError("the synthesized netlist hung")
        simulator.clock()
    cycles = (taken[-1] - taken[_FILLING * len(frame)]) / _FILLING
    return Throughput(cycles, int(np.diff(taken).max()))


def stream_activity(
    netlist: Netlist,
    frames: Bits,
    classes: Integers,
    *,
    latency: int,
    gaps: Sequence[float] | None = None,
    delays: Ticks | None = None,
) -> Activity:
    """Run `frames` (examples × beats × bits) through the netlist, in order and in a ring.

    Each lane takes a stretch of the ring, and counting starts only once its pipeline is full,
    so no toggle is due to reset. Every result must equal `classes`. `gaps` has the clocks
    that pass before each beat of a frame is due; without it, beats come back to back. With
    `delays`, glitches count.
    """
    share, starts = _stretches(len(frames))
    simulator = GateSimulator(netlist)
    counter = _Counter(simulator, delays)
    simulator.reset()
    simulator.drive("o__ready", True)
    example = beat = received = quiet = 0
    counted, source = range(0), _Source(simulator)

    with progress.task("Simulating the gates", share + _FILLING) as advance:
        while not counted or received <= counted.stop:
            if offering := source.is_due:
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
            counter.observe(counts=current in counted, clocks=source.advance())

            quiet += 1
            if taken:
                example, beat = divmod(example * len(payloads) + beat + 1, len(payloads))
                quiet = 0
                source.due += gaps[beat] if gaps else 0
            if simulator.read("o__valid").any():
                wanted = classes[(starts + received) % len(frames)]
                if not np.array_equal(unpack_lanes(simulator.read("o__payload")), wanted):
                    raise CheckError("the synthesized netlist gives another class than the model")
                received, quiet = received + 1, 0
                advance(1)
            if quiet > latency + _PATIENCE:
                raise CheckError("the synthesized netlist hung")
            simulator.clock()
    return counter.per_decision(share, sum(gaps or ()))


def run_activity(
    netlist: Netlist,
    samples: Bits,
    results: Bits,
    *,
    warm_up: int,
    delays: Ticks | None,
    gap: float = 0,
) -> Activity:
    """Give each lane a run of its own from reset. A sample is due every `gap` clocks.

    `samples` and the `results` that must come of them are lanes × beats × bits. Averages are for
    one result, after the first `warm_up`, during which the state settles.
    """
    given, wanted = pack_lanes(samples), pack_lanes(results)
    simulator = GateSimulator(netlist)
    counter = _Counter(simulator, delays)
    simulator.reset()
    simulator.drive("o__ready", True)
    source = _Source(simulator)
    sent = received = quiet = 0
    with progress.task("Simulating the gates", len(wanted)) as advance:
        while received < len(wanted):
            if offering := source.is_due:
                simulator.drive("i__payload", given[sent % len(given)])
            simulator.drive("i__valid", offering)
            simulator.settle()
            counter.observe(counts=received >= warm_up, clocks=source.advance())
            if offering and simulator.read("i__ready").all():
                sent, source.due = sent + 1, source.due + gap
            quiet += 1
            if simulator.read("o__valid").any():
                if not np.array_equal(simulator.read("o__payload"), wanted[received]):
                    raise CheckError("the synthesized netlist gives another result than the model")
                received, quiet = received + 1, 0
                advance(1)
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
    counter.idle_port = None  # every vector counts alike
    if "rst" in netlist.inputs:
        simulator.reset()
    for step in range(-warm_up, share):
        for port, vectors in stimulus.items():
            simulator.drive(port, pack_lanes(vectors[(starts + step) % count]))
        simulator.settle()
        counter.observe(counts=step >= 0)
        simulator.clock()
    return counter.per_decision(share)


class _Source:
    """Keeps the time for whatever offers beats."""

    def __init__(self, simulator: GateSimulator) -> None:
        self.values, self.flops = simulator.values, simulator.netlist.flops
        self.now, self.due = 0, 0.0

    @property
    def is_due(self) -> bool:
        return self.now >= round(self.due)

    def advance(self) -> int:
        """The clocks that the settled circuit stays as it is: one, or, if no flip-flop would
        change, all until the next beat. So waiting costs no time, however fast the clock."""
        clocks = max(round(self.due) - self.now, 1)
        if clocks > 1 and not np.array_equal(*self.values[self.flops.T]):
            clocks = 1
        self.now += clocks
        return clocks


def _stretches(count: int) -> tuple[int, Integers]:
    """How many of a ring's items each lane takes, and where it starts."""
    return -(-count // LANES), np.arange(LANES) * count // LANES


class GlitchSample:
    """Counts glitches in a sample of the cycles, and none without `delays`.

    The sample favours busy cycles and is weighted to be unbiased (priority sampling, after
    Duffield, Lund and Thorup), so a rare cycle that does all the work is not missed.
    """

    def __init__(self, netlist: Netlist, delays: Ticks | None) -> None:
        self.netlist, self.delays = netlist, delays
        self.random, self.offered = random.Random(0), 0
        self.sample: list[tuple[float, int, int, Words, Words]] = []

    def offer(self, before: Words, after: Words) -> None:
        """A cycle, by every net's settled values."""
        self.offered += 1
        if self.delays is not None and (busy := int(np.bitwise_count(before ^ after).sum())):
            priority = busy / (1 - self.random.random())
            heapq.heappush(self.sample, (priority, self.offered, busy, before, after))
            if len(self.sample) > TIMED_CYCLES + 1:
                heapq.heappop(self.sample)

    def total(self) -> NDArray[np.float64]:
        """For each net, over all cycles and lanes."""
        if self.delays is None:
            return np.zeros(self.netlist.nets)
        threshold = heapq.heappop(self.sample)[0] if len(self.sample) > TIMED_CYCLES else 0
        cycles = [(max(1, threshold / busy), *states) for _, _, busy, *states in self.sample]
        count = partial(_glitches, self.netlist, self.delays, cycles)
        if len(self.netlist.gates) < _WORTH_CACHING:
            return count()
        # Another clock usually changes only the idle cycles, which are never in the sample.
        parts = self.netlist.gates, self.delays, *chain(*cycles)
        return cache.remembered("glitches", (np.asarray(each).tobytes() for each in parts), count)


def _glitches(netlist: Netlist, delays: Ticks, cycles: Sequence[Any]) -> NDArray[np.float64]:
    """Each cycle is its weight, and the states before and after it."""
    glitches, simulator = np.zeros(netlist.nets), TimedSimulator(netlist.gates, delays)
    with progress.task("Counting glitches", len(cycles)) as advance:
        for weight, before, after in cycles:
            timed = simulator.toggles(before, after)
            glitches += (timed - np.bitwise_count(before ^ after)) * weight
            advance(1)
    return glitches


@njit(cache=True)
def _add_ones(totals: NDArray[Any], words: Words, lanes: np.uint64, weight: float) -> None:
    """In one pass, where NumPy would take four."""
    for net in range(len(words)):
        totals[net] += ones(words[net] & lanes) * weight


class _Counter:
    """Counts settled toggles in every cycle, and glitches in a sample of the cycles."""

    def __init__(self, simulator: GateSimulator, delays: Ticks | None) -> None:
        self.glitches = GlitchSample(simulator.netlist, delays)
        self.values = simulator.values[:, 0]
        self.previous = self.values.copy()
        self.toggles, self.high = np.zeros((2, len(self.values)), np.int64)
        self.idle_port = simulator.netlist.outputs.get("idle")
        self.idle_high = np.zeros(len(self.values))
        self.busy_cycles = self.idle_cycles = 0  # summed over the lanes
        self.cycles = 0
        self.inputs = np.concatenate(list(simulator.netlist.inputs.values()))
        self.stimulus = LaneInputs(self.inputs.tolist())

    def observe(self, *, counts: bool, clocks: int = 1) -> None:
        """Of a state that lasts so many `clocks`. A circuit without the output `idle` is taken to
        be idle in a state that lasts."""
        current = self.values.copy()
        if counts or not self.cycles:
            cycles = self.stimulus.counted if counts else self.stimulus.warm_up
            cycles += [current[self.inputs]] * (min(clocks, _LONGEST_WAIT) if counts else 1)
        if counts:
            idle = ALL * np.uint64(clocks > 1)
            if self.idle_port is not None and clocks == 1:
                idle = current[self.idle_port[0]]
            _add_ones(self.toggles, current ^ self.previous, ALL, 1)
            if ~idle:
                _add_ones(self.high, current, ~idle, 1)
                self.busy_cycles += LANES - int(idle).bit_count()
            if idle:
                _add_ones(self.idle_high, current, idle, float(clocks))
                self.idle_cycles += int(idle).bit_count() * clocks
            self.cycles += 1
            self.glitches.offer(self.previous, current)
        self.previous = current

    def per_decision(self, decisions: int, period: float = 0) -> Activity:
        """A `period` in clocks sets the idle ones exactly, which a few decisions do not."""
        counted = LANES * decisions
        high, cycles = self.high / self.busy_cycles, self.busy_cycles / counted
        idle = Activity(
            toggles=np.zeros(len(high)),
            high=self.idle_high / self.idle_cycles if self.idle_cycles else high,
            cycles=period - cycles if period else self.idle_cycles / counted,
        )
        return Activity(
            toggles=(self.toggles + self.glitches.total()) / counted,
            high=high,
            cycles=cycles,
            idle=idle if idle.cycles > 1e-9 * cycles else None,
            stimulus=self.stimulus,
        )
