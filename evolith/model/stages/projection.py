"""A matrix applied to a window, such as a wavelet transform and PCA folded into one."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from evolith.model.bounds import Form
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Word
from evolith.model.quantity import Quantity
from evolith.model.stages.fixed_point import Matrix, require_shape
from evolith.model.stages.window_sums import WindowSums
from evolith.model.wording import counted, time_in_words


class Projection(WindowSums):
    """Each feature is a weighted sum of every sample of every channel."""

    kind: Literal["projection"] = "projection"
    weights: tuple[Matrix, ...]  # features × channels × samples

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_shape("weights", self.weights, len(self.outputs), self.channels, self.samples)
        return self

    @property
    def weight_bits(self) -> list[int]:
        """For each feature."""
        return [Word.holding(int(w.min()), int(w.max())).bits for w in np.array(self.weights)]

    def latency(self, form: Form) -> int:
        return 1

    def lower_sums(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        return [builder.weighted(inputs, np.ravel(matrix).tolist()) for matrix in self.weights]

    def sums(self, x: Integers) -> Integers:
        return np.tensordot(x, np.array(self.weights), axes=((1, 2), (1, 2)))

    def sum_ranges(self) -> list[tuple[int, int]]:
        """The lowest and highest that each sum less its offset can be."""
        lowest, highest = (self.sums(x).diagonal() - self.outputs.offsets for x in self._worst())
        return list(zip(lowest.tolist(), highest.tolist(), strict=True))

    def summary(self) -> str:
        return (
            f"{counted(len(self.outputs), 'weighted sum')} of {counted(self.channels, 'channel')} "
            f"× {self.samples} samples, with weights of up to {max(self.weight_bits)} bits"
        )

    def measures(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[Quantity]:
        return [Quantity.feature(f"shape {n}", inputs) for n in range(len(self.outputs))]

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        lines = ["each shape is a weighted sum of the window's samples:"]
        for each, weights in zip(self.measures(inputs, labels), np.abs(self.weights), strict=True):
            channel, sample = np.unravel_index(weights.argmax(), weights.shape)
            when = time_in_words(int(sample), each.rate_hz)
            lines.append(
                f"  {each.name} weighs {inputs[channel].name} most, {when} into the window"
            )
        return lines

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        return np.concatenate(self._worst())

    def _worst(self) -> tuple[Integers, Integers]:
        """For each feature, the window that makes it lowest, and the one that makes it highest."""
        rising, low, high = np.array(self.weights) > 0, self.word.low, self.word.high
        return np.where(rising, low, high), np.where(rising, high, low)
