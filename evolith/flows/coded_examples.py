"""Labelled examples as a device is given them, whether it takes windows or a bare stream."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.decisions import CodedRuns
from evolith.errors import CheckError
from evolith.flows.beat_trial import BeatTrial
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.design import Design
from evolith.model.device import Device, DeviceOutputs
from evolith.model.netlist.faults import Faults
from evolith.model.port import Integers
from evolith.sim.harness import SimulatedDevice
from evolith.tools import progress


@dataclass(frozen=True)
class WindowEnds:
    """A streaming device with a set's runs at its input. A trainer names windows by their numbers,
    and gets the outputs at their ends, so it need not know of runs."""

    device: SimulatedDevice
    runs: CodedRuns

    def program(self, configuration: Sequence[int]) -> None:
        self.device.program(configuration)

    def run(self, codes: Integers) -> DeviceOutputs:
        return self.device.read(self.runs).at(codes)


class CodedExamples(NamedTuple):
    """`codes` has a row for each example, and is what `through(device)` runs. A streaming design's
    examples are windows in `runs`, and their codes are only their numbers there. If it finds
    events, they are the `beats` of some stretches of `data`, and it cannot be retrained on them."""

    data: Dataset
    codes: Integers
    y: Integers
    runs: CodedRuns | None = None  # shared by all subsets
    beats: BeatTrial | None = None

    @classmethod
    def of(cls, design: Design, data: Dataset) -> Self:
        if design.events:
            beats = BeatTrial.of(design, data)
            return cls(data, np.arange(len(beats.y)), beats.y, beats.runs, beats)
        y = data.class_indices(design.labels)
        if design.has_state:
            return cls(data, np.arange(len(data)), y, CodedRuns.of(design.scaling, data))
        return cls(data, design.scaling.codes(data.x), y)

    def subset(self, rows: Integers) -> "CodedExamples":
        return CodedExamples(self.data.subset(rows), self.codes[rows], self.y[rows], self.runs)

    def rows_of(self, work: Callable[[Integers], Integers]) -> Integers:
        """A row for each example, from a function such as `Design.classify`."""
        return self.picked(self.runs.read(work)) if self.runs else work(self.codes)

    def picked(self, outputs: Integers) -> Integers:
        """A row for each example, from one for each window of `runs`."""
        return self.beats.classes(outputs) if self.beats else outputs[self.codes]

    def through(self, device: SimulatedDevice) -> Device:
        return WindowEnds(device, self.runs) if self.runs else device

    def classes_on(self, device: SimulatedDevice) -> Integers:
        return self.through(device).run(self.codes).classes

    def classes_under(
        self, circuit: CircuitUnderTest, chips: Sequence[Faults]
    ) -> Iterator[Integers]:
        """On each of these faulty chips, with the design's own configuration."""
        with circuit.device() as device:
            if self.runs:
                yield from map(self.picked, device.classes_under(chips, self.runs))
                return
            for faults in chips:
                device.inject(faults)
                yield self.classes_on(device)

    def checked_on(self, circuit: CircuitUnderTest) -> Integers:
        """The model's classes, which the gates must give too."""
        classes = self.rows_of(circuit.design.classify)
        with progress.task("Checking the sound gates"):
            (found,) = self.classes_under(circuit, [{}])
            if not np.array_equal(found, classes):
                raise CheckError("without faults, the netlist gives another class than the model")
        return classes
