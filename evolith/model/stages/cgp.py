"""The stages that CGP's graphs are joined by on a stream: a sliding window and an accumulator."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from evolith.model.bounds import MAX_WINDOW, Form
from evolith.model.graph.operators import MAX_BITS
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port, Word
from evolith.model.quantity import Quantity
from evolith.model.stage import Stage
from evolith.model.wording import counted


class Tap(NamedTuple):
    """One of the stream's words, `delay` samples ago."""

    word: int
    delay: int


class SlidingWindow(Stage):
    """Gives its taps for each sample after the first `warm_up`, which only fill it.

    Each word has a shift register that ends at its deepest tap.
    """

    kind: Literal["sliding_window"] = "sliding_window"
    inputs: Port
    taps: tuple[Tap, ...] = Field(min_length=1)
    warm_up: int = Field(ge=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.warm_up >= (self.inputs.samples or 0):
            raise ValueError("a sliding window needs a stream that is longer than its warm-up")
        for word, delay in self.taps:
            if not 0 <= word < len(self.inputs.words):
                raise ValueError(f"a tap must name one of the {len(self.inputs.words)} words")
            if not 0 <= delay <= (most := min(self.warm_up, MAX_WINDOW - 1)):
                raise ValueError(f"a tap's delay must be 0 to {most}")
        return self

    @property
    def depths(self) -> list[int]:
        """The registers of each word."""
        return [
            max((tap.delay + 1 for tap in self.taps if tap.word == word), default=0)
            for word in range(len(self.inputs.words))
        ]

    @property
    def takes(self) -> Port:
        return self.inputs

    @property
    def gives(self) -> Port:
        words = tuple(self.inputs.words[tap.word] for tap in self.taps)
        return Port(words=words, samples=self.inputs.shape[1] - self.warm_up)

    def latency(self, form: Form) -> int:
        return 1

    def lower(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        frame = np.reshape(inputs, (1, *self.inputs.shape))
        return [int(node) for node in self.run(frame).flat]  # it only picks

    def run(self, x: Integers) -> Integers:
        taps = [x[:, word, self.warm_up - delay : x.shape[2] - delay] for word, delay in self.taps]
        return np.stack(taps, axis=1)

    def summary(self) -> str:
        return f"a delay line of {counted(sum(self.depths), 'register')}"

    def measures(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[Quantity]:
        return [
            inputs[word].replace(
                name=inputs[word].name + f"[t − {delay}]" * bool(delay),
                made_from=inputs[word].made_from or (inputs[word].name,),
            )
            for word, delay in self.taps
        ]

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        return [
            f"then, for each sample t after the first {self.warm_up}, where [t − n] is the value "
            "n samples before:"
        ]


class Accumulate(Stage):
    """The sum of each word over the frame, wide enough never to overflow."""

    kind: Literal["accumulate"] = "accumulate"
    inputs: Port

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.inputs.samples is None:
            raise ValueError("an accumulator needs a stream")
        if any(
            word.bits + self.inputs.samples.bit_length() > MAX_BITS for word in self.takes.words
        ):
            raise ValueError(f"a sum may have at most {MAX_BITS} bits")
        return self

    @property
    def takes(self) -> Port:
        return self.inputs

    @property
    def gives(self) -> Port:
        samples = self.inputs.shape[1]
        sums = (Word.holding(word.low * samples, word.high * samples) for word in self.inputs.words)
        return Port(words=tuple(sums))

    def latency(self, form: Form) -> int:
        return 1

    def lower(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        return [builder.total(word) for word in np.reshape(inputs, self.inputs.shape).tolist()]

    def run(self, x: Integers) -> Integers:
        sums: Integers = x.sum(axis=2)
        return sums

    def summary(self) -> str:
        return f"a sum over {self.inputs.samples} samples"

    def measures(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[Quantity]:
        return [
            each.replace(name=f"the sum of {each.name}", offset=each.offset * self.inputs.shape[1])
            for each in inputs
        ]

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        return [f"then each of these is summed over {self.inputs.samples} samples"]
