"""The `bands` features in floating point: the sum of magnitudes in each band of each epoch."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from evolith.errors import InputError
from evolith.model.scaling import Floats
from evolith.tools import progress

DEFAULT_BANDS = 8
_DECIMATED_HZ = 64
_EPOCH_S = 3.0
_SHORTEST_EPOCH = 6
_QUIET = 0.25  # of an input code; a band that is fainter holds only rounding noise


@dataclass(frozen=True, kw_only=True)
class Bands:
    """Maps windows (examples × channels × samples) to examples × (channels × epochs × bands).

    Lengths are in samples after decimation.
    """

    rate_hz: float
    decimation: int
    edges_hz: tuple[tuple[float, float], ...]
    epoch_length: int
    hop: int
    epochs: int
    logarithm: bool = False

    @classmethod
    def fit(
        cls,
        windows: NDArray[Any],
        rate_hz: float | None,
        *,
        bands: int | None = None,
        band_hz: float = 3.0,
        epoch_seconds: float | None = None,
        epoch_hop: float = 1.0,
        logarithm: bool = False,
    ) -> Self:
        """As many epochs as a window holds. The defaults shrink to suit the rate and window."""
        if not rate_hz:
            raise InputError("bands needs the sampling rate: give the data a `rate` in Hz")
        bands = bands or int(np.clip(np.ceil(rate_hz / 2 / band_hz) - 1, 1, DEFAULT_BANDS))
        top_hz = bands * band_hz
        if top_hz >= rate_hz / 2:
            raise InputError(
                f"{bands} bands of {band_hz:g} Hz need a sampling rate above {2 * top_hz:g} Hz, "
                f"not {rate_hz:g} Hz"
            )
        decimation = max(1, min(round(rate_hz / _DECIMATED_HZ), int(rate_hz / (2.2 * top_hz))))
        length = windows.shape[2] // decimation

        def samples_in(seconds: float) -> int:
            return int(seconds * rate_hz / decimation + 1e-6)

        epoch = samples_in(epoch_seconds) if epoch_seconds else min(samples_in(_EPOCH_S), length)
        # A window of the epoch's own duration may have been rounded the other way.
        epoch -= epoch == length + 1
        if not _SHORTEST_EPOCH <= epoch <= length:
            raise InputError(
                f"an epoch must last from {_SHORTEST_EPOCH * decimation / rate_hz:.3g} s to the "
                f"window's {windows.shape[2] / rate_hz:.3g} s, "
                f"not {epoch * decimation / rate_hz:.3g} s"
            )
        if not (hop := samples_in(epoch_hop)):
            hop = 1
            progress.announce(f"--epoch-hop: raised to one sample, {decimation / rate_hz:.3g} s.")
        # The lowest band stops short of 0 Hz, or it would measure the sensor's offset.
        edges = tuple((max(n, 1 / 6) * band_hz, (n + 1) * band_hz) for n in range(bands))
        return cls(
            rate_hz=rate_hz,
            decimation=decimation,
            edges_hz=edges,
            epoch_length=epoch,
            hop=hop,
            epochs=1 + (length - epoch) // hop,
            logarithm=logarithm,
        )

    @property
    def settling(self) -> int:
        """The start of an epoch, which is filtered but not summed: 64 of 192 samples."""
        return self.epoch_length // 3

    @property
    def floor(self) -> float:
        """What is added to a sum before its logarithm is taken."""
        return self.logarithm * _QUIET * (self.epoch_length - self.settling)

    @property
    def epoch_samples(self) -> int:
        """The length of an epoch in the window's own samples."""
        return self.epoch_length * self.decimation

    @property
    def epoch_starts(self) -> list[int]:
        """Where each epoch starts, in the window's own samples."""
        return [epoch * self.hop * self.decimation for epoch in range(self.epochs)]

    def filters(self) -> list[tuple[Floats, Floats]]:
        """Each band's Butterworth biquad, as numerator and denominator."""
        rate_hz = self.rate_hz / self.decimation
        return [signal.butter(1, edges, "bandpass", fs=rate_hz) for edges in self.edges_hz]

    def split(self, windows: NDArray[Any]) -> NDArray[Any]:
        """Examples × channels × epochs × `epoch_samples`."""
        epochs = [windows[..., start : start + self.epoch_samples] for start in self.epoch_starts]
        return np.stack(epochs, axis=-2)

    def of_epochs(self, epochs: NDArray[Any]) -> Floats:
        """From any array whose last axis is one epoch of one channel, to one of its bands."""
        slow = epochs.reshape(*epochs.shape[:-1], self.epoch_length, self.decimation).mean(axis=-1)
        slow -= slow[..., :1]  # as if the first value had always been there
        outputs = (signal.lfilter(b, a, slow)[..., self.settling :] for b, a in self.filters())
        sums = np.stack([np.abs(output).sum(axis=-1) for output in outputs], axis=-1)
        return np.log2(sums + self.floor) if self.logarithm else sums

    def __call__(self, windows: NDArray[Any]) -> Floats:
        return self.of_epochs(self.split(windows)).reshape(len(windows), -1)
