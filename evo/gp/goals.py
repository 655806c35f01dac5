"""How a search weighs error against energy, and when it stops."""

from math import log
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from deap import tools

from evolith.evo.gp.variation import Genome
from evolith.model.scaling import Floats

_EXACT = 1e-8  # as near to no error as 16-bit targets come
_ERROR_FLOOR = 0.01  # far below this, less error is worth no energy
_PATIENCE, _PROGRESS = 60, 0.01
_PRICE, _PRICE_STEP, _PRICES = 0.2, 1.15, (0.1, 100)
_OVERSPENT = 10  # more than any two losses within a budget differ by


class GpIndividual(NamedTuple):
    fitness: float
    genome: Genome
    error: float  # a share, from 0 to 1
    energy_pj: float


class Goal:
    """As published: the least RMSE, until it is zero."""

    def fitnesses(self, errors: Floats, energies_pj: Floats) -> Floats:
        return -np.sqrt(errors)

    def rated(
        self, genomes: list[Genome], errors: Floats, energies_pj: Floats
    ) -> list[GpIndividual]:
        fitnesses = self.fitnesses(errors, energies_pj).tolist()
        return list(map(GpIndividual, fitnesses, genomes, errors.tolist(), energies_pj.tolist()))

    def loss(self, individual: GpIndividual) -> float:
        """By which the result is chosen."""
        return -individual.fitness

    def best(self, population: list[GpIndividual]) -> GpIndividual:
        return min(population, key=self.loss)

    def repriced(self, population: list[GpIndividual]) -> list[GpIndividual]:
        return population

    def is_reached(self, logbook: tools.Logbook) -> bool:
        return bool(logbook[-1]["error"] < _EXACT)


class Thrifty(Goal):
    """1 % more energy must buy `price` % less error. It stops once progress does."""

    price = _PRICE

    def fitnesses(self, errors: Floats, energies_pj: Floats) -> Floats:
        return -np.log(errors + _ERROR_FLOOR) - self.price * np.log(energies_pj + 1e-9)

    def is_reached(self, logbook: tools.Logbook) -> bool:
        if len(logbook) <= _PATIENCE:
            return False
        return bool(logbook[-1 - _PATIENCE]["loss"] - logbook[-1]["loss"] < _PROGRESS)


class Budgeted(Thrifty):
    """The least error within a budget.

    A wall would block every trade of one gene for another. Instead the price of energy rises
    while the fittest overspends and falls while it does not, so the search keeps crossing over.
    """

    def __init__(self, budget_pj: float) -> None:
        self.budget_pj = budget_pj

    def fitnesses(self, errors: Floats, energies_pj: Floats) -> Floats:
        return -np.log(errors + _ERROR_FLOOR) - self.price * (energies_pj / self.budget_pj) ** 2 / 2

    def loss(self, individual: GpIndividual) -> float:
        spent = individual.energy_pj / self.budget_pj
        return log(individual.error + _ERROR_FLOOR) if spent <= 1 else _OVERSPENT * spent

    def repriced(self, population: list[GpIndividual]) -> list[GpIndividual]:
        over = max(population, key=attrgetter("fitness")).energy_pj > self.budget_pj
        self.price = float(np.clip(self.price * _PRICE_STEP ** (1 if over else -1), *_PRICES))
        _, genomes, errors, energies_pj = zip(*population, strict=True)
        return self.rated(list(genomes), np.array(errors), np.array(energies_pj))
