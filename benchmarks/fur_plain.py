"""The published FUR search in plain DEAP and NumPy: the kernel's baseline and its oracle.

It uses the same random draws as the kernel, so both must arrive at the same genes.
"""

import numpy as np
from deap import base, tools
from numpy.typing import NDArray

from evolith.evo.bits import splitmix
from evolith.evo.individual import Individual


def plain_search(
    x: NDArray[np.int64], y: NDArray[np.int64], rows: int, units: int, generations: int, seed: int
) -> tuple[Individual, list[float]]:
    """The last parent, and the fitness before the first and after every generation."""
    rng = np.random.default_rng(seed)
    state = rng.bit_generator.random_raw(1)
    classes, selects = y.max() + 1, 1 << (x.shape[1] - 1).bit_length()
    limits = np.array([selects, 256, 2])
    columns = np.zeros((selects, len(x)), np.uint8)
    columns[: x.shape[1]] = x.T

    def evaluate(individual: Individual) -> Individual:
        select, constant, greater = np.moveaxis(individual.genes, -1, 0)
        holds = (columns[select] > constant[..., None].astype(np.uint8)) == (greater[..., None] > 0)
        votes = holds.all(axis=2).sum(axis=1, dtype=np.uint8)
        individual.fitness.values = (float(np.mean(votes.argmax(axis=0) == y)),)
        return individual

    def mutate(parent: Individual) -> Individual:
        genes = parent.genes.reshape(classes * rows, -1).copy()
        draws = np.empty((len(genes), 3), np.int64)
        splitmix(state, draws.view(np.uint64).reshape(-1))
        first, second, third = ((draws & 0xFFFFFF) * (3 * units - np.arange(3)) >> 24).T
        second += second >= first
        third += third >= np.minimum(first, second)
        third += third >= np.maximum(first, second)
        places = np.arange(len(genes))[:, None], np.column_stack([first, second, third])
        limit = limits[places[1] % 3]
        genes[places] = (genes[places] + 1 + ((draws >> 24 & 0xFFFFFF) * (limit - 1) >> 24)) % limit
        return Individual(genes.reshape(parent.genes.shape))

    toolbox = base.Toolbox()
    toolbox.register("mutate", mutate)
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selBest, k=1)

    parent = toolbox.evaluate(Individual(rng.integers(limits, size=(classes, rows, units, 3))))
    history = [parent.fitness.values[0]]
    for _ in range(generations):
        offspring = [toolbox.evaluate(toolbox.mutate(parent)) for _ in range(4)]
        (parent,) = toolbox.select([*reversed(offspring), parent])  # the first listed wins a tie
        history.append(parent.fitness.values[0])
    return parent, history
