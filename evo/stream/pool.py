"""The terms among which greedy selection chooses, scaled to the training data."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from evolith.evo.stream.expressions import (
    Expression,
    above,
    channel,
    filtered,
    rectified,
    scaled,
    switched,
)
from evolith.evo.stream.prices import Piece, pieces_of
from evolith.evo.stream.ticks import Ticks
from evolith.model.port import Integers, Port

_VIEW_BITS = 7
_COVERED = 0.98  # of a channel's values, by its view
_SATURATED_AT = (0.6, 0.95)  # quantiles of a magnitude, between which it may saturate
_LEVELS = np.linspace(0.02, 0.98, 33)
_DELAYS = (1, 2, 3, 4, 6, 8, 12)
_MOST_PRODUCTS = 3000


class TermPool:
    """Terms, their features, and the pieces that each needs. The plain ones come first.

    Plain terms are magnitudes of a channel's bands. They depend on neither a sensor's offset nor
    its sign, so a few subjects are enough to choose among them.
    """

    def __init__(
        self, ticks: Ticks, port: Port, rng: np.random.Generator, products: int = _MOST_PRODUCTS
    ) -> None:
        self.views = [view_of(ticks, channel(n, word)) for n, word in enumerate(port.words)]
        bands = [band for view in self.views for band in _bands(view, ticks.timing.leak)]
        found = {term: ticks.feature(term) for band in bands for term in _magnitudes(ticks, band)}
        self.plain = len(found)
        for term in (
            *_levels(ticks, self.views, bands),
            *_products(ticks, self.views, rng, products),
        ):
            if term not in found:
                found[term] = ticks.feature(term)
        self.terms = list(found)
        self.features = np.stack(list(found.values()), axis=1)  # examples × terms
        self.bits = np.array([term.bits for term in self.terms])
        self._columns: dict[Piece, int] = {}
        needs = [
            (row, self._columns.setdefault(piece, len(self._columns)))
            for row, term in enumerate(self.terms)
            for piece in pieces_of(term)
        ]
        self._needs = csr_array((np.ones(len(needs), np.int64), tuple(np.transpose(needs))))
        self._sizes = np.array([piece[1:] for piece in self._columns])

    def extra(self, built: frozenset[Piece]) -> Integers:
        """Terms × (gates, flip-flops): what each needs beyond the pieces that are built."""
        sizes = self._sizes.copy()
        sizes[[self._columns[piece] for piece in built if piece in self._columns]] = 0
        extra: Integers = self._needs @ sizes
        return extra


def view_of(ticks: Ticks, raw: Expression) -> Expression:
    """A channel in a few bits. It is moved only if that spares more than a bit."""
    values = ticks.sample(raw)
    middle = int(np.median(values))
    top = _top(values - middle, _COVERED)
    if _top(values, _COVERED) <= top + 1:
        top, middle = _top(values, _COVERED), 0
    coarse = max(top - 2, 0)
    return scaled(raw, top + 1 - _VIEW_BITS, top, round(middle / 2**coarse) << coarse)


def _top(values: Integers, share: float) -> int:
    """The least n for which that share of the values lies within ±2^n."""
    return int(np.quantile(np.maximum(values, ~values), share)).bit_length()


def _leaks(leak: int) -> range:
    """Filters forget much sooner than the integrators, or they would remember past events."""
    return range(1, max(leak - 1, 2))


def _bands(view: Expression, leak: int) -> Iterator[Expression]:
    yield (change := filtered("difference", view, 1))
    yield filtered("difference", change, 1)
    yield filtered("difference", view, 2)
    for slow in _leaks(leak):
        yield (highpass := filtered("highpass", view, slow))
        for fast in range(max(slow - 1, 1), slow + 1):
            yield filtered("lowpass", highpass, fast)


def _magnitudes(
    ticks: Ticks, band: Expression, function: str = "magnitude"
) -> Iterator[Expression]:
    values = ticks.sample(band)
    least, most = (max(_top(values, share), band.step + 1) for share in _SATURATED_AT)
    for top in range(max(least, most - 3), most + 1):
        for bits in (2, 4) if function == "magnitude" else (2,):
            yield rectified(function, band, top - bits, top)


def _levels(ticks: Ticks, views: list[Expression], bands: list[Expression]) -> Iterator[Expression]:
    for view in views:
        for level in np.quantile(ticks.sample(view), _LEVELS).astype(int).tolist():
            for coarse in (view.step, view.step + 2):
                yield above(view, level >> coarse << coarse)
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
    ticks: Ticks, views: list[Expression], rng: np.random.Generator, most: int
) -> list[Expression]:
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
