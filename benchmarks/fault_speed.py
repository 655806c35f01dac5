"""Gate evaluations a second against Verilator and KyuPy, and the time of a whole campaign.

KyuPy is needed without its dependencies: `pip install --no-deps kyupy`.
"""

import os
import resource
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from kyupy.circuit import Circuit, Line, Node
from kyupy.logic_sim import LogicSim
from sklearn.datasets import load_breast_cancer

import evolith
from benchmarks.common import cpu_seconds, run_evolith, show
from evolith.data.builtin import breast_cancer_csv
from evolith.hw.fault_muxes import FaultMuxes
from evolith.model.netlist.faults import FaultNetlist, draw_faults
from evolith.model.netlist.gates import Op
from evolith.sim.faulty import Wiring, zeroed_values
from evolith.sim.gates import LANES, settle
from evolith.synth.regions import fault_netlist
from evolith.tools import programs

_KEEP_APART = "/* verilator no_inline_module */"  # it shortens builds, but costs speed
# Each clock takes a new example, so that every gate is evaluated once.
_MAIN = """
#include "Vtop.h"
#include <cstdio>
#include <ctime>
int main() {
  Vtop top;
  unsigned noise = 1, seen = 0, clocks = 200000;
  auto tick = [&] { top.clk = 0; top.eval(); top.clk = 1; top.eval(); };
  top.fault__write = 1;
  %s
  top.fault__write = 0; top.i___05Fvalid = 1; top.o___05Fready = 1;
  std::clock_t start = std::clock();
  for (unsigned n = 0; n < clocks; n++) {
    for (int word = 0; word < 7; word++)
      top.i___05Fpayload[word] = noise = noise * 1664525 + 1013904223;
    tick();
    seen += top.o___05Fpayload;
  }
  std::printf("%%u %%g\\n", seen, clocks / (double(std::clock() - start) / CLOCKS_PER_SEC));
}
""".replace("fault__", "fault___05F")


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
    return passes_per_second(lambda: settle(wiring.gates, values), LANES * words, 200_000 // words)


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


def verilator(netlist: FaultNetlist, faults: dict[int, bool]) -> float:
    """The multiplexer netlist, optimised, in a loop of C++ with no cocotb."""
    muxes, tool = FaultMuxes(netlist, netlist.exposed()), programs.require("verilator")
    loads = "".join(
        f"top.fault___05Faddress = {address}; top.fault___05Fdata = {word}u; tick();"
        for address, word in muxes.words(faults).items()
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "top.v").write_text(muxes.verilog("top").replace(_KEEP_APART, ""))
        (folder / "main.cpp").write_text(_MAIN % loads)
        options = ("--cc", "--exe", "--build", "-O3", "-Wno-fatal", "-MAKEFLAGS", "OPT_FAST=-O2")
        tool.run(*options, "top.v", "main.cpp", cwd=folder)
        printed = programs.run([folder / "obj_dir/Vtop"], cwd=folder, environment=tool.environment)
    return float(printed.split()[1])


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
    theirs = verilator(netlist, faults)
    show("Verilator", gates * theirs, "gate evaluations a CPU second")
    show("evolith over Verilator", mine / theirs, "times", least=100)


def campaign() -> None:
    """From an empty cache, so that it includes synthesis. One process gives the CPU time."""
    tools = {name.upper(): str(programs.require(name).path) for name in ("yosys", "verilator")}
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, tools, EVOLITH_CACHE=name):
        table, design = Path(name, "cancer.csv"), Path(name, "design.json")
        table.write_text(breast_cancer_csv())
        run_evolith("fit", table, "--model", "boost", "-o", design)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        wall_s, _ = run_evolith("faults", design, table, "--jobs", "1")
        cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    show("22 trees × 6 rates × 5 instances, with TMR, on one core, wall time", wall_s, "s", most=60)
    show("its CPU time", cpu_s, "s", most=60)


def main() -> None:
    simulators()
    campaign()
