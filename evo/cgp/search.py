"""One run: two populations that take turns, each scored beside the other's best."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from deap import base, tools
from numba import njit
from numpy.typing import NDArray

from evolith.evo.cgp import kernel
from evolith.evo.cgp.functions import LIBRARY, FunctionSet, truth_tables
from evolith.evo.cgp.grid import FEWEST_BITS, WIDTH, Genes, alleles
from evolith.evo.cgp.kernel import CLASSIFIER, EXTRACTOR, OFFSPRING, Batch, Prices
from evolith.evo.cgp.machine import Signal, auc
from evolith.evo.cgp.predictors import Predictors
from evolith.evo.individual import Fitness, Individual
from evolith.model.port import Integers
from evolith.tools import interrupt

EPOCH = 100  # generations


@dataclass(frozen=True, kw_only=True)
class Run:
    """`x` is examples × inputs × samples, aligned to `FULL_BITS`. A table has no `window`."""

    x: Signal
    is_positive: NDArray[np.bool_]
    window: int
    warm_up: int
    prices: Prices
    budget_pj: float
    generations: int
    seed: tuple[int, ...]
    functions: FunctionSet = LIBRARY
    predictors: bool = True
    either_sign: bool = True
    start_bits: int | None = None  # of both grids; random if None
    evolves_bits: bool = True

    def batch(self, rows: Integers) -> Batch:
        """`rows` must list the positive examples first."""
        positives = int(self.is_positive[rows].sum())
        tables = truth_tables(self.functions)
        return Batch(_in_lanes(self.x, rows), positives, self.window, self.warm_up, tables)


@dataclass(frozen=True)
class CgpResult:
    pair: Genes
    fitness: float
    logbook: tools.Logbook  # each epoch's generation, best true fitness and examples in use
    evaluations: int  # of one pair on one example, at most


@njit(cache=True)
def _in_lanes(x: Signal, rows: Integers) -> Signal:
    lanes = np.empty((x.shape[1], x.shape[2], len(rows)), np.int16)
    for index in range(x.shape[1]):
        for lane in range(len(rows)):
            for sample in range(x.shape[2]):
                lanes[index, sample, lane] = x[rows[lane], index, sample]
    return lanes


def coevolve(run: Run) -> CgpResult:
    """The pair with the best true fitness at the end of any epoch."""
    rng = np.random.default_rng(run.seed)
    order = np.argsort(~run.is_positive, kind="stable")
    everything = run.batch(order)
    inputs = run.x.shape[1]
    counts = np.stack([alleles(n, run.functions.count) for n in (inputs, run.window or inputs)])
    goal = (run.prices, run.budget_pj, run.either_sign, rng)
    predictors = None
    if run.predictors and Predictors.pay_off(len(order)):
        predictors = Predictors(everything.positives, len(order), rng)

    toolbox = base.Toolbox()
    toolbox.register("individual", lambda part: Individual(rng.integers(counts[part])))
    populations = [[toolbox.individual(part) for _ in range(1 + OFFSPRING)] for part in (0, 1)]
    if run.start_bits:
        for individual in chain(*populations):
            individual.genes[WIDTH] = run.start_bits - FEWEST_BITS
    if not run.evolves_bits:
        counts[:, WIDTH] = 1  # mutation skips a gene that has no other value
    parts = (CLASSIFIER, EXTRACTOR) if run.window else (CLASSIFIER,)
    best, logbook = tools.HallOfFame(1, lambda a, b: False), tools.Logbook()
    evaluations, previous = 0, -np.inf

    for epoch, done in interrupt.cut_short(enumerate(range(0, run.generations, EPOCH)), least=2):
        part, generations = parts[epoch % len(parts)], min(EPOCH, run.generations - done)
        batch = run.batch(order[predictors.rows()]) if predictors else everything
        pair = np.stack([population[0].genes for population in populations])
        if len(populations[part]) > 1:  # its first turn: the best of the random ones is the parent
            for individual in populations[part]:
                pair[part] = individual.genes
                individual.fitness.values = (
                    kernel.evolve(pair, part, counts[part], 0, batch, *goal),
                )
            pair[part] = tools.selBest(populations[part], 1)[0].genes
        predicted = kernel.evolve(pair, part, counts[part], generations, batch, *goal)
        populations[part] = [Individual(pair[part])]

        true = predicted
        if predictors and predicted >= 0:
            scores = kernel.scores(pair, everything)
            true_auc = auc(scores, everything.positives)
            true = kernel.constrained(true_auc, 0.0, run.budget_pj, run.either_sign)
            predictors.adapt(gap=predicted - true, improved=true > previous)
            predictors.evolve(scores, true_auc)
            evaluations += len(order)
        evaluations, previous = evaluations + (OFFSPRING * generations + 1) * batch.x.shape[2], true
        best.update([Individual(pair, Fitness((true,)))])
        fittest = best[0].fitness.values[0]
        logbook.record(generation=done + generations, fitness=fittest, examples=batch.x.shape[2])
    return CgpResult(best[0].genes, fittest, logbook, evaluations)
