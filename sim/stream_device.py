"""The gate simulator as a device for a streaming design, whose examples are long runs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evolith.data.decisions import CodedRuns
from evolith.model.device import DeviceOutputs
from evolith.model.netlist.faults import STATE, Faults, Flags
from evolith.model.netlist.gates import Nets
from evolith.model.port import Integers
from evolith.sim.faulty import lane_bits, levels
from evolith.sim.gate_device import NO_NETS, WiredDevice
from evolith.sim.gates import LANES, Words, pack_lanes, settle
from evolith.sim.harness import Harness
from evolith.sim.lockstep import NEVER, Feed, Reads, Strikes, Trace, play


class Aftermath(NamedTuple):
    """Of one flip-flop's upsets. In each trial it flips once in every run."""

    classes: Integers  # trials × windows
    recovery: Integers  # trials × runs: samples until the state was sound again, or NEVER


class _Paused(NamedTuple):
    """A chip at the end of every window of a set, with a window in each lane."""

    runs: CodedRuns  # kept, so that no other takes its `id`
    values: list[Words]  # at each moment of `Pace.moments`


class StreamGateDevice(WiredDevice):
    """Training reads the same runs again and again. They are played once, and the simulation then
    stays at the windows' ends, for as long as nothing changes that the state depends on."""

    def __init__(self, harness: Harness) -> None:
        super().__init__(harness)
        netlist = self._netlist
        self._feed = Feed.of(harness)
        self._result = [netlist.outputs["o__valid"], netlist.outputs["o__payload"]]
        self._taps = [netlist.taps.get(name, NO_NETS) for name in ("votes", "features")]
        self._paused: dict[int, _Paused] = {}
        self._paused_under: tuple[Faults, bytes] | None = None

    def run(self, codes: Integers) -> DeviceOutputs:
        samples, ports = np.arange(len(codes)), self._result + self._taps
        moments = self._seen([codes], np.zeros_like(samples), samples, np.concatenate(ports))
        edges = np.cumsum([len(nets) for nets in ports[:-1]])
        result, taps = (np.split(moments[at], edges, axis=1) for at in (-1, 0))
        return self.harness.outputs(*result[:2], *taps[2:])

    def read(self, runs: CodedRuns) -> DeviceOutputs:
        early = {site: level for site, level in self._faults.items() if site < self._netlist.late}
        under = early, self._written[self._read_early].tobytes()
        if under != self._paused_under:
            self._paused, self._paused_under = {}, under
        if id(runs) not in self._paused:
            self._paused[id(runs)] = _Paused(runs, self._at_ends(runs))
        moments, windows = self._paused[id(runs)].values, len(runs.runs.last)
        for values in moments:
            values[self._held] = levels(self._written)
            settle(self._wiring.gates, values)
        return self.harness.outputs(
            *(lane_bits(moments[-1][nets], windows) for nets in self._result),
            *(lane_bits(moments[0][nets], windows) for nets in self._taps),
        )

    def classes_under(self, chips: Sequence[Faults], runs: CodedRuns) -> Iterator[Integers]:
        configurations = []
        for faults in chips:  # a fault in the write port can change the configuration
            self.inject(faults)
            configurations.append(self._written)
        trace = self._decided(chips, np.array(configurations), runs)
        return (self._classes(trace, chip) for chip in range(len(chips)))

    def upset(
        self, flops: Sequence[int], samples: Integers, runs: CodedRuns
    ) -> Iterator[Aftermath]:
        """A sound chip's flip-flops, each flipped alone before `samples`: trials × runs.

        A bit of the configuration is flipped from the start instead, and stays so.
        """
        netlist, held, period = self._netlist, len(self._held), self.harness.pace.period
        lanes = np.arange(len(flops))
        lanes += lanes // (LANES - 1) + 1  # the first of each word stays sound
        groups = lanes[-1] // LANES + 1
        flips = np.zeros((groups * LANES, len(netlist.flops)), bool)
        flips[lanes, flops] = True
        flips = np.tile(flips, (len(samples), 1))
        strikes = Strikes(flips, period * samples.repeat(groups, axis=0))
        configurations = netlist.after_reset[:held] ^ flips[:, :held]
        trace = self._decided([{}] * len(flips), configurations, runs, strikes)
        recovery = np.where(trace.recovery == NEVER, NEVER, -(-trace.recovery // period))
        recovery[flips[:, :held].any(axis=1)] = NEVER
        for chips in lanes[:, None] + groups * LANES * np.arange(len(samples)):
            classes = np.array([self._classes(trace, chip) for chip in chips])
            yield Aftermath(classes, recovery[chips])

    def _decided(
        self,
        chips: Sequence[Faults],
        configurations: Flags,
        runs: CodedRuns,
        strikes: Strikes | None = None,
    ) -> Trace:
        pace, watched = self.harness.pace, np.concatenate(self._result)
        reads = Reads(runs.runs.run, pace.period * runs.runs.last + pace.latency)
        return play(self._feed, chips, configurations, runs.codes, reads, watched, strikes)

    def _classes(self, trace: Trace, chip: int) -> Integers:
        wires = trace.of(chip)
        return self.harness.classes(wires[:, :1], wires[:, 1:])

    def _at_ends(self, runs: CodedRuns) -> list[Words]:
        inputs, found = self._netlist.inputs, []
        sources = np.hstack([self._working[:, STATE], inputs["i__valid"], inputs["i__payload"]])
        for bits in self._seen(runs.codes, runs.runs.run, runs.runs.last, sources):
            packed = pack_lanes(np.pad(bits, ((0, -len(bits) % LANES), (0, 0))).view(np.uint8))
            found.append(self.harness.fresh_values(packed.shape[1]))
            found[-1][sources] = packed
        return found

    def _seen(
        self, codes: Sequence[Integers], run: Integers, samples: Integers, watched: Nets
    ) -> list[Flags]:
        """At each moment of those samples, samples × nets."""
        pace = self.harness.pace
        clocks = np.add.outer(pace.moments, pace.period * samples)
        reads = Reads(np.tile(run, len(clocks)), clocks.ravel())
        trace = play(self._feed, [self._faults], self._written[None], codes, reads, watched)
        return np.split(trace.of(0), len(clocks))
