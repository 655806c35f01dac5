"""A graph's specification equals its interpreter: in Icarus, and as the solver reads it."""

import itertools

import numpy as np
import pytest

from evolith.model.graph.operators import OPERATORS
from evolith.model.port import Port, Word
from evolith.proof.aig import UNDEFINED
from evolith.proof.solver import Solver
from evolith.proof.specification import DEFINITIONS, graph_verilog
from tests.graphs import random_graph
from tests.hw.test_operators import BENCH, all_operators, every_input
from tests.support import icarus


def simulated(graph, x, folder, decides=False):
    bits = (len(graph.outputs) - 1).bit_length() if decides else graph.gives.data_bits
    sizes = {"x": graph.takes.data_bits - 1, "y": bits - 1, "last": len(x) - 1}
    (folder / "graph.v").write_text(graph_verilog(graph, "graph", decides=decides))
    (folder / "bench.v").write_text(BENCH.format(**sizes))
    (folder / "x.hex").write_text("\n".join(beat for (beat,) in graph.takes.to_hex(x)))
    return [int(line, 16) for line in icarus(folder, "bench.v", "graph.v").split()]


def payloads(port, x):
    return [int(beat, 16) for (beat,) in port.to_hex(x)]


def test_every_operator_has_a_definition():
    assert {*DEFINITIONS, "constant", "register"} == set(OPERATORS)


@pytest.mark.parametrize("signs", list(itertools.product([True, False], repeat=2)), ids=str)
@pytest.mark.parametrize("bits", [(1, 2), (5, 3)], ids=str)
def test_every_operator_on_all_inputs(bits, signs, tmp_path):
    words = *(Word(bits=b, signed=s) for b, s in zip(bits, signs, strict=True)), Word(bits=1)
    graph, x = all_operators(words, range(4)), every_input(words)
    assert simulated(graph, x, tmp_path) == payloads(graph.gives, graph.run(x))


@pytest.mark.parametrize("bits", [12, 30])
def test_every_operator_on_wide_words(bits, tmp_path):
    graph = all_operators((Word(bits=bits, signed=True),) * 3, range(4))
    rng = np.random.default_rng(0)
    x = graph.takes.random(100, rng)
    x = np.concatenate([x, x >> rng.integers(bits, size=x.shape), graph.takes.edges(100, rng)])
    assert simulated(graph, x, tmp_path) == payloads(graph.gives, graph.run(x))


def test_the_first_highest_output_wins(tmp_path):
    port, rng = Port(words=(Word(bits=3, signed=True),) * 4), np.random.default_rng(0)
    graph, x = random_graph(port, 12, rng, outputs=7), port.random(200, rng)
    assert simulated(graph, x, tmp_path, decides=True) == graph.run(x).argmax(axis=1).tolist()


def test_the_solver_reads_what_a_simulator_runs():
    graph = all_operators((Word(bits=4, signed=True), Word(bits=3), Word(bits=2)), range(4))
    x = graph.takes.random(60, np.random.default_rng(0))
    read = Solver().read(graph_verilog(graph, "graph"), "graph")
    outputs, _ = read.run({"x": each} for each in payloads(graph.takes, x))
    assert [each["y"] for each in outputs] == payloads(graph.gives, graph.run(x))
    assert not read.inputs[UNDEFINED]
