"""The top module of a Tiny Tapeout project, which loads the classifier a byte at a time."""

from dataclasses import dataclass
from functools import cached_property

from evolith.hw.testbench import TEMPLATES, port_widths
from evolith.model.design import Design


@dataclass(frozen=True)
class Loader:
    """It gathers a word from `ui_in`, lowest byte first, and then hands it to the module `name`.

    A word is a beat of `i__payload` without `last`, or a register's address and then its value.
    """

    design: Design
    name: str

    @property
    def module(self) -> str:
        return f"tt_um_{self.name}"

    @cached_property
    def bits(self) -> dict[str, int]:
        """Of each port of the classifier."""
        return {port: bits for port, (_, bits) in port_widths(self.design).items()}

    @property
    def beat_bits(self) -> int:
        return self.bits["i__payload"] - self.design.takes.is_stream

    @property
    def beat_bytes(self) -> int:
        return _bytes(self.beat_bits)

    @property
    def address_bytes(self) -> int:
        return _bytes(self.bits.get("config__address", 0))

    @property
    def write_bytes(self) -> int:
        return self.address_bytes + _bytes(self.bits.get("config__data", 0))

    @property
    def pins(self) -> dict[str, str]:
        """What each pin carries. An unused one is blank."""
        framed = self.design.takes.is_stream
        control = ["load", "config" if self.write_bytes else "", "last" if framed else "", "take"]
        status = ["ready", "valid", "frame_error" if framed else "", ""]
        groups = {
            "ui": [f"byte[{bit}]" for bit in range(8)],
            "uo": [f"result[{bit}]" if bit < self.bits["o__payload"] else "" for bit in range(8)],
            "uio": control + status,
        }
        return {f"{group}[{n}]": use for group in groups for n, use in enumerate(groups[group])}

    def verilog(self) -> str:
        return TEMPLATES.get_template("tiny_tapeout/project.v.jinja").render(loader=self)


def _bytes(bits: int) -> int:
    return -(-bits // 8)
