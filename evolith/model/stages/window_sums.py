"""The base of the stages that turn a window into features by accumulating."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port, Word
from evolith.model.stage import Stage
from evolith.model.stages.fixed_point import MOST_BITS, Narrowing


class WindowSums(Stage):
    """Each feature is a sum over a window of `channels` × `samples`, narrowed by `outputs`."""

    word: Word
    channels: int = Field(ge=1)
    samples: int = Field(ge=1, le=2**18)
    outputs: Narrowing

    @model_validator(mode="after")
    def _check_word(self) -> Self:
        if self.word.bits > MOST_BITS:
            raise ValueError(f"a sample has up to {MOST_BITS} bits")
        return self

    @property
    def takes(self) -> Port:
        return Port(words=(self.word,) * self.channels, samples=self.samples)

    @property
    def gives(self) -> Port:
        return Port(words=(self.outputs.word,) * len(self.outputs))

    @abstractmethod
    def lower_sums(self, builder: Builder, inputs: Sequence[int]) -> list[int]: ...

    def lower(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        return self.outputs.lower(builder, self.lower_sums(builder, inputs))

    @abstractmethod
    def sums(self, x: Integers) -> Integers:
        """Examples × features, before narrowing."""

    def run(self, x: Integers) -> Integers:
        return self.outputs(self.sums(x))
