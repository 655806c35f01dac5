"""The fitness of an extractor and a classifier together, and an epoch of 1+4 evolution."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.evo.cgp import machine
from evolith.evo.cgp.functions import LIBRARY, TruthTables, truth_tables
from evolith.evo.cgp.grid import FUNCTION, GENES, LOAD, VALUE, Genes, compiled, mark_active, mutate
from evolith.evo.cgp.grid import width as width_of
from evolith.evo.cgp.machine import Signal, Sums
from evolith.model.port import Integers

OFFSPRING = 4
EXTRACTOR, CLASSIFIER = 0, 1  # the rows of a pair of grids


class Batch(NamedTuple):
    """`x` is inputs × samples × examples, and the first `positives` examples are positive.

    A table has one sample and no window, and the classifier reads its inputs itself.
    """

    x: Signal
    positives: int
    window: int
    warm_up: int
    tables: TruthTables = truth_tables(LIBRARY)


class Prices(NamedTuple):
    """Picojoules a decision. Each array's last index is a width."""

    node: NDArray[np.float64]  # by function
    input: NDArray[np.float64]  # by input: its register, and what prepares it
    register: NDArray[np.float64]
    output: NDArray[np.float64]  # the accumulator, the threshold and the handshakes


@njit(cache=True)
def programs(pair: Genes, batch: Batch) -> tuple[Integers, Integers]:
    inputs = len(batch.x)
    return compiled(pair[EXTRACTOR], inputs), compiled(pair[CLASSIFIER], batch.window or inputs)


@njit(cache=True)
def _energy_pj(
    pair: Genes, extractor: Integers, classifier: Integers, windowed: bool, prices: Prices
) -> float:
    front, back = width_of(pair[EXTRACTOR]), width_of(pair[CLASSIFIER])
    total, registers = float(prices.output[back]), 0
    for step in classifier:
        if step[FUNCTION] != LOAD:
            total += prices.node[step[FUNCTION], back]
        elif windowed:
            registers = max(registers, step[VALUE] + 1)
        else:
            total += prices.input[step[VALUE], back]
    if windowed:
        total += registers * prices.register[min(front, back)]
        for step in extractor:
            if step[FUNCTION] == LOAD:
                total += prices.input[step[VALUE], front]
            else:
                total += prices.node[step[FUNCTION], front]
    return total


@njit(cache=True)
def energy_pj(pair: Genes, batch: Batch, prices: Prices) -> float:
    extractor, classifier = programs(pair, batch)
    return _energy_pj(pair, extractor, classifier, batch.window > 0, prices)


@njit(cache=True)
def _classify(
    program: Integers, bits: int, batch: Batch, signal: Signal, sums: Sums, tiles: Signal
) -> None:
    n = len(sums)
    source, stride = (signal, -n) if batch.window else (batch.x.reshape(-1), n)
    first, stop = batch.warm_up * n, len(signal)
    machine.accumulate(program, bits, batch.tables, source, first, stop, stride, sums, tiles)


@njit(cache=True)
def scores(pair: Genes, batch: Batch) -> Sums:
    """What the accumulator holds after each example."""
    extractor, classifier = programs(pair, batch)
    signal, sums = np.empty(batch.x[0].size, np.int16), np.empty(batch.x.shape[2], np.int32)
    x, tiles = batch.x.reshape(-1), machine.scratch()
    if batch.window:
        machine.extract(extractor, width_of(pair[EXTRACTOR]), batch.tables, x, signal, tiles)
    _classify(classifier, width_of(pair[CLASSIFIER]), batch, signal, sums, tiles)
    return sums


@njit(cache=True)
def constrained(auc: float, cost_pj: float, budget_pj: float, either_sign: bool) -> float:
    """The paper's fitness. With `either_sign`, a detector may give positives the lower scores."""
    if cost_pj > budget_pj:
        return -cost_pj
    return max(auc, 1 - auc) if either_sign else auc


@njit(cache=True)
def evolve(
    pair: Genes,
    part: int,
    counts: Genes,
    generations: int,
    batch: Batch,
    prices: Prices,
    budget_pj: float,
    either_sign: bool,
    rng: np.random.Generator,
) -> float:
    """Evolve one grid of `pair` in place beside the other, and return the pair's fitness.

    `counts` are that grid's `alleles`. The last of the fittest offspring replaces a parent that
    is no fitter, so that inactive genes drift.
    """
    x, windowed = batch.x.reshape(-1), batch.window > 0
    signal, sums = np.empty(batch.x[0].size, np.int16), np.empty(batch.x.shape[2], np.int32)
    tiles, active = machine.scratch(), np.empty(GENES, np.bool_)
    inputs = batch.window if windowed and part == CLASSIFIER else len(batch.x)
    extractor, classifier = programs(pair, batch)
    if windowed:
        machine.extract(extractor, width_of(pair[EXTRACTOR]), batch.tables, x, signal, tiles)
    trial, parent, best = pair.copy(), pair[part].copy(), -np.inf
    for number in range(OFFSPRING * generations + 1):  # the first trial is the parent itself
        if number % OFFSPRING == 1:
            parent = pair[part].copy()
            mark_active(parent, inputs, active)
        if number:
            for gene in range(GENES):
                trial[part, gene] = parent[gene]
            mutate(trial[part], counts, active, rng)
        if part == EXTRACTOR:
            extractor = compiled(trial[part], inputs)
        else:
            classifier = compiled(trial[part], inputs)
        cost_pj, auc = _energy_pj(trial, extractor, classifier, windowed, prices), 0.0
        if cost_pj <= budget_pj:
            if part == EXTRACTOR:
                bits = width_of(trial[EXTRACTOR])
                machine.extract(extractor, bits, batch.tables, x, signal, tiles)
            _classify(classifier, width_of(trial[CLASSIFIER]), batch, signal, sums, tiles)
            auc = machine.auc(sums, batch.positives)
        fitness = constrained(auc, cost_pj, budget_pj, either_sign)
        if fitness >= best:
            best = fitness
            for gene in range(GENES):
                pair[part, gene] = trial[part, gene]
    return best
