"""What a framed design needs between a sensor and itself."""

from dataclasses import dataclass

from numpy.lib.stride_tricks import sliding_window_view

from evolith.model.port import Integers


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

    def span(self, windows: int) -> int:
        """The samples from the first to the last of so many windows."""
        return self.window + (windows - 1) * self.hop

    def windows(self, run: Integers) -> Integers:
        """From samples × channels to windows × channels × samples."""
        return sliding_window_view(run, self.window, axis=0)[:: self.hop].copy()

    def clocks_per_sample(self, latency: int) -> int:
        """At this many, no sample ever waits for a classifier that takes `latency` clocks.

        Between two samples it may have to finish one window, and hear the next one's replay.
        """
        return latency + self.depth + 1
