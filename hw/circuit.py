"""What the circuit of a stage looks like from outside."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from amaranth import Const, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from evolith.hw.notes import WITHOUT_CLOCK, ModuleNotes, after, layout, result_of, stream_ports
from evolith.model.bounds import Form
from evolith.model.port import Word
from evolith.model.stage import Classifier, Register, Stage

StageType = TypeVar("StageType", bound=Stage)


def config_ports(registers: Sequence[Register]) -> dict[str, Any]:
    """The write port of a programmable circuit: no port if there is nothing to write."""
    if not registers:
        return {}
    members = {
        "address": Out(Word.holding(0, len(registers) - 1).bits),
        "data": Out(max(register.bits for register in registers)),
        "write": Out(1),
    }
    return {"config": In(wiring.Signature(members))}


def register_file(
    m: Module, registers: Sequence[Register], config: Any, first: int = 0
) -> list[Value]:
    """Registers behind a write port. Reset restores their trained values."""
    signals: list[Value] = []
    for address, register in enumerate(registers, first):
        signal = Signal(register.bits, init=register.value, name=register.name)
        with m.If(config.write & (config.address == address)):
            m.d.sync += signal.eq(config.data)
        signals.append(signal)
    return signals


class Mode(NamedTuple):
    """A write that brings to life trained registers, or logic, that otherwise lie idle."""

    address: int
    value: int
    latencies: tuple[int, ...]  # of the sequential stages, after the write


class Circuit(wiring.Component, Generic[StageType]):
    """The circuit of one stage, in one form. Subclass `Combinational` or `Sequential`, write
    `elaborate`, and list the class in `evolith.hw.circuits`.

    It must equal `stage.lowered()` bit for bit, and take the `latency` that the stage states. If
    it has `registers`, it also has the write port `config`, and `configuration` builds them. The
    top level adds the input and output registers, and widens each word to what the stage takes.
    """

    config: Any
    method = ""  # how it works, for the comment above its module
    margin: Signal | None = None  # an alarm sets it, in the `margin_word`, for `elaborate` to drive

    def __init__(self, stage: StageType, form: Form, ports: dict[str, Any]) -> None:
        self.stage, self.latency = stage, stage.latency(form)
        self.registers = stage.registers() if form == "programmable" else []
        super().__init__(ports | config_ports(self.registers))

    @abstractmethod
    def notes(self) -> ModuleNotes: ...

    def _notes(self, timing: str, ports: dict[str, str]) -> ModuleNotes:
        kind = (
            "The classifier"
            if isinstance(self.stage, Classifier)
            else "A stage before the classifier"
        )
        job = f"{kind}: {self.stage.summary()}. {self.method}"
        if self.registers:
            timing += " Its settings are in registers, which reset gives their trained values."
        return ModuleNotes(job, timing, ports)

    def configuration(self, m: Module) -> list[Value]:
        """The stage's registers; in the fixed form, constants that synthesis folds away."""
        if self.registers:
            return register_file(m, self.registers, self.config)
        return [Const(register.value, register.bits) for register in self.stage.registers()]

    def margin_word(self) -> Word | None:
        """If it can give an alarm the margin between its two classes: a word that holds that."""
        return None

    def modes(self) -> list[Mode]:
        """Of the programmable form, apart from the one that it is in after reset."""
        return []


class Combinational(Circuit[StageType]):
    """`y` follows `x` with no clock. On a stream it sees one sample, without `last`."""

    x: Signal
    y: Signal

    def __init__(self, stage: StageType, form: Form) -> None:
        ports = {"x": In(stage.takes.data_bits), "y": Out(stage.gives.data_bits)}
        super().__init__(stage, form, ports)

    def notes(self) -> ModuleNotes:
        x, y = layout(self.stage.takes, has_last=False), result_of(self.stage, has_last=False)
        timing = "y follows x without a clock." if self.registers else WITHOUT_CLOCK
        return self._notes(timing, {"x": x, "y": y})


class Sequential(Circuit[StageType]):
    """Valid/ready streams `i` and `o`. State clears between examples.

    When a beat is taken or given must not depend on the data: the gate simulator runs many
    examples in lockstep.

    `capacity` is how many examples it can hold, each from when it takes the last beat until it
    gives its own last. It is 0 if the sender must hold its beat until the result has been taken.
    """

    i: Any
    o: Any
    capacity = 1

    def __init__(self, stage: StageType, form: Form) -> None:
        ports = {
            "i": In(stream.Signature(stage.takes.payload_bits)),
            "o": Out(stream.Signature(stage.gives.payload_bits)),
        }
        super().__init__(stage, form, ports)

    def notes(self) -> ModuleNotes:
        timing = f"A result follows {after(self.stage.takes, self.latency)}."
        if not self.capacity:
            timing += " The sender must hold its beat until the result has been taken."
        return self._notes(timing, stream_ports(layout(self.stage.takes), result_of(self.stage)))

    def is_working(self) -> Value:
        """Whether it needs this clock edge even if no beat moves, which keeps `idle` low.

        By default it works while it has an example and offers no result. Override this if it
        can work while it is ready for another beat.
        """
        has_example = ~self.i.ready if self.capacity else self.i.valid
        return Value.cast(has_example & ~self.o.valid)


AnyCircuit: TypeAlias = Combinational[Any] | Sequential[Any]


def route_configuration(m: Module, outer: Any, circuits: Sequence[AnyCircuit]) -> None:
    """Give each circuit its stretch of the addresses of `outer.config`."""
    start = 0
    for circuit in circuits:
        if circuit.registers:
            config, end = outer.config, start + len(circuit.registers)
            inside = (config.address >= start) & (config.address < end)
            m.d.comb += [
                circuit.config.address.eq(config.address - start),
                circuit.config.data.eq(config.data),
                circuit.config.write.eq(config.write & inside),
            ]
            start = end


def is_pipeline(circuit: AnyCircuit) -> bool:
    """Whether it has room for an example at each clock of its latency."""
    return not isinstance(circuit, Sequential) or circuit.capacity >= circuit.latency


def latencies_of(circuits: Sequence[AnyCircuit]) -> tuple[int, ...]:
    return tuple(circuit.latency for circuit in circuits if isinstance(circuit, Sequential))


def modes_of(circuits: Sequence[AnyCircuit]) -> tuple[Mode, ...]:
    """Each circuit's modes, as those of the whole chain."""
    modes, start = [], 0
    for number, circuit in enumerate(circuits):
        before, after = latencies_of(circuits[:number]), latencies_of(circuits[number + 1 :])
        for address, value, own in circuit.modes() if circuit.registers else ():
            modes.append(Mode(start + address, value, before + own + after))
        start += len(circuit.registers)
    return tuple(modes)
