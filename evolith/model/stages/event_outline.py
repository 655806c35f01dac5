"""How a searched state machine finds events, in an engineer's words. Times count ticks."""

from collections.abc import Callable, Sequence

from pydantic import Field

from evolith.model.frozen import Frozen


class EventOutline(Frozen):
    envelope: int  # a signal of the outline
    attack: int = Field(ge=0, lt=32)  # these four are powers of two
    slowing: int = Field(ge=0, lt=32)
    gain: int = Field(gt=-32, lt=32)
    floor: int = Field(ge=0, lt=32)
    refractory: int = Field(ge=1, lt=2**32)
    window: int = Field(ge=0, lt=2**32)  # from a trigger to its output

    @property
    def signals(self) -> set[int]:
        return {self.envelope}

    def explain(
        self, names: Sequence[str], steps: Sequence[float], time: Callable[[int], str]
    ) -> list[str]:
        """Each signal has a name, and a count of it is a step in the user's unit."""
        envelope, least = names[self.envelope], 2**self.floor * steps[self.envelope]
        return [
            f"the threshold is {2.0**self.gain:g} × the average of {envelope}, over "
            f"{time(1 << self.attack)} while that is above it and otherwise over "
            f"{time(1 << self.attack + self.slowing)}",
            f"it triggers where {envelope} is above the threshold and at least {least:.4g}, but "
            f"not within {time(self.refractory)} of the last trigger",
            f"feature 0 is 1 for one sample, {time(self.window + 1)} after each trigger",
        ]
