"""A device as a trainer uses it: only its classifier's registers change."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evolith.model.design import Design
from evolith.model.device import Device, DeviceOutputs
from evolith.model.port import Integers


class Chip:
    def __init__(self, device: Device, design: Design) -> None:
        self.device = device
        self.has_features = len(design.stages) > 1
        self._configuration = [register.value for register in design.registers()]
        self._first = len(self._configuration) - len(design.classifier.registers())

    def set(self, address: int, values: Sequence[int]) -> None:
        """Change the classifier's registers from `address` on, for the next run."""
        start = self._first + address
        self._configuration[start : start + len(values)] = values

    def run(self, codes: Integers) -> DeviceOutputs:
        self.device.program(self._configuration)
        return self.device.run(codes)

    def votes(self, codes: Integers) -> NDArray[np.bool_]:
        """Examples × trees or rows."""
        return self.run(codes).tap("votes")

    def inputs(self, codes: Integers) -> Integers:
        """What this chip's classifier is really given, since its feature stages may be faulty."""
        return self.run(codes).tap("features") if self.has_features else codes
