"""The published search: accuracy as fitness, and three genes mutated in every row."""

from typing import NamedTuple

import numpy as np
from deap import base
from numba import njit
from numpy.typing import NDArray

from evolith.evo.bits import ALL, Words, copy, count_ones, splitmix
from evolith.evo.fur.problem import GREATER, RUNG, SELECT, Genes, Problem
from evolith.evo.fur.strategy import OFFSPRING
from evolith.evo.individual import Individual
from evolith.model.port import Integers

GENERATIONS = 100_000
MUTATIONS = 3  # in every row


class _Examples(NamedTuple):
    above: Words
    ever: NDArray[np.bool_]  # columns × rungs × function: whether a unit holds for any example
    real: Words
    first_word: Integers


def paper_toolbox(problem: Problem, rows: int, units: int, seed: int) -> base.Toolbox:
    rng = np.random.default_rng(seed)
    classes = len(problem.sizes)
    # As in the genotype, a select may take any value that its bits allow.
    limits = np.array([1 << (len(problem.rungs) - 1).bit_length(), problem.above.shape[1], 2])
    ever = [(holds & problem.real).any(axis=2) for holds in (~problem.above, problem.above)]
    examples = _Examples(problem.above, np.stack(ever, axis=2), problem.real, problem.first_word)
    words = len(problem.real)
    scratch = np.empty((classes, rows.bit_length(), words), np.uint64), np.empty(words, np.uint64)
    state = rng.bit_generator.random_raw(1)

    def individual() -> Individual:
        return Individual(rng.integers(limits, size=(classes, rows, units, 3)).astype(np.int32))

    def evolve(genes: Genes, generations: int) -> float:
        right, _ = _generations(genes, generations, False, state, limits, examples, *scratch)
        return float(right / problem.sizes.sum())

    def improve(genes: Genes, generations: int) -> int:
        """Evolve only until the fitness rises, and return the generations that it took."""
        return _generations(genes, generations, True, state, limits, examples, *scratch)[1]

    toolbox = base.Toolbox()
    toolbox.register("individual", individual)
    toolbox.register("evolve", evolve)
    toolbox.register("improve", improve)
    return toolbox


@njit(cache=True)
def _generations(
    parent: Genes,
    generations: int,
    until_better: bool,
    state: Words,
    limits: Integers,
    examples: _Examples,
    counts: Words,
    carry: Words,
) -> tuple[int, int]:
    """The examples decided right, and the generations run."""
    best, child = parent.copy(), parent.copy()
    draws = np.empty((parent.shape[0] * parent.shape[1], MUTATIONS), np.uint64)
    fitness = first = _count_right(parent, examples, counts, carry)
    for generation in range(generations):
        for _ in range(OFFSPRING):
            splitmix(state, draws.reshape(-1))
            _mutate(parent.reshape(-1), child.reshape(-1), draws, limits)
            right = _count_right(child, examples, counts, carry)
            if right >= fitness:
                fitness = right
                copy(child.reshape(-1), best.reshape(-1))
        copy(best.reshape(-1), parent.reshape(-1))
        if until_better and fitness > first:
            return fitness, generation + 1
    return fitness, generations


@njit(cache=True)
def _mutate(parent: Genes, child: Genes, draws: NDArray[np.uint64], limits: Integers) -> None:
    """Give three different genes of each row another value.

    A draw's low 24 bits pick the gene among those still unpicked, and its next 24 the value.
    """
    copy(parent, child)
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
def _count_right(genes: Genes, examples: _Examples, counts: Words, carry: Words) -> int:
    """Counters are bit-sliced: plane `p` holds bit `p` of the count of 64 examples a word."""
    above, ever, real, first_word = examples
    classes, rows, units, _ = genes.shape
    planes, words = counts.shape[1:]
    counts.fill(0)
    for category in range(classes):
        live = 0
        for row in range(rows):
            possible = True
            for unit in range(units):
                column, rung, greater = _fields(genes, category, row, unit, len(above))
                possible &= ever[column, rung, greater]
            if not possible:  # common, since a random constant often lies outside the data
                continue
            for word in range(words):
                carry[word] = ALL
            for unit in range(units):
                column, rung, greater = _fields(genes, category, row, unit, len(above))
                if ever[column, rung, greater ^ np.uint64(1)]:
                    invert = greater - np.uint64(1)
                    for word in range(words):
                        carry[word] &= above[column, rung, word] ^ invert
            live, plane = live + 1, 0
            while live >> plane:
                for word in range(words):
                    count = counts[category, np.uint64(plane), word]
                    counts[category, np.uint64(plane), word] = count ^ carry[word]
                    carry[word] &= count
                plane += 1

    right = 0
    for truth in range(classes):
        for word in range(first_word[truth], first_word[truth + 1]):
            wins = real[np.uint64(word)]
            for rival in range(classes):
                if rival != truth:
                    ahead = ALL if truth < rival else np.uint64(0)  # who wins a tie
                    for plane in range(planes):
                        own = counts[truth, plane, np.uint64(word)]
                        other = counts[rival, plane, np.uint64(word)]
                        ahead = own & ~other | ahead & ~(own ^ other)
                    wins &= ahead
            right += count_ones(wins)
    return right


@njit(cache=True, inline="always")
def _fields(
    genes: Genes, category: int, row: int, unit: int, columns: int
) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Unsigned, so that indexing with them needs no check for negative values."""
    return (
        np.uint64(min(genes[category, row, unit, SELECT], columns - 1)),
        np.uint64(genes[category, row, unit, RUNG]),
        np.uint64(genes[category, row, unit, GREATER]),
    )
