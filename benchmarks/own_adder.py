"""A hand-written adder through `energy FILE.v`, against the table's row for it."""

import numpy as np

import evolith
from benchmarks.common import show
from evolith.synth.characterize import random_bits
from evolith.tools import programs

ADDER = """module adder #(parameter W = 8) (input signed [W-1:0] a, b, output signed [W:0] sum);
  assign sum = a + b;
endmodule
"""


def main() -> None:
    with programs.workspace() as work:
        (work / "adder.v").write_text(ADDER)
        for bits, row in evolith.energy_table().rows["add"].items():
            # The row's own vectors tell its sampling error from a difference in method.
            drawn = [each @ (1 << np.arange(bits)) for each in random_bits((bits, bits), 1)]
            vectors = np.column_stack(drawn) - 2 ** (bits - 1)
            np.savetxt(work / "row.csv", vectors, "%d", ",", header="a,b", comments="")
            adder = evolith.Verilog(work / "adder.v", parameters={"W": bits})
            for how, stimulus in (("by default", None), ("on the row's vectors", work / "row.csv")):
                found = evolith.energy(adder, stimulus=stimulus)
                what = f"{bits} bits {how}, {found.energy_pj:.4f} against {row.energy_pj:.4f} pJ"
                show(what, 100 * (found.energy_pj / row.energy_pj - 1), "%")
