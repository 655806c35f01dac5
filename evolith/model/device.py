"""A device: one chip, with whatever faults it has. Training sees nothing else of it."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from evolith.errors import InputError
from evolith.model.port import Integers

NO_ANSWER = -1  # the class of an example whose result was not valid on time


class DeviceOutputs(NamedTuple):
    """A row for each example. A tap that the circuit lacks has no columns."""

    classes: Integers
    votes: NDArray[np.bool_]  # each tree's or row's output, in a programmable array
    features: Integers  # the vector that the classifier was given, behind feature stages

    def at(self, rows: Integers) -> "DeviceOutputs":
        return DeviceOutputs(self.classes[rows], self.votes[rows], self.features[rows])

    def tap(self, name: Literal["votes", "features"]) -> NDArray[Any]:
        """For a trainer, which would learn nothing from a tap that is not there."""
        values: NDArray[Any] = getattr(self, name)
        if not values.shape[1]:
            raise InputError(f"this retraining reads the {name}, and the device has no tap on them")
        return values


class Device(Protocol):
    """A design's circuit that can be configured and run: simulated gates, or a board.

    A trainer writes a configuration, runs examples, and reads the classes and the taps. It cannot
    see the faults, so it works the same on every device. `Design.registers` lists the registers,
    and `Design.configured` is what a sound device then computes.
    """

    def program(self, configuration: Sequence[int]) -> None:
        """Set every register, by address. A new device holds the design's own values."""

    def run(self, codes: Integers) -> DeviceOutputs:
        """For examples that the design's `scaling` has turned into codes.

        A streaming design takes one run from reset instead, and gives a row for each sample.
        """
