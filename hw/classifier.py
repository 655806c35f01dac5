"""A whole design as hardware: an input register, the stages, and an output register."""

from typing import Any

from amaranth import (
    Cat,
    Const,
    Elaboratable,
    Fragment,
    Instance,
    Module,
    ResetSignal,
    Signal,
    Value,
)
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from evolith.hw.arithmetic import repack
from evolith.hw.circuit import (
    AnyCircuit,
    Combinational,
    Sequential,
    config_ports,
    latencies_of,
    route_configuration,
)
from evolith.hw.circuits import circuit_of
from evolith.hw.frame_check import FrameCheck
from evolith.hw.notes import (
    WITHOUT_CLOCK,
    ModuleNotes,
    after,
    layout,
    named,
    noted,
    result_of,
    stream_ports,
)
from evolith.hw.part import Part
from evolith.model.design import Design
from evolith.model.lean import TrimmedPort
from evolith.model.port import Port


def registered(m: Module, source: Any, name: str) -> Any:
    """A stream one clock later. It passes a beat every clock, and holds still when idle."""
    valid = noted(Signal(name=f"{name}_valid"), f"high while {name}_payload holds a beat")
    payload = Signal(len(source.payload), name=f"{name}_payload", reset_less=True)
    noted(payload, "the input register" if name == "sample" else "the output register")
    result = _link(m, payload, valid, name)
    m.d.comb += source.ready.eq(~valid | result.ready)
    with m.If(source.ready):
        m.d.sync += valid.eq(source.valid)
        with m.If(source.valid):
            m.d.sync += payload.eq(source.payload)
    return result


def _link(m: Module, payload: Value, valid: Value, name: str) -> Any:
    link = stream.Signature(len(payload)).create(path=(name,))
    m.d.comb += [link.payload.eq(payload), link.valid.eq(valid)]
    return link


def _mapped(m: Module, source: Any, payload: Value, name: str) -> Any:
    """The same handshake with another payload."""
    result = _link(m, payload, source.valid, name)
    m.d.comb += source.ready.eq(result.ready)
    return result


def _untrimmed(payload: Value, port: Port) -> Value:
    """With a zero for each bit that has no wire."""
    if not isinstance(port, TrimmedPort):
        return payload
    wires = {place: payload[wire] for wire, place in enumerate(port.kept)}
    data = (wires.get(place, Const(0)) for place in range(port.whole.data_bits))
    return Cat(data, payload[port.data_bits :])


class Core(wiring.Component):
    """The decision without a clock, from `x` to the class index `y`."""

    x: Signal
    y: Signal

    def __init__(self, design: Design, circuits: list[AnyCircuit]) -> None:
        self.design, self.circuits = design, circuits
        super().__init__(
            {"x": In(design.takes.data_bits), "y": Out(design.classifier.gives.data_bits)}
        )

    def notes(self) -> ModuleNotes:
        ports = {"x": layout(self.design.takes), "y": result_of(self.design.classifier)}
        return ModuleNotes("The whole decision, without registers.", WITHOUT_CLOCK, ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        value, port = _untrimmed(self.x, self.design.takes), self.design.scaling.gives
        for number, circuit in enumerate(self.circuits):
            assert isinstance(circuit, Combinational)
            m.submodules[f"{circuit.stage.kind}{number}"] = circuit
            m.d.comb += circuit.x.eq(repack(m, value, port, circuit.stage.takes))
            value, port = circuit.y, circuit.stage.gives
        m.d.comb += self.y.eq(value)
        return m


class TopLevel(wiring.Component):
    """Takes examples on the stream `i` and gives class indices on the stream `o`.

    A programmable design also has the write port `config`. A fixed, combinational design on
    table data keeps its logic in `core`, a module of its own that this one instantiates.
    With `regions`, each stage is a part instead. A design that takes frames has the output
    `frame_error`, unless `checks_frames` is off, which gives the first release's circuit.
    A streaming design has neither an input nor an output register. A lean design may lack
    the input register, or the wires of the bits that it never reads.

    `idle` is high while a clock edge would change nothing, so the clock may stop. The circuit
    that campaigns break goes without it, so that faults fall on the nets of the first release.
    """

    i: Any
    o: Any
    config: Any
    frame_error: Signal
    idle: Signal

    def __init__(
        self,
        design: Design,
        name: str,
        *,
        regions: bool = False,
        checks_frames: bool = True,
        has_idle: bool = True,
    ) -> None:
        self.design, self.name, self.regions, self.has_idle = design, name, regions, has_idle
        self._working: list[Value] = []  # for each stage with a clock
        self.checks_frames = checks_frames and design.takes.is_stream
        self.circuits = [circuit_of(stage, design.form) for stage in design.stages]
        clocked = any(isinstance(circuit, Sequential) for circuit in self.circuits)
        has_core = design.form == "fixed" and not clocked and not regions
        self.core = Core(design, self.circuits) if has_core else None
        streams = {
            "i": In(stream.Signature(design.takes.payload_bits)),
            "o": Out(stream.Signature(design.classifier.gives.payload_bits)),
        }
        errors = {"frame_error": Out(1)} if self.checks_frames else {}
        idle = {"idle": Out(1)} if has_idle else {}  # last, after every released port
        super().__init__(streams | config_ports(design.registers()) | errors | idle)

    def notes(self) -> ModuleNotes:
        design, takes = self.design, self.design.takes
        parts = [circuit.stage.summary() for circuit in self.circuits]
        parts = ["an input register"] * design.has_input_register + parts
        parts += ["an output register"] * (not design.has_state)
        example = "frame" if takes.is_stream else "sample" if design.has_state else "beat"
        job = f"The top level gives a result for each {example}. Its parts: {'; '.join(parts)}."
        timing = (
            "A beat moves at a clock edge at which its valid and ready are both high. If nothing "
            f"stalls, a result follows {after(takes, self.latency)}."
        )
        timing += " Only reset clears the state." * design.has_state
        return ModuleNotes(job, timing, stream_ports(layout(takes), result_of(design.classifier)))

    @property
    def register_clocks(self) -> int:
        """Of the latency: the input and the output register, where it has them."""
        return 0 if self.design.has_state else 1 + self.design.has_input_register

    @property
    def latency(self) -> int:
        return sum(latencies_of(self.circuits)) + self.register_clocks

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        taken = wiring.flipped(self.i)
        if self.design.has_input_register:
            taken = registered(m, taken, "sample")
        decided = self._decided(m, taken)
        results = decided if self.design.has_state else registered(m, decided, "result")
        wiring.connect(m, results, wiring.flipped(self.o))
        if not self.latency:  # no register stands in the way of a result during a reset
            m.d.comb += self.o.valid.eq(results.valid & ~ResetSignal())
        if self.has_idle:
            m.d.comb += self.idle.eq(~self._needs_clock(taken))
        return m

    def _needs_clock(self, taken: Any) -> Value:
        clocked = [each for each in self.circuits if isinstance(each, Sequential)]
        links = [self.i, taken, self.o, *(link for each in clocked for link in (each.i, each.o))]
        writes = [self.config.write] if self.design.registers() else []
        moves = [link.valid & link.ready for link in links]
        return Value.cast(Cat(ResetSignal(), *writes, *moves, *self._working).any())

    def _decided(self, m: Module, link: Any) -> Any:
        if self.core:
            decision = Signal.like(self.o.payload, name="core_y")
            m.submodules.core = Instance(f"{self.name}_core", i_x=link.payload, o_y=decision)
            return _mapped(m, link, decision, "decided")
        link = (self._checking_frames if self.checks_frames else self._through_stages)(m, link)
        route_configuration(m, self, self.circuits)
        return link

    def _checking_frames(self, m: Module, link: Any) -> Any:
        capacity = sum(each.capacity for each in self.circuits if isinstance(each, Sequential))
        check = FrameCheck(self.design.takes, self.design.classifier.gives, capacity)
        m.submodules.frame_check = check
        wiring.connect(m, link, check.beats)
        wiring.connect(m, self._through_stages(m, check.frames), check.classes)
        m.d.comb += self.frame_error.eq(check.error)
        return check.results

    def _through_stages(self, m: Module, link: Any) -> Any:
        port, payload = self.design.scaling.gives, _untrimmed(link.payload, self.design.takes)
        for number, circuit in enumerate(self.circuits):
            name = f"{self.design.stages[number].kind}{number}"
            m.submodules[name] = self._submodule(name, circuit)
            payload = repack(m, payload, port, circuit.stage.takes)
            if isinstance(circuit, Sequential):
                wiring.connect(m, _mapped(m, link, payload, f"{name}_in"), circuit.i)
                link = circuit.o
            else:
                m.d.comb += circuit.x.eq(payload)
                link = _mapped(m, link, Cat(circuit.y, payload[len(circuit.x) :]), f"{name}_out")
            port, payload = circuit.stage.gives, link.payload
        return link

    def _submodule(self, name: str, circuit: AnyCircuit) -> Any:
        part: Any = circuit
        if isinstance(circuit, Sequential) and self.has_idle:
            part = _Reporting(circuit) if self.regions else circuit
            works = part.works if self.regions else named(circuit.is_working(), f"{name}_works")
            self._working.append(works)
        return Part.around(name, part) if self.regions else part


class _Reporting(Elaboratable):
    """A circuit with `is_working` as one more port, since nothing can see into a part."""

    def __init__(self, circuit: Sequential[Any]) -> None:
        self.circuit, self.works = circuit, Signal(name="works")
        self.signature = wiring.Signature({**circuit.signature.members, "works": Out(1)})
        vars(self).update({port: getattr(circuit, port) for port in circuit.signature.members})

    def elaborate(self, platform: Any) -> Any:
        fragment = Fragment.get(self.circuit, platform)  # type: ignore[no-untyped-call]
        fragment.add_statements("comb", self.works.eq(self.circuit.is_working()))
        return fragment
