"""What goes over the serial line. The gateware and the host both take it from here.

A frame is a command, a sequence number, a body and a CRC-32, between flags and with HDLC's
escapes. Every request stands alone and may be repeated, so any loss is cured by sending it again.
The chunks of a streaming run must not be carried out twice or out of order, so each names its turn.
"""

import hashlib
import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple, Self

from evolith.hw.testbench import port_widths
from evolith.model.design import Design

BAUD = 1_000_000  # divides the usual board clocks, and USB bridges make it exactly
BUFFER_BYTES = 1024  # of requests that may wait on the board
FLAG, ESCAPE, FLIP = 0x7E, 0x7D, 0x20
HEADER = struct.Struct(">BH")
CRC_BYTES = 4
FAULT_ADDRESS_BITS, FAULT_DATA_BITS = 16, 32
TURN, TURN_BITS = struct.Struct(">IB"), 32  # what follows a chunk: its turn, and its samples' count
KEPT_TURNS = 32  # whose results the board can give again
TURNS_SKIPPED = 1 << 16  # by a RESET, so that a run that it cuts cannot go on
_CHUNK_BYTES, _CHUNK_RESULT_BITS = 48, 64  # small, since one bad byte costs a whole chunk
_FIRST_TAPPED = ("boost", "fur")  # the kinds that bitstreams of the first version tap


class Command(IntEnum):
    IDENTIFY = 1
    RESET = 2
    CONFIGURE = 3
    STICK = 4
    RUN = 5
    REFUSED = 6  # the reply to any of the last three, from power-up to the first RESET


class Packet(NamedTuple):
    command: int
    sequence: int
    body: bytes

    def encode(self) -> bytes:
        content = HEADER.pack(self.command, self.sequence) + self.body
        content += zlib.crc32(content).to_bytes(CRC_BYTES, "little")
        for special in (ESCAPE, FLAG):
            content = content.replace(bytes([special]), bytes([ESCAPE, special ^ FLIP]))
        return bytes([FLAG, *content, FLAG])

    @classmethod
    def decode(cls, between_flags: bytes) -> Self | None:
        """None for a damaged frame."""
        plain = between_flags
        for special in (FLAG, ESCAPE):
            plain = plain.replace(bytes([ESCAPE, special ^ FLIP]), bytes([special]))
        content, crc = plain[:-CRC_BYTES], plain[-CRC_BYTES:]
        if len(content) < HEADER.size or zlib.crc32(content) != int.from_bytes(crc, "little"):
            return None
        command, sequence = HEADER.unpack_from(content)
        return cls(command, sequence, content[HEADER.size :])


class Identity(NamedTuple):
    """What a board holds. The fields after `frames` let a host find the same multiplexers."""

    circuit: bytes
    frames: int = 1  # examples in one RUN; see `Harness`
    library: bytes = b""
    fault_nets: int = 0
    seed: int = 0
    netlist: bytes = b""


IDENTITY = struct.Struct(">8sB8pIQ8s")


def digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:8]


def whole_bytes(bits: int) -> int:
    return -(-bits // 8)


@dataclass(frozen=True)
class WordLayout:
    """The widths of a design's words on the link."""

    design: Design
    has_fault_muxes: bool = False

    @cached_property
    def ports(self) -> dict[str, int]:
        return {name: bits for name, (_, bits) in port_widths(self.design).items()}

    @cached_property
    def taps(self) -> dict[str, int]:
        """What retraining reads: a programmable array's votes, and the features that are given
        to such an array, or to any classifier if faults can be put into them."""
        design, stage, taps = self.design, self.design.classifier, {}
        if design.form == "programmable" and stage.vote_bits:
            taps["votes"] = stage.vote_bits
        if (taps or self.has_fault_muxes) and len(design.stages) > 1 and not stage.takes.is_stream:
            taps["features"] = stage.takes.data_bits
        return taps

    @property
    def is_stepped(self) -> bool:
        """A fault may break a streaming circuit's handshake, and it must not see the link's
        pauses. So with multiplexers a beat is one clock, with `i__valid` above its payload."""
        return self.design.has_state and self.has_fault_muxes

    @property
    def beat_bits(self) -> int:
        return self.ports["i__payload"] + self.is_stepped

    @cached_property
    def beats(self) -> int:
        """Of an example; for a streaming design, those that a chunk has room for."""
        if not self.design.has_state:
            return self.design.takes.samples or 1
        fitting = _CHUNK_BYTES // whole_bytes(self.beat_bits)
        return max(1, min(fitting, _CHUNK_RESULT_BITS // self.result_bits))

    @property
    def write_bits(self) -> int:
        """The address lies above the data."""
        return self.ports.get("config__address", 0) + self.ports.get("config__data", 0)

    @property
    def result_bits(self) -> int:
        """From the lowest: whether there is a result, the class, and the taps."""
        return 1 + self.ports["o__payload"] + sum(self.taps.values())

    @property
    def answer_bits(self) -> int:
        """A result; or a turn above a chunk's results, of which the last has the lowest bits."""
        if self.design.has_state:
            return TURN_BITS + self.beats * self.result_bits
        return self.result_bits

    @cached_property
    def circuit(self) -> bytes:
        """Programmable designs that differ only in their registers' values share a circuit."""
        design, widths = self.design, [register.bits for register in self.design.registers()]
        blank = design.configured([0] * len(widths)) if widths else design
        parts = [part.model_dump_json() for part in (blank.takes, *blank.stages)]
        # Bitstreams of the first version tap no other stage, and must not pass for ones that do.
        taps_more = self.taps and not (widths and design.classifier.kind in _FIRST_TAPPED)
        return digest(repr((2 if taps_more else 1, widths, parts)))
