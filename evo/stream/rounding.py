"""From a regression's slopes to an integrator with small whole weights and a threshold."""

from typing import NamedTuple

import numpy as np

from evolith.evo.stream.prices import FULL_ADDER, Footprint, Tariff, integrator
from evolith.evo.stream.sketches import ForkExamples, ForkFit, Terms
from evolith.evo.stream.ticks import Ticks
from evolith.model.port import Integers
from evolith.model.scaling import Floats

# Each binary digit of a weight is one more addend, so none has more than two.
_WEIGHTS = np.array([w for w in range(-64, 65) if w.bit_count() <= 2])
_DIGITS = np.bitwise_count(_WEIGHTS)
_LARGEST = np.geomspace(1, 64, 49)  # what the largest slope may become
_WIDTHS_TRIED = 3


class LeakySum(NamedTuple):
    """A fork's integrator. Its `above` classes win where it exceeds `threshold`."""

    terms: Terms
    weights: tuple[int, ...]
    leak: int
    start: int
    threshold: int
    logit: float  # the log odds that one count is worth

    @property
    def most(self) -> int:
        """Of what it takes at a tick."""
        return sum(
            abs(w) * ((1 << t.bits) - 1) for t, w in zip(self.terms, self.weights, strict=True)
        )

    @property
    def size(self) -> Footprint:
        pairs = zip(self.terms, self.weights, strict=True)
        addends = [term.bits for term, weight in pairs for _ in range(weight.bit_count())]
        return (
            integrator(addends, self.most.bit_length(), self.leak) if addends else Footprint(0, 0)
        )

    def margins(self, ticks: Ticks) -> Integers:
        """For each example, by how much it exceeds its threshold."""
        total = ticks.total(self.terms, self.weights)
        return ticks.integrated(total, self.leak, self.start) - self.threshold


def rounded(fit: ForkFit, fork: ForkExamples, tariff: Tariff, rate: float) -> LeakySum:
    """The best of a few widths, by the exact integrator's loss plus `rate` times its price."""
    leak, by_width = fork.ticks.timing.leak, dict[int, tuple[float, LeakySum]]()
    for loss, weights in zip(*_candidates(fit, fork, rate), strict=True) if fit.terms else ():
        kept = [(t, int(w)) for t, w in zip(fit.terms, weights, strict=True) if w]
        trial = LeakySum(tuple(t for t, _ in kept), tuple(w for _, w in kept), leak, 0, 0, 0.0)
        cost, bits = loss + rate * tariff.price(trial.size), trial.most.bit_length()
        if kept and (bits not in by_width or cost < by_width[bits][0]):
            by_width[bits] = cost, trial
    if not by_width:
        bias = float(fork.fit(()).slopes[0])
        return LeakySum((), (), leak, 0, -int(bias > 0), 2 * abs(bias))
    found = [_calibrated(trial, fork) for _, trial in sorted(by_width.values())[:_WIDTHS_TRIED]]
    return min(found, key=lambda each: each[0] + rate * tariff.price(each[1].size))[1]


def _candidates(
    fit: ForkFit, fork: ForkExamples, rate: float
) -> tuple[list[float], list[Integers]]:
    spreads = np.array([fork.standardised(term)[1] for term in fit.terms])
    losses, weights, units = whole_weights(fit, spreads, rate)
    # The leak rounds to whole units, which blurs the logit.
    return (losses + fit.hessian[0, 0] * units**2 / 48).tolist(), list(weights)


def whole_weights(fit: ForkFit, spreads: Floats, rate: float) -> tuple[Floats, Integers, Floats]:
    """At each scale: the loss that rounding adds, the weights, and the slope of a weight of 1.

    Later slopes make up for earlier. `spreads` are what the terms were divided by.
    """
    free = np.linalg.inv(fit.hessian)[1:, 1:] / np.outer(spreads, spreads)
    slopes, bits = fit.slopes[1:] / spreads, np.array([term.bits for term in fit.terms])
    units = (np.abs(slopes).max() or 1.0) / _LARGEST
    wanted, rows = np.tile(slopes, (len(units), 1)), np.arange(len(units))
    weights, losses = np.zeros(wanted.shape, np.int64), np.zeros(len(units))
    for n in np.argsort(-np.abs(fit.slopes[1:]), kind="stable"):
        misses = units[:, None] * _WEIGHTS - wanted[:, n, None]
        added = misses**2 / (2 * max(free[n, n], 1e-30))
        best = (added + rate * FULL_ADDER * bits[n] * _DIGITS).argmin(axis=1)
        weights[:, n], losses = _WEIGHTS[best], losses + added[rows, best]
        follow = free[n] / max(free[n, n], 1e-30)
        wanted += misses[rows, best, None] * follow
        free = free - np.outer(free[n], follow)
    return losses, weights, units


def _calibrated(trial: LeakySum, fork: ForkExamples) -> tuple[float, LeakySum]:
    """With the start and the threshold that suit it, and its loss."""
    ticks = fork.ticks
    total = ticks.total(trial.terms, trial.weights)
    start = min(round((ticks.typical(total) + 0.5) * 2**trial.leak), trial.most << trial.leak)
    held = ticks.integrated(total, trial.leak, start)[fork.rows]
    mean, spread = held.mean(), held.std() or 1.0
    x = np.array([np.ones(len(held)), (held - mean) / spread], np.float32)
    (bias, slope), _, loss, _ = fork.regress(x, np.zeros(2))
    logit = max(slope, 1e-3) / spread
    # The threshold's low bits are ones, so that the comparison does not read them.
    coarse = 1 << max(int(np.log2(min(0.125 / logit, spread / 16) + 1e-9)), 0)
    threshold = round((mean - bias / logit + 0.5) / coarse) * coarse - 1
    top = (1 << trial.most.bit_length() + trial.leak) - 1
    return loss, trial._replace(start=start, threshold=min(max(threshold, -1), top), logit=logit)
