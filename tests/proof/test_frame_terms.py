"""The algebra, its solver and the cells, each against something independent."""

import re

import numpy as np
import pytest

from evolith.model.graph.operators import OPERATORS
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.proof.frames.algebra import Term
from evolith.proof.frames.cells import WordCells
from evolith.proof.frames.graphs import graph_outputs
from evolith.proof.frames.lemmas import Cone, Lemmas
from evolith.proof.frames.matching import Matcher
from evolith.proof.frames.netlist import LOWERING, Cycle, WordNetlist
from evolith.proof.frames.words import UNKNOWN, Words, constant
from evolith.proof.solver import Solver
from tests.support import icarus

PORT = Port(words=(Word(bits=7, signed=True), Word(bits=3, signed=True), Word(bits=2)))
EVERY = np.stack(np.meshgrid(*(range(w.low, w.high + 1) for w in PORT.words)), -1).reshape(-1, 3)
PARAMETERS = {"bits": 6, "point": 2, "fraction": 3, "factor": -6, "left": -2, "right": 2}
PARAMETERS |= {"low": -9, "high": 20}


def inputs_of(terms):
    return [terms.input(w.low, w.high, x.copy()) for w, x in zip(PORT.words, EVERY.T, strict=True)]


def values_of(value):
    return value.samples if isinstance(value, Term) else np.full(len(EVERY), value)


def assert_in_range(terms):
    for term in terms.all:
        assert term.low <= term.samples.min() <= term.samples.max() <= term.high


@pytest.mark.parametrize("name", sorted(OPERATORS.keys() - {"constant", "register"}))
def test_an_operator_as_terms_equals_the_model_and_so_does_the_solver(name, monkeypatch):
    builder, operator = Builder(PORT), OPERATORS[name]
    settings = [PARAMETERS[parameter] for parameter in operator.parameters]
    graph = builder.graph([builder.apply(name, *builder.all_inputs()[: operator.arity], *settings)])
    matcher = Matcher(Solver())
    inputs = inputs_of(matcher.terms)
    (result,) = graph_outputs(matcher, graph, inputs)
    assert (result.samples == graph.run(EVERY)[:, 0]).all()
    assert_in_range(matcher.terms)

    monkeypatch.setattr("evolith.proof.frames.lemmas.MOST_ENUMERATED", 0)
    for row in np.random.default_rng(0).choice(len(EVERY), 3):
        elsewhere = sum(map(matcher.terms.differ, inputs, EVERY[row].tolist()))
        is_other = matcher.terms.differ(result, int(result.samples[row]))
        wrong = matcher.terms.choice(elsewhere > 0, 0, is_other)
        assert Lemmas(Solver()).witness(Cone.whole(wrong), 10**7) is False
    assert Lemmas(Solver()).witness(Cone.whole(is_other), 10**7).keys() <= set(inputs)


@pytest.mark.parametrize("name", sorted(OPERATORS.keys() - {"constant", "register"}))
def test_an_operator_as_terms_copes_with_steps_that_have_only_one_value(name):
    """Narrow ranges make constants midway, which NumPy turns into its own integers."""
    rng, operator, solver = np.random.default_rng(0), OPERATORS[name], Solver()
    for _ in range(60):
        builder, matcher = Builder(PORT), Matcher(solver)
        chosen = PARAMETERS | {"point": int(rng.integers(4)), "fraction": int(rng.integers(4))}
        settings = [chosen[parameter] for parameter in operator.parameters]
        arguments = builder.all_inputs()[: operator.arity]
        graph = builder.graph([builder.apply(name, *arguments, *settings)])
        ranges = [(low := int(rng.integers(w.low, w.high)), low + 1) for w in PORT.words]
        x = np.column_stack([rng.integers(low, high + 1, 16) for low, high in ranges])
        inputs = [matcher.terms.input(*ends, own) for ends, own in zip(ranges, x.T, strict=True)]
        if operator.arity > 1 and (held := rng.integers(3)) < 2:
            x[:, held] = inputs[held] = ranges[held][0]
        (result,) = graph_outputs(matcher, graph, inputs)
        assert (getattr(result, "samples", result) == graph.run(x)[:, 0]).all()
        values = [result, *(each for term in matcher.terms.all for each in term.arguments)]
        assert {type(value) for value in values} <= {int, Term}


EXPRESSIONS = """a + b; a - c; a * b; a * c; -a; -c; ~a; a & b; a | c; a ^ b; a ~^ b; a < b; a >= c
b > $signed(c); a <= b; a == b; a != c; !a; |b; &b; ^a; ~^b; a && c; b || c; a << c; a >> c
a >>> c; b <<< c; a[c +: 3]; c ? a : b; b[0] ? a[6:2] : {b, c}; {a[3:0], b} + {c, 3'b101}
$signed(a[5:1]) * -3; {a[6], a} - {5'b0, b}; (a * 4 + 6) >>> 3; {4{b[2]}} ^ a[3:0]"""


def test_cells_equal_icarus_on_constants_symbols_and_unknowns(tmp_path):
    expressions = re.split("; |\n", EXPRESSIONS)
    outputs = [(f"y{n}_{w}", w, e) for n, e in enumerate(expressions) for w in (3, 11)]
    ports = "".join(f", output [{width - 1}:0] {name}" for name, width, _ in outputs)
    verilog = f"module top(input signed [6:0] a, input signed [2:0] b, input [1:0] c{ports});"
    verilog += "".join(f"assign {name} = {text};\n" for name, _, text in outputs) + "endmodule\n"
    rows = np.random.default_rng(0).choice(len(EVERY), 150)
    shown = ", ".join(f'top.{name}, " "' for name, _, _ in outputs)
    steps = "".join(f"a = {a}; b = {b}; c = {c}; #1 $display({shown});" for a, b, c in EVERY[rows])
    bench = "module bench; reg [6:0] a; reg [2:0] b; reg [1:0] c; top top(.a(a), .b(b), .c(c));"
    (tmp_path / "all.v").write_text(f"{verilog}{bench} initial begin {steps} end endmodule")
    expected = np.array(icarus(tmp_path, "all.v").split(), int).reshape(len(rows), -1)

    words = Words(Matcher(Solver()))
    netlist = WordNetlist(Solver().read_cells(verilog, "top", LOWERING), WordCells(words))
    widths = netlist.input_bits

    def run(values):
        clock = Cycle(netlist, (), {n: words.wires(v, widths[n]) for n, v in values.items()})
        return [clock.output(name) for name, _, _ in outputs]

    symbolic = run(dict(zip("abc", inputs_of(words.terms), strict=True)))
    for wires, column, output in zip(symbolic, expected.T, outputs, strict=True):
        assert UNKNOWN not in wires, output
        assert (values_of(words.integer(wires, False))[rows] == column).all(), output
    assert_in_range(words.terms)
    for (a, b, c), row in zip(EVERY[rows].tolist()[:40], expected.tolist(), strict=False):
        right = [constant(value, width) for value, (_, width, _) in zip(row, outputs, strict=True)]
        assert run({"a": a, "b": b, "c": c}) == right
        for known in {"a": a, "b": b}, {"b": b, "c": c}, {"a": a, "c": c}:
            pairs = zip(sum(run(known), ()), sum(right, ()), strict=True)
            assert all(wire in (bit, UNKNOWN) for wire, bit in pairs)
