"""The terms among which greedy selection chooses, scaled to the training data."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from evolith.evo.stream.formulas import (
    Formula,
    above,
    channel,
    filtered,
    rectified,
    scaled,
    switched,
)
from evolith.evo.stream.kernel import Array
from evolith.evo.stream.prices import Piece, pieces_of
from evolith.evo.stream.ticks import Ticks
from evolith.model.port import Integers, Port

_VIEW_BITS, _BYTE = 7, 8
_BLOCK = 128  # terms
_COVERED = 0.98  # of a channel's values, by its view
_SATURATED_AT = (0.2, 0.95)  # quantiles of a magnitude, between which it may saturate
_LEVELS = 9
_DELAYS = (1, 2, 3, 4, 6, 8, 12)
_MOST_PRODUCTS = 3000


class TermPool:
    """Terms, their features, and the pieces that each needs. The first `plain` are magnitudes.

    The magnitudes of a channel's bands depend on neither a sensor's offset nor its sign, so a few
    subjects are enough to choose among them. Levels and signs are cheaper, but can also tell how
    each subject wore the sensor.
    """

    def __init__(
        self, ticks: Ticks, port: Port, rng: np.random.Generator, products: int = _MOST_PRODUCTS
    ) -> None:
        self.views = [_view(ticks, channel(n, word)) for n, word in enumerate(port.words)]
        bands = [band for view in self.views for band in _bands(view, ticks.timing.leak)]
        plain = dict.fromkeys(term for band in bands for term in _magnitudes(ticks, band))
        others = [*_levels(ticks, self.views, bands), *_products(ticks, self.views, rng, products)]
        self.terms, self.plain = list(plain | dict.fromkeys(others)), len(plain)
        self._blocks = []
        for first in range(0, len(self.terms), _BLOCK):
            block = np.array([ticks.feature(term) for term in self.terms[first : first + _BLOCK]])
            self._blocks.append(np.ascontiguousarray(block.T - block.mean(axis=1)))
        self.bits = np.array([term.bits for term in self.terms])
        self._columns: dict[Piece, int] = {}
        needs = [
            (row, self._columns.setdefault(piece, len(self._columns)))
            for row, term in enumerate(self.terms)
            for piece in pieces_of(term)
        ]
        self._needs = csr_array((np.ones(len(needs), np.int64), tuple(np.transpose(needs))))
        self._sizes = np.array([piece[1:] for piece in self._columns])

    def features(self, examples: Integers, count: int) -> Iterator[Array]:
        """Examples × the first `count` terms, centred, in blocks that fit a processor's cache."""
        for first, block in zip(range(0, count, _BLOCK), self._blocks, strict=False):
            yield block.take(examples, axis=0)[:, : count - first]

    def extra(self, built: frozenset[Piece]) -> Integers:
        """Terms × (gates, flip-flops): what each needs beyond the pieces that are built."""
        sizes = self._sizes.copy()
        sizes[[self._columns[piece] for piece in built if piece in self._columns]] = 0
        extra: Integers = self._needs @ sizes
        return extra


def _view(ticks: Ticks, raw: Formula) -> Formula:
    """A channel in a few bits. It is moved only if that spares more than a bit, and a byte is
    kept whole: its converter has already chosen the step."""
    values = ticks.sample(raw)
    middle = int(np.median(values))
    top = _top(values - middle, _COVERED)
    if _top(values, _COVERED) <= top + 1:
        top, middle = _top(values, _COVERED), 0
    coarse = max(top - 2, 0)
    return scaled(
        raw, 0 if top < _BYTE else top + 1 - _VIEW_BITS, top, round(middle / 2**coarse) << coarse
    )


def _top(values: Integers, share: float) -> int:
    """The least n for which that share of the values lies within ±2^n."""
    return int(np.quantile(np.maximum(values, ~values), share)).bit_length()


def _leaks(leak: int) -> range:
    """Filters forget much sooner than the integrators, or they would remember past events."""
    return range(1, max(leak - 1, 2))


def _bands(view: Formula, leak: int) -> Iterator[Formula]:
    yield (change := filtered("difference", view, 1))
    yield filtered("difference", change, 1)
    yield filtered("difference", view, 2)
    for slow in _leaks(leak):
        yield (highpass := filtered("highpass", view, slow))
        for fast in range(max(slow - 1, 1), slow + 1):
            yield filtered("lowpass", highpass, fast)


def _magnitudes(ticks: Ticks, band: Formula, function: str = "magnitude") -> Iterator[Formula]:
    values = ticks.sample(band)
    least, most = (max(_top(values, share), band.step + 1) for share in _SATURATED_AT)
    for top in range(max(least, most - 5), most + 1):
        for bits in (2, 4) if function == "magnitude" else (2,):
            yield rectified(function, band, top - bits, top)


def _levels(ticks: Ticks, views: list[Formula], bands: list[Formula]) -> Iterator[Formula]:
    for view in views:
        values, whole = ticks.sample(view), view.step + view.bits - 1
        for level in np.quantile(values, (np.arange(_LEVELS) + 0.5) / _LEVELS).astype(int).tolist():
            yield above(view, level >> view.step << view.step)
            for top in range(max(whole - 2, 1), whole):
                yield from (
                    scaled(view, top + 1 - bits, top, level >> top - 1 << top - 1)
                    for bits in (3, 5)
                )
        yield from (scaled(view, whole + 1 - bits, whole) for bits in (3, 5))
    for band in (*views, *bands):
        yield from _magnitudes(ticks, band, "positive")
        yield from _magnitudes(ticks, band, "negative")
        top = _top(ticks.sample(band), _SATURATED_AT[-1])
        yield above(band, 0)
        for size in range(max(top - 3, band.step), top):
            yield from (above(band, 1 << size), above(band, -1 << size))
    for view in views:
        yield from _magnitudes(ticks, view)


def _products(
    ticks: Ticks, views: list[Formula], rng: np.random.Generator, most: int
) -> list[Formula]:
    """Of two signs, one perhaps delayed: one-bit correlations within and between channels."""
    signs = []
    for view in views:
        signs.append(above(view, int(np.median(ticks.sample(view)))))
        signs.append(above(filtered("difference", view, 1), 0))
        signs.append(above(filtered("highpass", view, min(_leaks(ticks.timing.leak)[-1], 3)), 0))
    delays = [delay for delay in _DELAYS if 2 * delay <= 1 << ticks.timing.leak]
    own = [(sign, sign, delay) for sign in signs for delay in delays]
    crossed = [
        triple
        for a, b in combinations(signs, 2)
        for triple in ((a, b, 0), *((p, q, d) for p, q in ((a, b), (b, a)) for d in delays[:5]))
    ]
    triples = own + [crossed[n] for n in np.sort(rng.permutation(len(crossed))[:most])]
    return [switched("flip", a, filtered("delay", b, delay)) for a, b, delay in triples]
