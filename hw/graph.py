"""A graph of operators as hardware: plain logic, or a pipeline that takes a beat every clock."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value

from evolith.hw.arithmetic import argmax, shape_of, unpack, wire
from evolith.hw.circuit import AnyCircuit, Combinational, Sequential, build
from evolith.hw.operators import CIRCUITS, Wires
from evolith.model.graph.graph import Graph, GraphClassifier
from evolith.model.stage import Form

GraphStage = Graph | GraphClassifier


class Beat(NamedTuple):
    """At one rank of a pipeline: a beat moves on at this clock; it ends its frame."""

    moves: Value
    last: Value


def datapath(m: Module, graph: Graph, payload: Value, beats: Sequence[Beat] = ()) -> list[Value]:
    """The graph's outputs. A clocked graph needs the `Beat` of each of its `pipeline + 1` ranks."""
    inputs, ranks = unpack(payload, graph.inputs), graph.ranks()
    copies: list[list[Value]] = []  # of each node: at its own rank, and at those after it

    def at(number: int, rank: int) -> Value:
        chain = copies[number]
        if isinstance(chain[0], Const):
            return chain[0]
        while (reached := ranks[number] + len(chain) - 1) < rank:
            held = Signal(chain[0].shape(), name=f"n{number}_rank{reached + 1}", reset_less=True)
            m.d.sync += held.eq(Mux(beats[reached].moves, chain[-1], held))
            chain.append(held)
        return chain[rank - ranks[number]]

    for number, (operator, arguments, parameters) in enumerate(graph.nodes):
        name, shape = f"n{number}_{operator}", shape_of(graph.spans[number].word)
        values = [at(argument, ranks[number]) for argument in arguments]
        result: Value
        if operator == "input":
            result = inputs[parameters[0]]
        elif operator == "constant":
            result = Const(parameters[0], shape)
        elif operator == "register":
            moves, last = beats[ranks[number]]
            result = Signal(shape, name=name)
            m.d.sync += result.eq(Mux(moves, Mux(last, 0, values[0]), result))
        else:
            exact = CIRCUITS[operator](Wires(m, name), *values, *parameters)
            result = wire(m, exact, shape, name=name)
        copies.append([result])
    return [at(output, graph.pipeline) for output in graph.outputs]


def _graph(stage: GraphStage) -> Graph:
    return stage if isinstance(stage, Graph) else stage.graph


def _result(m: Module, stage: GraphStage, payload: Value, beats: Sequence[Beat] = ()) -> Value:
    outputs = datapath(m, _graph(stage), payload, beats)
    return Cat(outputs) if isinstance(stage, Graph) else argmax(m, outputs)


class GraphLogic(Combinational[GraphStage]):
    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += self.y.eq(_result(m, self.stage, self.x))
        return m


class GraphPipeline(Sequential[GraphStage]):
    """All ranks stall together, and one that has no beat to take holds still."""

    @property
    def latency(self) -> int:
        return _graph(self.stage).pipeline

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        is_stream = self.stage.takes.is_stream
        valid, last = self.i.valid, self.i.payload[-1] if is_stream else Const(1)
        beats = [Beat(wire(m, valid & self.i.ready, name="moves0"), last)]
        for rank in range(1, self.latency + 1):
            before = Cat(valid, last)
            valid, last = Signal(name=f"valid{rank}"), Signal(name=f"last{rank}")
            with m.If(self.i.ready):
                m.d.sync += Cat(valid, last).eq(before)
            beats.append(Beat(wire(m, valid & self.i.ready, name=f"moves{rank}"), last))
        result = _result(m, self.stage, self.i.payload, beats)
        m.d.comb += [
            self.i.ready.eq(self.o.ready | ~valid if self.latency else self.o.ready),
            self.o.valid.eq(valid),
            self.o.payload.eq(Cat(result, last) if is_stream else result),
        ]
        return m


@build.register(Graph)
@build.register(GraphClassifier)
def _circuit(stage: GraphStage, form: Form) -> AnyCircuit:
    return GraphPipeline(stage, form) if _graph(stage).is_clocked else GraphLogic(stage, form)
