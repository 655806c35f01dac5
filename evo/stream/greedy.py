"""Forward selection with swaps: each time, the term that gains most for its price."""

from functools import partial

import numpy as np
from scipy.special import expit

from evolith.evo.stream.pool import TermPool
from evolith.evo.stream.prices import FULL_ADDER, Footprint
from evolith.evo.stream.recent import Recent
from evolith.evo.stream.sketches import NOISE, Referee, Sketch, Terms
from evolith.model.scaling import Floats
from evolith.tools import interrupt

_SHORTLIST = 6  # terms that get a regression of their own
_SCREENED = 1024  # examples, on which all the others are compared
_NOVEL = 0.01  # of a feature's variance, which the chosen ones must leave unexplained
LEAST_RATE = 2e-6  # of loss for a gate
_OVERHEAD = 20  # gates added to each price, as the best of many cheap terms is partly lucky


class Selection:
    """Among the first `count` terms of a pool."""

    def __init__(self, referee: Referee, pool: TermPool, count: int) -> None:
        self.referee, self.pool, self.count = referee, pool, count
        ranges = np.array([term.high - term.low for term in pool.terms[:count]])
        self._ridges = [
            fork.ridge
            * (
                np.concatenate([*map(fork.variances, pool.features(fork.rows, count))])
                + (NOISE * ranges) ** 2
            )
            for fork in referee.forks
        ]
        self._gains = Recent[Floats](256)

    def grown(self, sketch: Sketch, share: float) -> tuple[Sketch, float]:
        """Up to a share of the budget. Also gives the loss that the last gates were worth."""
        rates = []
        while not (interrupt.requested() and sketch.built):
            larger = self.additions(sketch, range(len(sketch.fits)), share)
            best = max(larger, key=lambda other: _worth(sketch, other), default=sketch)
            if _worth(sketch, best) < LEAST_RATE:
                break
            rates.append(_worth(sketch, best))
            sketch = best
        return sketch, float(np.median(rates[-3:])) if rates else 0.0

    def swapped(self, sketch: Sketch, share: float, rate: float) -> Sketch:
        """Each term in turn is dropped or replaced, if that pays at `rate`."""
        for fork, fit in enumerate(sketch.fits):
            for term in interrupt.cut_short(fit.terms, least=1):
                others = tuple(other for other in sketch.fits[fork].terms if other != term)
                without = self.referee.changed(sketch, fork, others)
                choices = [sketch, without, *self.additions(without, [fork], share, rate)]
                sketch = min(choices, key=lambda choice: choice.cost(rate))
        return sketch

    def additions(
        self, sketch: Sketch, forks: range | list[int], share: float, rate: float | None = None
    ) -> list[Sketch]:
        """The most promising with one more term: by gain for price, or by profit at `rate`."""
        referee, merits = self.referee, []
        gates, flip_flops = self.pool.extra(sketch.built)[: self.count].T
        bits = self.pool.bits[: self.count]
        for fork in forks:
            terms = sketch.fits[fork].terms
            opening = Footprint(0, 0) if terms else referee.summing([1])
            extra = Footprint(
                gates + FULL_ADDER * bits + opening.gates, flip_flops + opening.flip_flops
            )
            gains = self._gains.get((fork, terms), partial(self._screen, fork, terms))
            price = referee.tariff.price(extra)
            merit = gains / (price + _OVERHEAD) if rate is None else gains - rate * price
            whole = Footprint(
                extra.gates + sketch.size.gates, extra.flip_flops + sketch.size.flip_flops
            )
            merits.append(np.where(referee.tariff.share(whole) <= share, merit, -np.inf))
        flat, found = np.concatenate(merits), []
        best = np.argpartition(-flat, min(_SHORTLIST, len(flat)) - 1)[:_SHORTLIST]
        for place in np.sort(best[np.isfinite(flat[best])]):
            fork, term = forks[place // self.count], self.pool.terms[place % self.count]
            if term not in sketch.fits[fork].terms:
                found.append(referee.changed(sketch, fork, (*sketch.fits[fork].terms, term)))
        return [other for other in found if other.share <= share]

    def _screen(self, number: int, terms: Terms) -> Floats:
        """What one Newton step would gain with each term of the pool."""
        fork = self.referee.forks[number]
        fit, x = fork.fit(terms), fork.matrix(terms)
        chances = expit(fit.slopes @ x)
        errors = fork.weights * (chances - fork.y)
        # Examples are drawn as often as they are wrong, and weighed to make up for that.
        drawn = np.minimum(np.abs(errors) * _SCREENED / (np.abs(errors).sum() + 1e-30), 1)
        for _ in range(3):
            drawn = np.minimum(drawn * _SCREENED / (drawn.sum() + 1e-30), 1)
        rows = np.flatnonzero(np.diff(np.floor(np.cumsum(drawn) + 0.5), prepend=0))
        errors, x = errors[rows] / drawn[rows], x[:, rows]
        curvatures = ((fork.weights * chances * (1 - chances))[rows] / drawn[rows]).astype(
            np.float32
        )
        left = np.vstack([errors, x * curvatures]).astype(np.float32)
        sums = np.hstack(
            [
                np.vstack([left @ block, curvatures @ np.square(block, out=block)])
                for block in self.pool.features(fork.rows[rows], self.count)
            ]
        ).astype(float)
        slope, shared, own = sums[0], sums[1:-1], sums[-1]
        hessian = left[1:].astype(float) @ x.T + 1e-12 * np.eye(len(x))
        ridge = np.diag(np.r_[0, np.full(len(terms), fork.ridge)])
        explained = np.linalg.inv(hessian + ridge) @ shared
        slope -= (x @ errors + ridge @ fit.slopes) @ explained
        rest = np.maximum(own - (shared * explained).sum(axis=0), 0)
        gains: Floats = slope**2 / (2 * (rest + self._ridges[number]) + 1e-30)
        # A copy of a term would only halve its ridge.
        novel = own - (shared * (np.linalg.inv(hessian + 1e-4 * ridge) @ shared)).sum(axis=0)
        gains[novel <= _NOVEL * (own - shared[0] ** 2 / hessian[0, 0])] = 0
        return gains


def _worth(before: Sketch, after: Sketch) -> float:
    return (before.loss - after.loss) / (after.price - before.price + _OVERHEAD)
