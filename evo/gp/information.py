"""Fitness by mutual information with the class, which needs no reference. Each gene is a feature.

A histogram over many genes would be almost empty. So a second-order least-squares model first
sums them up, and the histogram is of its verdict. That bounds their information from below.
"""

from itertools import pairwise

import numpy as np
from numba import njit
from scipy.linalg import blas, lapack
from scipy.special import xlogy

from evolith.data.objective import Objective, class_weights
from evolith.evo.gp.store import Store
from evolith.model.port import Integers
from evolith.model.scaling import Floats

_RIDGE = 1e-3  # collinear genes are harmless, and differences too faint for a classifier unused
_MARGIN_BINS = 6


class Information:
    """An error is the share of the class's entropy that the genes leave."""

    def __init__(
        self, store: Store, targets: Floats, most_terms: int, objective: Objective = None
    ) -> None:
        """`targets` has one column, of class indices."""
        self.store, self.y = store, np.unique(targets[:, 0], return_inverse=True)[1]
        self.classes = int(self.y.max()) + 1
        self.weights = class_weights(self.y, self.classes, objective)
        self._roots = np.sqrt(self.weights[self.y] / len(self.y)).astype(np.float32)
        self._members = (self.y == np.arange(self.classes)[:, None]) * self._roots
        self._known: dict[bytes, float] = {}  # offspring often repeat an earlier set of genes
        self._terms = np.empty(((most_terms + 1) * (most_terms + 2) // 2, len(self.y)), np.float32)

    def meet(self, slots: Integers) -> None:
        """Nothing is kept of a gene but its outputs."""

    def errors(self, slots: Integers, starts: Integers, gains: Floats) -> tuple[Floats, Integers]:
        errors = []
        for start, stop in pairwise(starts):
            genes = np.unique(slots[start:stop])
            key = self.store.outputs.serials[genes].tobytes()
            if key not in self._known:
                self._known[key] = self.error(genes)
            errors.append(self._known[key])
        return np.array(errors), np.zeros(len(gains), np.int64)

    def choices(self, slots: tuple[int, ...], least_gain: float) -> list[list[int]]:
        return [[slot] for slot in dict.fromkeys(slots)]

    def error(self, genes: Integers) -> float:
        outputs, examples = self.store.outputs, len(self.y)
        z = outputs.values[genes] - (outputs.sums[genes, None] / examples).astype(np.float32)
        z *= (np.sqrt(examples) / np.maximum(outputs.norms[genes, None], 1e-3)).astype(np.float32)
        # The monomials of degree 0 to 2, with each example scaled by the root of its weight.
        terms, count = self._terms, 1 + len(genes)
        terms[0], terms[1:count] = self._roots, z * self._roots
        for n, gene in enumerate(z):
            np.multiply(terms[1 : n + 2], gene, out=terms[count : count + n + 1])
            count += n + 1
        terms = terms[:count]
        gram = blas.ssyrk(1, terms.T, trans=1).astype(np.float64)
        gram.flat[:: count + 1] = gram.diagonal() * (1 + _RIDGE / 10) + _RIDGE
        solution = lapack.dposv(gram, terms @ self._members.T)[1]
        scores = solution.T.astype(np.float32) @ terms / self._roots
        cells = _verdicts(scores) * self.classes + self.y
        counts = np.bincount(cells, minlength=self.classes**2 * _MARGIN_BINS)
        return uncertainty(counts.reshape(-1, self.classes) * self.weights)


@njit(cache=True)
def _verdicts(scores: Floats) -> Integers:
    """For each example, a cell that says which class wins and by how much."""
    cells = np.empty(scores.shape[1], np.int64)
    for n in range(len(cells)):
        winner, second = 0, -np.inf
        for label in range(1, len(scores)):
            second = max(second, min(scores[label, n], scores[winner, n]))
            winner = label if scores[label, n] > scores[winner, n] else winner
        margin = min((scores[winner, n] - second) * _MARGIN_BINS, _MARGIN_BINS - 1)
        cells[n] = winner * _MARGIN_BINS + (int(margin) if margin > 0 else 0)
    return cells


def uncertainty(joint: Floats) -> float:
    """H(class | cell) / H(class), from a table of cells × classes."""
    cells, classes = joint.sum(axis=1), joint.sum(axis=0)
    left = xlogy(cells, cells).sum() - xlogy(joint, joint).sum()
    whole = xlogy(classes.sum(), classes.sum()) - xlogy(classes, classes).sum()
    return float(max(left, 0) / max(whole, 1e-9))
