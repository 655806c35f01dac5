"""CGP's epoch in plain DEAP and NumPy: the kernel's baseline for speed, and its oracle.

It draws the same random numbers as the kernel, and takes its arithmetic from the operator library.
"""

from collections.abc import Callable

import numpy as np
from deap import base, tools
from numpy.typing import NDArray

from evolith.data.metrics import auc
from evolith.evo.cgp.grid import FEWEST_BITS, FULL_BITS, GENES, OUTPUT, VALUE, WIDTH, Genes
from evolith.evo.cgp.kernel import CLASSIFIER, EXTRACTOR, OFFSPRING, Batch, Prices
from evolith.evo.cgp.machine import Signal
from evolith.evo.individual import Fitness, Individual
from evolith.model.graph.operators import CGP_FUNCTIONS, OPERATORS


class Grid:
    """One grid's genes, decoded."""

    def __init__(self, genes: Genes, inputs: int) -> None:
        self.genes, self.inputs, self.bits = genes.tolist(), inputs, FEWEST_BITS + int(genes[WIDTH])
        self.active, self.read, self.nodes = {OUTPUT, WIDTH}, set[int](), set[int]()
        self._visit(self.genes[OUTPUT])

    def _visit(self, source: int) -> None:
        start = 4 * (source - self.inputs)
        if source < self.inputs:
            self.read.add(source)
        elif start not in self.nodes:
            self.nodes.add(start)
            arity = OPERATORS[CGP_FUNCTIONS[self.genes[start]]].arity
            self.active |= set(range(start, start + 1 + arity)) if arity else {start, start + VALUE}
            for argument in self.genes[start + 1 : start + 1 + arity]:
                self._visit(argument)

    def run(self, read: Callable[[int], Signal]) -> Signal:
        """Active nodes only, on 16-bit arrays, as the kernel does."""
        dropped, shape = FULL_BITS - self.bits, read(0).shape
        values = {source: read(source) >> dropped for source in self.read}
        for start in sorted(self.nodes):
            function, a, b, value = self.genes[start : start + 4]
            operator = OPERATORS[name := CGP_FUNCTIONS[function]]
            arguments = [values[source] for source in (a, b)[: operator.arity]]
            if name == "sat_mul":
                arguments[0] = arguments[0].astype(np.int32)
            known = {"bits": self.bits, "value": value - (1 << FULL_BITS - 1) >> dropped}
            result = operator.function(*arguments, *(known[p] for p in operator.parameters))
            values[self.inputs + start // 4] = np.broadcast_to(np.asarray(result, np.int16), shape)
        return values[self.genes[OUTPUT]]

    def logic_pj(self, prices: Prices) -> float:
        return sum(float(prices.node[self.genes[start], self.bits]) for start in self.nodes)

    def inputs_pj(self, prices: Prices) -> float:
        return sum(float(prices.input[source, self.bits]) for source in self.read)


def grids(pair: Genes, batch: Batch) -> tuple[Grid, Grid]:
    inputs = len(batch.x)
    return Grid(pair[EXTRACTOR], inputs), Grid(pair[CLASSIFIER], batch.window or inputs)


def scores(pair: Genes, batch: Batch) -> NDArray[np.int32]:
    extractor, classifier = grids(pair, batch)
    if batch.window:
        signal = extractor.run(batch.x.__getitem__) << FULL_BITS - extractor.bits
        outputs = classifier.run(lambda delay: signal[batch.warm_up - delay : len(signal) - delay])
    else:
        outputs = classifier.run(batch.x.__getitem__)
    sums: NDArray[np.int32] = outputs.sum(axis=0, dtype=np.int32)
    return sums


def energy_pj(pair: Genes, batch: Batch, prices: Prices) -> float:
    extractor, classifier = grids(pair, batch)
    total = float(prices.output[classifier.bits]) + classifier.logic_pj(prices)
    if not batch.window:
        return total + classifier.inputs_pj(prices)
    registers = max(classifier.read, default=-1) + 1
    total += registers * float(prices.register[min(extractor.bits, classifier.bits)])
    return total + extractor.logic_pj(prices) + extractor.inputs_pj(prices)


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
    def evaluated(genes: Genes) -> Individual:
        if (cost_pj := energy_pj(genes, batch, prices)) > budget_pj:
            return Individual(genes, Fitness((-cost_pj,)))
        area = auc(np.arange(batch.x.shape[2]) < batch.positives, scores(genes, batch))
        return Individual(genes, Fitness((max(area, 1 - area) if either_sign else area,)))

    def mutated(parent: Individual) -> Genes:
        genes, active = parent.genes.copy(), grids(parent.genes, batch)[part].active
        while True:
            gene = int(rng.random() * GENES)
            if counts[gene] > 1:
                step = 1 + int(rng.random() * (counts[gene] - 1))
                genes[part, gene] = (genes[part, gene] + step) % counts[gene]
                if gene in active:
                    return genes

    toolbox = base.Toolbox()
    toolbox.register("offspring", lambda parent: evaluated(mutated(parent)))
    toolbox.register("select", tools.selBest, k=1)
    parent = evaluated(pair.copy())
    for _ in range(generations):
        family = [parent, *(toolbox.offspring(parent) for _ in range(OFFSPRING))]
        (parent,) = toolbox.select(family[::-1])  # the youngest wins a tie
    pair[:] = parent.genes
    return float(parent.fitness.values[0])
