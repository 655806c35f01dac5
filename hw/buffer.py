"""A wrapper that gives a framed design a bare stream of samples, and its bench."""

from dataclasses import dataclass
from typing import Any

from evolith.hw.notes import layout, result_of, stream_ports
from evolith.hw.testbench import TEMPLATES, port_widths
from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.window_buffer import WindowBuffer


def stored_spans(stored: tuple[int, ...]) -> list[list[int]]:
    """Of neighbouring bits in a ring's word: the lowest, its place in that word, and how many."""
    spans: list[list[int]] = []
    for place, bit in enumerate(stored):
        if bit - 1 in stored:
            spans[-1][2] += 1
        else:
            spans.append([bit, place, 1])
    return spans


def framer_verilog(buffer: WindowBuffer, sample_bits: int, name: str) -> str:
    """The buffer alone, as the module `name`: samples in on `i`, and frames out on `o`.

    It is plain Verilog with the ring as an array, which FPGA tools turn into distributed RAM.
    """
    notes = stream_ports("a sample", "a sample, with a top bit that marks a window's last")
    return TEMPLATES.get_template("framer.v.jinja").render(
        name=name,
        buffer=buffer,
        sample_bits=sample_bits,
        spans=stored_spans(buffer.stored),
        notes=notes,
    )


@dataclass(frozen=True)
class BufferedWrapper:
    """The module `NAME_buffered`: the classifier's ports, but without `last`."""

    design: Design
    rtl: Rtl
    buffer: WindowBuffer

    @property
    def name(self) -> str:
        return f"{self.rtl.name}_buffered"

    def verilog(self) -> str:
        framer = framer_verilog(self.buffer, self.design.takes.data_bits, f"{self.name}_framer")
        sample = layout(self.design.takes, has_last=False)
        notes = stream_ports(sample, result_of(self.design.classifier))
        template = TEMPLATES.get_template("buffered.v.jinja")
        return template.render(self._facts(), framer=framer, notes=notes)

    def bench(self, recording: Integers, classes: Integers) -> str:
        """`recording` is samples × channels, and `classes` are those of its windows."""
        samples = self.design.takes.replace(samples=None).to_hex(recording)
        return TEMPLATES.get_template("buffered_tb.v.jinja").render(
            self._facts(),
            samples=[sample for (sample,) in samples],
            classes=classes,
            mask=sum(1 << bit for bit in self.buffer.stored),
        )

    def description(self) -> dict[str, Any]:
        clocks, framing = (
            self.buffer.clocks_per_sample(self.rtl.longest_latency),
            self.design.framing,
        )
        return {
            "module": self.name,
            "window": self.buffer.window,
            "hop": self.buffer.hop,
            "bits": self.buffer.bits,
            "clocks_per_sample": clocks,
            "least_clock_hz": framing and clocks * framing.rate_hz,
            "outside_the_circuit": self.design.excluded(buffered=True),
        }

    def _facts(self) -> dict[str, Any]:
        ports = port_widths(self.design) | {"i__payload": ("input", self.design.takes.data_bits)}
        ports.pop("frame_error")  # the buffer counts every frame itself
        return self.description() | {"classifier": self.rtl.name, "ports": ports}
