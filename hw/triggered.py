"""A wrapper that puts a framed design behind its detector, on the raw stream, and its bench."""

from dataclasses import dataclass
from typing import Any

from evolith.hw.buffer import stored_spans
from evolith.hw.notes import EVENT, layout, stream_ports
from evolith.hw.stream import StateMachineCircuit
from evolith.hw.testbench import TEMPLATES, port_widths
from evolith.hw.verilog import Rtl, convert
from evolith.model.port import Integers, Port
from evolith.model.triggered import Triggered


def front_verilog(model: Triggered, name: str) -> str:
    return convert(StateMachineCircuit(model.front, "fixed"), name)


@dataclass(frozen=True)
class TriggeredWrapper:
    """The module `NAME_triggered`, with the ports of a streaming design."""

    model: Triggered
    rtl: Rtl
    stored: tuple[int, ...]  # the places, in a frame's payload, of the bits that the design reads

    @property
    def name(self) -> str:
        return f"{self.rtl.name}_triggered"

    @property
    def ports(self) -> dict[str, tuple[str, int]]:
        ports = port_widths(self.model.design)
        ports.pop("frame_error")  # the wrapper counts every frame itself
        return ports | {
            "i__payload": ("input", self.model.takes.data_bits),
            "o__payload": ("output", self.model.gives.data_bits),
        }

    @property
    def clocks_per_sample(self) -> int:
        """At this many, no sample ever waits for a replay and its class."""
        return self.model.depth + 1 + self.rtl.longest_latency

    def verilog(self) -> str:
        return TEMPLATES.get_template("triggered.v.jinja").render(
            self._facts(),
            front=front_verilog(self.model, f"{self.name}_front"),
            notes=stream_ports(layout(self.model.takes), EVENT),
            spans=stored_spans(self.stored),
            stored_bits=len(self.stored),
            class_bits=self.model.design.classifier.gives.data_bits,
        )

    def bench(self, recording: Integers) -> str:
        """`recording` is samples × channels, in the detector's codes."""
        model, results = self.model, self.model.classify(recording)
        samples = model.takes.to_hex(recording)
        scaled = Port(words=model.design.takes.words).to_hex(model.front.run(recording)[:, :-1])
        return TEMPLATES.get_template("triggered_tb.v.jinja").render(
            self._facts(),
            rows=[(*a, *b, c) for a, b, c in zip(samples, scaled, results, strict=True)],
            beats=int((results > 0).sum()),
            mask=sum(1 << bit for bit in self.stored),
        )

    def description(self) -> dict[str, Any]:
        model, design = self.model, self.model.design
        scaling, word = model.detector.scaling, model.detector.scaling.word
        assert design.framing
        return {
            "module": self.name,
            "rate_hz": design.framing.rate_hz,
            "results_per_sample": 1,
            "delay_samples": model.delay_samples,
            "label_outputs": list(range(1, len(design.labels) + 1)),
            "takes_recorded_integers": not scaling.is_needed,
            "code": {"bits": word.bits, "signed": word.signed, "low": word.low, "high": word.high},
            "inputs": [
                {"lsb": number * word.bits, **column.model_dump(exclude={"missing"})}
                for number, column in enumerate(scaling.columns)
            ],
            "first_result_samples": model.depth,
            "settling_samples": model.detector.machine.settling_samples,
            "bits": model.depth * len(self.stored),
            "clocks_per_sample": self.clocks_per_sample,
            "least_clock_hz": self.clocks_per_sample * design.framing.rate_hz,
            "outside_the_circuit": design.excluded(buffered=True),
        }

    def _facts(self) -> dict[str, Any]:
        return self.description() | {
            "classifier": self.rtl.name,
            "ports": self.ports,
            "window": self.model.window,
            "depth": self.model.depth,
            "sample_bits": self.model.design.takes.data_bits,
        }
