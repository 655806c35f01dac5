"""Evolving a FUR array on a faulty chip, from the configuration that it was given."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.data.objective import Measure, Objective, class_weights
from evolith.evo.chip import Chip
from evolith.evo.fur.problem import GREATER, RUNG, SELECT
from evolith.evo.fur.strategy import OFFSPRING
from evolith.evo.jitter import jittered
from evolith.model.port import Integers
from evolith.model.scaling import Floats
from evolith.model.stages.fur import Fur, Unit

RUNS = 1000  # of the chip, for either search
_MUTATIONS = 3  # in every row, as published
_LEAST_GAIN = 0.3  # in nats; a smaller one is more likely luck
_JITTER, _JITTERED_EXAMPLES, _TOLERATED_LOSS = 0.3, 2000, 0.05


def adapt_as_published(
    chip: Chip, fur: Fur, codes: Integers, y: Integers, seed: int, objective: Objective = None
) -> Fur:
    """1+4 evolution. Its fitness is the accuracy of the chip's class output, with the classes
    weighed as the objective has them."""
    measure = Measure.of(y, fur.classes, objective)
    rng, parent = np.random.default_rng(seed), _genes(fur)
    lows = np.tile([0, fur.word.low, 0], fur.units)
    highs = np.tile([(1 << fur.select_bits) - 1, fur.word.high, 1], fur.units)

    def right(genes: Integers) -> float:
        _load(chip, fur, genes)
        # Rounded, so that the order of a sum breaks no tie.
        return round(measure.score(y, chip.run(codes).classes), 12)

    fitness = right(parent)
    for _ in range(RUNS // OFFSPRING):
        flat = parent.reshape(len(parent), -1)
        for _ in range(OFFSPRING):
            mutated = rng.random(flat.shape).argsort(axis=1) < _MUTATIONS
            drawn = rng.integers(lows, highs, flat.shape, endpoint=True)
            child = np.where(mutated, drawn, flat).reshape(parent.shape)
            if (score := right(child)) >= fitness:
                parent, fitness = child, score
    return _stage(fur, parent)


def adapt(
    chip: Chip, fur: Fur, codes: Integers, y: Integers, seed: int, objective: Objective = None
) -> Fur:
    """Each row has its own tap, so one run tries a mutation of every row, and each is judged
    alone, on a softmax over the real votes."""
    rng, weights = np.random.default_rng(seed), class_weights(y, fur.classes, objective)[y]
    if not chip.has_features:
        codes, y, weights = _jittered(fur, codes, y, weights, rng)
    x, trained = chip.inputs(codes), _genes(fur)
    parent = trained.copy()
    _load(chip, fur, parent)
    fired = chip.votes(codes).T.copy()
    odds = np.exp(fired.reshape(fur.classes, fur.rows, -1).sum(axis=1) - fur.rows / 2)
    odds *= np.exp(-np.arange(fur.classes) / fur.classes)[:, None]  # the lower class wins a tie
    for _ in range(RUNS):
        child = _mutated(fur, parent, trained, x, rng)
        _load(chip, fur, child)
        better = _accept(fired, np.ascontiguousarray(chip.votes(codes).T), odds, y, weights)
        parent[better] = child[better]
    return _stage(fur, parent)


def _jittered(
    fur: Fur, x: Integers, y: Integers, weights: Floats, rng: np.random.Generator
) -> tuple[Integers, Integers, Floats]:
    """Blurred copies, unless the sound array suffers from that: then the boundaries are sharp."""
    moved, copies = jittered(x, fur.word, _JITTER, _JITTERED_EXAMPLES, rng)
    blurred = moved, np.tile(y, copies), np.tile(weights, copies) / copies
    sharp, soft = (
        np.average(fur.run(rows)[:, 0] == truth, weights=shares)
        for rows, truth, shares in ((x, y, weights), blurred)
    )
    return blurred if sharp - soft < _TOLERATED_LOSS else (x, y, weights)


def _mutated(
    fur: Fur, parent: Integers, trained: Integers, x: Integers, rng: np.random.Generator
) -> Integers:
    """One unit of each row moves, turns round, is dropped, or is drawn or borrowed anew."""
    count, word = len(parent), fur.word
    rows, units, kind = np.arange(count), rng.integers(fur.units, size=count), rng.random(count)
    unit = parent[rows, units]
    column = np.where(kind < 0.2, unit[:, SELECT], rng.integers(fur.inputs, size=count))
    value = x[rng.integers(len(x), size=count), np.minimum(column, fur.inputs - 1)]
    drawn = np.stack([column, value, rng.integers(2, size=count)], axis=1)
    moved = unit.copy()
    moved[:, RUNG] += (drawn[:, RUNG] - unit[:, RUNG]) >> rng.integers(4, size=count)
    sibling = rows // fur.rows * fur.rows + rng.integers(fur.rows, size=count)
    borrowed = trained[sibling, rng.integers(fur.units, size=count)]
    dropped = drawn.copy()
    dropped[:, RUNG], dropped[:, GREATER] = word.high, 0
    options = moved, drawn, borrowed, dropped
    child = parent.copy()
    below = [kind[:, None] < limit for limit in (0.2, 0.6, 0.75, 0.9)]
    child[rows, units] = np.select(below, options, unit ^ [0, 0, 1])
    return child


@njit(cache=True)
def _accept(
    fired: NDArray[np.bool_], tried: NDArray[np.bool_], odds: Floats, y: Integers, weights: Floats
) -> NDArray[np.bool_]:
    """Which rows to keep, updating `fired` and `odds`. A silent row drifts until it wakes."""
    kept = np.zeros(len(fired), np.bool_)
    for row in range(len(fired)):
        category, change = row * len(odds) // len(fired), 0.0
        moved = np.flatnonzero(fired[row] != tried[row])
        for example in moved:
            step = 1.0 if tried[row, example] else -1.0
            share = odds[category, example] / odds[:, example].sum()
            own = step if y[example] == category else 0.0
            change += weights[example] * (np.log1p(share * np.expm1(step)) - own)
        kept[row] = change < -_LEAST_GAIN or not (len(moved) or fired[row].any())
        if kept[row]:
            for example in moved:
                fired[row, example] = tried[row, example]
                odds[category, example] *= np.e if tried[row, example] else 1 / np.e
    return kept


def _genes(fur: Fur) -> Integers:
    """Rows of all classes × units × select, constant and function."""
    return np.array(fur.categories, np.int64).reshape(-1, fur.units, 3)


def _stage(fur: Fur, genes: Integers) -> Fur:
    return fur.replace(categories=genes.reshape(fur.classes, fur.rows, fur.units, 3).tolist())


def _load(chip: Chip, fur: Fur, genes: Integers) -> None:
    chip.set(0, [fur.unit_value(Unit._make(unit)) for unit in genes.reshape(-1, 3).tolist()])
