"""Clock gates: their price by hand, their function against ungated cells, and Icarus's toggles."""

import subprocess

import numpy as np
import pytest

from evolith.hw.verilog import emit
from evolith.sim.gates import ALL, GateSimulator
from evolith.synth.liberty import read_liberty
from evolith.synth.liberty_writer import liberty_text
from evolith.synth.mapping import map_design, map_to_library
from evolith.synth.measure import measure_vectors
from evolith.synth.netlist_names import identifier, instance_name
from evolith.synth.netlist_writer import cells_verilog, netlist_verilog
from tests.conformance.cases.fur import CASES
from tests.support import require_program
from tests.synth.test_power import TINY, wired

# Nothing in its names says what it is.
GATE = """
  cell (X7) {
    area : 8; cell_leakage_power : 40; clock_gating_integrated_cell : latch_posedge_precontrol;
    leakage_power () { when : "Z"; value : 200; }
    statetable ("A B C", "M") { table : "L L L : - : L, L - H : - : H, H - - : - : N"; }
    pin (M) { direction : internal; }
    pin (A) { direction : input; capacitance : 2; clock_gate_clock_pin : true;
      internal_power () { rise_power (scalar) { values ("3"); } fall_power (scalar) { values ("7"); } } }
    pin (B) { direction : input; capacitance : 1; clock_gate_enable_pin : true;
      internal_power () { power (scalar) { values ("5"); } }
      timing () { related_pin : A; timing_type : setup_rising;
        rise_constraint (scalar) { values ("25"); } fall_constraint (scalar) { values ("25"); } } }
    pin (C) { direction : input; capacitance : 1; clock_gate_test_pin : true; }
    pin (Z) { direction : output; state_function : "A * M"; clock_gate_out_pin : true;
      internal_power () { related_pin : A; power (scalar) { values ("4"); } }
      timing () { related_pin : A; timing_sense : positive_unate;
        cell_rise (scalar) { values ("90"); } rise_transition (scalar) { values ("50"); }
        cell_fall (scalar) { values ("90"); } fall_transition (scalar) { values ("50"); } } }
  }
"""  # noqa: E501
# Sixteen words that reset clears, a counter that always runs, and one bit with an enable.
MEMORY = """
module top(input clk, input rst, input [11:0] x, output [7:0] y);
  wire write = &x[1:0];
  wire [3:0] address = x[5:2];
  reg [5:0] words [0:15];
  reg count, bit;
  integer n;
  always @(posedge clk) begin
    count <= !rst && !count;
    if (rst) bit <= 0; else if (x[11] || x[10]) bit <= x[9];
    for (n = 0; n < 16; n = n + 1)
      if (rst) words[n] <= n; else if (write && address == n) words[n] <= x[11:6];
  end
  assign y = {bit, count, words[x[11:8]]};
endmodule
"""


@pytest.fixture
def gated_tiny(tmp_path):
    path = tmp_path / "gated.lib"
    path.write_text(TINY.read_text().replace("  cell (FORBIDDEN)", f"{GATE}  cell (FORBIDDEN)"))
    return path


@pytest.fixture(scope="module")
def memory():
    return map_to_library(MEMORY, "top", read_liberty())


def test_a_gated_flip_flop_as_computed_by_hand(gated_tiny):
    """It inverts itself at each pulse. A parent passes every second, and its child every fourth."""
    mapped = wired(
        {"clk": 2, "half": 3, "quarter": 4},
        {},
        ("X7", {"A": 2, "B": 3, "C": "0", "Z": 5}),
        ("X7", {"A": 5, "B": 4, "C": "0", "Z": 6}),
        ("DFF", {"CK": 6, "D": 8, "Q": 7}),
        ("INV", {"A": 7, "Y": 8}),
        library=gated_tiny,
    )
    clocks = np.arange(256)[:, None]
    stimulus = {"half": clocks % 2 == 0, "quarter": clocks % 4 == 0}
    measured = measure_vectors(mapped, {k: v.astype(np.uint8) for k, v in stimulus.items()})
    power = measured.power
    # A wire is 1 fF for each pin that it feeds, and a pulse at 2 V costs 4 fJ a fF.
    parent_pin = child_pin = 3 + 7 + 4 * (2 + 1)
    flop_pin, gate_output = 12 + 8 + 4 * (1 + 1), 2 * 4
    assert 1e3 * power.clock_pj == pytest.approx(
        parent_pin + (gate_output + child_pin) / 2 + (gate_output + flop_pin) / 4
    )
    assert 1e3 * power.switching_pj == pytest.approx(2 * ((2 + 1) + (1 + 1)) / 4)
    # The enables toggle once and half a time a clock. The inverter rises on 9 fJ, and falls on 2.
    assert 1e3 * power.internal_pj == pytest.approx(5 * 1.5 + (30 + (9 + 2) / 2) / 4)
    # A gate's output is high for half of each pulse.
    assert 1e3 * power.leakage_nw == pytest.approx(50 + 10 + 2 * 40 + 160 * (1 / 4 + 1 / 16))
    # The parent's enable must be there two gates' delays before the flip-flop's edge.
    assert 1e3 * measured.critical_path_ns == pytest.approx(25 + 2 * 90)


def test_any_librarys_gate_serves_with_its_test_pin_tied_low(gated_tiny):
    library = read_liberty(gated_tiny)
    gated_tiny.write_text(liberty_text(library))
    assert read_liberty(gated_tiny).gate_cell.clock_gate == library.gate_cell.clock_gate
    gates = map_to_library(MEMORY, "top", library).gated_clocks.values()
    assert {(gate.cell.name, gate.nets["C"]) for gate in gates} == {("X7", 0)}
    assert not map_to_library(MEMORY, "top", read_liberty(TINY)).gated_clocks


def test_gates_go_only_where_they_pay(memory):
    clocks = [cell.clock for cell in memory.instances if cell.cell.flip_flop]
    assert sum(clock not in memory.gated_clocks for clock in clocks) == 2
    words = [memory.gated_clocks[net] for net in set(clocks) & set(memory.gated_clocks)]
    assert len(words) == 16
    assert all(gate.clock in memory.gated_clocks for gate in words)
    stimulus = {"x": np.random.default_rng(0).integers(2, size=(256, 12), dtype=np.uint8)}
    plain = map_to_library(MEMORY, "top", read_liberty(), gating=False)
    gated, ungated = (measure_vectors(each, stimulus).power for each in (memory, plain))
    assert gated.clock_pj < ungated.clock_pj / 10
    assert memory.area_um2 < plain.area_um2


def assert_same_function(first, second):
    """On random inputs, among them writes and resets at any time."""
    simulators, rng = (
        [GateSimulator(m.netlist, 4) for m in (first, second)],
        np.random.default_rng(0),
    )
    for cycle in range(300):
        for port, nets in first.netlist.inputs.items():
            words = rng.bit_generator.random_raw((6, len(nets), 4))
            value = np.bitwise_and.reduce(words) | ALL * (cycle == 0) if port == "rst" else words[0]
            for simulator in simulators:
                simulator.drive(port, value)
        for simulator in simulators:
            simulator.settle()
        for port in first.netlist.outputs if cycle else ():
            assert np.array_equal(*(simulator.read(port) for simulator in simulators)), port
        for simulator in simulators:
            simulator.clock()


def test_parents_let_every_write_and_reset_through(memory):
    assert_same_function(memory, map_to_library(MEMORY, "top", read_liberty(), gating=False))


def test_a_resting_configuration_gets_no_pulse_and_can_still_be_written():
    design = CASES["fur-programmable-signed"]
    gated, plain = (map_design(design, emit(design), read_liberty(), gating=g) for g in (1, 0))
    assert_same_function(gated, plain)
    resting = measure_vectors(gated, {"i__valid": np.zeros((64, 1), np.uint8)}).activity
    pulsed = [cell for cell in gated.instances if cell.clock and resting.toggles[cell.clock]]
    assert len(pulsed) <= 7 < len(gated.gated_clocks)


def test_every_net_toggles_as_often_as_in_icarus(memory, tmp_path):
    """There the gates have real latches, and the flip-flops real clocks."""
    require_program("iverilog")
    vectors = np.random.default_rng(1).integers(1 << 12, size=64)
    stimulus = {"x": (vectors[:, None] >> np.arange(12) & 1).astype(np.uint8)}
    ours = measure_vectors(memory, stimulus, warm_up=65, glitches=False).activity.toggles
    pins = {
        net: f"dut.{instance_name(number)}.{identifier(pin)}"
        for number, cell in enumerate(memory.instances)
        for pin, net in cell.outputs().items()
    }
    # Each net is looked at twice a clock, once it has settled.
    bench = f"""
    module tb; reg clk = 0, rst = 1; reg [11:0] x = 0; integer n, lap;
      integer count [0:{len(pins)}];
      top dut(.clk(clk), .rst(rst), .x(x), .y());
      wire [{len(pins) - 1}:0] now = {{{", ".join(reversed(pins.values()))}}};
      reg [{len(pins) - 1}:0] seen;
      task look; begin #1 for (n = 0; n < {len(pins)}; n = n + 1)
        count[n] = lap < 2 ? 0 : count[n] + (now[n] ^ seen[n]); seen = now; end endtask
      task step(input [11:0] v); begin clk = 1; #1 rst = 0; x = v; look; clk = 0; look; end endtask
      initial begin
        #1 for (lap = 0; lap < 3; lap = lap + 1) begin {"".join(f"step({v});" for v in vectors)} end
        for (n = 0; n < {len(pins)}; n = n + 1) $display("%0d", count[n]);
      end
    endmodule"""
    netlist = netlist_verilog(memory, "top", ["clk", "rst", "x", "y"])
    (tmp_path / "all.v").write_text(bench + "\n" + netlist + cells_verilog(memory))
    subprocess.run(["iverilog", "all.v"], cwd=tmp_path, check=True)
    counts = subprocess.check_output(["vvp", "a.out"], cwd=tmp_path, text=True).split()
    assert list(map(int, counts)) == pytest.approx(64 * ours[list(pins)])
    assert 0 < ours[list(memory.gated_clocks)].mean() < 1
