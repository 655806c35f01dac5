"""A filter bank in integers, with no more bits than each of its bands needs."""

from collections.abc import Iterator

import numpy as np

from evolith.evo.bands import Bands
from evolith.evo.quality import feature_quality
from evolith.model.bands import (
    MOST_POINT,
    MOST_STATE_BITS,
    BandSums,
    Biquad,
    differences,
    span_sums,
)
from evolith.model.fixed_point import Narrowing
from evolith.model.port import Integers, Word
from evolith.model.scaling import Floats

_MOST_SIGNALS = 1024
_MOST_GUARD_BITS = 8  # below the input's lowest


def quantised_bands(bands: Bands, windows: Integers, word: Word, quality: float) -> BandSums:
    """Each band keeps `quality` on `windows`, as the mean over channels and epochs."""
    count, channels, samples = windows.shape
    x = windows[:: -(-count // max(64, _MOST_SIGNALS // channels))]
    spans = tuple(
        (epoch * bands.hop + bands.settling, epoch * bands.hop + bands.epoch_length)
        for epoch in range(bands.epochs)
    )
    d, exact = differences(x, bands.decimation), bands.of_epochs(bands.split(x))
    biquads = [
        _Band(d, spans, exact[..., n], denominator).cheapest(1 - quality)
        for n, (_, denominator) in enumerate(bands.filters())
    ]
    sums = np.stack([span_sums(biquad.run(d), spans) for biquad in biquads], axis=-1)
    return BandSums(
        word=word,
        channels=channels,
        samples=samples,
        decimation=bands.decimation,
        biquads=tuple(biquads),
        spans=spans,
        outputs=Narrowing.covering(sums.reshape(len(x), -1), Word(bits=8)),
    )


class _Band:
    def __init__(
        self, d: Integers, spans: tuple[tuple[int, int], ...], exact: Floats, denominator: Floats
    ) -> None:
        self.d, self.spans, self.denominator = d, spans, denominator
        self.exact = exact.reshape(len(exact), -1)

    def cheapest(self, allowed: float) -> Biquad:
        """Coefficients, then the lowest bit, then the highest, each within a share of the error."""
        fine = self._first(map(self._rounded, range(2, MOST_POINT + 1)), allowed / 2)
        shifts = range(fine.input_shift + 1)
        coarse = self._first((fine.replace(input_shift=n) for n in shifts), allowed * 3 / 4)
        peak = int(np.abs(coarse.run(self.d)).max()).bit_length() + 1
        widths = range(max(2, peak - 3), min(max(2, peak), MOST_STATE_BITS) + 1)
        return self._first((coarse.replace(bits=bits) for bits in widths), allowed * 7 / 8)

    def _rounded(self, point: int) -> Biquad:
        one = 1 << point
        second = max(1 - one, -round(self.denominator[2] * one))
        # Rounding the second moves the resonance, so the first follows it; both stay stable.
        first = round(-self.denominator[1] / (1 + self.denominator[2]) * (one - second))
        return Biquad(
            input_shift=point + _MOST_GUARD_BITS,
            first=int(np.clip(first, second - one + 1, one - second - 1)),
            second=second,
            point=point,
            bits=MOST_STATE_BITS,
        )

    def _first(self, candidates: Iterator[Biquad], allowed: float) -> Biquad:
        """The first that is good enough, or else the first that is nearly the best."""
        errors = {}
        for biquad in candidates:
            sums = span_sums(biquad.run(self.d), self.spans).reshape(self.exact.shape)
            errors[biquad] = 1 - feature_quality(self.exact, sums).mean()
            if errors[biquad] <= allowed:
                return biquad
        least = min(errors.values())
        return next(biquad for biquad, error in errors.items() if error <= least + allowed / 8)
