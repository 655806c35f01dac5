"""`energy` on a user's own Verilog or Amaranth component."""

from pathlib import Path

import numpy as np
import pytest
from amaranth import Module, signed
from amaranth.lib import wiring

import evolith
from evolith.synth.user_circuit import read_circuit
from tests.synth.test_user_circuit import VERILOG

ADDER = """module adder #(parameter W = 8) (input signed [W-1:0] a, b, output signed [W:0] sum);
  assign sum = a + b;
endmodule"""


@pytest.fixture
def adder(tmp_path):
    (tmp_path / "adder.v").write_text(ADDER)
    return tmp_path / "adder.v"


@pytest.mark.parametrize("bits", [3, 8, 12])
def test_an_adder_costs_what_its_row_says(adder, bits):
    found = evolith.energy(evolith.Verilog(adder, parameters={"W": bits}))
    row = evolith.energy_table().rows["add"][bits]
    assert found.energy_pj == pytest.approx(row.energy_pj, rel=0.02)
    assert found.area_um2 == pytest.approx(row.area_um2, rel=1e-3)


def test_an_amaranth_component_costs_what_its_verilog_does(tmp_path):
    class Accumulator(wiring.Component):
        x: wiring.In(signed(6))
        total: wiring.Out(signed(8), init=3)

        def elaborate(self, platform):
            m = Module()
            m.d.sync += self.total.eq(self.total + self.x)
            return m

    (tmp_path / "own.v").write_text("""
      module own (input clk, rst, input signed [5:0] x, output reg signed [7:0] total = 3);
        always @(posedge clk) total <= rst ? 8'sd3 : total + x;
      endmodule""")
    found, twin = map(evolith.energy, (Accumulator(), evolith.Verilog(tmp_path / "own.v")))
    assert (found.top, found.clock_port, found.reset_port) == ("Accumulator", "clk", "rst")
    assert found.energy_pj == pytest.approx(twin.energy_pj, rel=0.05)
    assert read_circuit(Accumulator()).inputs == {"x": (6, True)}


def test_a_file_is_counted_vector_for_vector(run, adder):
    """Of 70 vectors one differs, so there are two changes in 69, wherever the lanes end."""
    Path("swing.csv").write_text("a,b\n0,0\n-1,1\n0,0\n")
    Path("calm.csv").write_text("a,b\n" + "0,0\n" * 63 + "-1,1\n" + "0,0\n" * 6)
    swing, calm = (
        run("energy", adder, "--stimulus", name, "--json").json()
        for name in ("swing.csv", "calm.csv")
    )
    assert (swing["examples"], calm["examples"]) == (2, 69)
    assert calm["switching_pj"] * 69 == pytest.approx(swing["switching_pj"] * 2)


def test_the_options_of_a_design_work(run):
    def energy(*options):
        return run("energy", VERILOG / "fifo.v", "--json", *options).json()

    usual, slow = energy(), energy("--rate", "1kHz", "--no-glitches")
    assert {"total_gates", "power_nw", "cycles", "examples", "excluded", "basis"} <= usual.keys()
    parts = ("switching_pj", "internal_pj", "clock_pj", "leakage_pj")
    assert usual["energy_pj"] == pytest.approx(sum(usual[part] for part in parts))
    assert usual["clock_pj"] < 0.7 * energy("--no-gating")["clock_pj"]
    assert slow["dynamic_pj"] < usual["dynamic_pj"] and slow["clock_hz"] == 1e3
    assert slow["leakage_pj"] == pytest.approx(1e5 * usual["leakage_pj"])
    missed = run("energy", VERILOG / "fifo.v", "--clock", "9GHz")
    assert missed.status == 1 and "misses a clock" in missed.err


@pytest.mark.parametrize("start", [0, 1])
def test_a_run_that_says_little_gets_a_note(run, start):
    Path("lfsr.v").write_text(f"""module m (input clk, clear, output reg [3:0] q = {start});
      always @(posedge clk) q <= clear ? {start} : {{q[2:0], q[3] ^ q[2]}};
    endmodule""")
    notes = run("energy", "lfsr.v").err
    assert "'clear' is random like any input" in notes
    assert ("4 of the 4 flip-flops never change" in notes) == (start == 0)


def test_its_own_vcd_is_a_stimulus_that_gives_the_same_energy(run):
    rows = np.random.default_rng(0).integers((2, 256), size=(100, 2))
    np.savetxt("in.csv", rows, "%d", ",", header="send,data", comments="")
    uart = "energy", VERILOG / "uart.v", "--stimulus"
    first = run(*uart, "in.csv", "--activity", "out.vcd", "--json").json()
    again = run(*uart, "out.vcd", "--activity", "out.saif", "--json").json()
    assert again["energy_pj"] == pytest.approx(first["energy_pj"], rel=0.02)
    assert "(data\\[7\\] " in Path("out.saif").read_text()
    assert "Reset rst_n, active low" in run(*uart, "in.csv").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["adder.v", "--form", "fixed"], "--form applies only to a design"),
        (["adder.v", "--target", "msp430"], "--target applies only to a design"),
        (
            ["adder.v", "in.csv"],
            "in.csv: not a Verilog file; pass a circuit's inputs by --stimulus",
        ),
        (["adder.v", "--parameter", "W"], "--parameter takes NAME=VALUE"),
        (["adder.v", "--stimulus", "in.csv"], "in.csv: energy needs at least two vectors"),
        (["gone.v"], "gone.v: No such file"),
        (["design.json", "in.csv", "--top", "m"], "--top applies only to Verilog"),
    ],
)
def test_what_does_not_apply_is_refused(run, adder, arguments, cause):
    Path("in.csv").write_text("a,b\n1,2\n")
    assert cause in run("energy", *arguments).refusal()
