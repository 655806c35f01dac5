"""A filter bank in integers, with no more bits than each of its bands needs."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evolith.evo.bands import Bands
from evolith.evo.quality import feature_quality
from evolith.model.port import Integers, Word
from evolith.model.scaling import Floats
from evolith.model.stages.bands import (
    MOST_POINT,
    MOST_STATE_BITS,
    BandSums,
    Biquad,
    Spans,
    differences,
)
from evolith.model.stages.fixed_point import Narrowing

_MOST_SIGNALS, _FEWEST_WINDOWS = 1024, 128
_MOST_GUARD_BITS = 8  # below the input's lowest


def quantised_bands(bands: Bands, windows: Integers, word: Word, quality: float) -> BandSums:
    """Each band keeps `quality` on `windows`, as the mean over channels and epochs."""
    count, channels, samples = windows.shape
    x = windows[:: -(-count // max(_FEWEST_WINDOWS, _MOST_SIGNALS // channels))]
    spans = tuple(
        (epoch * bands.hop + bands.settling, epoch * bands.hop + bands.epoch_length)
        for epoch in range(bands.epochs)
    )
    d, exact = differences(x, bands.decimation), bands.of_epochs(bands.split(x))
    biquads = tuple(
        _Band(bands, *design, d, spans, exact[..., n].reshape(len(x), -1)).cheapest(1 - quality)
        for n, design in enumerate(bands.filters())
    )
    unshifted = (0,) * exact[0].size
    stage = BandSums(
        word=word,
        channels=channels,
        samples=samples,
        decimation=bands.decimation,
        biquads=biquads,
        spans=spans,
        logarithm=bands.logarithm,
        outputs=Narrowing(word=Word(bits=8), offsets=unshifted, shifts=unshifted),
    )
    return stage.replace(outputs=Narrowing.covering(stage.sums(windows), stage.outputs.word))


@dataclass(frozen=True)
class _Band:
    bands: Bands
    numerator: Floats
    denominator: Floats
    d: Integers
    spans: Spans
    exact: Floats

    def cheapest(self, allowed: float) -> Biquad:
        """Coefficients, then the lowest bit, then the highest, each within a share of the error."""
        points = range(2, MOST_POINT + 1)
        fine = self._first((self._biquad(n, n + _MOST_GUARD_BITS) for n in points), allowed / 2)
        shifts = range(-int(np.abs(self.d).max()).bit_length(), fine.input_shift + 1)
        coarse = self._first((self._biquad(fine.point, n) for n in shifts), allowed * 3 / 4)
        needed = max(2, Word.holding(-1, int(np.abs(coarse.run(self.d)).max())).bits)
        widths = range(max(2, needed - 3), min(needed, MOST_STATE_BITS) + 1)
        return self._first((coarse.replace(bits=bits) for bits in widths), allowed * 7 / 8)

    def _biquad(self, point: int, input_shift: int) -> Biquad:
        one = 1 << point
        second = max(1 - one, -round(self.denominator[2] * one))
        # Rounding the second moves the resonance, so the first follows it; both stay stable.
        first = round(-self.denominator[1] / (1 + self.denominator[2]) * (one - second))
        gain = self.bands.decimation * 2.0 ** (input_shift - point) / self.numerator[0]
        return Biquad(
            input_shift=input_shift,
            first=int(np.clip(first, second - one + 1, one - second - 1)),
            second=second,
            point=point,
            bits=MOST_STATE_BITS,
            floor=round(self.bands.floor * gain),
        )

    def _first(self, candidates: Iterable[Biquad], allowed: float) -> Biquad:
        """The first that is good enough, or else the first that is nearly the best."""
        errors = {}
        for biquad in candidates:
            sums = biquad.sums(self.d, self.spans, logarithm=self.bands.logarithm)
            errors[biquad] = 1 - feature_quality(self.exact, sums.reshape(self.exact.shape)).mean()
            if errors[biquad] <= allowed:
                return biquad
        least = min(errors.values())
        return next(biquad for biquad, error in errors.items() if error <= least + allowed / 8)
