"""What approximate features remember of their reference. None of it is in the circuit."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from evolith.model.frozen import Frozen
from evolith.model.port import Integers, Word
from evolith.model.scaling import Floats
from evolith.model.stage import Classifier, Stages


class Approximation(Frozen):
    """The integer feature n stands for `offsets[n] + steps[n] × value` of the reference.

    `settings` rebuild a named reference. A user's own is code or rows, so it is not kept.
    """

    reference: Literal["dwt-pca", "bands", "own"]
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    offsets: tuple[float, ...]
    steps: tuple[Annotated[float, Field(gt=0)], ...]
    unaware: Stages = ()  # the classifier that training on the reference gives

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.offsets) != len(self.steps):
            raise ValueError("every offset needs a step")
        if self.unaware and not isinstance(self.unaware[-1], Classifier):
            raise ValueError("the unaware stages must end in a classifier")
        return self

    def unrounded(self, reference: Floats) -> Floats:
        """The reference, in the units of the integer features."""
        scaled: Floats = (reference - np.array(self.offsets)) / np.array(self.steps)
        return scaled

    def rounded(self, reference: Floats, word: Word) -> Integers:
        return np.rint(self.unrounded(reference)).clip(word.low, word.high).astype(np.int64)
