"""The classes that a circuit gives under each single stuck net, by the fastest way that it has."""

from collections.abc import Iterator, Sequence

import numpy as np

from evolith.flows.coded_examples import CodedExamples
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.port import Integers
from evolith.sim.stuck_chips import StuckChips
from evolith.sim.workload import StuckNet

_CHUNKS = 32


def chunks_of(targets: Integers, at_once: int = 0) -> list[list[int]]:
    """Of up to `at_once`, if the simulator runs so many side by side."""
    size = at_once or max(1, -(-len(targets) // _CHUNKS))
    return [targets[first : first + size].tolist() for first in range(0, len(targets), size)]


def stuck_chunks(circuit: CircuitUnderTest, examples: CodedExamples) -> list[list[list[StuckNet]]]:
    """Each holds groups of equivalent faults. A device is given every fault alone."""
    sites = np.flatnonzero(circuit.exposed)
    apart = np.array([_needs_device(circuit, site) for site in sites.tolist()])
    chunks = StuckChips(circuit.harness, examples.runs or examples.codes).batches(sites[~apart])
    return chunks + [
        [[StuckNet(site, level)] for site in chunk for level in (False, True)]
        for chunk in chunks_of(sites[apart], circuit.chips_at_once // 2)
    ]


def stuck_classes(
    circuit: CircuitUnderTest, examples: CodedExamples, groups: Sequence[list[StuckNet]]
) -> Iterator[tuple[list[StuckNet], Integers]]:
    """Of one chunk: faults that decide alike, and their class for each example."""
    if _needs_device(circuit, groups[0][0].site):
        chips = [{site: level} for ((site, level),) in groups]
        return zip(groups, examples.classes_under(circuit, chips), strict=True)
    if not examples.runs:
        return StuckChips(circuit.harness, examples.codes).classes(groups)
    outputs = StuckChips(circuit.harness, examples.runs).classes(groups)
    return ((faults, examples.picked(each)) for faults, each in outputs)


def _needs_device(circuit: CircuitUnderTest, site: int) -> bool:
    return circuit.is_local or site < circuit.netlist.write_gates
