"""A design's chips that have one stuck net each. They give the classes that its devices give."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from evolith.data.decisions import CodedRuns
from evolith.model.netlist.faults import ENABLE, RESET
from evolith.model.netlist.gates import ZERO
from evolith.model.port import Bits, Integers
from evolith.sim import fault_order
from evolith.sim.faulty import lane_bits, levels
from evolith.sim.gates import ALL, LANES, pack_lanes
from evolith.sim.harness import Harness
from evolith.sim.single_faults import SingleFaultSimulator
from evolith.sim.workload import StuckNet, Workload


class StuckChips:
    """`examples` are codes, or a streaming design's runs. The configuration stays as the design
    has it, so a fault of the write port needs a device."""

    def __init__(self, harness: Harness, examples: Integers | CodedRuns) -> None:
        netlist, self._harness, self._examples = harness.netlist, harness, examples
        flops = netlist.flops.copy()
        flops[: netlist.configuration_flops, [ENABLE, RESET]] = ZERO
        self._netlist = replace(netlist, flops=flops)
        self._result = np.concatenate([netlist.outputs["o__valid"], netlist.outputs["o__payload"]])

    def batches(self, sites: Iterable[int]) -> list[list[list[StuckNet]]]:
        """The groups of equivalent faults, in lists that `classes` takes in one pass."""
        groups = fault_order.equivalent_faults(self._netlist, self._result, sites)
        size = SingleFaultSimulator(self._netlist, next(self._workloads())[0]).at_once
        return [groups[first : first + size] for first in range(0, len(groups), size)]

    def classes(
        self, groups: Sequence[list[StuckNet]]
    ) -> Iterator[tuple[list[StuckNet], Integers]]:
        """The faults that give the same outputs, and their class for each example or window."""
        faults = [group[0] for group in groups]
        parts, examples, readings, first = [], [], [], 0
        for workload, own, read in self._workloads():
            simulator = SingleFaultSimulator(self._netlist, workload)
            parts.append(np.stack(list(simulator.differences(faults))) ^ simulator.sound)
            examples.append(own)
            readings.append(first + read)
            first += LANES * parts[-1].shape[2]
        order = np.concatenate(readings)[np.argsort(np.concatenate(examples))]
        alike: dict[bytes, list[StuckNet]] = defaultdict(list)  # as those that change nothing are
        for group, words in zip(groups, np.concatenate(parts, axis=2), strict=True):
            alike[words.tobytes()] += group
        for outputs, together in alike.items():
            words = np.frombuffer(outputs, np.uint64).reshape(len(self._result), -1)
            wires = lane_bits(words, first)[order]
            yield together, self._harness.classes(wires[:, :1], wires[:, 1:])

    def _workloads(self) -> Iterator[tuple[Workload, Integers, Integers]]:
        """Each with the examples that it decides, and their readings."""
        harness, examples = self._harness, self._examples
        if not isinstance(examples, CodedRuns):
            beats, numbers = np.array(harness.schedule.beats), np.arange(len(examples))
            last = np.array([len(beats) - 1])
            yield self._workload(harness.payloads(examples), beats, last), numbers, numbers
            return
        pace, runs = harness.pace, examples.runs
        alike = defaultdict(list)  # runs that are read at the same clocks go side by side
        order = np.lexsort((runs.last, runs.run))
        for windows in np.split(order, np.flatnonzero(np.diff(runs.run[order])) + 1):
            length = len(examples.codes[runs.run[windows[0]]])
            alike[length, runs.last[windows].tobytes()].append(windows)
        for (length, _), each in alike.items():
            windows = np.array(each)  # lanes × the windows of a run
            codes = (examples.codes[run] for run in runs.run[windows[:, 0]])
            payloads = np.stack([harness.design.takes.to_bits(run)[:, 0] for run in codes])
            clocks = pace.period * runs.last[windows[0]] + pace.latency
            reads, read = np.unique(clocks, return_inverse=True)
            sample, phase = np.divmod(np.arange(reads[-1] + 1), pace.period)
            beats = np.where((phase == 0) & (sample < length), sample, -1)
            readings = read * len(windows) + np.arange(len(windows))[:, None]
            yield self._workload(payloads, beats, reads), windows.ravel(), readings.ravel()

    def _workload(self, payloads: Bits, beats: Integers, reads: Integers) -> Workload:
        """`payloads` is lanes × beats × bits. In a clock whose beat is -1, the last holds still."""
        inputs, lanes = self._netlist.inputs, len(payloads)
        shown, rows = np.unique(2 * np.maximum.accumulate(beats) + (beats < 0), return_inverse=True)
        if lanes == 1:  # padding a long run to a word of lanes would take much memory
            packed = payloads[0, :, :, None].astype(np.uint64)
        else:
            packed = pack_lanes(np.pad(payloads, ((0, -lanes % LANES), (0, 0), (0, 0))))
        values = np.full((len(shown), 2 + packed.shape[1], packed.shape[2]), ALL)
        values[:, 1], values[:, 2:] = levels(shown % 2 == 0), packed[shown // 2]
        return Workload(
            driven=np.concatenate(
                [inputs[port] for port in ("o__ready", "i__valid", "i__payload")]
            ),
            values=values,
            lanes=lanes,
            state=self._netlist.after_reset,
            watched=self._result,
            reads=reads,
            rows=rows,
        )
