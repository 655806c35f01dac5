"""Evolves a detector: its channel, decimation, filters, threshold and refractory time.

Islands at every decimation begin on a few events. Fewer and fewer go on, with more of the data.
There are two lines of them, since a classifier may share the first filter: one begins with a
difference, which needs few gates, and one with a high-pass, which needs few flip-flops.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from deap import base, tools

from evolith.data.matching import UNMATCHED
from evolith.evo.events.course import RECOVERY, Course, excerpts, with_mishaps
from evolith.evo.events.detector import EnvelopeDetector
from evolith.evo.events.prices import EventTariff
from evolith.evo.events.task import EventTask, Passage
from evolith.evo.individual import Fitness
from evolith.evo.stream.formulas import MOST_BITS, Formula, channel, filtered, rectified, scaled
from evolith.evo.stream.prices import Footprint
from evolith.evo.stream.task import GENERATIONS
from evolith.model.scaling import Floats
from evolith.tools import interrupt
from evolith.tools.parallel import parallel_map

_SMOOTHERS = (("mean", 0), ("mean", 1), ("mean", 2), *(("lowpass", n) for n in range(1, 5)))
BANDS = (*(("difference", n) for n in range(1, 5)), *(("highpass", n) for n in range(1, 7)))
_LINES = range(4), range(4, len(BANDS))
_FEWEST_TICKS, _MOST_TICKS = 24, 1024  # from one event to the next
_PARENTS, _OFFSPRING, _SEEDS = 8, 24, 120
_ERRORS_OF_NOTE, _MISHAP_ERRORS_OF_NOTE = 0.06, 0.1
_MISHAP_WEIGHT, _MARGIN_WEIGHT, _BIASES = 0.25, 0.15, (6, 11)
_SIZE_WEIGHT, _EXCESS_WEIGHT = 0.002, 0.3
_AMPLE_TICKS, _HASTE_WEIGHT = 64, 0.005  # for each doubling of those from one event to the next
_USUAL_SIZE = Footprint(350, 60)
_SMALLER = (1.0, 0.94, 0.88, 0.8, 0.7, 0.55)  # in case synthesis finds the best over the budget


class _Round(NamedTuple):
    islands: int | None  # of each line
    intervals: int
    ticks: int  # at most
    generations: int  # unless the user says


_ROUNDS = (
    _Round(None, 2000, 400_000, 20),
    _Round(2, 12_000, 10**6, 50),
    _Round(1, 60_000, 4 * 10**6, 20),
)


class FoundDetector(NamedTuple):
    detector: EnvelopeDetector
    lag: int  # samples from an event to its trigger
    loss: float
    f1: float  # of finding the events that it was trained on


class DetectorGenes(NamedTuple):
    """Each is an index, or a number of bits or ticks."""

    channel: int
    headroom: int  # bits of the input word that are saturated away
    bits: int
    band: int
    band_rounding: int  # bits dropped at the bottom, before a second filter
    band_saturation: int  # and at the top
    second: int
    rounding: int
    saturation: int
    smoother: int
    attack: int
    memory: int
    gain: int
    floor: int
    refractory: int


@dataclass
class _Member:
    genes: DetectorGenes
    fitness: Fitness = field(default_factory=Fitness)


class _Island(NamedTuple):
    line: int
    decimation: int
    population: tuple[DetectorGenes, ...] = ()
    cost: float = 0.0
    found: tuple[FoundDetector, ...] = ()


def detectors(task: EventTask, share: float, jobs: int = 1) -> list[list[FoundDetector]]:
    """For each line, the better first: its best within a share of the budget, and smaller ones."""
    decimations = [1 << n for n in range(32) if _FEWEST_TICKS <= task.interval >> n <= _MOST_TICKS]
    lines = range(len(_LINES))
    islands = [_Island(line, decimation) for decimation in decimations or [1] for line in lines]
    for number, each in enumerate(interrupt.cut_short(_ROUNDS, least=1), 1):
        islands = _best_of_lines(islands, each.islands)
        finest = min(island.decimation for island in islands)
        samples = min(each.intervals * task.interval, each.ticks * finest)
        passages = (
            excerpts(task, samples),
            excerpts(task, samples // 4),
            with_mishaps(task, samples // 6),
        )
        generations = each.generations * task.generations // GENERATIONS
        work = partial(_evolved, task.without_samples(), passages, share, generations, number)
        description = f"Evolving detectors, round {number} of {len(_ROUNDS)}"
        islands = parallel_map(work, islands, jobs=jobs, description=description)
    return [list(island.found) for island in _best_of_lines(islands, 1)]


def _best_of_lines(islands: list[_Island], count: int | None) -> list[_Island]:
    ranked = sorted(islands, key=lambda island: island.cost)
    return [
        island
        for place, island in enumerate(ranked)
        if not count or sum(better.line == island.line for better in ranked[:place]) < count
    ]


def _evolved(
    task: EventTask,
    passages: tuple[list[Passage], ...],
    share: float,
    generations: int,
    stage: int,
    island: _Island,
) -> _Island:
    """A (μ + λ) strategy, whose parents all differ."""
    trial = _DetectorTrial(task, passages, island, share)
    rng, toolbox = np.random.default_rng([task.seed, stage, *island[:2]]), base.Toolbox()
    toolbox.register("mutate", trial.mutated, rng=rng)
    toolbox.register("evaluate", lambda genes: (-trial.cost(trial.decoded(genes)),))
    toolbox.register("select", tools.selBest, k=_PARENTS)

    def survivors(genomes: list[DetectorGenes]) -> list[DetectorGenes]:
        members = [_Member(genes) for genes in {trial.decoded(g): g for g in genomes}.values()]
        for member in members:
            member.fitness.values = toolbox.evaluate(member.genes)
        return [member.genes for member in toolbox.select(members)]

    seeds = task.scaled(_SEEDS + _SEEDS // 4 * len(task.port.words))
    seeds = max(seeds, 4 * len(task.port.words))
    # What suited a few events may not suit more, so each round but the last has new seeds.
    fresh = [trial.seed(n, rng) for n in range(seeds * (stage < len(_ROUNDS)))]
    parents = survivors([*island.population, *fresh])
    for _ in interrupt.cut_short(range(generations), least=1):
        picks = rng.integers(len(parents), size=_OFFSPRING)
        parents = survivors(parents + [toolbox.mutate(parents[n]) for n in picks])
    cost = trial.cost(trial.decoded(parents[0]))
    return island._replace(population=tuple(parents), cost=cost, found=trial.best())


class _DetectorTrial:
    """What the genes mean at one decimation, and how well each detector does."""

    def __init__(
        self, task: EventTask, passages: tuple[list[Passage], ...], island: _Island, share: float
    ) -> None:
        line, decimation, *_ = island
        self.task, self.decimation, self.tariff = task, decimation, EventTariff(task, decimation)
        self.share = share
        self.plain, self.few, self.spoilt = (Course(task, each, decimation) for each in passages)
        self._tried: dict[EnvelopeDetector, FoundDetector] = {}
        self._middles = np.median(np.concatenate([each.codes for each in passages[1]]), axis=0)
        bits, ticks = task.word.bits, max(task.interval // decimation, 2)
        shortest = max(int(np.quantile(task.intervals, 0.005)) // decimation, 2)
        refractory = min(3 * shortest / 4, ticks / 3)
        if share < 1:  # a classifier follows, which can look at an event only for so long
            refractory *= 1.22
        # And its timer, its sums and its filters all grow with the ticks.
        self._haste = _HASTE_WEIGHT * max(np.log2(ticks / _AMPLE_TICKS), 0) * (share < 1)
        # A level sinks tenfold in under three time constants.
        memory = max((RECOVERY * ticks // 2).bit_length() - 1, 1)
        self._ranges = (
            range(len(task.port.words)),
            range(max(bits - 3, 1)),
            range(min(bits, 4), min(bits, MOST_BITS) + 1),
            _LINES[line],
            range(3),
            range(4),
            range(len(_SMOOTHERS + BANDS)),
            range(3),
            range(4),
            range(len(_SMOOTHERS)),
            range(1, 7),
            range(max(memory - 3, 1), memory + 1),
            range(-1, 4),
            range(6),
            range(max(int(refractory), 1), max(9 * ticks // 20, 1) + 1),  # a pace may double
        )

    def seed(self, number: int, rng: np.random.Generator) -> DetectorGenes:
        """A random one; mostly with few filters, and with room for all that the channel holds."""
        genes = DetectorGenes(*(int(rng.choice(each)) for each in self._ranges))
        index = number % len(self._middles)
        values = self.few.signals.values(channel(index, self.task.word))
        used = int(np.abs(values - self._middles[index]).max()).bit_length() + 1
        return genes._replace(
            channel=index,
            headroom=min(genes.headroom, max(self.task.word.bits - used - int(rng.integers(3)), 0)),
            second=genes.second * (rng.random() < 0.25),
            smoother=genes.smoother // (1 + 2 * (rng.random() < 0.5)),
            bits=max(genes.bits, int(rng.choice(self._ranges[2]))),
            rounding=genes.rounding * (rng.random() < 0.3),
            floor=genes.floor * (rng.random() < 0.3),
            refractory=min(genes.refractory, int(rng.choice(self._ranges[-1]))),
        )

    def mutated(self, genes: DetectorGenes, rng: np.random.Generator) -> DetectorGenes:
        values = list(genes)
        for number in rng.permutation(len(values))[: rng.geometric(0.4)]:
            allowed = self._ranges[number]
            near = values[number] + rng.choice((-1, 1)) * rng.integers(1, 2 + len(allowed) // 12)
            value = rng.choice(allowed) if rng.random() < 0.3 else near
            values[number] = int(np.clip(value, allowed[0], allowed[-1]))
        return DetectorGenes(*values)

    def decoded(self, genes: DetectorGenes) -> EnvelopeDetector:
        word = self.task.word
        top, middle = word.bits - 1 - genes.headroom, (word.low + word.high + 1) // 2
        if genes.headroom:  # an offset with few bits set is cheap
            middle = round(self._middles[genes.channel] / 2 ** (top - 1)) << top - 1
        signal = scaled(channel(genes.channel, word), top + 1 - genes.bits, top, middle)
        signal = _filtered(signal, BANDS[genes.band])
        if genes.second:
            signal = scaled(signal, *_narrowed(signal, genes.band_rounding, genes.band_saturation))
            signal = _filtered(signal, (_SMOOTHERS + BANDS)[genes.second])
        narrowed = _narrowed(signal, genes.rounding, genes.saturation)
        signal = rectified("magnitude", signal, *narrowed)
        signal = _filtered(signal, _SMOOTHERS[genes.smoother])
        slowing, floor = max(genes.memory - genes.attack, 0), min(genes.floor, signal.bits - 1)
        return EnvelopeDetector(
            self.decimation, signal, genes.attack, slowing, genes.gain, floor, genes.refractory
        )

    def cost(self, detector: EnvelopeDetector) -> float:
        size = detector.size
        excess = max(self.tariff.share(size) / self.share - 1, 0)
        price = self.tariff.price(size) / self.tariff.price(_USUAL_SIZE)
        loss = self._found(detector).loss + self._haste
        return loss + _SIZE_WEIGHT * price + _EXCESS_WEIGHT * excess

    def best(self) -> tuple[FoundDetector, ...]:
        ranked = sorted(self._tried, key=self.cost)
        most, least = ranked[0].size.gates, min(each.size.gates for each in ranked)
        chosen = dict.fromkeys(
            next(each for each in ranked if each.size.gates <= max(most * factor, least))
            for factor in _SMALLER
        )
        return tuple(self._tried[each] for each in chosen)

    def _found(self, detector: EnvelopeDetector) -> FoundDetector:
        """Most subjects are easy, and would not tell a wide margin from a narrow one. So errors
        also count with a threshold that is too low, and with one that is too high."""
        if detector not in self._tried:
            lag, partners, errors = self.plain.matched(ticks := detector.triggers(self.plain))
            f1 = 2 * np.count_nonzero(partners != UNMATCHED) / max(len(partners) + len(ticks), 1)
            loss = _tempered(errors, _ERRORS_OF_NOTE)
            errors = self.spoilt.matched(detector.triggers(self.spoilt), lag).errors
            loss += _MISHAP_WEIGHT * _tempered(errors, _MISHAP_ERRORS_OF_NOTE)
            for bias in _BIASES:
                errors = self.few.matched(detector.triggers(self.few, bias), lag).errors
                loss += _MARGIN_WEIGHT * _tempered(errors, _MISHAP_ERRORS_OF_NOTE)
            self._tried[detector] = FoundDetector(detector, lag, loss, f1)
        return self._tried[detector]


def _tempered(errors: Floats, of_note: float) -> float:
    """The subjects' mean, in which one that no detector suits cannot outvote the rest."""
    return float(of_note * np.log1p(errors / of_note).mean()) if len(errors) else 0.0


def _filtered(signal: Formula, which: tuple[str, int]) -> Formula:
    return filtered(which[0], signal, which[1])


def _narrowed(signal: Formula, rounding: int, saturation: int) -> tuple[int, int]:
    """The step and the top of a signed signal, without so many bits at each end."""
    return signal.step + rounding, signal.step + signal.bits - 1 - saturation
