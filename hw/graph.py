"""A stage's graph as hardware: plain logic, or a pipeline that takes a beat every clock."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from evolith.hw.arithmetic import argmax, repack, shape_of, unpack, wire
from evolith.hw.circuit import Combinational, Sequential, StageType
from evolith.hw.notes import WITHOUT_CLOCK, ModuleNotes, class_index, inner, named, noted
from evolith.hw.operators import CIRCUITS, Wires, component_gates
from evolith.hw.part import Part
from evolith.model.bounds import Form
from evolith.model.graph.graph import Graph
from evolith.model.graph.names import node_names
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.stage import Classifier, Stage, Voting

_OFTEN_WIRING = ("shift", "and", "or", "mux")


class Beat(NamedTuple):
    """At one rank of a pipeline: a beat moves on at this clock; it ends its frame."""

    moves: Value
    last: Value


def datapath(
    m: Module,
    graph: Graph,
    payload: Value,
    names: Sequence[str],
    beats: Sequence[Beat] = (),
    merged: Container[int] = (),
) -> list[Value]:
    """The graph's outputs. `names` has one for each node.

    A clocked graph needs the `Beat` of each of its `pipeline + 1` ranks. The `merged` nodes get no
    wire of their own width, so synthesis can join them to their reader.
    """
    inputs, ranks = unpack(payload, graph.inputs), graph.ranks()
    copies: list[list[Value]] = []  # of each node: at its own rank, and at those after it

    def at(number: int, rank: int) -> Value:
        chain = copies[number]
        if isinstance(chain[0], Const):
            return chain[0]
        while (reached := ranks[number] + len(chain) - 1) < rank:
            name = f"{names[number]}_rank{reached + 1}"
            held = Signal(chain[0].shape(), name=name, reset_less=True)
            m.d.sync += held.eq(Mux(beats[reached].moves, chain[-1], held))
            chain.append(held)
        return chain[rank - ranks[number]]

    for number, (operator, arguments, parameters) in enumerate(graph.nodes):
        name, shape = names[number], shape_of(graph.spans[number].word)
        values = [at(argument, ranks[number]) for argument in arguments]
        result: Value
        if operator == "input":
            result = named(inputs[parameters[0]], name)
        elif operator == "constant":
            result = Const(parameters[0], shape)
        elif operator == "register":
            moves, last = beats[ranks[number]]
            result = Signal(shape, name=name)
            m.d.sync += result.eq(Mux(moves, Mux(last, 0, values[0]), result))
        elif component := graph.component(number):
            result = wire(m, component_gates(Wires(m, name), component, *values), shape, name=name)
        else:
            exact = CIRCUITS[operator](Wires(m, name), *values, *parameters)
            result = exact if number in merged else wire(m, exact, shape, name=name)
            if operator in _OFTEN_WIRING and isinstance(result, Signal):
                inner(result)
        copies.append([result])
    return [at(output, graph.pipeline) for output in graph.outputs]


def names_between(graph: Graph, taken: str, given: str) -> list[str]:
    """For `datapath`, with the inputs and outputs called so. A number stands for the `{}`."""
    outputs = [given.format(number) for number in range(len(graph.outputs))]
    inputs = [(taken.format(number),) for number in range(len(graph.inputs.words))]
    names = [each.name for each in node_names(graph, inputs, outputs)]
    for node, output in reversed(list(zip(graph.outputs, outputs, strict=True))):
        if graph.nodes[node].arguments:
            names[node] = output
    return names


def _result(m: Module, stage: Stage, payload: Value, beats: Sequence[Beat] = ()) -> Value:
    graph = stage if isinstance(stage, Graph) else stage.lowered()  # a stream is not unrolled
    if beats:
        graph = graph.replace(pipeline=len(beats) - 1)
    given = "class{}_score" if isinstance(stage, Classifier) else "output{}"
    outputs = datapath(m, graph, payload, names_between(graph, "input{}", given), beats)
    if isinstance(stage, Classifier):
        if len(outputs) == 2 and isinstance(outputs[0], Const):
            outputs[0] = named(outputs[0], "threshold", "Class 1 wins if its score is above this.")
        return argmax(m, outputs)
    return repack(m, Cat(outputs), graph.gives, stage.gives)


class GraphLogic(Combinational[Stage]):
    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += self.y.eq(_result(m, self.stage, self.x))
        return m


class GraphVoter(wiring.Component):
    votes: Signal
    y: Signal

    def __init__(self, stage: Voting, votes: int) -> None:
        builder = Builder(Port(words=(Word(bits=1),) * votes), is_saved=False)
        self.graph = builder.graph(stage.lower_voter(builder, builder.all_inputs()))
        super().__init__({"votes": In(votes), "y": Out(stage.gives.data_bits)})

    def notes(self) -> ModuleNotes:
        ports = {"votes": "a bit from each tree or row", "y": class_index(len(self.graph.outputs))}
        job = "The voter adds up the votes for each class. The highest score wins."
        return ModuleNotes(job, WITHOUT_CLOCK, ports)

    def elaborate(self, platform: Any) -> Module:
        m, nodes = Module(), self.graph.nodes
        readers = Counter(argument for node in nodes for argument in node.arguments)
        sums = {n for n, node in enumerate(nodes) if node.operator == "add" and readers[n] < 2}
        # Weighted votes are smallest as one sum, and a plain count as a tree of narrow adders.
        is_count = all(node.operator in ("input", "add") for node in nodes)
        names = names_between(self.graph, "vote{}", "class{}_score")
        scores = datapath(m, self.graph, self.votes, names, merged=() if is_count else sums)
        m.d.comb += self.y.eq(argmax(m, scores))
        return m


class VotingLogic(Combinational[Voting]):
    """The graph cut at the votes, so that the voter is a part."""

    method = "Each tree or row compares inputs with constants and gives a vote to the voter."

    def elaborate(self, platform: Any) -> Module:
        m, builder = Module(), Builder(self.stage.takes, is_saved=False)
        graph = builder.graph(self.stage.lower_votes(builder, builder.all_inputs()))
        names = names_between(graph, "input{}", "vote{}")
        votes = wire(m, Cat(datapath(m, graph, self.x, names)), name="votes")
        m.submodules.voter = Part(
            "voter", lambda: GraphVoter(self.stage, len(votes)), votes=votes, y=self.y
        )
        return m


class Pipeline(Sequential[StageType]):
    """All ranks stall together, and one that has no beat to take holds still."""

    method = "It is a pipeline, whose ranks of registers all stall together."

    def __init__(self, stage: StageType, form: Form) -> None:
        super().__init__(stage, form)
        self.capacity = -(-self.latency // (stage.takes.samples or 1))
        self._valid = [
            noted(Signal(name=f"valid{rank}"), f"high while rank {rank} of registers holds a beat")
            for rank in range(1, self.latency + 1)
        ]

    @abstractmethod
    def result(self, m: Module, beats: Sequence[Beat]) -> Value:
        """What follows from `i.payload` behind the last rank."""

    def is_working(self) -> Value:
        return Value.cast(Cat(self._valid[:-1]).any() & self.i.ready)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        is_stream = self.stage.takes.is_stream
        valid, last = self.i.valid, self.i.payload[-1] if is_stream else Const(1)
        beats = [Beat(wire(m, valid & self.i.ready, name="moves0"), last)]
        for rank in range(1, self.latency + 1):
            before = Cat(valid, last)
            valid, last = self._valid[rank - 1], Signal(name=f"last{rank}")
            with m.If(self.i.ready):
                m.d.sync += Cat(valid, last).eq(before)
            beats.append(Beat(wire(m, valid & self.i.ready, name=f"moves{rank}"), last))
        result = self.result(m, beats)
        m.d.comb += [
            self.i.ready.eq(self.o.ready | ~valid if self.latency else self.o.ready),
            self.o.valid.eq(valid),
            self.o.payload.eq(Cat(result, last) if is_stream else result),
        ]
        return m


class GraphPipeline(Pipeline[Stage]):
    def result(self, m: Module, beats: Sequence[Beat]) -> Value:
        return _result(m, self.stage, self.i.payload, beats)
