"""A chain of two-way decisions on events: their regressions, whole weights and thresholds."""

from typing import NamedTuple

import numpy as np

from evolith.evo.events.observed import ObservedEvents
from evolith.evo.events.prices import EventTariff, sum_size
from evolith.evo.events.task import UNLABELLED
from evolith.evo.stream.forks import Fork
from evolith.evo.stream.formulas import Formula
from evolith.evo.stream.kernel import Array, logistic
from evolith.evo.stream.recent import Recent
from evolith.evo.stream.rounding import whole_weights
from evolith.evo.stream.sketches import ForkFit, Terms
from evolith.model.port import Integers
from evolith.model.scaling import Floats

_LIFT = 2.0  # of the classes other than the usual one, while terms are chosen
_RIDGE = 6e-3  # on standardised terms. It favours several views of what sets a class apart.
# Usual events of a new wearer lie about their medians as ever, but the others stand out less than
# those for which the terms were chosen. So a threshold leans towards them.
_LEAN = 1.5
_OF_NOTE = 0.25  # of the loss without terms: a group's loss counts for less and less beyond it
_CAUTION = 5  # a class that one subject in so many shows is called half as readily
_SMOOTH = 0.005  # of the labels are taken to be wrong, so that no logit grows without bound
_GROUPS, _MOST_OF_A_SIDE, _SCREENED = 24, 16_000, 2500


class WeightedSum(NamedTuple):
    """A fork's `above` class wins where it exceeds `threshold`."""

    terms: Terms
    weights: tuple[int, ...]
    threshold: int


def chain_of(observed: ObservedEvents) -> list[Fork]:
    """Each class in turn against those that are left, from the commonest down. The usual class
    is what remains, so a class that gets no terms costs nothing."""
    classes = observed.task.classes
    if classes == 2:
        return [Fork((0,), (1,))]
    counts = np.bincount(observed.y[observed.y != UNLABELLED], minlength=classes)
    order = [n for n in np.argsort(-counts, kind="stable").tolist() if n != observed.usual]
    return [Fork((observed.usual, *order[n + 1 :]), (label,)) for n, label in enumerate(order)]


class Decision:
    """One fork, and the events that should reach it."""

    def __init__(self, fork: Fork, observed: ObservedEvents, rng: np.random.Generator) -> None:
        self.fork, self.observed, self.groups = fork, observed, _groups(observed)
        self._is_above = np.isin(observed.y, fork.above)
        self._reaches = self._is_above | np.isin(observed.y, fork.below)
        weights, chosen = _training_weights(observed), []
        for side in (self._is_above, self._reaches & ~self._is_above):
            chosen.append(rng.permutation(np.flatnonzero(side))[:_MOST_OF_A_SIDE])
            weights[side] *= side.sum() / max(len(chosen[-1]), 1)
        rows = np.concatenate(chosen)
        self._rows = rows[np.lexsort((rows, self.groups[rows]))]
        self._weights = weights[self._rows].astype(np.float32)
        self._y = np.where(self._is_above[self._rows], 1 - _SMOOTH, _SMOOTH).astype(np.float32)
        self._bounds = np.unique(np.searchsorted(self.groups[self._rows], np.arange(_GROUPS + 1)))
        self._ridge = _RIDGE * float(self._weights.sum())
        self._of_note = _OF_NOTE * self._group_losses_without_terms()
        self._columns, self._fits = Recent[tuple[Array, float, float]](512), Recent[ForkFit](4096)

    def _group_losses_without_terms(self) -> Floats:
        """If each had the classes in the same shares."""
        masses = np.add.reduceat(self._weights, self._bounds[:-1]).astype(float)
        share = float(self._y @ self._weights) / masses.sum()
        losses: Floats = -masses * (share * np.log(share) + (1 - share) * np.log1p(-share))
        return losses

    def fit(self, terms: Terms, near: ForkFit | None = None) -> ForkFit:
        """It starts from the slopes of one that is `near`. Its loss is each group's under the
        others' slopes, and is tempered, so that terms which suit many beat those which mend one."""
        return self._fits.get(terms, lambda: self._fitted(terms, near))

    def _fitted(self, terms: Terms, near: ForkFit | None) -> ForkFit:
        start = np.zeros(len(terms) + 1)
        if near:
            known = dict(zip(near.terms, near.slopes[1:], strict=True))
            start[:] = near.slopes[0], *(known.get(term, 0.0) for term in terms)
        slopes, hessian, _, held = self._regressed(self._x(terms), self._weights, start)
        loss = float(self._of_note @ np.log1p(held / self._of_note))
        return ForkFit(terms, slopes, hessian, loss if np.isfinite(loss) else np.inf)

    def gains(self, fit: ForkFit, candidates: Array, rng: np.random.Generator) -> Floats:
        """Of adding each column of events × terms, by a score test on the doubtful events.
        A score loses its standard error over the groups, and so most of what one alone gives."""
        x = self._x(fit.terms)
        chance = 0.5 + 0.5 * np.tanh(fit.slopes @ x / 2)
        errors, curvatures = (
            self._weights * (self._y - chance),
            self._weights * chance * (1 - chance),
        )
        interest = np.abs(errors) + curvatures + 1e-12
        kept = np.minimum(interest * _SCREENED / interest.sum(), 1)
        rows = np.flatnonzero(rng.random(len(kept)) < kept)
        errors, roots = errors[rows] / kept[rows], np.sqrt(curvatures[rows] / kept[rows]) + 1e-9
        basis = np.linalg.qr((x[:, rows] * roots).T)[0].astype(np.float32)
        columns = candidates[self._rows[rows]] * roots[:, None].astype(np.float32)
        residual = (errors / roots).astype(np.float32)
        residual -= basis @ (residual @ basis)
        whole = np.einsum("ij,ij->j", columns, columns)
        explained = basis.T @ columns
        unexplained = whole - (explained**2).sum(axis=0)
        groups = self.groups[self._rows[rows]]
        residuals = residual * (groups == np.unique(groups)[:, None])
        scores = residuals @ columns - residuals @ basis @ explained
        sure = np.maximum(np.abs(scores.sum(axis=0)) - scores.std(axis=0) * len(scores) ** 0.5, 0)
        gains: Floats = sure**2 / (np.abs(unexplained) + 1e-3 * whole + 1e-12)
        return gains

    def rounded(self, fit: ForkFit, tariff: EventTariff, rate: float) -> WeightedSum:
        """With the whole weights that add the least loss plus `rate` times their price."""
        if not fit.terms:
            return WeightedSum((), (), 0)
        spreads = np.array([self._column(term)[2] for term in fit.terms])
        losses, rows, _ = whole_weights(fit, spreads, rate)
        factors = np.bitwise_or.reduce(rows, axis=1, keepdims=True)
        rows //= np.maximum(factors & -factors, 1)
        prices = [tariff.price(sum_size(fit.terms, row)) for row in rows.tolist()]
        best = rows[np.argmin(losses + rate * np.array(prices))]
        terms = tuple(term for term, weight in zip(fit.terms, best, strict=True) if weight)
        return WeightedSum(terms, tuple(best[best != 0].tolist()), 0)

    def left_out(self, fit: ForkFit) -> Floats:
        """Each event's log odds, by slopes that were fitted without its group."""
        x, logits = self._x(fit.terms), np.zeros(len(self.groups))
        every = np.ones((len(x), len(logits)))
        for row, term in enumerate(fit.terms, 1):
            _, mean, spread = self._column(term)
            every[row] = (self.observed.values(term) - mean) / spread
        for group in np.unique(self.groups) if fit.terms else ():
            others = self._weights * (self.groups[self._rows] != group)
            slopes = self._regressed(x, others, fit.slopes)[0]
            logits[self.groups == group] = slopes @ every[:, self.groups == group]
        return logits

    def threshold(self, scores: Array, otherwise: Integers) -> float:
        """The best by the task's measure, with subjects weighed alike. An event that does not
        exceed it gets the class `otherwise`."""
        observed, task = self.observed, self.observed.task
        weights = self._reaches / np.bincount(observed.subjects)[observed.subjects]
        weights[observed.y != observed.usual] *= _LEAN if task.subjects > 1 else 1
        if task.class_weights is not None:
            weights *= np.take(task.class_weights, observed.y)
        elif task.classes > 2:
            weights[self._is_above] /= 1 + (self._rarity() / _CAUTION) ** 2
        levels, places = np.unique(scores.astype(float), return_inverse=True)
        lost, passed = (
            np.r_[0, np.bincount(places, weights * side).cumsum()]
            for side in (self._is_above, otherwise == observed.y)
        )
        right = passed, lost[-1] - lost
        merits = right[0] + right[1]
        if task.class_weights is None and task.classes == 2:
            errors, hits = lost[-1] + passed[-1] - merits, right[task.positive]
            merits = hits / (2 * hits + errors + 1e-12)
        edges = np.r_[levels[0] - 1, levels, levels[-1] + 1]
        first = last = int(merits.argmax())
        while last + 1 < len(merits) and merits[last + 1] >= merits[first] - 1e-12:
            last += 1
        return float(edges[first] + edges[last + 1] - 1e-6) / 2

    def _rarity(self) -> float:
        """The subjects for each one that shows the class above. The fewer show it, the less they
        tell of how it differs from what other wearers do."""
        counts = np.bincount(self.observed.subjects, self._is_above)
        return float(len(counts) * (counts**2).sum() / max(counts.sum() ** 2, 1))

    def _regressed(
        self, x: Array, weights: Array, start: Floats
    ) -> tuple[Floats, Floats, float, Floats]:
        found: tuple[Floats, Floats, float, Floats]
        found = logistic(x, self._y, weights, self._bounds, self._ridge, start)
        return found

    def _x(self, terms: Terms) -> Array:
        return np.array([np.ones_like(self._y), *(self._column(term)[0] for term in terms)])

    def _column(self, term: Formula) -> tuple[Array, float, float]:
        """Standardised; and the mean and the spread by which it was."""

        def made() -> tuple[Array, float, float]:
            values = self.observed.values(term)[self._rows].astype(np.float32)
            mean = float(values @ self._weights / self._weights.sum())
            values -= np.float32(mean)
            spread = float(values**2 @ self._weights / self._weights.sum() + 0.01) ** 0.5
            return values / np.float32(spread), mean, spread

        return self._columns.get(term, made)


def _groups(observed: ObservedEvents) -> Integers:
    """That are left out together: whole subjects, or else stretches of time."""
    subjects = np.unique(observed.subjects, return_inverse=True)[1]
    if subjects.any():
        return subjects % _GROUPS
    return np.arange(len(subjects)) * _GROUPS // len(subjects)


def _training_weights(observed: ObservedEvents) -> Floats:
    """They sum to 1. Within a class, no subject counts for more than twice the usual one."""
    task, is_known = observed.task, observed.y != UNLABELLED
    y, subjects = observed.y[is_known], observed.subjects[is_known]
    counts = np.zeros((task.subjects, task.classes))
    np.add.at(counts, (subjects, y), 1)
    totals = counts.sum(axis=0)
    own = 1 / (counts + totals / np.maximum(np.count_nonzero(counts, axis=0), 1))[subjects, y]
    lifts = task.class_weights or np.where(np.arange(task.classes) == observed.usual, 1, _LIFT)
    own *= (totals * lifts)[y] / np.bincount(y, own)[y]
    weights = np.zeros(len(is_known))
    weights[is_known] = own / own.sum()
    return weights
