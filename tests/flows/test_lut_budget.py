import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.families.settings import Settings
from evolith.hw.verilog import Rtl
from evolith.model.training import Confirmation
from evolith.report.wording import confirmation
from evolith.synth.luts import lut_size
from evolith.tools import programs

# Two parities of six bits, each a LUT6 that keeps its hierarchy, and a product.
VERILOG = """
(* keep_hierarchy *) module parity(input [5:0] x, output y); assign y = ^x; endmodule
module top(input [11:0] x, input [5:0] a, b, output [1:0] y, output [11:0] product);
  parity low(x[5:0], y[0]), high(x[11:6], y[1]);
  assign product = a * b;
endmodule
"""


def test_kept_modules_are_summed_and_a_multiplier_does_not_escape_the_budget():
    size = lut_size(Rtl(name="top", verilog=VERILOG, stage_latencies=(), has_core=False))
    assert (size.luts, size.blocks) == (2, {"DSP48E1": 1})
    found = Confirmation(**vars(size))
    assert Settings(max_luts=20).share(found) > 1 >= Settings(max_luts=200).share(found)
    assert re.search(r": 2 LUTs \+ 1 DSP48E1 \(or \d+ LUTs alone\)\.", confirmation(found, None))


def test_a_tally_sizes_itself_to_what_yosys_counts_in_its_export(run):
    x = np.random.default_rng(0).integers(8, size=(150, 3))
    np.savetxt("t.csv", np.column_stack([x, x[:, 0] + x[:, 1] > 7]), fmt="%d", delimiter=",")
    options = "--model", "tally", "--generations", 30, "--max-luts", 2, "--json"
    confirmed = run("fit", "t.csv", "-o", "d.json", *options).json()["confirmed"]
    assert confirmed["gates"] is None and confirmed["energy_pj"] is None

    evolith.export(evolith.load("d.json"), "rtl")
    script = "synth_xilinx -flatten -top classifier_core; tee -o cells stat"
    yosys = programs.require("yosys").path
    subprocess.run([yosys, "-q", "-p", script, "rtl/classifier.v"], check=True)
    report = Path("cells").read_text().splitlines()
    counts = [re.search(r"\b\d+\b", line) for line in report if re.search("LUT[1-6]", line)]
    assert 1 <= confirmed["luts"] == sum(int(count[0]) for count in counts) <= 2


@pytest.mark.parametrize(("gates", "luts", "aim"), [(None, 10, 35), (20, 10, 20), (90, 10, 35)])
def test_a_search_that_counts_gates_aims_for_the_tighter_budget(gates, luts, aim):
    assert Settings(max_gates=gates, max_luts=luts).gates_to_aim_for == aim
