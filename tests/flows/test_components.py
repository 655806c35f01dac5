"""A user's own components: in the energy table, and as functions of CGP."""

import csv
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from amaranth import Module
from amaranth.lib import wiring

import evolith
from evolith.cost.table_file import read_table
from evolith.errors import InputError
from evolith.evo.cgp import grid, kernel
from evolith.evo.cgp.functions import truth_tables
from evolith.evo.cgp.lowering import WeightedPair, lowered
from evolith.evo.cgp.prices import prices_of
from evolith.evo.cgp.views import Centring
from evolith.families.training.cgp_functions import function_set
from evolith.hw.verilog import emit
from evolith.model.graph.bits import input_masks
from evolith.model.graph.component import UserComponent
from evolith.model.graph.operators import CGP_FUNCTIONS
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.stages.cgp import Accumulate
from evolith.proof.frames.claim import framed_claim
from evolith.proof.solver import Solver
from evolith.synth import characterize
from evolith.synth.energy_tables import DEFAULT_TABLE, table_on_demand
from evolith.synth.parts import all_parts
from tests.c_programs import check_on_host
from tests.support import design_of, icarus

LOA = Path(__file__).parents[2] / "benchmarks/lower_or_adder.v"
OWN = r"""
module exact #(parameter W = 6) (input signed [W-1:0] a, b, output signed [W:0] y);
  assign y = a + b;
endmodule
module times(input [5:0] a, b, output [11:0] y);  // signed, though its ports do not say so
  assign y = $signed(a) * $signed(b);
endmodule
module odd$(input [5:0] \a*/b , \=x , output carry, output [5:0] sum);
  assign {carry, sum} = {\a*/b [5:2] + \=x [5:2] + 5'd0, 1'b1, ~\=x [0]};
endmodule
module wraps(input [5:0] a, b, output [5:0] y); assign y = a + b; endmodule
module held(input clock, input [7:0] d, output reg [7:0] q);
  always @(posedge clock) q <= d;
endmodule
module ADD(input a, output y); assign y = a; endmodule
module \=cmd() (input a, output y); assign y = a; endmodule
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("components")
    (folder / "own.v").write_text(OWN)
    table = folder / "table.csv"
    evolith.characterize(table, verilog=evolith.Verilog(LOA), widths={"WIDTH": [6, 12]})
    for top in ("exact", "times", "odd$", "wraps", "held"):
        evolith.characterize(table, verilog=evolith.Verilog(folder / "own.v", top))
    return folder


@pytest.fixture(scope="module")
def table(folder):
    return read_table(folder / "table.csv")


@pytest.fixture
def here(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    return tmp_path


def adapted(table, entry, bits=6):
    (own,) = function_set([entry], table).own
    return next(each for each in own.widths if each.component.bits == bits)


def test_a_users_adder_and_register_cost_what_ours_do(table):
    assert table.row("exact", 6) == pytest.approx(table.row("add", 6), rel=0.02)
    assert table.row("held", 8).clock_pj > 0
    assert table.row("held", 8).energy_pj == pytest.approx(table.row("register", 8).energy_pj, 0.2)
    assert table.row("loa", 12).energy_pj < 0.7 * table.row("add", 12).energy_pj


def test_the_shipped_rows_are_copied(folder):
    lines = (folder / "table.csv").read_text().splitlines()
    shipped = DEFAULT_TABLE.read_text().splitlines()
    assert lines[: len(shipped)] == [f"{shipped[0]},logic", *(f"{line}," for line in shipped[1:])]


@pytest.mark.parametrize(
    ("name", "instance", "bits"),
    [
        ("loa", "loa #(6) it(a, b, y)", 7),
        ("times", "times it(a, b, y)", 12),
        ("odd$", "odd$ it(a, b, y[6], y[5:0])", 7),
    ],
)
def test_the_gates_equal_the_users_module_in_icarus(table, here, name, instance, bits):
    (here / "bench.v").write_text(
        f"""module bench; reg [5:0] a, b; wire [{bits - 1}:0] y; integer n; {instance};
        initial for (n = 0; n < 4096; n = n + 1) begin {{a, b}} = n; #1 $display("%0d", y); end
        endmodule"""
    )
    expected = list(map(int, icarus(here, "-s", "bench", "bench.v", "own.v", LOA).split()))
    own = UserComponent(name=name, bits=6, logic=table.logic(name)[6], result_coding="unsigned")
    a, b = np.divmod(np.arange(4096), 64)
    assert own.run(a, b).tolist() == expected
    assert [own.exact(n >> 6, n & 63) for n in range(0, 4096, 37)] == expected[::37]


@pytest.mark.parametrize(
    ("entry", "function", "codings", "right", "most_error"),
    [
        ("exact", "sat_add", ("signed", "signed"), 0, 0),
        ("average=exact", "average", ("signed", "signed"), 1, 0),
        ("times", "sat_mul", ("signed", "signed"), 5, 0),
        ("sat_add=loa", "sat_add", ("offset", "offset"), 0, 2),
        ("sat_add=wraps", "sat_add", ("signed", "signed"), 0, 14),
    ],
)
def test_a_component_is_read_as_its_author_meant(
    table, entry, function, codings, right, most_error
):
    found = adapted(table, entry)
    own = found.component
    assert (own.approximates, own.argument_coding, own.result_coding) == (function, *codings)
    assert found.right == right
    assert found.error <= most_error


@pytest.mark.parametrize("samples", [None, 12])
def test_the_stages_of_random_grids_give_the_kernels_scores(table, samples):
    functions = function_set(["sat_add=odd$", "min=wraps", "times", "exact"], table)
    rng, window = np.random.default_rng(0), 4 * bool(samples)
    port = Port(words=(Word(bits=8, signed=True),) * 3, samples=samples)
    x, view = port.random(40, rng), Centring(port, (0,) * 3, (8,) * 3)
    lanes = view.signal(x).transpose(1, 2, 0).copy()
    batch, used = kernel.Batch(lanes, 0, window, window, truth_tables(functions)), set()
    for number in range(40):
        pair = rng.integers([grid.alleles(n, functions.count) for n in (3, window or 3)])
        if number % 4:  # the others are mostly of a width that the components lack
            pair[:, grid.WIDTH] = 6 - grid.FEWEST_BITS
        sums = x
        for stage in lowered([[WeightedPair(pair, view, 1, functions)]], window, window):
            sums = stage.run(sums)
            used |= {own.name for own in getattr(stage, "components", ())}
        assert np.array_equal(sums[:, 0], kernel.scores(pair, batch))
    assert used == {"odd$", "wraps", "times", "exact"}


def test_a_search_pays_the_measured_price(table):
    port = Port(words=(Word(bits=12, signed=True),) * 2)
    view = Centring(port, (0, 0), (12, 12))
    x = view.signal(port.random(128, np.random.default_rng(0)))
    node = prices_of(view, x, table, 0, None, function_set(["average=loa"], table)).node
    prices = node[CGP_FUNCTIONS.index("average")]
    assert prices[12] == pytest.approx(table.row("loa", 12).energy_pj, rel=0.05)
    assert prices[7] == 0


def chained(table, entries, bits, samples):
    """Each component takes the one before it, and an input."""
    builder = Builder(Port(words=(Word(bits=bits, signed=True),) * 2, samples=samples))
    node, other = builder.all_inputs()
    for entry in entries:
        node = adapted(table, entry, bits).node(builder, node, builder.apply("half", other))
    stages = [builder.graph([node])]
    if samples:
        stages.append(Accumulate(inputs=stages[0].gives))
    builder = Builder(stages[-1].gives)
    return design_of(*stages, builder.classifier([builder.constant(3), builder.input(0)]))


def test_a_design_holds_its_components_and_every_back_end_agrees(table, tmp_path):
    design = chained(table, ["sat_add=odd$", "times", "average=loa"], 6, None)
    evolith.save(design, tmp_path / "design.json")
    assert evolith.load(tmp_path / "design.json") == design == pickle.loads(pickle.dumps(design))
    assert evolith.verify(design).proof == "proved"
    check_on_host(design, design.takes.random(300, np.random.default_rng(0)), tmp_path)
    assert "odd$(x0, n0, bits=6)" in str(evolith.explain(design))
    assert "odd" not in emit(design).verilog + (tmp_path / "classifier.c").read_text()


def test_the_gates_in_a_design_cost_what_the_module_did(table):
    again = table_on_demand(None, chained(table, ["sat_add=loa"], 12, None))
    assert again.row("loa", 12).energy_pj == pytest.approx(table.row("loa", 12).energy_pj, 0.1)


def test_an_estimate_gives_no_register_to_bits_that_a_component_ignores(table):
    builder = Builder(Port(words=(Word(bits=6, signed=True),) * 2))
    graph = builder.graph([adapted(table, "average=odd$").node(builder, *builder.all_inputs())])
    assert input_masks(graph, votes=False) == [0b111100, 0b111100]


def test_frames_are_proved_and_a_wrong_gate_is_not(table):
    def verdict(design, verilog):
        return framed_claim(design, verilog, "classifier", Solver()).verdict

    wide = chained(table, ["average=loa", "sat_add=loa", "sat_add=loa"], 12, 8)
    assert verdict(wide, emit(wide).verilog) == "proved"
    small = chained(table, ["sat_add=loa"], 6, 2)
    wrong, found = re.subn(r"(wire \w+_gate\d+ = [^;]*)\^", r"\1|", emit(small).verilog)
    assert found
    assert verdict(small, wrong) == "refuted"


def test_a_fit_uses_the_adder_that_replaces_ours(run, here):
    x = np.random.default_rng(0).normal(size=(200, 4))
    names = [f"{name}=loa" for name in ("sat_add", "average")]
    options = {"budgets": 1, "restarts": 8, "generations": 300, "components": names}
    model = evolith.CgpClassifier(table=here / "table.csv", **options).fit(x, x.sum(axis=1) > 0)
    nodes = {node.operator for node in model.design_.stages[0].nodes}
    assert "component" in nodes
    assert not nodes & {"sat_add", "average"}
    found = evolith.energy(model.design_, x)  # which needs no table
    assert found.table_energy_pj == pytest.approx(found.energy_pj, rel=0.5)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ("nothing", "lacks 'nothing'.*it has them for loa, exact"),
        ("held", "gives no gates for 'held'"),
        ("half=loa", "'half' cannot be replaced"),
        ("min=loa,min=exact", "'min' is given twice"),
        (",".join("a" * 9), "at most 8"),
    ],
)
def test_a_function_set_is_refused_with_its_cause(table, entries, cause):
    with pytest.raises(InputError, match=cause):
        function_set(entries.split(","), table)


@pytest.mark.parametrize("logic", ["2&8 : 8", "2&3 : 9", "2&3", "2+3 : 8", "2&3 : 8 : 8"])
def test_damaged_gates_are_refused(logic):
    with pytest.raises(ValueError, match=r"gate|output"):
        UserComponent(name="x", bits=3, logic=logic)


def test_writing_again_keeps_the_users_rows_and_columns(run, here, table, monkeypatch):
    with (here / "table.csv").open() as file:
        rows = [row | {"note": row["component"], "slack": "-0.50"} for row in csv.DictReader(file)]
    rows.append(rows[-1] | {"component": "bought", "tools": "Genus"})
    with (here / "table.csv").open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    changed = "--verilog", LOA, "--widths", "WIDTH=6", "--parameter", "LOW=5"
    done = run("characterize", *changed, "-o", "table.csv", "--report", "table.html")
    assert "rows at 12 bits are kept" in done.out
    assert "odd$" in (here / "table.html").read_text()
    parts = {name: {} for name in all_parts()} | {"add": {3: all_parts()["add"][3]}}
    monkeypatch.setattr(characterize, "all_parts", lambda: parts)
    assert run("characterize", "-o", "table.csv", "--jobs", 1).status == 0
    with (here / "table.csv").open() as file:
        pairs = list(zip(rows, csv.DictReader(file), strict=True))
    ((before, after),) = [pair for pair in pairs if pair[0] != pair[1]]
    assert (after["component"], after["bits"], after["note"]) == ("loa", "6", "loa")
    assert float(after["energy_pj"]) < float(before["energy_pj"])
    assert after["logic"] != before["logic"]


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_long_cells_of_gates_do_not_hide_the_delimiter(tmp_path, delimiter):
    logic = "2|3 " * 6000 + ": 8"
    rows = ["component,bits,energy_pj,area_um2,delay_ns,logic", f"wide,3,1,1,1,{logic}"]
    (tmp_path / "table.csv").write_text("\n".join(rows).replace(",", delimiter))
    assert read_table(tmp_path / "table.csv").logic("wide") == {3: logic}


def test_an_amaranth_component_joins_the_shipped_rows_at_another_clock():
    class Either(wiring.Component):
        a: wiring.In(4)
        b: wiring.In(4)
        y: wiring.Out(4)

        def elaborate(self, platform):
            m = Module()
            m.d.comb += self.y.eq(self.a | self.b)
            return m

    table = evolith.characterize(verilog=Either(), clock_hz=1.0)
    assert list(table.logic("Either")) == [4]
    for row in table.row("Either", 4), table.row("mul", 8):
        assert row.energy_pj == pytest.approx(row.dynamic_pj + row.leakage_nw * 1e3, rel=1e-3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--top", "ADD"), "clashes with evolith's own 'add'"),
        (("--top", "=cmd()"), "no plain identifier"),
        (("--top", "exact", "--widths", "N=4"), "no parameter 'N'"),
        (("--top", "exact", "--widths", "4,8"), "PARAMETER=4,8,12"),
        (("--top", "exact", "--widths", "W=0"), "whole numbers from 1"),
        (("--top", "exact", "--widths", "W=4", "--parameter", "W=5"), "set by both"),
        (("--top", "exact", "--clock", "1MHz"), "its clock_hz is 100000000.0"),
    ],
)
def test_the_command_refuses_and_leaves_the_table(run, here, arguments, cause):
    before = (here / "table.csv").read_bytes()
    outcome = run("characterize", "-o", "table.csv", "--verilog", "own.v", *arguments)
    assert cause in outcome.refusal()
    assert (here / "table.csv").read_bytes() == before


def test_a_table_with_a_users_rows_is_never_written_over(run, here):
    assert "its clock_hz" in run("characterize", "-o", "table.csv", "--clock", "1MHz").refusal()
    (here / "table.csv").write_text("component,bits\nmine,8\n")
    assert "name another output" in run("characterize", "-o", "table.csv").refusal()
