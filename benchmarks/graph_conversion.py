"""A graph of 5,000 CGP functions, from the builder to Verilog."""

import os

import numpy as np

from benchmarks.common import show
from evolith.hw.circuits import circuit_of
from evolith.hw.verilog import convert
from evolith.model.graph.operators import CGP_FUNCTIONS
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word

NODES = 5000


def main() -> None:
    start, rng = sum(os.times()[:4]), np.random.default_rng(0)  # the converter is a child process
    builder = Builder(Port(words=(Word(bits=8, signed=True),) * 16))
    nodes = [builder.input(index) for index in range(16)]
    while len(builder.nodes) < 16 + NODES:
        a, b = (nodes[index] for index in rng.integers(len(nodes), size=2))
        nodes.append(builder.cgp(CGP_FUNCTIONS[rng.integers(1, 18)], a, b, bits=8))
    read = {argument for node in builder.nodes for argument in node.arguments}
    graph = builder.graph([node for node in range(len(builder.nodes)) if node not in read])
    convert(circuit_of(graph, "fixed"), "graph")
    show(f"{len(graph.nodes):,} nodes", sum(os.times()[:4]) - start, "s of CPU")
