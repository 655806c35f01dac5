"""The converter behind a channel, whose integers a streaming circuit takes as they are."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from evolith.data.dataset import Floats

_MOST_STEPS = 2**23  # from the baseline; beyond that, a set's float32 cannot tell them apart
_FLOAT32_STEP = 2.0**-23


class Converter(NamedTuple):
    """physical = (digital - baseline) / gain, with digital values from `low` to `high`."""

    gain: float
    baseline: float
    low: int
    high: int
    is_stated: bool = True  # or else the range is only what was seen, and later data may pass it

    @property
    def offset(self) -> float:
        """As a design's `Column` holds it: digital = (physical - offset) × gain."""
        return 0.0 - self.baseline / self.gain

    def scaled(self, factor: float) -> Self:
        """For physical values that are multiplied by `factor`, as for another unit."""
        return self._replace(gain=self.gain / factor)

    def covering(self, pieces: Iterable[Floats]) -> Self | None:
        """With a range that holds these values, or None if it cannot have given them."""
        low, high = (self.low, self.high) if self.is_stated else (math.inf, -math.inf)
        for values in pieces:
            steps = values * self.gain
            sizes, digital = np.abs(steps), np.rint(steps + self.baseline)
            slack = sizes * _FLOAT32_STEP + 1e-6 if self.is_stated else 0
            if sizes.max() > _MOST_STEPS or np.any(np.abs(steps + self.baseline - digital) > slack):
                return None
            low, high = min(low, digital.min()), max(high, digital.max())
        return self._replace(low=int(low), high=int(high))


WHOLE_NUMBERS = Converter(1.0, 0.0, 0, 0, is_stated=False)


def shared(converters: Sequence[Converter | None]) -> Converter | None:
    """The one that all recordings have, with the widest of their ranges."""
    known = [converter for converter in converters if converter]
    if not known or len(known) < len(converters):
        return None
    gains, baselines, lows, highs, _ = zip(*known, strict=True)
    if not (min(gains) > 0 and np.isfinite([gains, baselines]).all()):  # no scaling can invert
        return None
    if np.ptp(gains) > 1e-9 * gains[0] or np.ptp(baselines) > 1e-6:
        return None
    return known[0]._replace(low=min(lows), high=max(highs))
