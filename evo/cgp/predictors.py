"""Fitness predictors of adaptive size, after Drahosova, Sekanina and Wiglasz.

A predictor is a list of examples, of which the first `size` are read. It is fit if the AUC on them
is near the true one for the trainers: recent solutions, whose true scores are known.
"""

from collections import deque
from dataclasses import dataclass, field

import numpy as np
from deap import base, tools
from numba import njit

from evolith.evo.cgp.machine import Sums, auc
from evolith.model.port import Integers

_POPULATION, _TRAINERS, _GENERATIONS = 8, 8, 2
_MUTATED = 0.2
_STEP, _LARGEST = 16, 512  # examples of each side
_PARTED = 0.03  # a gap between the predicted and the true AUC that calls for more examples
_GROWTH, _SHRINKAGE = 1.2, 0.9


class Error(base.Fitness):  # type: ignore[misc]
    weights = (-1.0,)


@dataclass
class Predictor:
    examples: Integers  # a row of positives and a row of negatives
    fitness: Error = field(default_factory=Error)


@njit(cache=True)
def _error(trainers: Sums, truths: Sums, rows: Integers) -> float:
    total = 0.0
    for trainer in range(len(truths)):
        total += abs(auc(trainers[trainer][rows], len(rows) // 2) - truths[trainer])
    return total / len(truths)


class Predictors:
    """For `examples` of which the first `positives` are positive."""

    def __init__(self, positives: int, examples: int, rng: np.random.Generator) -> None:
        self._rng, self._size = rng, 2.0 * _STEP
        self._bounds = np.array([[0, positives], [positives, examples]])[:, :, None]
        self._largest = min(_LARGEST, examples // 2)
        self._trainers: deque[tuple[Sums, float]] = deque(maxlen=_TRAINERS)
        self._population = [Predictor(self._drawn()) for _ in range(_POPULATION)]

    @staticmethod
    def pay_off(examples: int) -> bool:
        return examples > 8 * _STEP

    def rows(self) -> Integers:
        """The best predictor's examples: positives, then as many negatives."""
        return self._read(self._population[0])

    def adapt(self, *, gap: float, improved: bool) -> None:
        """`gap` is the predicted fitness less the true one."""
        if abs(gap) > _PARTED:
            self._size = min(self._size * _GROWTH, self._largest)
        elif not improved:
            self._size = max(self._size * _SHRINKAGE, _STEP)

    def evolve(self, scores: Sums, true_auc: float) -> None:
        """Take a solution as a trainer, and breed predictors that judge the trainers better."""
        self._trainers.append((scores, true_auc))
        trainers, truths = map(np.array, zip(*self._trainers, strict=True))
        for _ in range(_GENERATIONS):
            for predictor in self._population:
                predictor.fitness.values = (_error(trainers, truths, self._read(predictor)),)
            parents = tools.selBest(self._population, _POPULATION // 2)
            self._population = parents + [self._child(parents) for _ in parents]

    def _child(self, parents: list[Predictor]) -> Predictor:
        mother, father = (parents[n].examples for n in self._rng.integers(len(parents), size=2))
        crossed = np.where(
            np.arange(self._largest) < self._rng.random() * self._size, mother, father
        )
        mutated = self._rng.random(crossed.shape) < _MUTATED
        return Predictor(np.where(mutated, self._drawn(), crossed))

    def _drawn(self) -> Integers:
        low, high = self._bounds[:, 0], self._bounds[:, 1]
        drawn: Integers = low + (self._rng.random((2, self._largest)) * (high - low)).astype(int)
        return drawn

    def _read(self, predictor: Predictor) -> Integers:
        return predictor.examples[:, : _STEP * round(self._size / _STEP)].ravel()
