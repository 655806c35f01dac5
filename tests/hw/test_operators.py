"""The emitted Verilog of every operator, and of random graphs, equals the integer function."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolith.hw.circuits import circuit_of
from evolith.hw.operators import CIRCUITS
from evolith.hw.verilog import convert
from evolith.model.graph.graph import Graph, Node
from evolith.model.graph.operators import OPERATORS
from evolith.model.port import Port, Word
from tests.graphs import ports, random_graph
from tests.support import icarus

BENCH = """
module bench;
  reg [{x}:0] inputs [0:{last}], x;
  wire [{y}:0] y;
  integer n;
  graph graph(.x(x), .y(y));
  initial begin
    $readmemh("x.hex", inputs);
    for (n = 0; n <= {last}; n = n + 1) begin x = inputs[n]; #1 $display("%h", y); end
  end
endmodule
"""


def assert_verilog_agrees(graph, x, folder):
    sizes = {"x": graph.takes.data_bits - 1, "y": graph.gives.data_bits - 1, "last": len(x) - 1}
    (folder / "graph.v").write_text(convert(circuit_of(graph, "fixed"), "graph"))
    (folder / "bench.v").write_text(BENCH.format(**sizes))
    (folder / "x.hex").write_text("\n".join(beat for (beat,) in graph.takes.to_hex(x)))
    expected = graph.run(x)
    low, high = np.array([graph.spans[output] for output in graph.outputs]).T
    assert np.all((low <= expected) & (expected <= high))
    lines = icarus(folder, "bench.v", "graph.v").split()
    for row, (line, (wanted,)) in enumerate(zip(lines, graph.gives.to_hex(expected), strict=True)):
        if line != wanted:
            difference = int(line, 16) ^ int(wanted, 16)
            ends = np.cumsum([word.bits for word in graph.gives.words])
            output = graph.outputs[np.searchsorted(ends, difference.bit_length())]
            pytest.fail(f"{graph.nodes[output]} differs on {x[row]}")


def uses(word):
    """Parameters for each operator, by name."""
    bits = max(word.bits, 2)
    return {
        "constant": [(word.low,), (word.high,)],
        "log2": [(0, 0), (3, 1), (-2, 5), (bits, 10)],
        "exp2": [(0, 0, 1), (bits // 2, 3, 8), (min(bits - 1, 20), 9, 11), (2, -3, 5)],
        "scale": [(factor,) for factor in (0, -1, 3, 7, -11, 181)],
        "shift": [(left,) for left in (-bits - 1, -1, 0, 2)],
        "leak": [(1,), (3,), (bits + 1,)],
        "clip": [(-4, 3), (0, 7), (-1, 0), (-5, 9), (2, 5), (-9, -3), (3, 3), (4, 1)],
    } | {name: [(bits,)] for name, op in OPERATORS.items() if list(op.parameters) == ["bits"]}


def all_operators(words, arities):
    nodes = [Node("input", (), (index,)) for index in range(len(words))]
    for name, operator in OPERATORS.items():
        if name != "register" and operator.arity in arities:
            arguments = tuple(range(operator.arity))
            nodes += [Node(name, arguments, use) for use in uses(words[0]).get(name, [()])]
    return Graph(inputs=Port(words=words), nodes=nodes, outputs=range(len(words), len(nodes)))


def every_input(words):
    return np.array(list(itertools.product(*(range(w.low, w.high + 1) for w in words))))


def test_every_operator_has_a_circuit():
    assert {*CIRCUITS, "register"} == set(OPERATORS)


@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize("bits", range(1, 9))
def test_all_inputs_up_to_eight_bits(bits, signed, tmp_path):
    word = Word(bits=bits, signed=signed)
    for words, arities in [((word,), (0, 1)), ((word, word), (2,))]:
        assert_verilog_agrees(all_operators(words, arities), every_input(words), tmp_path)


@pytest.mark.parametrize("signs", list(itertools.product([True, False], repeat=2)), ids=str)
def test_mixed_widths_and_signs(signs, tmp_path):
    words = (Word(bits=4, signed=signs[0]), Word(bits=6, signed=signs[1]), Word(bits=2))
    assert_verilog_agrees(all_operators(words, (2, 3)), every_input(words), tmp_path)


@pytest.mark.parametrize("bits", [9, 10, 11, 12, 30])
def test_boundary_and_random_inputs_above(bits, tmp_path):
    graph, rng = (
        all_operators((Word(bits=bits, signed=True),) * 3, range(4)),
        np.random.default_rng(0),
    )
    x = graph.takes.random(600, rng)
    small = x[:300] >> rng.integers(bits, size=(300, 3))
    x = np.concatenate([graph.boundary_inputs(x, rng), x[300:], small])
    assert_verilog_agrees(graph, x, tmp_path)


@settings(max_examples=6)
@given(port=ports(), seed=st.integers(0, 1000))
def test_random_graphs(port, seed, tmp_path_factory):
    rng = np.random.default_rng(seed)
    graph, x = random_graph(port, 80, rng, outputs=80), port.random(100, rng)
    x = np.concatenate([x, graph.boundary_inputs(x, rng)[:100]])
    assert_verilog_agrees(graph, x, tmp_path_factory.mktemp("graph"))
