"""How a searched state machine finds events, in an engineer's words. Times count ticks."""

from collections.abc import Callable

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

    def trigger(self, envelope: str, floor: str, time: Callable[[int], str]) -> list[str]:
        """Given the envelope's name, and its least level in the user's unit."""
        return [
            f"the threshold is {2.0**self.gain:g} × the leaky average of {envelope}, over "
            f"{time(1 << self.attack)} while that is above it and otherwise over "
            f"{time(1 << self.attack + self.slowing)}",
            f"it triggers where {envelope} is above the threshold and at least "
            f"{floor}, but not within {time(self.refractory)} of a trigger",
        ]
