"""A wrapper with AXI4-Stream and AXI4-Lite ports, and a C header of its register map."""

from dataclasses import dataclass
from functools import cached_property

from evolith.errors import InputError
from evolith.hw.testbench import TEMPLATES, port_widths
from evolith.model.design import Design
from evolith.model.lean import TrimmedPort, slices_of

WORD_BITS = 32
FIRST_REGISTER = 0x100  # in bytes; below it lie the identity and the upper words


@dataclass(frozen=True)
class AxiWrapper:
    """`identity` is the 32 bits that software reads to know which circuit it has."""

    design: Design
    name: str
    identity: int

    def __post_init__(self) -> None:
        if self.design.takes.is_stream and not self.design.has_input_register:
            raise InputError(
                "--axi needs this design's input register, since without it TREADY would follow "
                "TLAST; use --lean bits"
            )

    def verilog(self) -> str:
        return TEMPLATES.get_template("axi.v.jinja").render(self._facts)

    def header(self) -> str:
        return TEMPLATES.get_template("axi.h.jinja").render(self._facts)

    def _fields(self) -> list[str]:
        """What of the bus makes up the payload, from its highest bit."""
        takes, step = self.design.takes, self.design.scaling.word.bits
        spans = [(0, takes.data_bits)]
        if isinstance(takes, TrimmedPort):
            words = enumerate(slices_of(takes))
            spans = [(n * step + each.code_lsb, each.bits) for n, own in words for each in own]
        data = [f"s_axis_tdata[{low + bits - 1}:{low}]" for low, bits in reversed(spans)]
        return ["s_axis_tlast"] * takes.is_stream + data

    @cached_property
    def _facts(self) -> dict[str, object]:
        design, registers = self.design, self.design.registers()
        bits = {port: width for port, (_, width) in port_widths(design).items()}
        words = -(-bits.get("config__data", 1) // WORD_BITS)
        takes, word = design.scaling.gives, design.scaling.word  # the bus has every bit
        first = max(FIRST_REGISTER, 1 << (4 * words).bit_length())
        return {
            "name": self.name,
            "identity": self.identity,
            "bits": bits,
            "takes": takes,
            "fields": self._fields(),
            "has_state": design.has_state,
            "word": word,
            "classes": len(design.labels),
            "events": design.events,
            "input_bytes": -(-takes.data_bits // 8),
            "output_bytes": -(-bits["o__payload"] // 8),
            "words": words,
            "first": first,
            "address_bits": (first + 4 * len(registers) - 1).bit_length(),
            "registers": registers,
            "values": [
                [register.value >> WORD_BITS * word & (1 << WORD_BITS) - 1 for word in range(words)]
                for register in registers
            ],
        }
