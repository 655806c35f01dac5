"""The detector that places a framed design's windows in a raw stream."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from evolith.model.frozen import Frozen
from evolith.model.port import MAX_SAMPLES, Integers, Port
from evolith.model.quantity import Quantity
from evolith.model.scaling import Scaling
from evolith.model.stages.events import FIRED
from evolith.model.stages.stream import StateMachine
from evolith.model.training import Framing
from evolith.model.wording import time_in_words


class FramingDetector(Frozen):
    """`machine` takes the codes of `scaling`, and gives one bit. That is 1 at a trigger: for one
    sample an event, `delay_samples` after the event itself."""

    scaling: Scaling
    machine: StateMachine
    delay_samples: int = Field(ge=0, le=MAX_SAMPLES)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.scaling.gives != self.machine.takes:
            raise ValueError(f"it takes {self.machine.takes} but is given {self.scaling.gives}")
        if self.machine.gives != Port(words=(FIRED,)):
            raise ValueError("a detector must give one bit")
        return self

    def events(self, codes: Integers) -> Integers:
        """The samples of a run at which it takes events to have happened."""
        return self.machine.where_raised(codes)[0] - self.delay_samples

    def explain(self, inputs: Sequence[Quantity]) -> list[str]:
        delay = time_in_words(self.delay_samples, inputs[0].rate_hz)
        return [
            f"a detector triggers about {delay} after each beat:",
            *(f"  {line}" for line in self.machine.explain(inputs, ["trigger"])),
            "and from the window around that beat:",
        ]

    def check_before(self, scaling: Scaling, framing: Framing | None) -> None:
        """`ValueError` unless it can place the windows of a design that has these."""
        if not scaling.samples or not framing or framing.beat_at is None:
            raise ValueError("only a design on windows around beats can go behind a detector")
        if framing.beat_at >= scaling.samples:
            raise ValueError("the beat must lie within the window")
        if len(self.scaling.columns) != len(scaling.columns):
            raise ValueError("the detector must take the design's channels")
