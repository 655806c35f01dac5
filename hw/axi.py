"""A wrapper with AXI4-Stream and AXI4-Lite ports, and a C header of its register map."""

from dataclasses import dataclass
from functools import cached_property

from evolith.hw.testbench import TEMPLATES, port_widths
from evolith.model.design import Design

WORD_BITS = 32
FIRST_REGISTER = 0x100  # in bytes; below it lie the identity and the upper words


@dataclass(frozen=True)
class AxiWrapper:
    """`identity` is the 32 bits that software reads to know which circuit it has."""

    design: Design
    name: str
    identity: int

    def verilog(self) -> str:
        return TEMPLATES.get_template("axi.v.jinja").render(self._facts)

    def header(self) -> str:
        return TEMPLATES.get_template("axi.h.jinja").render(self._facts)

    @cached_property
    def _facts(self) -> dict[str, object]:
        design, registers = self.design, self.design.registers()
        bits = {port: width for port, (_, width) in port_widths(design).items()}
        words = -(-bits.get("config__data", 1) // WORD_BITS)
        first = max(FIRST_REGISTER, 1 << (4 * words).bit_length())
        return {
            "name": self.name,
            "identity": self.identity,
            "bits": bits,
            "takes": design.takes,
            "has_state": design.has_state,
            "word": design.scaling.word,
            "classes": design.classifier.classes,
            "input_bytes": -(-design.takes.data_bits // 8),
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
