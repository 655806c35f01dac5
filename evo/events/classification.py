"""Evolves the terms by which one detector's events are classified, at every size at once."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from deap import base, tools

from evolith.evo.events.decisions import Decision, WeightedSum, chain_of
from evolith.evo.events.detection import FoundDetector
from evolith.evo.events.observed import FALSE, ObservedEvents
from evolith.evo.events.prices import EventTariff, pieces_behind, sum_size
from evolith.evo.events.task import UNLABELLED, EventTask
from evolith.evo.events.terms import MeasureGenes, TermCode, TermGenes
from evolith.evo.individual import Fitness
from evolith.evo.stream.forks import Fork
from evolith.evo.stream.kernel import Array
from evolith.evo.stream.prices import Footprint, footprint
from evolith.evo.stream.sketches import ForkFit
from evolith.model.port import Integers
from evolith.tools import interrupt

_POOLED_MEASURES = 400
_MUTANTS, _ADDED = 8, 3  # in a generation. More only tune the terms to the training subjects.
_NICHE, _REACH = 0.02, 1.2  # shares of the budget: each has its best, and some lie past the end
_OFFERED = (1.04, 1.0, 0.96, 0.92, 0.85, 0.72, 0.55, 0.4)  # since sizes are estimates
_RATE = 0.8e-5  # of the loss without terms: what a gate has to gain
_CLASS_GATES = 4

Genome = tuple[tuple[TermGenes, ...], ...]  # for each fork


class FoundClassifier(NamedTuple):
    """Sizes are estimates for the whole circuit. A confusion is as `BeatMetrics` has it."""

    detector: FoundDetector
    forks: list[Fork]
    sums: tuple[WeightedSum, ...]
    size: Footprint
    share: float  # of the budget
    training: Integers  # a confusion
    validation: Integers  # with each group of subjects left out of the regressions in turn


@dataclass
class _TermSet:
    genome: Genome
    fits: tuple[ForkFit, ...]
    share: float
    price: float
    fitness: Fitness = field(default_factory=Fitness)


class TermSearch:
    """Each niche of size keeps its best, and those that beat all smaller ones are the parents."""

    def __init__(self, task: EventTask, found: FoundDetector) -> None:
        self.task, self.found, self.observed = task, found, ObservedEvents(task, found)
        self.rng, self.tariff = (
            np.random.default_rng(task.seed),
            EventTariff(task, found.detector.decimation),
        )
        self.code = TermCode(self.observed, self.rng)
        self.decisions = [Decision(f, self.observed, self.rng) for f in chain_of(self.observed)]
        self._built = pieces_behind(found.detector.envelope)
        self._whole_loss = sum(each.fit(()).loss for each in self.decisions)
        self._rate = _RATE * self._whole_loss
        self._pool = list(self.code.pool(task.scaled(_POOLED_MEASURES)))
        self._pooled = np.empty((len(self._pool), len(self.observed.y)), np.int8)
        self._prices = np.empty(len(self._pool))
        for number, term in enumerate(map(self.code.decoded, self._pool)):
            self._pooled[number] = self.observed.values(term, keep=False)
            price = self.tariff.price(footprint(pieces_behind(term) - self._built))
            self._prices[number] = price + self.code.luck(self._pool[number]) / _RATE
        self._pooled = np.ascontiguousarray(self._pooled.T)

    def classifiers(self) -> list[FoundClassifier]:
        """From the largest down."""
        toolbox = base.Toolbox()
        toolbox.register("mutate", self._mutated)
        toolbox.register("evaluate", self._evaluated)
        toolbox.register("select", _front)
        front = [toolbox.evaluate(((),) * len(self.decisions), None)]
        for _ in interrupt.cut_short(range(self.task.generations + len(self.decisions)), least=2):
            offspring = self._grown(self._parent(front))
            for _ in range(_MUTANTS):
                parent = self._parent(front)
                offspring.append(toolbox.evaluate(toolbox.mutate(parent.genome), parent))
            front = toolbox.select([*front, *filter(None, offspring)])
        fitting = ([each for each in front[1:] if each.share <= share] for share in _OFFERED)
        chosen = {each[-1].genome: each[-1] for each in fitting if each}
        found = (self._finished(each, self._worth(each, front)) for each in chosen.values())
        # Synthesis confirms the budget, but not the share of flip-flops that goes with it.
        return [each for each in found if each.size.flip_flops <= self.tariff.most_flip_flops]

    def _worth(self, candidate: _TermSet, front: list[_TermSet]) -> float:
        """The loss that a gate saves at its size, and so the price of a weight's digits."""
        smaller = [each for each in front if each.share <= 0.8 * candidate.share] or front[:1]
        gain = candidate.fitness.values[0] - smaller[-1].fitness.values[0]
        return float(self._rate + 0.5 * gain / max(candidate.price - smaller[-1].price, 1))

    def _parent(self, front: list[_TermSet]) -> _TermSet:
        """More often a large one."""
        return front[int(self.rng.random() ** 0.5 * len(front))]

    def _grown(self, parent: _TermSet) -> list[_TermSet | None]:
        """With the terms of the pool that promise most, and at times in place of another."""
        rng, losses = self.rng, np.array([fit.loss for fit in parent.fits]) + 1e-12
        fork = int(rng.choice(len(losses), p=losses / losses.sum()))
        kept, decision = list(parent.genome[fork]), self.decisions[fork]
        if kept and rng.random() < (0.9 if parent.share > 1 else 0.3):
            kept.pop(rng.integers(len(kept)))
        fit = decision.fit(tuple(map(self.code.decoded, kept)), parent.fits[fork])
        gains = decision.gains(fit, self._pooled, rng) / self._prices ** rng.random()
        return [
            self._evaluated(_with(parent.genome, fork, (*kept, self._pool[number])), parent)
            for number in np.argsort(-gains, kind="stable")[:_ADDED]
        ]

    def _mutated(self, genome: Genome) -> Genome:
        rng, places = self.rng, [(f, n) for f, own in enumerate(genome) for n in range(len(own))]
        if not places:
            return genome
        fork, number = places[rng.integers(len(places))]
        own, draw = genome[fork], rng.random()
        if draw < 0.06:
            return _with(genome, fork, own[:number] + own[number + 1 :])
        old, new = own[number], self.code.mutated(own[number])
        if draw < 0.2:  # a term that shares most of its circuit, with this fork or another
            fork = int(rng.integers(len(genome)))
            return _with(genome, fork, (*genome[fork], old if rng.random() < 0.3 else new))

        def changed(genes: TermGenes) -> TermGenes:
            """What terms share, they keep sharing."""
            if genes == old:
                return new
            if genes.measure == old.measure:
                return genes._replace(measure=new.measure)
            if genes.measure[:3] == old.measure[:3] and draw < 0.6:
                return genes._replace(measure=MeasureGenes(*new.measure[:3], *genes.measure[3:]))
            return genes

        return tuple(tuple(map(changed, each)) for each in genome)

    def _evaluated(self, genome: Genome, parent: _TermSet | None) -> _TermSet | None:
        """None if it is far too large."""
        decoded = [{self.code.decoded(genes): genes for genes in each} for each in genome]
        terms = [tuple(each) for each in decoded]
        # Until weights are rounded, some are taken to have two digits.
        size = self._size(
            [WeightedSum(t, tuple(1 + 2 * (n % 4 == 3) for n in range(len(t))), 0) for t in terms]
        )
        if (share := self.tariff.share(size)) > _REACH and parent:
            return None
        near = parent.fits if parent else [None] * len(terms)
        fits = tuple(map(Decision.fit, self.decisions, terms, near))
        genome = tuple(tuple(each.values()) for each in decoded)
        candidate = _TermSet(genome, fits, share, self.tariff.price(size))
        luck = self._whole_loss * sum(self.code.luck(genes) for each in genome for genes in each)
        loss = sum(fit.loss for fit in fits)
        candidate.fitness.values = (-loss - luck - self._rate * candidate.price,)
        return candidate

    def _size(self, sums: list[WeightedSum]) -> Footprint:
        built = frozenset().union(*(pieces_behind(term) for each in sums for term in each.terms))
        own = [sum_size(each.terms, each.weights) for each in sums]
        naming = Footprint(_CLASS_GATES * sum(bool(each.terms) for each in sums), 0)
        return footprint([self.found.detector.size, *built - self._built, *own, naming])

    def _finished(self, candidate: _TermSet, rate: float) -> FoundClassifier:
        pairs = list(zip(self.decisions, candidate.fits, strict=True))
        sums = [each.rounded(fit, self.tariff, rate) for each, fit in pairs]
        totals = [self.observed.total(each.terms, each.weights) for each in sums]
        thresholds, decided = self._decided(totals)
        sums = list(map(_with_threshold, sums, thresholds, totals))
        size = self._size(sums)
        return FoundClassifier(
            detector=self.found,
            forks=[each.fork for each in self.decisions],
            sums=tuple(sums),
            size=size,
            share=self.tariff.share(size),
            training=self._confusion(decided),
            validation=self._confusion(self._decided([d.left_out(fit) for d, fit in pairs])[1]),
        )

    def _decided(self, scores: list[Array]) -> tuple[list[float], Integers]:
        """Each fork's threshold, and each event's class. A fork knows what the later ones do."""
        thresholds = list[float]()
        decided = np.full(len(self.observed.y), self.decisions[-1].fork.below[0])
        for decision, own in zip(self.decisions[::-1], scores[::-1], strict=True):
            thresholds.insert(0, decision.threshold(own, decided))
            decided = np.where(own > thresholds[0], decision.fork.above[0], decided)
        return thresholds, decided

    def _confusion(self, decided: Integers) -> Integers:
        observed = self.observed
        confusion = np.zeros((1 + self.task.classes,) * 2, np.int64)
        counts = observed.truth != UNLABELLED
        truth = np.where(observed.truth == FALSE, 0, observed.truth + 1)
        np.add.at(confusion, (truth[counts], decided[counts] + 1), 1)
        np.add.at(confusion, (observed.missed + 1, 0), 1)
        return confusion


def _with_threshold(each: WeightedSum, threshold: float, totals: Integers) -> WeightedSum:
    """One that is never exceeded needs no circuit."""
    if totals.max() <= threshold:
        return WeightedSum((), (), 0)
    return each._replace(threshold=int(np.floor(threshold)))


def _with(genome: Genome, fork: int, terms: tuple[TermGenes, ...]) -> Genome:
    return (*genome[:fork], terms, *genome[fork + 1 :])


def _front(candidates: list[_TermSet]) -> list[_TermSet]:
    """From the smallest up. The first, which has no terms, always stays."""
    front, niches = candidates[:1], dict[int, list[_TermSet]]()
    for each in candidates[1:]:
        niches.setdefault(int(np.ceil(each.share / _NICHE)), []).append(each)
    for _, members in sorted(niches.items()):
        (best,) = tools.selBest(members, 1)
        if best.fitness > front[-1].fitness:
            front.append(best)
    return front
