"""Names and comments that make the Verilog readable. None may come from the user's text."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol, runtime_checkable

from amaranth import Signal, Value

from evolith.model.port import Port, Word
from evolith.model.stage import Classifier, Stage
from evolith.model.stages.events import EventClassifier

WITHOUT_CLOCK = "It has no clock, so its outputs follow its inputs."
EVENT = "0 between events, and at an event the index of its class plus 1"
MARGIN = "the margin: the score of class 1 less that of class 0"
# These mean the same in every module.
COMMON_PORTS = {
    "clk": "the clock; registers load at its rising edge",
    "rst": "the reset, which is synchronous and active high",
    "config__address": "which register to write",
    "config__data": "its new value, in the lowest bits",
    "config__write": "high to write it at this clock edge",
    "frame_error": "high when a frame had a wrong length, and so gives no class",
    "idle": "high while the clock may stop",
}


class ModuleNotes(NamedTuple):
    """The comment above a module, and one for each port that is not among `COMMON_PORTS`."""

    job: str
    timing: str
    ports: Mapping[str, str]


@runtime_checkable
class Described(Protocol):
    def notes(self) -> ModuleNotes: ...


def noted(signal: Signal, note: str) -> Signal:
    """The Verilog has this comment beside the signal, and never puts another in its place."""
    vars(signal)["note"] = note
    return signal


def named(value: Value, name: str, note: str = "") -> Value:
    """The same value, for which the Verilog has a wire. Unlike `wire`, it needs no module, and
    leaves Amaranth's own netlist as it is."""
    if not len(value):
        return value
    copy = value.as_signed() if value.shape().signed else value.as_unsigned()
    vars(copy).update(wire_name=name, note=note)
    return copy


def inner(signal: Signal) -> Signal:
    """The Verilog has no wire for it if it only picks or moves the bits of others."""
    vars(signal)["is_inner"] = True
    return signal


def note_of(value: Value) -> str:
    return str(vars(value).get("note", ""))


def name_of(value: Value) -> str:
    return str(vars(value).get("wire_name", ""))


def is_inner(signal: Signal) -> bool:
    return "is_inner" in vars(signal)


def stream_notes(name: str, payload: str, *, is_input: bool) -> dict[str, str]:
    """For the three ports of a valid/ready stream."""
    sender, receiver = (
        ("the sender", "this module") if is_input else ("this module", "the receiver")
    )
    return {
        f"{name}__payload": payload,
        f"{name}__valid": f"high while {sender} offers {name}__payload",
        f"{name}__ready": f"high if {receiver} takes it at this clock edge",
    }


def layout(port: Port, *, has_last: bool = True) -> str:
    """What the bits of a payload are."""
    words, first = port.words, port.words[0]
    if port.data_bits < sum(word.bits for word in words):
        data = f"the {port.data_bits} bits of its inputs that the design reads, in their order"
    elif len(words) == 1:
        data = f"one word of {_sized(first)}"
    elif len(set(words)) == 1:
        data = f"{len(words)} words of {_sized(first)}, word 0 lowest"
    else:
        data = f"{len(words)} words, from the lowest, of {', '.join(map(_sized, words))}"
    last = f"; the top bit marks the last of a frame's {port.samples} beats"
    return data + last * (has_last and port.is_stream)


def class_index(classes: int) -> str:
    return f"the index of the class, from 0 to {classes - 1}; the lower wins a tie"


def result_of(stage: Stage, *, has_last: bool = True) -> str:
    if isinstance(stage, EventClassifier):
        return EVENT
    if isinstance(stage, Classifier):
        return class_index(stage.classes)
    return layout(stage.gives, has_last=has_last)


def stream_ports(taken: str, result: str) -> dict[str, str]:
    """For the streams `i` and `o` with these payloads, and the ports that often go with them."""
    streams = stream_notes("i", taken, is_input=True) | stream_notes("o", result, is_input=False)
    return COMMON_PORTS | streams


def after(takes: Port, clocks: int) -> str:
    """When a result comes, if nothing stalls."""
    beat = "a frame's last beat" if takes.is_stream else "its input"
    return f"{clocks} clock{'s' * (clocks != 1)} after {beat}" if clocks else f"{beat} at once"


def _sized(word: Word) -> str:
    return f"{word.bits} {'signed' if word.signed else 'unsigned'} bit{'s' * (word.bits > 1)}"
