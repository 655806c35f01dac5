"""`faults FILE.v --single` against KyuPy, fault for fault, on generated gate-level netlists.

KyuPy parses the same file, takes its own functions for the cells, and is injected through
`inject_cb`. Every figure is worked out again from its outputs, in Python's integers.
It needs `pip install --no-deps kyupy lark-parser`.
"""

import json
import tempfile
from collections.abc import Iterator
from math import isclose
from pathlib import Path

import numpy as np
from kyupy import techlib, verilog
from kyupy.logic_sim import LogicSim

from benchmarks.common import run_evolith, show
from benchmarks.gate_circuits import CELLS, GateCircuit, accumulator, alu, multiplier

VECTORS, RESET_CLOCKS = 256, 2
FAULTS_AT_ONCE = 512
# KyuPy's own DFFR_X1 resets only at a clock's edge.
_FLOP = "DFFR_X1 input(D,RN,CK) output(Q) DR=AND2(D,RN) S=DFF(DR,CK) Q=AND2(S,RN) ;\n"

Fault = tuple[str, int]


def stimulus(circuit: GateCircuit) -> dict[str, np.ndarray]:
    """Clocks × bits for each input. A reset comes at the start, and once more on the way."""
    rng, clocks = np.random.default_rng(0), VECTORS + RESET_CLOCKS * circuit.is_clocked
    bits = {port: rng.integers(2, size=(clocks, len(n))) for port, n in circuit.inputs.items()}
    if circuit.is_clocked:
        bits["rst_n"][:] = 1
        bits["rst_n"][[*range(RESET_CLOCKS), 100]] = 0
        del bits["clk"]
    return bits


def numbers(bits: np.ndarray) -> np.ndarray:
    """From ... × bits, as Python's integers."""
    octets = np.packbits(bits, axis=-1, bitorder="little").astype(object)
    return sum(octets[..., n] << 8 * n for n in range(octets.shape[-1]))


class Reference:
    def __init__(self, path: Path, circuit: GateCircuit, bits: dict[str, np.ndarray]) -> None:
        library = techlib.TechLib(_FLOP)
        library.cells = techlib.NANGATE45.cells | library.cells
        self.parsed, self.circuit, self.bits = verilog.load(path, library), circuit, bits
        self.nets = sorted(set(self.parsed.forks) - {"clk"})
        self.parsed.resolve_tlib_cells(library)
        self.place = {node.name: n for n, node in enumerate(self.parsed.io_nodes)}

    def outputs(self, faults: list[Fault]) -> np.ndarray:
        """Chips × vectors × output bits. The first chip is sound, and each other has one fault.

        A chip takes a lane for each vector, or with a clock, one byte of lanes for its one run.
        """
        chips, is_clocked = len(faults) + 1, self.circuit.is_clocked
        size = 1 if is_clocked else VECTORS // 8
        simulator = LogicSim(self.parsed, 8 * size * chips, m=2, strip_forks=True)
        stuck: dict[int, list[tuple[int, int]]] = {}
        for chip, (net, level) in enumerate(faults, 1):
            stuck.setdefault(self.parsed.forks[net].ins[0].index, []).append((chip, level))

        def inject(line: int, values: np.ndarray) -> None:
            for chip, level in stuck.get(line, ()):
                values[0, chip * size : (chip + 1) * size] = 255 * level

        driven = [self.place[net] for port in self.bits for net in self.circuit.inputs[port]]
        read = [self.place[net] for nets in self.circuit.outputs.values() for net in nets]
        given, seen = np.hstack(list(self.bits.values())).astype(np.uint8), []
        steps = 255 * given[:, :, None]
        if not is_clocked:
            steps = np.packbits(given.T, axis=1, bitorder="little")[None]
        simulator.s[:, :, 0] = 0
        for step in steps:
            simulator.s[0, driven, 0] = np.tile(step, chips)
            simulator.s_to_c()
            simulator.c_prop(inject_cb=inject)
            simulator.c_to_s()
            seen.append(simulator.s[1, read, 0])
            simulator.s_ppo_to_ppi()
        if is_clocked:
            return np.array(seen[RESET_CLOCKS:]).transpose(2, 0, 1) & 1
        lanes = np.unpackbits(seen[0], axis=1, bitorder="little")
        return lanes.reshape(len(read), chips, VECTORS).transpose(1, 2, 0)

    def figures(self) -> Iterator[tuple[Fault, list[float]]]:
        """In the order of `flattened`."""
        faults = [(net, level) for net in self.nets for level in (0, 1)]
        edges = np.cumsum([len(nets) for nets in self.circuit.outputs.values()])[:-1]
        for first in range(0, len(faults), FAULTS_AT_ONCE):
            batch = faults[first : first + FAULTS_AT_ONCE]
            bits = self.outputs(batch)
            wrong = bits[1:] != bits[0]
            columns = [wrong.any(axis=2).mean(axis=1), wrong.mean(axis=(1, 2))]
            for port in np.split(bits, edges, axis=2):
                if port.shape[2] > 1:
                    values = numbers(port)
                    errors = abs(values[1:] - values[0])
                    relative = errors / np.maximum(values[0], 1)
                    columns += [errors.sum(1) / VECTORS, errors.max(1), relative.sum(1) / VECTORS]
            yield from zip(batch, map(list, zip(*columns, strict=True)), strict=True)


def flattened(harm: dict) -> list[float]:
    errors = (figure for port in harm["errors"].values() for figure in port.values())
    return [harm["changed"], harm["bits_changed"], *errors]


def agree(ours: list[float], theirs: list[float]) -> bool:
    """Integers exactly, and means but for the rounding of their sums."""
    pairs = zip(ours, theirs, strict=True)
    return all(a == b if isinstance(a, int) else isclose(a, b, rel_tol=1e-12) for a, b in pairs)


def compare(circuit: GateCircuit, folder: Path) -> None:
    netlist, cells, table = folder / "netlist.v", folder / "cells.v", folder / "vectors.csv"
    netlist.write_text(circuit.verilog())
    cells.write_text(CELLS)
    bits = stimulus(circuit)
    rows = [bits, *zip(*map(numbers, bits.values()), strict=True)]
    table.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    options = "--top", circuit.name, "--stimulus", table, "--single", "-o", folder / "ranking"
    wall_s, _ = run_evolith("faults", netlist, cells, *options)
    result = json.loads((folder / "ranking/results.json").read_text())
    ours = {(harm["net"], int(harm["fault"][-1])): flattened(harm) for harm in result["ranked"]}
    theirs = dict(Reference(netlist, circuit, bits).figures())
    same = sum(agree(ours[fault], theirs[fault]) for fault in ours.keys() & theirs.keys())
    print(
        f"  {circuit.name}: {result['gates']:,} gates, {result['flip_flops']} flip-flops, "
        f"{len(theirs):,} faults, coverage {100 * result['coverage']:.1f} %, {wall_s:.0f} s"
    )
    show("faults that differ, or that one lacks", len(ours.keys() | theirs.keys()) - same, most=0)


def main() -> None:
    for circuit in (alu(12), accumulator(12), multiplier(40)):
        with tempfile.TemporaryDirectory() as name:
            compare(circuit, Path(name))
