"""A whole design as plain Verilog, clock for clock, with the ports of its top module."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from evolith.model.design import Design
from evolith.model.graph.graph import Graph, GraphClassifier
from evolith.model.lean import TrimmedPort
from evolith.model.port import Word
from evolith.model.stage import Stage
from evolith.model.stages.alarm import Alarm
from evolith.model.stages.events import EventClassifier
from evolith.model.stages.levels import ClassifierBank
from evolith.model.stages.lut import LutNetwork
from evolith.model.stages.stream import StateMachine
from evolith.proof.functions import PROGRAMMABLE, Values, alarm_raised, results
from evolith.proof.specification import evaluate
from evolith.proof.terms import Integer, PlainModule

TOP = "reference"
SUM_PARTS = "terms", "results"  # of each long sum, as the outputs `terms0`, `results0` and so on
BIT = Word(bits=1)


def has_reference(design: Design) -> bool:
    """Whether it takes a vector every clock, and each of its registers has a known meaning."""
    return not design.takes.is_stream and all(_is_plain(s, design) for s in design.stages)


def is_pipelined(design: Design) -> bool:
    return any(s.latency(design.form) for s in design.stages if not isinstance(s, StateMachine))


def _is_plain(stage: Stage, design: Design) -> bool:
    if isinstance(stage, Alarm):
        return _is_plain(stage.scorer, design)
    if isinstance(stage, EventClassifier):
        return stage.scorer is None or _is_plain(stage.scorer, design)
    if isinstance(stage, ClassifierBank):
        return not stage.latency(design.form) and all(_is_plain(m, design) for m in stage.members)
    if design.registers() and stage.registers() and type(stage) not in PROGRAMMABLE:
        return False
    is_pipeline = isinstance(stage, Graph | GraphClassifier | LutNetwork | StateMachine)
    return is_pipeline or not stage.latency(design.form)


def register_name(address: int) -> str:
    return f"register{address}"


class StageLink(NamedTuple):
    """A stream. Its words are `function(sources)`, and whatever takes it assigns `ready`.

    A pipeline only delays the sources, so the reference need not know where its ranks lie.
    """

    valid: Integer
    ready: Integer
    sources: Values
    function: Callable[[Values], Values] = list

    def words(self) -> Values:
        return self.function(self.sources)

    def through(self, function: Callable[[Values], Values]) -> "StageLink":
        return self._replace(function=lambda sources: function(self.function(sources)))

    def worked_out(self) -> "StageLink":
        return StageLink(self.valid, self.ready, self.words())


def reference_verilog(design: Design) -> str:
    """The module `TOP`. Its extra output `empty` is high while it holds no example."""
    return _Writer(design).verilog()


class _Writer:
    def __init__(self, design: Design) -> None:
        self.design, self.module = design, PlainModule(TOP)
        self.module.input("clk")
        self.busy = [self.module.input("rst")]  # whatever needs a clock edge
        self.held: list[Integer] = []  # for each rank of registers, whether it holds an example

    def verilog(self) -> str:
        design, module = self.design, self.module
        registers = iter(self._registers())
        link = given = self._link(module.input("i__valid"), self._inputs())
        if design.has_input_register:
            link = self._delayed(link, 1)
        for stage in design.stages:
            link = self._stage(link, stage, list(islice(registers, len(stage.registers()))))
        if not design.has_state:
            link = self._delayed(link if is_pipelined(design) else link.worked_out(), 1)
        module.assign(link.ready, module.input("o__ready"))
        module.output("i__ready", [given.ready], [BIT])
        module.output("o__valid", [link.valid], [BIT])
        module.output("o__payload", link.words(), design.classifier.gives.words)
        module.output("idle", [module.joined(self.busy).equals(0)], [BIT])
        module.output("empty", [module.joined([given.valid, *self.held]).equals(0)], [BIT])
        for number, marked in enumerate(module.sums):
            for part, values in zip(SUM_PARTS, marked, strict=True):
                module.output(f"{part}{number}", values, (Word(bits=each.bits) for each in values))
        return module.verilog()

    def _inputs(self) -> Values:
        port, module = self.design.takes, self.module
        payload = module.input("i__payload", port.data_bits)
        if isinstance(port, TrimmedPort):
            # A bit without a wire may be anything, so that it is proved not to matter.
            unwired, wires = module.input("unwired", port.whole.data_bits), range(port.data_bits)
            bits = [unwired.field(place, 1) for place in range(unwired.bits)]
            for wire, place in zip(wires, port.kept, strict=True):
                bits[place] = payload.field(wire, 1)
            payload = module.joined(bits)
        return payload.words(port)

    def _registers(self) -> Values:
        module, registers = self.module, self.design.registers()
        if not registers:
            return []
        address = module.input("config__address", Word.holding(0, len(registers) - 1).bits)
        data = module.input("config__data", max(register.bits for register in registers))
        write = module.input("config__write")
        self.busy.append(write)
        values = []
        for number, (_, bits, start) in enumerate(registers):
            values.append(module.register(0, (1 << bits) - 1, register_name(number)))
            module.load(values[-1], data, write & address.equals(number), start)
        return values

    def _link(self, valid: Integer, sources: Values) -> StageLink:
        ready = self.module.unassigned()
        self.busy.append(valid & ready)
        return StageLink(valid, ready, sources)

    def _stage(self, link: StageLink, stage: Stage, registers: Values) -> StageLink:
        if isinstance(stage, StateMachine):
            return self._machine(link, stage)
        link = self._delayed(link, stage.latency(self.design.form))
        if isinstance(stage, Alarm) and stage.hysteresis:
            last = self.module.register(0, 1)
            raised = alarm_raised(stage, link.words(), registers, last)
            self.module.load(last, raised, link.valid & link.ready, stage.start)
            return StageLink(link.valid, link.ready, [raised])
        if isinstance(stage, ClassifierBank):  # it is only ready for an example that is offered
            after = self._link(link.valid, link.sources)
            self.module.assign(link.ready, after.valid & after.ready)
            link = link._replace(ready=after.ready)
        return link.through(lambda words: results(stage, words, registers))

    def _delayed(self, link: StageLink, ranks: int) -> StageLink:
        """By so many ranks of registers, which all stall together."""
        if not ranks:
            return link
        module, valid, sources = self.module, link.valid, link.sources
        for _ in range(ranks):
            copies = [module.register(source.low, source.high) for source in sources]
            for copy, source in zip(copies, sources, strict=True):
                module.load(copy, source, valid & link.ready)
            self.busy.append(valid & link.ready)
            valid, sources = self._flag(valid, link.ready), copies
        return self._offered(link, valid, sources)._replace(function=link.function)

    def _machine(self, link: StageLink, machine: StateMachine) -> StageLink:
        module, count = self.module, len(machine.states)
        states = [module.register(low, high) for low, high, _ in machine.states]
        step = evaluate(machine.step, [*link.words(), *states])
        for number, (state, kept) in enumerate(zip(states, machine.states, strict=True)):
            moves = link.valid & link.ready & (step[count + number] > 0)
            module.load(state, step[number], moves, kept.start)
        after = self._offered(link, self._flag(link.valid, link.ready), states)
        return after.through(lambda words: evaluate(machine.readout, words))

    def _flag(self, valid: Integer, ready: Integer) -> Integer:
        self.held.append(self.module.register(0, 1))
        self.module.load(self.held[-1], valid, ready, 0)
        return self.held[-1]

    def _offered(self, before: StageLink, valid: Integer, sources: Sequence[Integer]) -> StageLink:
        """The stage is ready if it offers nothing, or if that is being taken."""
        link = self._link(valid, sources)
        self.module.assign(before.ready, valid.equals(0) | link.ready)
        return link
