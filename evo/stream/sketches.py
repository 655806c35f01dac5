"""A circuit before its weights are rounded: the terms of each fork, and how well they do."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from evolith.evo.stream import kernel
from evolith.evo.stream.forks import Fork
from evolith.evo.stream.formulas import Formula
from evolith.evo.stream.kernel import Array
from evolith.evo.stream.prices import (
    Footprint,
    Piece,
    Tariff,
    control,
    footprint,
    integrator,
    pieces_of,
)
from evolith.evo.stream.recent import Recent
from evolith.evo.stream.task import StreamTask
from evolith.evo.stream.ticks import Ticks
from evolith.model.port import Integers
from evolith.model.scaling import Floats

Terms = tuple[Formula, ...]

NOISE = 0.02  # of a term's range: a feature that varies less would need too large a weight
_RIDGE = 1.5e-3  # on standardised features
_BETWEEN = 0.2  # the further ridge on what differs between subjects, if there were two
_HELD = 0.4  # the part of a loss that is taken on subjects left out of the regression
_SMOOTH = 0.005  # of the labels are taken to be wrong, so that no logit grows without bound
_TRACE = 1e-9  # the least weight of an example
_GROUPS = 12
_CACHED_FEATURES, _CACHED_FITS = 512, 2**12


class ForkFit(NamedTuple):
    """A logistic regression on standardised features. The first slope is the intercept."""

    terms: Terms
    slopes: Floats
    hessian: Floats
    loss: float  # partly on each group of subjects with the slopes of the others


class Sketch(NamedTuple):
    fits: tuple[ForkFit, ...]
    built: frozenset[Piece]
    size: Footprint
    price: float
    share: float  # of the budget
    loss: float

    def cost(self, rate: float) -> float:
        """`rate` is the loss that a gate is worth."""
        return self.loss + rate * self.price


class ForkExamples:
    """The examples that reach a fork, group by group."""

    def __init__(self, fork: Fork, task: StreamTask, ticks: Ticks) -> None:
        groups = task.grouped(_GROUPS)
        rows = np.flatnonzero(np.isin(task.y, fork.below + fork.above))
        weights = task.weights()[rows] + _TRACE
        if not len(rows):  # a fold can hold all of a rare class
            rows, weights = np.zeros(1, int), np.full(1, _TRACE)
        order = np.argsort(groups[rows], kind="stable")
        self.rows, self.weights, self.ticks = rows[order], weights[order].astype(np.float32), ticks
        labels = task.y[self.rows]
        self.y = np.where(np.isin(labels, fork.above), 1 - _SMOOTH, _SMOOTH).astype(np.float32)
        self.mass = float(self.weights.sum())
        self.ridge = _RIDGE * self.mass
        self.bounds = np.unique(np.searchsorted(groups[self.rows], np.arange(_GROUPS + 1)))
        # A cell is one subject's examples of one class.
        cells, cell_of = np.unique(
            task.units()[self.rows] * task.classes + labels, return_inverse=True
        )
        classes, self._cell_class = np.unique(cells % task.classes, return_inverse=True)
        self._cell_means, self._cell_mass = _averaging(cell_of, self.weights)
        self._class_means = _averaging(self._cell_class, self._cell_mass)[0].toarray()
        self._doubt = _BETWEEN / _RIDGE / max(len(cells) / len(classes) - 1, 1)
        self._features = Recent[tuple[Array, float]](_CACHED_FEATURES)
        self._fits = Recent[ForkFit](_CACHED_FITS)

    def standardised(self, term: Formula) -> tuple[Array, float]:
        """A term's feature, and what it was divided by."""
        return self._features.get(term, lambda: self._standardised(term))

    def _standardised(self, term: Formula) -> tuple[Array, float]:
        feature = self.ticks.feature(term)[self.rows]
        feature -= feature @ self.weights / self.mass
        variance = self.variances(feature[:, None])[0] + (NOISE * (term.high - term.low)) ** 2
        spread = float(variance) ** 0.5 or 1.0
        return feature / spread, spread

    def variances(self, features: Array) -> Floats:
        """By which the ridge measures each feature, from examples × terms.

        How a feature differs between the subjects of a class is known only as well as there are
        subjects. So the fewer they are, the more that part of its variance counts.
        """
        means = self._cell_means @ features
        between = self._cell_mass @ (means - (self._class_means @ means)[self._cell_class]) ** 2
        whole = self.weights @ features**2 - (self._cell_mass @ means) ** 2 / self.mass
        variances: Floats = (np.maximum(whole, 0) + self._doubt * between) / self.mass
        return variances

    def matrix(self, terms: Terms) -> Array:
        x = np.ones((len(terms) + 1, len(self.y)), np.float32)
        for row, term in enumerate(terms, 1):
            x[row] = self.standardised(term)[0]
        return x

    def fit(self, terms: Terms, near: ForkFit | None = None) -> ForkFit:
        """It starts from the slopes of `near`: a changed term from that of the one it replaces."""
        if near and near.terms == terms:
            return near
        return self._fits.get(terms, lambda: self._fitted(terms, near))

    def _fitted(self, terms: Terms, near: ForkFit | None) -> ForkFit:
        start = np.zeros(len(terms) + 1)
        if near and len(near.terms) == len(terms):
            start = near.slopes
        elif near:
            known = dict(zip(near.terms, near.slopes[1:], strict=True))
            start = np.array([near.slopes[0], *(known.get(term, 0.0) for term in terms)])
        slopes, hessian, loss, held_out = self.regress(self.matrix(terms), start)
        if len(self.bounds) > 2:
            left_out = held_out.sum() + self.ridge * (slopes[1:] @ slopes[1:]) / 2
            loss += _HELD * max(left_out - loss, 0)
        return ForkFit(terms, slopes, hessian, loss)

    def regress(self, x: Array, start: Floats) -> tuple[Floats, Floats, float, Floats]:
        return kernel.logistic(x, self.y, self.weights, self.bounds, self.ridge, start)


def _averaging(kinds: Integers, weights: Array) -> tuple[csr_array, Array]:
    """The matrix that gives the weighted mean of each kind, and each kind's weight."""
    mass = np.bincount(kinds, weights).astype(np.float32)
    return csr_array((weights / mass[kinds], (kinds, np.arange(len(kinds))))), mass


class Referee:
    """Judges sketches on one task's examples."""

    def __init__(self, task: StreamTask, ticks: Ticks, forks: Sequence[Fork]) -> None:
        self.ticks, self.tariff = ticks, Tariff(task, ticks.timing.decimation)
        self.forks = [ForkExamples(fork, task, ticks) for fork in forks]
        self.control = control(ticks.timing.decimation, task.classes)
        self._sized = Recent[tuple[frozenset[Piece], Footprint]](_CACHED_FITS)
        self.empty = self.sketch([fork.fit(()) for fork in self.forks])

    def sketch(self, fits: Sequence[ForkFit]) -> Sketch:
        built, size = self.sized([fit.terms for fit in fits])
        price, share = self.tariff.price(size), self.tariff.share(size)
        return Sketch(tuple(fits), built, size, price, share, sum(fit.loss for fit in fits))

    def sized(self, terms: Sequence[Terms]) -> tuple[frozenset[Piece], Footprint]:
        forks = (self._sized.get(each, partial(self._fork_sized, each)) for each in terms)
        pieces, sums = zip(*forks, strict=True)
        built = frozenset[Piece]().union(*pieces)
        return built, footprint([*built, *sums, self.control])

    def _fork_sized(self, terms: Terms) -> tuple[frozenset[Piece], Footprint]:
        summing = self.summing([term.bits for term in terms]) if terms else Footprint(0, 0)
        return frozenset[Piece]().union(*map(pieces_of, terms)), summing

    def summing(self, addends: Sequence[int]) -> Footprint:
        """A guess at the integrator, whose width is known only when its weights are."""
        bits = (sum(1 << max(bits + 1, 4) for bits in addends) - 1).bit_length()
        return integrator(addends, bits, self.ticks.timing.leak)

    def changed(self, sketch: Sketch, fork: int, terms: Terms) -> Sketch:
        fits = list(sketch.fits)
        fits[fork] = self.forks[fork].fit(terms, fits[fork])
        return self.sketch(fits)
