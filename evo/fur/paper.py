"""The published search: accuracy as fitness, and three genes mutated in every row."""

import numpy as np
from deap import base
from numba import njit
from numpy.typing import NDArray

from evolith.evo.bits import ALL, Words, count_ones
from evolith.evo.fur.problem import GREATER, RUNG, SELECT, Genes, Problem
from evolith.evo.fur.strategy import OFFSPRING, Individual
from evolith.model.port import Integers

GENERATIONS = 100_000
MUTATIONS = 3  # in every row
_DRAWS_PER_CALL = 2**16


def paper_toolbox(problem: Problem, rows: int, units: int, seed: int) -> base.Toolbox:
    rng = np.random.default_rng(seed)
    classes = len(problem.sizes)
    # As in the genotype, a select may take any value that its bits allow.
    limits = np.array([1 << (len(problem.rungs) - 1).bit_length(), problem.above.shape[1], 2])
    examples = problem.above, problem.real, problem.first_word
    shape = (OFFSPRING, classes * rows, MUTATIONS)

    def individual() -> Individual:
        return Individual(rng.integers(limits, size=(classes, rows, units, 3)).astype(np.int32))

    def evolve(genes: Genes, generations: int) -> float:
        right = _count_right(genes, *examples)
        chunk = max(1, _DRAWS_PER_CALL // int(np.prod(shape)))
        for done in range(0, generations, chunk):
            draws = rng.bit_generator.random_raw((min(chunk, generations - done), *shape))
            right = _generations(genes, right, draws, limits, *examples)
        return float(right / problem.sizes.sum())

    toolbox = base.Toolbox()
    toolbox.register("individual", individual)
    toolbox.register("evolve", evolve)
    return toolbox


@njit(cache=True)
def _generations(
    parent: Genes,
    fitness: int,
    draws: NDArray[np.uint64],
    limits: Integers,
    above: Words,
    real: Words,
    first_word: Integers,
) -> int:
    best, child = parent.copy(), parent.copy()
    for generation in draws:
        for offspring in generation:
            _mutate(parent.reshape(-1), child.reshape(-1), offspring, limits)
            right = _count_right(child, above, real, first_word)
            if right >= fitness:
                fitness = right
                _copy(child.reshape(-1), best.reshape(-1))
        _copy(best.reshape(-1), parent.reshape(-1))
    return fitness


@njit(cache=True, inline="always")
def _copy(source: Genes, target: Genes) -> None:
    for index in range(len(source)):  # a slice assignment is ten times slower
        target[index] = source[index]


@njit(cache=True)
def _mutate(parent: Genes, child: Genes, draws: NDArray[np.uint64], limits: Integers) -> None:
    """Give three different genes of each row another value.

    A draw's low 24 bits pick the gene among those still unpicked, and its next 24 the value.
    """
    _copy(parent, child)
    genes = len(parent) // len(draws)
    for row in range(len(draws)):
        first = _below(draws[row, 0], 0, genes)
        second = _below(draws[row, 1], 0, genes - 1)
        second += second >= first
        third = _below(draws[row, 2], 0, genes - 2)
        third += third >= min(first, second)
        third += third >= max(first, second)
        for number, gene in enumerate((first, second, third)):
            limit = limits[np.uint64(gene) % np.uint64(3)]
            value = child[row * genes + gene] + 1 + _below(draws[row, number], 24, limit - 1)
            child[row * genes + gene] = value & limit - 1


@njit(cache=True, inline="always")
def _below(draw: np.uint64, shift: int, limit: int) -> int:
    return int(draw >> np.uint64(shift) & np.uint64(0xFFFFFF)) * limit >> 24


@njit(cache=True)
def _count_right(genes: Genes, above: Words, real: Words, first_word: Integers) -> int:
    """Counters are bit-sliced: plane `p` holds bit `p` of the count of 64 examples a word."""
    classes, rows, units, _ = genes.shape
    words, planes = len(real), 1
    while rows >> planes:
        planes += 1
    counts = np.zeros((classes, planes, words), np.uint64)
    carry = np.empty(words, np.uint64)
    for category in range(classes):
        for row in range(rows):
            for word in range(words):
                carry[word] = ALL
            for unit in range(units):
                column = np.uint64(min(genes[category, row, unit, SELECT], len(above) - 1))
                rung = np.uint64(genes[category, row, unit, RUNG])
                invert = np.uint64(0) if genes[category, row, unit, GREATER] else ALL
                for word in range(words):
                    carry[word] &= above[column, rung, word] ^ invert
            plane = 0
            while row + 1 >> plane:
                for word in range(words):
                    count = counts[category, plane, word]
                    counts[category, plane, word] = count ^ carry[word]
                    carry[word] &= count
                plane += 1

    right = 0
    for truth in range(classes):
        for word in range(first_word[truth], first_word[truth + 1]):
            wins = real[word]
            for rival in range(classes):
                ahead = ALL if truth <= rival else np.uint64(0)  # who wins a tie
                for plane in range(planes):
                    own, other = counts[truth, plane, word], counts[rival, plane, word]
                    ahead = own & ~other | ahead & ~(own ^ other)
                wins &= ahead
            right += count_ones(wins)
    return right
