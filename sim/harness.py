"""How a simulated device is driven, so that every simulator gives the same bits.

Each example starts from the state after reset, with the configuration kept. If a stage has
state, the example before it runs first, so that a fault that stops state from clearing shows.
Beats go in, and the result is read, at the clocks at which a sound circuit takes and gives them.

A streaming design's example is a run. It too starts from the state after reset, and its samples
come at the steady `Pace` of a sound circuit. Between samples the payload holds still.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evolith.data.decisions import CodedRuns
from evolith.errors import CheckError, InputError
from evolith.model.design import Design
from evolith.model.device import NO_ANSWER, DeviceOutputs
from evolith.model.netlist.faults import INTERFACE, STATE, FaultNetlist, Faults, Flags
from evolith.model.netlist.gates import ONE
from evolith.model.port import Bits, Integers
from evolith.model.stage import Register
from evolith.sim.faulty import clock, levels, numbers, zeroed_values
from evolith.sim.gates import ALL, Words, settle

_PATIENCE = 10_000_000  # clocks for two examples


class ClockPattern(NamedTuple):
    """The result is read in the last clock, and the votes in the one before."""

    beats: list[int]  # for each clock, the beat that is offered, or -1
    starts: int  # the first clock of the example that counts
    features_at: int


class Pace(NamedTuple):
    """Of a streaming design, in clocks. The last two count from the clock that offers a sample."""

    period: int  # from one sample to the next
    taps_at: int
    latency: int  # at which the result is read

    @property
    def moments(self) -> list[int]:
        """The taps' clock, and then the result's if that is another."""
        return sorted({self.taps_at, self.latency})


@dataclass(frozen=True)
class Harness:
    design: Design
    netlist: FaultNetlist

    @cached_property
    def frames(self) -> int:
        """How many examples run for one result."""
        working = self.netlist.flop_sites[self.netlist.configuration_flops :]
        return 1 if self.netlist.within([INTERFACE])[working].all() else 2

    @cached_property
    def schedule(self) -> ClockPattern:
        netlist, length = self.netlist, self.design.takes.samples or 1
        values = self.fresh_values(1)
        beats: list[int] = []
        sent = received = features_at = 0
        while received < self.frames:
            if len(beats) == _PATIENCE:
                raise CheckError("the synthesized netlist hung")
            offering = sent < (received + 1) * length
            beats.append(sent if offering else -1)
            values[netlist.inputs["i__valid"]] = ALL * np.uint64(offering)
            if self.design.takes.is_stream:
                values[netlist.inputs["i__payload"][-1]] = ALL * np.uint64((sent + 1) % length == 0)
            settle(netlist.gates[: netlist.late], values)
            if "handshake" not in netlist.taps:
                features_at = len(beats) - 2
            elif values[netlist.taps["handshake"]].all():
                features_at = len(beats) - 1
            sent += offering and bool(values[netlist.outputs["i__ready"]].all())
            received += bool(values[netlist.outputs["o__valid"]].all())
            clock(netlist.flops, values)
        return ClockPattern(beats, beats.index((self.frames - 1) * length), features_at)

    @cached_property
    def pace(self) -> Pace:
        """A sample every clock if the circuit can take that, or else each after the last result."""
        clocks = 2 * self.design.latency + 2
        _, handed, given = self._handshakes([True] + [False] * clocks)
        if not given:
            raise CheckError("the synthesized netlist hung")
        for period in (1, given[0] + 1):
            offered = range(0, period * (clocks if period == 1 else 3), period)
            moves = self._handshakes([now in offered for now in range(offered.stop + clocks)])
            delays = 0, handed[0], given[0]
            if moves == [[now + delay for now in offered] for delay in delays]:
                return Pace(period, handed[0], given[0])
        raise CheckError("the synthesized netlist does not take its samples at a steady pace")

    def _handshakes(self, offers: list[bool]) -> list[list[int]]:
        """The clocks at which a sound circuit takes a sample, gives its classifier the features,
        and gives a result."""
        netlist, values = self.netlist, self.fresh_values(1)
        taken = np.concatenate([netlist.inputs["i__valid"], netlist.outputs["i__ready"]])
        given = netlist.outputs["o__valid"]
        moves: list[list[int]] = [[], [], []]
        for now, is_offered in enumerate(offers):
            values[netlist.inputs["i__valid"]] = ALL * np.uint64(is_offered)
            settle(netlist.gates, values)
            for n, nets in enumerate((taken, netlist.taps.get("handshake", given), given)):
                moves[n] += [now] * bool(values[nets].all())
            clock(netlist.flops, values)
        return moves

    @cached_property
    def registers(self) -> list[Register]:
        return self.design.registers()

    @cached_property
    def trained_values(self) -> list[int]:
        return [register.value for register in self.registers]

    def fresh_values(self, words: int) -> Words:
        """Every net after reset, with the sink ready."""
        values = zeroed_values(self.netlist.nets, words)
        values[[ONE, *self.netlist.inputs["o__ready"]]] = ALL
        values[self.netlist.flops[:, STATE]] = levels(self.netlist.after_reset)
        return values

    def payloads(self, codes: Integers) -> Bits:
        """Examples × the schedule's beats × bits."""
        frames = self.design.takes.to_bits(codes)
        return frames if self.frames == 1 else np.hstack([np.roll(frames, 1, axis=0), frames])

    def outputs(self, valid: Flags, payload: Flags, votes: Flags, features: Flags) -> DeviceOutputs:
        """From the wires, each as examples × bits."""
        words, start = [], 0
        for word in self.design.classifier.takes.words if features.shape[1] else ():
            pattern = numbers(features[:, start : start + word.bits])
            words.append(((pattern - word.low) & (1 << word.bits) - 1) + word.low)
            start += word.bits
        codes = np.array(words, np.int64).reshape(-1, len(valid)).T
        return DeviceOutputs(self.classes(valid, payload), votes, codes)

    @staticmethod
    def classes(valid: Flags, payload: Flags) -> Integers:
        return np.where(valid[:, 0], numbers(payload), NO_ANSWER)


class SimulatedDevice(ABC):
    """A `Device` whose faults can be chosen."""

    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self._programmed = harness.trained_values

    def inject(self, faults: Faults) -> None:
        """Become a new chip with just these faults, holding the design's own configuration."""
        self._programmed = self.harness.trained_values
        self._renew(faults)

    def program(self, configuration: Sequence[int]) -> None:
        if len(configuration) != len(self._programmed):
            raise InputError(f"{len(configuration)} values for {len(self._programmed)} registers")
        pairs = enumerate(zip(configuration, self._programmed, strict=True))
        writes = [(address, value) for address, (value, held) in pairs if value != held]
        for address, value in writes:
            if not 0 <= value < 1 << self.harness.registers[address].bits:
                raise InputError(f"{value} does not fit {self.harness.registers[address].name}")
        self._programmed = list(configuration)
        if writes:
            self._write(writes)

    def read(self, runs: CodedRuns) -> DeviceOutputs:
        """Of a streaming design: a row for each window, from its last sample."""
        windows = [np.flatnonzero(runs.runs.run == run) for run in range(len(runs.codes))]
        parts = [
            self.run(codes).at(runs.runs.last[own])
            for codes, own in zip(runs.codes, windows, strict=True)
        ]
        joined = DeviceOutputs._make(map(np.concatenate, zip(*parts, strict=True)))
        return joined.at(np.concatenate(windows).argsort())

    def classes_under(self, chips: Sequence[Faults], runs: CodedRuns) -> Iterator[Integers]:
        """The classes that `read` gives on each of these chips. It is left as the last of them."""
        for faults in chips:
            self.inject(faults)
            yield self.read(runs).classes

    @abstractmethod
    def run(self, codes: Integers) -> DeviceOutputs: ...

    @abstractmethod
    def _renew(self, faults: Faults) -> None:
        """Reset without faults, stick the sites, and clock once with the write port at zero."""

    @abstractmethod
    def _write(self, writes: list[tuple[int, int]]) -> None:
        """One clock for each address and value, and one more with the write port at zero."""
