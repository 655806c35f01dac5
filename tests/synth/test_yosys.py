from pathlib import Path

import pytest

import evolith
from evolith.hw.verilog import emit
from evolith.synth import yosys

FIXTURES = Path(__file__).parents[1] / "fixtures"
PRODUCT = "module top(input [5:0] a, b, output [11:0] y); assign y = a * b; endmodule"


@pytest.mark.parametrize("name", ["tally", "rbf-svm"])
def test_gates_are_those_of_the_plain_recipe(name):
    rtl = emit(evolith.load(FIXTURES / f"{name}.design.json"))
    recipe = "synth -flatten -top classifier; abc -g AND,NAND,OR,NOR,XOR,XNOR; opt_clean"
    script, files = f"read_verilog design.v; {recipe}", {"design.v": rtl.verilog}
    plain = yosys._run(script, files, ["classifier"])["classifier"]
    ours = yosys.synthesize(rtl.verilog, "classifier", yosys.SIMPLE_GATES)
    assert yosys.count_cells(ours) == yosys.count_cells(plain)


@pytest.mark.parametrize(("large", "gates"), [(100, "NOR"), (10_000, "NAND")])
def test_only_a_large_circuit_gets_the_lower_limit(monkeypatch, large, gates):
    """Each limit is given gates of its own, which show the one that was used."""
    monkeypatch.setattr(yosys, "_LARGE", large)
    steps = yosys.abc("-g KIND").replace("KIND", "NOR", 1).replace("KIND", "NAND")
    cells = yosys.synthesize(PRODUCT, "top", f"{steps}; opt_clean")["cells"].values()
    assert {cell["type"] for cell in cells} == {f"$_{gates}_", "$_NOT_"}
