"""The generational loop: DEAP's toolbox and logbook around the kernels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from deap import base, tools

from evolith.errors import CheckError
from evolith.evo.gp.chance import random
from evolith.evo.gp.cycles import CycleMeter, CyclePrices
from evolith.evo.gp.energy import GpPrices, Meter
from evolith.evo.gp.goals import Budgeted, Goal, GpIndividual, Thrifty
from evolith.evo.gp.information import Information
from evolith.evo.gp.regression import Regression
from evolith.evo.gp.store import Store, packed
from evolith.evo.gp.trees import Grammar, Tree
from evolith.evo.gp.variation import Genome, Published, Rhythmic, Streaming
from evolith.model.port import Integers
from evolith.model.scaling import Floats
from evolith.model.stages.gp_primitives import PRIMITIVES, Arithmetic
from evolith.tools import interrupt, progress
from evolith.tools.parallel import parallel_map

TOURNAMENT = 10
MOST_EXAMPLES = 6000  # the final weights are fitted on all
_MOST_SHARED = 128
_SPARE_GENERATIONS = 4  # for which the store keeps dead genes, as many come back

MakeFitness = Callable[[Store, Floats, int], Regression | Information]


@dataclass(frozen=True, kw_only=True)
class GpTask:
    x: Integers  # examples × channels × samples
    targets: Floats  # examples × features
    sample_bits: int
    primitives: Sequence[str] = PRIMITIVES
    genes: int = 10
    depth: int = 4
    population: int = 500
    generations: int = 1000
    prices: GpPrices | CyclePrices | None = None  # without them, the search is the published one
    budget_pj: float | None = None  # with `CyclePrices`, this and every energy is in cycles
    is_rhythm: bool = False  # it takes all primitives, and a depth of 6 or more
    seed: int = 0


class GeneTerm(NamedTuple):
    """A gene as the circuit takes it: shifted right, and saturated to a signed word."""

    tree: Tree
    shift: int
    bits: int


class GpResult(NamedTuple):
    models: list[list[GeneTerm]]  # for each feature, the most useful gene first
    error: float
    energy_pj: float
    logbook: tools.Logbook


def sample(count: int, seed: int) -> Integers:
    """The rows that a search sees."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:MOST_EXAMPLES])


def search_apart(task: GpTask, jobs: int) -> list[GpResult]:
    """A population for each feature, as published."""
    seeds = np.random.SeedSequence(task.seed).generate_state(task.targets.shape[1]).tolist()
    tasks = [replace(task, targets=task.targets[:, [n]], seed=s) for n, s in enumerate(seeds)]
    return parallel_map(search, tasks, jobs=jobs, description="Evolving a model a feature")


def search(task: GpTask, make_fitness: MakeFitness = Regression) -> GpResult:
    """A run that stalls early is followed by another, while the generations suffice for one."""
    runs, left = list[GpResult](), task.generations
    random.seed(task.seed)
    with progress.task("Evolving genes", task.generations) as advance:
        while not runs or (task.prices and left >= len(runs[-1].logbook)):
            runs.append(_run(replace(task, generations=left), make_fitness, advance))
            left -= len(runs[-1].logbook)
            if interrupt.requested():
                break
    best = min(runs, key=lambda run: run.logbook[-1]["loss"])
    if task.budget_pj and best.energy_pj > task.budget_pj:
        unit = "cycles" if isinstance(task.prices, CyclePrices) else "pJ"
        raise CheckError(f"no genes fit the budget: the cheapest take {best.energy_pj:.3g} {unit}")
    return best


def _run(task: GpTask, make_fitness: MakeFitness, advance: Callable[[int], None]) -> GpResult:
    """One population, in which each individual holds the genes that all features draw on."""
    _, channels, samples = task.x.shape
    features = task.targets.shape[1]
    most_genes = max(task.genes, min(min(task.genes, 2) * features, _MOST_SHARED) * (features > 1))
    capacity = task.population * (most_genes + _SPARE_GENERATIONS + 2)
    store = Store(task.x.reshape(len(task.x), -1), Arithmetic(task.sample_bits), capacity)
    fitness = make_fitness(store, task.targets, task.genes)
    sums = task.genes if isinstance(fitness, Information) else features
    meter: Meter | CycleMeter | None
    if isinstance(task.prices, CyclePrices):
        meter = CycleMeter(store, task.prices, sums)
    else:
        meter = task.prices and Meter(store, task.prices, samples, sums)
    grammar = Grammar(task.primitives, channels, samples, task.depth)
    moves = Rhythmic if task.is_rhythm else Streaming if meter else Published
    variation = moves(store, grammar, most_genes)
    goal = (Thrifty if meter else Goal)()
    if task.budget_pj:
        goal = Budgeted(task.budget_pj)

    def evaluate(genomes: list[Genome]) -> list[GpIndividual]:
        new = store.compute()
        fitness.meet(new[0])
        slots, starts = packed([genome.slots for genome in genomes])
        errors, terms = fitness.errors(slots, starts, np.array([g.least_gain for g in genomes]))
        energies = np.zeros(len(genomes))
        if meter:
            meter.meet(*new)
            energies = meter.energies_pj(slots, starts, terms)
        return goal.rated(genomes, errors, energies)

    toolbox = base.Toolbox()
    toolbox.register("population", tools.initRepeat, list, variation.create)
    toolbox.register("select", tournaments)
    toolbox.register("mate", variation.mate)
    toolbox.register("mutate", variation.mutate)
    toolbox.register("evaluate", evaluate)
    logbook, alive = tools.Logbook(), 0
    population = toolbox.evaluate(toolbox.population(task.population))
    for generation in interrupt.cut_short(range(task.generations + 1), least=10):
        best = goal.best(population)
        logbook.record(generation=generation, loss=goal.loss(best), error=best.error)
        if generation == task.generations or goal.is_reached(logbook):
            break
        if len(store) > alive + _SPARE_GENERATIONS * task.population:
            store.keep_only(chain.from_iterable(one.genome.slots for one in population))
            alive = len(store)
        population = goal.repriced(population)
        parents = toolbox.select(population, task.population - 1)
        population = [goal.best(population), *_offspring(parents, toolbox, variation)]
        advance(1)

    models = [
        [GeneTerm(*store.genes[slot][:2], int(store.outputs.word_bits[slot])) for slot in slots]
        for slots in fitness.choices(*best.genome)
    ]
    return GpResult(models, best.error, best.energy_pj, logbook)


def tournaments(people: list[GpIndividual], count: int) -> list[GpIndividual]:
    """The very winners of DEAP's `selTournament`, which would take a third of a generation."""
    draws = filter(len(people).__gt__, map(random.getrandbits, repeat(len(people).bit_length())))
    entrants = np.fromiter(draws, np.int64, count * TOURNAMENT).reshape(count, TOURNAMENT)
    best = np.array([one.fitness for one in people])[entrants].argmax(axis=1)
    return [people[winner] for winner in entrants[np.arange(count), best].tolist()]


def _offspring(
    parents: list[GpIndividual], toolbox: base.Toolbox, rates: Published
) -> list[GpIndividual]:
    """Tournaments are independent, so a parent's neighbour is as good a mate as any."""
    copies, changed = [], []
    for number, parent in enumerate(parents):
        chance, child = random.random(), parent.genome
        if chance < rates.crossover:
            child = toolbox.mate(child, parents[number - 1].genome)
        elif chance < rates.crossover + rates.mutation:
            child = toolbox.mutate(child)
        if child == parent.genome:
            copies.append(parent)
        else:
            changed.append(child)
    return [*copies, *toolbox.evaluate(changed)]
