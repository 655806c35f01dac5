"""Gate evaluations a second against KyuPy, and the time of a whole campaign and of a ranking.

KyuPy is needed without its dependencies: `pip install --no-deps kyupy`.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from kyupy.circuit import Circuit, Line, Node
from kyupy.logic_sim import LogicSim
from sklearn.datasets import load_breast_cancer

import evolith
from benchmarks.common import cpu_seconds, data_path, run_evolith, show
from evolith.data.builtin import breast_cancer_csv
from evolith.model.netlist.faults import FaultNetlist, draw_faults
from evolith.model.netlist.gates import Op
from evolith.sim.faulty import Wiring, reusing_rows, zeroed_values
from evolith.sim.gates import LANES, settle
from evolith.sim.vectors import evaluate
from evolith.synth.regions import fault_netlist
from evolith.tools import programs


def passes_per_second(work: Callable[[], object], lanes: int, repeats: int) -> float:
    work()
    return lanes * repeats / cpu_seconds(lambda: [work() for _ in range(repeats)])


def random_values(netlist: FaultNetlist, words: int) -> np.ndarray:
    values = zeroed_values(netlist.nets, words)
    values[:] = np.random.default_rng(0).integers(2**64, size=values.shape, dtype=np.uint64)
    values[0], values[1] = 0, 2**64 - 1
    return values


def ours(netlist: FaultNetlist, faults: dict[int, bool], words: int) -> float:
    """The rows and the kernel that a campaign's device uses."""
    wiring, values = Wiring(netlist), random_values(netlist, words)
    wiring.stick(faults)
    read = np.concatenate([*netlist.outputs.values(), *netlist.taps.values()])
    gates = reusing_rows(wiring.gates, np.append(wiring.flops, read), netlist.nets)
    return passes_per_second(lambda: evaluate(gates, values), LANES * words, 200_000 // words)


def kyupy(netlist: FaultNetlist, words: int, reuse: bool) -> float:
    """Without faults or the buffers that stand for sites, which favours it. Its outputs are
    checked against ours."""
    circuit, forks, same = Circuit(), {}, {}
    driven, read = set(netlist.gates[:, 1].tolist()), set(netlist.gates[:, 2:].ravel().tolist())
    ports = [*sorted(read - driven), *sorted(driven - read)]

    def fork_after(node: Node, net: int) -> None:
        forks[net] = Node(circuit, f"w{net}")
        Line(circuit, node, forks[net])

    for net in sorted(read - driven):
        circuit.io_nodes.append(port := Node(circuit, f"i{net}", "input"))
        fork_after(port, net)
    for op, out, *operands in netlist.gates.tolist():
        if op == Op.BUF:
            same[out] = same.get(operands[0], operands[0])
            continue
        gate = Node(circuit, f"g{out}", Op(op).name)
        for net in operands[: 1 if op == Op.NOT else 2]:
            Line(circuit, forks[same.get(net, net)], gate)
        fork_after(gate, out)
    for net in sorted(driven - read):
        circuit.io_nodes.append(port := Node(circuit, f"o{net}", "output"))
        Line(circuit, forks[same.get(net, net)], port)

    simulator = LogicSim(circuit, LANES * words, m=2, c_reuse=reuse, strip_forks=True)
    values, inputs = random_values(netlist, words), len(read - driven)
    simulator.s[0, :, 0] = values[ports].view(np.uint8)
    simulator.s_to_c()
    speed = passes_per_second(simulator.c_prop, LANES * words, max(3, 4000 // words))
    simulator.c_to_s()
    settle(netlist.gates, values)
    assert np.array_equal(simulator.s[1, inputs:, 0], values[ports[inputs:]].view(np.uint8))
    return speed


def simulators() -> None:
    design = evolith.fit(*load_breast_cancer(return_X_y=True), model="boost", trees=1)
    netlist = fault_netlist(design)
    faults = draw_faults(netlist.exposed(), 0.03, np.random.default_rng(0))
    gates = netlist.gate_count()
    print(f"  One tree and its voter: {gates} gates. Each simulator runs at its best batch size.")
    mine = max(ours(netlist, faults, words) for words in (32, 64, 128))
    show("evolith", gates * mine, "gate evaluations a CPU second")
    theirs = max(
        kyupy(netlist, words, reuse) for words in (64, 512, 4096, 16384) for reuse in (False, True)
    )
    show("KyuPy", gates * theirs, "gate evaluations a CPU second")
    show("evolith over KyuPy", mine / theirs, "times", least=10)


def command_seconds(*arguments: str | Path) -> tuple[float, float]:
    """The wall time and the CPU time of one command."""
    before = sum(os.times()[2:4])
    wall_s, _ = run_evolith(*arguments)
    return wall_s, sum(os.times()[2:4]) - before


def campaign(folder: Path) -> None:
    table, design = folder / "cancer.csv", folder / "trees.json"
    table.write_text(breast_cancer_csv())
    run_evolith("fit", table, "--model", "boost", "-o", design)
    rates = "0,1%,2%,3%,5%,10%"
    wall_s, cpu_s = command_seconds("faults", design, table, "--rates", rates, "--jobs", "1")
    show("22 trees × 6 rates × 5 instances, with TMR, on one core, wall time", wall_s, "s", most=60)
    show("its CPU time", cpu_s, "s", most=60)


def ranking(folder: Path) -> None:
    """Of a sequential circuit, whose examples have 256 samples."""
    windows, design = folder / "gait.npz", folder / "bands.json"
    cut = "--window", "4s", "--hop", "0.5s", "--channels", "ankle_x,ankle_y,ankle_z"
    run_evolith("windows", data_path("daphnet"), *cut, "--map", "1=none,2=freeze", "-o", windows)
    options = "--features", "bands", "--log-bands", "--model", "svm", "--kernel", "linear"
    run_evolith("fit", windows, *options, "-o", design)
    wall_s, cpu_s = command_seconds("faults", design, windows, "--single", "--jobs", "2")
    gates = fault_netlist(evolith.load(design)).gate_count()
    show(f"--single on {gates:,} gates, on two cores, wall time", wall_s, "s", most=60)
    show("its CPU time", cpu_s, "s", most=120)


def main() -> None:
    """The commands start from an empty cache, so that their times include synthesis."""
    simulators()
    tools = {"YOSYS": str(programs.require("yosys").path)}
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, tools, EVOLITH_CACHE=name):
        campaign(Path(name))
        ranking(Path(name))
