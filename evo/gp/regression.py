"""Least squares over genes, from cached correlations."""

from typing import NamedTuple

import numpy as np
from numba import njit

from evolith.evo.gp.store import Outputs, Shorts, Store, dot
from evolith.model.port import Integers
from evolith.model.scaling import Floats

_COLLINEAR = 1e-5  # a gene counts only if this share of its variance is its own
_CACHE_BITS = 18


class Correlations(NamedTuple):
    """Of each slot with each target; and a lossy table of those between pairs of genes."""

    targets: Floats
    keys: Integers
    pairs: Floats


class Regression:
    """The RMSE fitness. An error is the share of variance unexplained, averaged over targets."""

    def __init__(self, store: Store, targets: Floats, most_terms: int) -> None:
        """`targets` is examples × features. Each takes up to `most_terms` of a genome's genes."""
        self.store, self.most_terms = store, most_terms
        centred = (targets - targets.mean(axis=0)).T
        peaks = np.abs(centred).max(axis=1, keepdims=True)
        scaled = centred / np.where(np.ptp(targets, axis=0)[:, None] > 0, peaks, np.inf)
        self._targets = np.ascontiguousarray(np.rint(scaled * (2**15 - 1)), np.int16)
        self._means = self._targets.mean(axis=1)
        self._norms = self._targets.std(axis=1) * np.sqrt(len(targets))
        self.known = Correlations(
            np.zeros((store.capacity, len(centred))),
            np.zeros(1 << _CACHE_BITS, np.int64),
            np.zeros(1 << _CACHE_BITS),
        )

    def meet(self, slots: Integers) -> None:
        """Take note of new genes."""
        _correlate(self.store.outputs, slots, self._targets, self._means, self._norms, self.known)

    def errors(self, slots: Integers, starts: Integers, gains: Floats) -> tuple[Floats, Integers]:
        """For each genome, its error and how many weights it has."""
        varying = self._norms > 0
        outputs = self.store.outputs
        return _errors(outputs, self.known, slots, starts, gains, self.most_terms, varying)

    def choices(self, slots: tuple[int, ...], least_gain: float) -> list[list[int]]:
        """For each target, the slots that it takes, the most useful first."""
        genes = np.array(slots)
        gram, room = gram_of(self.store.outputs, self.known, genes), workspace(len(genes))
        found = []
        for wanted in self.known.targets[genes].T:
            count, _ = select(gram, wanted.copy(), self.most_terms, least_gain, room)
            found.append(genes[room.order[:count]].tolist())
        return found


class Workspace(NamedTuple):
    """What `select` leaves: a Cholesky factor, with its rows in the order of choice."""

    order: Integers
    factor: Floats
    projections: Floats
    own: Floats


@njit(cache=True)
def workspace(genes: int) -> Workspace:
    vectors = np.empty((2, genes))
    return Workspace(np.empty(genes, np.int64), np.empty((genes, genes)), vectors[0], vectors[1])


@njit(cache=True, error_model="numpy")
def select(
    gram: Floats, wanted: Floats, most: int, least_gain: float, room: Workspace
) -> tuple[int, float]:
    """Take the gene that explains most of what is left, while one does. It uses up `wanted`.

    Gives their number and the share of the variance that they explain.
    """
    order, factor, projections, own = room
    genes, explained = len(gram), 0.0
    for n in range(genes):
        own[n] = gram[n, n]
    for step in range(min(most, genes)):
        best, gain = -1, max(least_gain, 1e-12)
        for n in range(genes):
            if wanted[n] * wanted[n] > gain * own[n] and own[n] > _COLLINEAR:
                best, gain = n, wanted[n] * wanted[n] / own[n]
        if best < 0:
            return step, explained
        row, scale = factor[step], 1 / np.sqrt(own[best])
        for n in range(genes):
            row[n] = gram[best, n]
        for earlier in range(step):
            above = factor[earlier]
            share = above[best]
            for n in range(genes):
                row[n] -= share * above[n]
        projection = wanted[best] * scale
        for n in range(genes):
            row[n] *= scale
            own[n] -= row[n] * row[n]
            wanted[n] -= row[n] * projection
        order[step], projections[step] = best, projection
        explained += gain
    return min(most, genes), explained


@njit(cache=True)
def gram_of(outputs: Outputs, known: Correlations, slots: Integers) -> Floats:
    """The genes' correlations. A constant gene has none, even with itself."""
    values, sums, norms, _, serials = outputs
    keys, pairs = known.keys, known.pairs
    gram = np.zeros((len(slots), len(slots)))
    for row, a in enumerate(slots):
        gram[row, row] = norms[a] > 0
        for column in range(row):
            b = slots[column]
            key = max(serials[a], serials[b]) << 31 | min(serials[a], serials[b])
            place = key * 0x1E3779B97F4A7C15 >> 64 - _CACHE_BITS & (1 << _CACHE_BITS) - 1
            if keys[place] != key:
                product = dot(values[a], values[b]) - sums[a] * sums[b] / values.shape[1]
                scale = norms[a] * norms[b]
                keys[place], pairs[place] = key, product / scale if scale else 0
            gram[row, column] = gram[column, row] = pairs[place]
    return gram


@njit(cache=True)
def _correlate(
    outputs: Outputs,
    slots: Integers,
    targets: Shorts,
    means: Floats,
    norms: Floats,
    known: Correlations,
) -> None:
    for slot in slots:
        for n in range(len(targets)):
            product = dot(outputs.values[slot], targets[n]) - outputs.sums[slot] * means[n]
            scale = outputs.norms[slot] * norms[n]
            known.targets[slot, n] = product / scale if scale else 0


@njit(cache=True)
def _errors(
    outputs: Outputs,
    known: Correlations,
    slots: Integers,
    starts: Integers,
    gains: Floats,
    most: int,
    varying: Integers,
) -> tuple[Floats, Integers]:
    errors, terms = np.zeros(len(gains)), np.zeros(len(gains), np.int64)
    for number in range(len(gains)):
        genes = slots[starts[number] : starts[number + 1]]
        gram, room = gram_of(outputs, known, genes), workspace(len(genes))
        wanted = np.empty(len(genes))
        for target in np.flatnonzero(varying):
            for n, slot in enumerate(genes):
                wanted[n] = known.targets[slot, target]
            count, explained = select(gram, wanted, most, gains[number], room)
            errors[number] += max(1 - explained, 0) / len(varying)
            terms[number] += count
    return errors, terms
