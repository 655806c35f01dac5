import numpy as np
import pytest
from amaranth.sim import Simulator

from evolith.hw.circuits import circuit_of
from evolith.hw.verilog import convert
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import map_to_library
from evolith.synth.timing import analyse
from tests.graphs import random_graph

PORT = Port(words=(Word(bits=6, signed=True), Word(bits=4)))


def payloads(port, x):
    return [int(beat, 16) for frame in port.to_hex(x) for beat in frame]


@pytest.mark.parametrize("pipeline", [0, 1, 3])
def test_a_stream_survives_gaps_and_stalls(pipeline):
    rng, port = np.random.default_rng(pipeline), PORT.replace(samples=4)
    mixed = random_graph(port, 25, rng, outputs=12)
    end = len(mixed.nodes)
    delays = [("register", (mixed.outputs[0],)), ("register", (end,)), ("input", (), (0,))]
    nodes, outputs = [*mixed.nodes, *delays], [*mixed.outputs, end + 1, end + 2]
    graph = mixed.replace(nodes=nodes, outputs=outputs, pipeline=pipeline)
    x, circuit, received = port.random(15, rng), circuit_of(graph, "fixed"), []
    waiting = payloads(port, x)

    async def bench(context):
        for _ in range(400):
            offered = bool(waiting) and rng.random() < 0.7
            context.set(circuit.i.valid, offered)
            context.set(circuit.i.payload, waiting[0] if offered else int(rng.integers(2**11)))
            context.set(circuit.o.ready, rng.random() < 0.6)
            if offered and context.get(circuit.i.ready):
                waiting.pop(0)
            if context.get(circuit.o.valid & circuit.o.ready):
                received.append(context.get(circuit.o.payload))
            await context.tick()

    simulator = Simulator(circuit)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert received == payloads(graph.gives, graph.run(x))


def chain(length, pipeline=0):
    builder = Builder(PORT)
    node = builder.input(0)
    for step in range(length):
        node = builder.cgp(("sat_add", "xor")[step % 2], node, builder.input(step % 3 % 2), bits=6)
    return builder.graph([node], pipeline=pipeline)


def test_a_pipeline_shortens_the_critical_path():
    def delay_ns(graph):
        verilog = convert(circuit_of(graph, "fixed"), "graph")
        return analyse(map_to_library(verilog, "graph", read_liberty())).critical_path_ns

    assert delay_ns(chain(12, pipeline=3)) < 0.5 * delay_ns(chain(12))


def test_a_deep_chain_converts():
    assert convert(circuit_of(chain(400), "fixed"), "graph").count(" ^ ") == 200
