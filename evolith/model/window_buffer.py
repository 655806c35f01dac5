"""What a framed design needs between a sensor and itself."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class WindowBuffer:
    """Cuts a bare stream into windows of `window` samples, of which one starts every `hop`.

    A ring holds the samples that a window shares with the one before. They are replayed, and the
    rest of the window passes straight through. `evolith.cost.buffer` sizes and prices one, and
    `evolith.hw.buffer` writes its Verilog.
    """

    window: int
    hop: int
    stored: tuple[int, ...]  # the places, in a sample's payload, of the bits that the design reads

    @property
    def depth(self) -> int:
        """Samples in the ring. There are none unless windows overlap."""
        return max(self.window - self.hop, 0)

    @property
    def bits(self) -> int:
        return self.depth * len(self.stored)

    def clocks_per_sample(self, latency: int) -> int:
        """At this many, no sample ever waits for a classifier that takes `latency` clocks.

        Between two samples it may have to finish one window, and hear the next one's replay.
        """
        return latency + self.depth + 1
