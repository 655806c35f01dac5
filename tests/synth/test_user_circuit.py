"""Reading a user's own circuit: against Icarus, and what is refused."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evolith
from evolith.data.stimulus import ResetInput, Stimulus
from evolith.errors import InputError
from evolith.flows.circuit_energy import run_of
from evolith.sim.one_run import OneRun
from evolith.synth.enables import EnableLogic
from evolith.synth.liberty import read_liberty
from evolith.synth.user_circuit import Verilog, read_circuit
from evolith.synth.user_mapping import map_circuit
from evolith.synth.user_sources import Sources
from tests.conformance.test_conformance import CASES
from tests.support import icarus

VERILOG = Path(__file__).with_name("verilog")
CLOCKS = 300


def random_run(circuit):
    """Its reset comes again twice, for one clock, which tells the two kinds of reset apart."""
    rng = np.random.default_rng(0)
    bits = {
        port: rng.integers(2, size=(CLOCKS, shape.bits), dtype=np.uint8)
        for port, shape in circuit.inputs.items()
    }
    if reset := circuit.reset:
        is_held = np.isin(np.arange(CLOCKS), (0, 1, 100, 207))
        bits[reset.port] = (is_held == reset.level).astype(np.uint8)[:, None]
    return Stimulus(bits=bits, vectors=CLOCKS, basis="")


def by_icarus(folder, circuit, stimulus, files, parameters=""):
    """The outputs before each edge, with 2 for x. It also writes run.vcd."""
    words = np.hstack(list(stimulus.bits.values()))
    (folder / "in.bin").write_text("\n".join("".join(map(str, row[::-1])) for row in words))
    widths = {port: bits.shape[1] for port, bits in stimulus.bits.items()}
    clock, idle = circuit.clock or "unused", int(circuit.falling_edge)
    ports = [*widths, *circuit.outputs, *filter(None, [circuit.clock])]
    lines = [f"reg [{bits - 1}:0] {port};" for port, bits in widths.items()]
    lines += [f"wire [{shape.bits - 1}:0] {port};" for port, shape in circuit.outputs.items()]
    (folder / "bench.v").write_text(f"""module bench;
      {" ".join(lines)} reg {clock} = {idle}; reg [{words.shape[1] - 1}:0] all[0:{CLOCKS - 1}];
      {circuit.name} {parameters} dut ({", ".join(f".{port}({port})" for port in ports)});
      integer n;
      initial begin
        $dumpfile("run.vcd"); $dumpvars; $readmemb("in.bin", all);
        for (n = 0; n < {CLOCKS}; n = n + 1) begin
          #1 {{{", ".join(reversed(widths))}}} = all[n];
          #1 $display("out %b", {{{", ".join(reversed(circuit.outputs))}}});
          {clock} = !{idle}; #1 {clock} = {idle};
        end
      end
    endmodule""")
    printed = icarus(folder, "-g2012", f"-I{VERILOG}", "bench.v", *files).splitlines()
    rows = [line[4:][::-1].lower() for line in printed if line.startswith("out ")]
    return np.array([list(map("01x".index, row)) for row in rows])


def outputs_of(run, circuit):
    nets = np.concatenate([run.netlist.outputs[port] for port in circuit.outputs])
    return np.array([values[nets] & np.uint64(1) for values in run.each_clock()])


def check_against_icarus(folder, source, files, parameters="", liberty=None):
    """Both the module that others build on, and the mapped netlist."""
    circuit = read_circuit(source, liberty=liberty)
    stimulus = random_run(circuit)
    expected = by_icarus(folder, circuit, stimulus, files, parameters)
    known = expected != 2
    assert known.mean() > 0.8 and len(np.unique(expected, axis=0)) > 2
    plain = EnableLogic(circuit.module).netlist
    initial = np.isin(plain.flops[:, 1], list(circuit.initial)).astype(np.uint8)
    cells = map_circuit(circuit, read_liberty(liberty))
    unmapped = OneRun(netlist=plain, initial=initial, inputs=stimulus.bits, clocks=CLOCKS)
    for run in (unmapped, run_of(circuit, cells, stimulus)):
        assert np.array_equal(outputs_of(run, circuit)[known], expected[known])
    return circuit, stimulus, cells.mapped


@pytest.mark.parametrize(
    ("file", "clock", "reset", "is_gated"),
    [
        ("fifo.v", "clock", ResetInput("reset", 1), True),
        ("uart.v", "clk", ResetInput("rst_n", 0), True),
        ("detector.v", "tck", None, True),
        ("gates.v", "CK", None, False),
    ],
)
def test_a_clocked_circuit_does_as_in_icarus(tmp_path, file, clock, reset, is_gated):
    path = VERILOG / file
    circuit, stimulus, mapped = check_against_icarus(tmp_path, Verilog(path), [path])
    assert (circuit.clock, circuit.reset, bool(mapped.gated_clocks)) == (clock, reset, is_gated)
    np.testing.assert_equal(circuit.stimulus(tmp_path / "run.vcd").bits, stimulus.bits)


def test_so_does_a_wide_alu_with_an_include_and_a_rom(tmp_path):
    (tmp_path / "squares.hex").write_text((VERILOG / "squares.hex").read_text())
    source = Verilog(VERILOG / "alu.sv", parameters={"WIDTH": 66})
    circuit, stimulus, _ = check_against_icarus(tmp_path, source, [source.files], "#(66)")
    assert circuit.inputs == {"a": (66, True), "b": (66, True), "op": (3, False)}
    np.testing.assert_equal(circuit.stimulus(tmp_path / "run.vcd").bits, stimulus.bits)


def test_primitives_are_kept_where_the_library_has_their_cells():
    mapped = map_circuit(read_circuit(Verilog(VERILOG / "gates.v")), read_liberty()).mapped
    kept = Counter(["nand3_1", "inv_1", "inv_1", "xor2_1", "dfxtp_1", "nor2_1", "buf_1"])
    found = Counter(instance.cell.name for instance in mapped.instances)
    assert found >= kept and found.total() == kept.total() + 2  # for the OR


def test_an_exported_netlist_comes_back_cell_for_cell(tmp_path):
    evolith.export(CASES["fur-switched"], tmp_path, netlist=True)
    files = [tmp_path / "classifier_netlist.v", tmp_path / "classifier_cells.v"]
    _, _, mapped = check_against_icarus(tmp_path, Verilog(files), files)
    lines = [
        line.split()[0].lstrip("\\") for line in files[0].read_text().splitlines() if " _u" in line
    ]
    assert Counter(each.cell.name for each in mapped.instances) == Counter(lines)
    assert mapped.gated_clocks


def test_a_netlist_may_have_a_clock_tree_and_cells_with_resets(tmp_path, osu018):
    (tmp_path / "cells.v").write_text("""
      module CLKBUF1 (input A, output Y); assign Y = A; endmodule
      module XOR2X1 (input A, B, output Y); assign Y = A ^ B; endmodule
      module DFFSR (input CLK, D, R, S, output reg Q);
        always @(posedge CLK or negedge R or negedge S)
          if (!R) Q <= 0; else if (!S) Q <= 1; else Q <= D;
      endmodule""")
    (tmp_path / "top.v").write_text("""module top (input clk, nreset, a, output p, q);
      CLKBUF1 tree (.A(clk), .Y(late));
      XOR2X1 sum (.A(a), .B(q), .Y(d));
      DFFSR low (.CLK(late), .D(d), .R(nreset), .S(1'b1), .Q(p));
      DFFSR high (.CLK(late), .D(p), .R(1'b1), .S(nreset), .Q(q));
    endmodule""")
    source, files = Verilog(tmp_path / "top.v"), ["top.v", "cells.v"]
    _, _, mapped = check_against_icarus(tmp_path, source, files, liberty=osu018)
    assert [each.cell.name for each in mapped.instances] == ["DFFSR", "DFFSR", "XOR2X1"]


def read(folder, text, **options):
    (folder / "my circuit;.v").write_text(text)
    return read_circuit(Verilog(folder / "my circuit;.v", **options))


@pytest.mark.parametrize(
    ("ports", "body", "reset"),
    [
        ("rst_n", "always @(posedge clk) y <= rst_n ? 0 : y + a;", ResetInput("rst_n", 1)),
        ("burst", "always @(posedge clk) y <= burst ? 0 : y + a;", None),
        (
            "go",
            "always @(posedge clk, negedge go) if (!go) y <= 0; else y <= a;",
            ResetInput("go", 0),
        ),
    ],
)
def test_the_flip_flops_decide_on_the_reset(tmp_path, ports, body, reset):
    text = f"module m (input clk, a, {ports}, output reg [3:0] y); {body} endmodule"
    assert read(tmp_path, text).reset == reset


def test_what_is_dead_or_only_looks_like_a_loop_is_no_fault(tmp_path):
    circuit = read(
        tmp_path,
        """module m (input [3:0] a, input e, output reg [3:0] y, z, output [4:0] c);
          integer i; wire [7:0] half; reg [3:0] fixed = 9;
          always @* begin y = 0; if (e) for (i = 0; i < 4; i = i + 1) y[i] = a[3 - i]; end
          always @* for (i = 0; i < 4; i = i + 1) z[i] = ~a[i];
          assign half[3:0] = a, c = {fixed ^ a & c[3:0], ^(half & 8'h0f)};
        endmodule
        module bench; reg c; initial forever #5 c = ~c; m m (); endmodule
        module sized_bench #(parameter N = (4)) (); initial @(N) $finish; endmodule""",
    )
    assert (circuit.name, circuit.has_state) == ("m", False)


def test_what_is_legal_but_seldom_meant_gets_a_note(tmp_path, capsys):
    text = """module half (input [1:0] a, output y); assign y = ^a; endmodule
      module m (input [3:0] a, output [3:0] y, z, output p, q);
        assign error = a + 1, y = error;
        assign z = a[5:2];
        half u (a, p), v (1, q);
      endmodule"""
    read(tmp_path, text)
    assert [line.partition(";.v")[2] for line in capsys.readouterr().err.splitlines()] == [
        ":3: 'error' is not declared, so it has one bit.",
        ":4: a bit is selected that 'a' does not have.",
        ": the 2-bit port 'm.u.a' is given a 4-bit signal.",
    ]


def test_macros_and_packages_may_come_after_their_users(tmp_path):
    texts = {
        "a.sv": "module m (input [`TOP:0] a, output [p::TOP:0] y); assign y = a; endmodule",
        "defines.v": "`define TOP 2",
        "p.sv": "package p; localparam TOP = 4; endpackage",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    circuit = read_circuit(Verilog([tmp_path / name for name in texts]))
    assert (circuit.inputs["a"].bits, circuit.outputs["y"].bits) == (3, 5)


FLOP = "always @(posedge a) y <= b;"
REFUSALS = {
    "assign y = a +;": ":2: syntax error",
    "part u (a, y);": ":2: the module 'part' is in none of the files",
    '`include "gone.vh"': ":2: cannot find the included file 'gone.vh'",
    "always @* if (a) y = b;": ":2: 'y' is a latch",
    "wire t = t ? a : b; assign y = !t;": ":2: 't' is in a combinational loop",
    "wire t, u; assign t = ~u, u = ~y, y = ~t;": ":2: 't' is in a combinational loop",
    f"{FLOP} always @(posedge c) z <= b;": ":2: there is more than one clock: 'a', 'c'",
    f"{FLOP} always @(negedge a) z <= y;": ":2: flip-flops take both edges of 'a'",
    "wire g = a & c; always @(posedge g) y <= b;": ":2: 'g' is a derived or gated clock",
    f"{FLOP} assign z = a & b;": ":1: 'a' is the clock, and is also used as data",
    "assign y = a ? b : 1'bz;": ":2: 'y' is a three-state net",
    "wire [3:0] t; assign y = a & t[2];": ":2: 't[2]' is read, but nothing drives it",
    "assign y = a, y = b;": ":1: 'y' has more than one driver",
    "nand2_1 g (.A(a), .Y(y));": ":2: the input B of this nand2_1 is open",
    "wire [999:0] w = {500{a, b}}; assign y = ^(w * ~w);": "more than the limit of 200,000",
    "reg [31:0] m[0:1<<20]; integer i; initial for (i = 0; i < 1 << 20; i++) m[i] = 0;"
    "always @(posedge a) m[{20{b}}] <= c; assign y = ^m[{20{c}}];": "more than the limit",
}


@pytest.mark.parametrize(("body", "cause"), REFUSALS.items(), ids=range(len(REFUSALS)))
def test_a_refusal_names_the_file_and_the_cause(tmp_path, body, cause):
    text = f"module m (input a, b, c, output logic y, z = 0);\n{body}\nendmodule"
    with pytest.raises(InputError) as refusal:
        read(tmp_path, text.replace(" = 0);", ");") if " z " in body else text)
    assert str(refusal.value).startswith(str(tmp_path / "my circuit;.v"))
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "choose one of the modules 'm', 'io' with --top"),
        ({"top": "m; ls"}, "'m; ls' cannot be a name"),
        ({"top": "n"}, "there is no module 'n'; there is 'm', 'io'"),
        ({"top": "io"}, ":2: the port 'pin' is an inout"),
        ({"top": "m", "parameters": {"N": 1}}, "has no parameter 'N'"),
        ({"top": "m", "reset_port": "rst"}, "has no one-bit input 'rst'; it has 'a', 'b'"),
        ({"top": "m", "clock_port": "b"}, "the flip-flops' clock is 'a'"),
    ],
)
def test_so_does_one_of_an_option(tmp_path, options, cause):
    text = (
        f"module m (input a, b, output reg y); {FLOP} endmodule\nmodule io (inout pin); endmodule"
    )
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text, **options)


def test_names_and_parameters_stay_text(tmp_path):
    text = r"""module \m;stat #(parameter \p;q = "", N = 0)
      (input \c;k , \a"b , output reg [1:0] \y#z );
      always @(posedge \c;k ) \y#z <= \p;q == "a\"; b" && N == 40'd1 << 39 ? \a"b + \y#z : 0;
    endmodule"""
    circuit = read(tmp_path, text, top="m;stat", parameters={"p;q": 'a"; b', "N": 2**39})
    assert (circuit.clock, *circuit.inputs, *circuit.outputs) == ("c;k", 'a"b', "y#z")
    assert len(map_circuit(circuit, read_liberty()).initial) == 2


def test_an_edit_to_an_included_file_is_seen(tmp_path):
    text = "module m (input a, output [`TOP:0] y); assign y = {9{a}}; endmodule"
    for top in (2, 5):
        (tmp_path / "size.vh").write_text(f"// größe\r\n`define TOP {top}\r\n", encoding="utf-16")
        assert read(tmp_path, f'`include "size.vh"\n{text}').outputs["y"].bits == top + 1


@given(
    st.lists(
        st.sampled_from([*'";(),\\\n ', *["module", "endmodule", "m", "buf", "//", "/*", "*/"]])
    )
)
@settings(max_examples=200)
def test_a_copy_keeps_every_line_in_its_place(tmp_path_factory, pieces):
    path, text = tmp_path_factory.getbasetemp() / "any.v", " ".join(pieces)
    path.write_text(text)
    (copy,) = Sources([path]).copies.values()
    assert copy.count("\n") == text.count("\n") + 1
