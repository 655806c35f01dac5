"""Always-on circuits of many sizes, each with scores on subjects that its search never saw."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

from evolith.evo.stream.cgp import Refinement
from evolith.evo.stream.forks import Fork
from evolith.evo.stream.greedy import LEAST_RATE, Selection
from evolith.evo.stream.lowering import classifier_of, machine_of
from evolith.evo.stream.pilot import pilot
from evolith.evo.stream.pool import TermPool
from evolith.evo.stream.prices import SMALLEST, Footprint, Tariff, control, footprint, pieces_of
from evolith.evo.stream.rounding import LeakySum, rounded
from evolith.evo.stream.sketches import Referee, Sketch, Terms
from evolith.evo.stream.task import StreamTask
from evolith.evo.stream.ticks import Ticks, TickTiming
from evolith.model.graph.graph import GraphClassifier
from evolith.model.port import Integers
from evolith.model.scaling import Floats
from evolith.model.stages.stream import StateMachine
from evolith.tools.parallel import parallel_map

METHODS = ("magnitudes", "greedy", "evolved")  # each is freer than the one before
_NEAR_BUDGET, _SPACING = (0.8, 0.9, 0.97, 1.04), 1.4
_TIGHT_STEPS = (0.6, 0.7, 0.8, 0.9, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)  # times the usual least
_RATE = 0.5  # of what selection last gained by a gate: the price of one in swaps and evolution
_CONFIDENCE, _TOLERANCE = 0.975, 0.02  # that a smaller design's loss is at most so much higher
_MOST_EXAMPLES, _EXAMPLE_CHANNELS = 12_000, 60_000


class CurvePoint(NamedTuple):
    """A step on the way to a design: its size, and its class-weighted accuracy."""

    gates: int
    training: float
    validation: float


class StreamResult(NamedTuple):
    """Sizes are estimates for the whole circuit.

    `validation_scores` is examples × classes, as `classifier.scores` would give. Each example's
    come from the same search without its fold, at this size; so they are honest, and a threshold
    set on them suits `classifier`.
    """

    machine: StateMachine
    classifier: GraphClassifier
    features: StateMachine  # an integrator for each term, for another classifier to read
    gates: int
    flip_flops: int
    area_um2: float
    power_nw: float | None  # on a clock at the sample rate, if that is known
    method: str  # of `METHODS`
    validation_scores: Integers
    validation_loss: float  # logistic, with subjects weighed alike
    subject_losses: Floats  # its parts, of each subject or block of time
    curve: tuple[CurvePoint, ...]


class _FoldSearch(NamedTuple):
    """One whole search, which leaves out one fold or none."""

    task: StreamTask
    timing: TickTiming
    forks: list[Fork]
    shares: list[float]
    held_out: Integers
    number: int


class _Found(NamedTuple):
    sums: tuple[LeakySum, ...]
    logits: Floats  # forks × the examples held out, or all if none is


def search(task: StreamTask, jobs: int = 1) -> list[StreamResult]:
    """A front from the smallest circuit to the budget."""
    with threadpool_limits(1):
        timing, forks = pilot(_searched(task))
    folds, shares = task.folds(), _shares(Tariff(task, timing.decimation))
    parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds)] if folds.any() else []
    trials = [
        _FoldSearch(task, timing, forks, shares, part, number)
        for number, part in enumerate([folds[:0], *parts])
    ]
    final, *others = parallel_map(
        _climb, trials, jobs=jobs, description="Searching stream circuits"
    )
    logits = np.array([[found.logits for found in rungs] for rungs in final])
    trained = logits.copy()
    for part, ladders in zip(parts, others, strict=True):
        logits[..., part] = [[found.logits for found in rungs] for rungs in ladders]
    losses = _losses(logits, forks, task)
    results: list[StreamResult] = []
    curve, seen = list[CurvePoint](), set[tuple[LeakySum, ...]]()
    for rung, method in enumerate(_trusted(losses)):
        sums = final[method][rung].sums
        if sums in seen or not (any(each.terms for each in sums) or rung == len(shares) - 1):
            continue
        seen.add(sums)
        size, tariff = _size(sums, timing, task.classes), Tariff(task, timing.decimation)
        training, scores = (
            _scores(each[method, rung], sums, forks, task) for each in (trained, logits)
        )
        curve.append(CurvePoint(size.gates, _accuracy(training, task), _accuracy(scores, task)))
        machine = machine_of(sums, forks, task, timing.decimation)
        results.append(
            StreamResult(
                machine=machine,
                classifier=classifier_of(sums, forks, machine.gives, task.classes),
                features=_features(sums, task, timing),
                gates=size.gates,
                flip_flops=size.flip_flops,
                area_um2=tariff.area_um2(size),
                power_nw=tariff.power_nw(size) if task.rate_hz else None,
                method=METHODS[method],
                validation_scores=scores,
                validation_loss=float(losses[method, rung].sum()),
                subject_losses=losses[method, rung],
                curve=tuple(curve),
            )
        )
    return sorted(results, key=lambda result: result.gates)


def recommended(results: Sequence[StreamResult]) -> StreamResult:
    """The smallest that is shown to be as good as the largest.

    Do not take the best validation score instead. With few subjects it is mostly luck, and it
    favours tiny circuits, whose timid scores lose least where a subject's threshold differs.
    """
    largest = max(results, key=lambda result: result.gates)

    def is_as_good(result: StreamResult) -> bool:
        more = result.subject_losses - largest.subject_losses
        freedom = max(len(more) - 1, 1)
        doubt = stdtrit(freedom, _CONFIDENCE) * more.std() * len(more) / np.sqrt(freedom)
        return bool(more.sum() + doubt <= _TOLERANCE * largest.validation_loss)

    return min(filter(is_as_good, results), key=lambda result: result.gates)


def _shares(tariff: Tariff) -> list[float]:
    """Of the budget, at which designs are wanted. Some are found, however small it is."""
    shares, least = list(_NEAR_BUDGET), tariff.share(SMALLEST)
    while shares[0] / _SPACING > least:
        shares.insert(0, shares[0] / _SPACING)
    if 2 * least > shares[-1]:  # the first term may need more than the least, and no step is spare
        return [least * step for step in _TIGHT_STEPS]
    return sorted({max(share, least) for share in shares})


def _climb(trial: _FoldSearch) -> list[list[_Found]]:
    """For each method, a design at each share of the budget."""
    task, timing, forks, shares, held_out, number = trial
    training = _searched(task.apart_from(held_out))
    rng, ticks = np.random.default_rng([task.seed, number]), Ticks(training, timing)
    with threadpool_limits(1):
        referee, pool = Referee(training, ticks, forks), TermPool(ticks, task.port, rng)
        plain = _ladder(Selection(referee, pool, pool.plain), shares)
        seeds = _ladder(Selection(referee, pool, len(pool.terms)), shares)
        refinement, evolved = Refinement(referee, pool.views, rng), list[tuple[Sketch, float]]()
        del pool
        for rung, (share, (seed, rate)) in enumerate(zip(shares, seeds, strict=True)):
            if rung and seed.size == seeds[rung - 1][0].size:  # selection has run dry
                seed = evolved[-1][0]
            evolved.append((refinement.evolved(seed, share, rate, task.generations), rate))
        judged = Ticks(task.subset(held_out) if len(held_out) else task, timing)

        @cache
        def finished(fork: int, terms: Terms, rate: float) -> tuple[LeakySum, Floats]:
            examples = referee.forks[fork]
            each = rounded(examples.fit(terms), examples, referee.tariff, rate)
            return each, (each.margins(judged) - 0.5) * each.logit

        def found(sketch: Sketch, rate: float) -> _Found:
            rate = 2.0 ** round(np.log2(rate))  # so that like rungs share their forks
            pairs = [finished(fork, fit.terms, rate) for fork, fit in enumerate(sketch.fits)]
            return _Found(tuple(pair[0] for pair in pairs), np.array([pair[1] for pair in pairs]))

        return [[found(*rung) for rung in ladder] for ladder in (plain, seeds, evolved)]


def _searched(task: StreamTask) -> StreamTask:
    """As many examples as the pool has memory for."""
    return task.thinned(min(max(_EXAMPLE_CHANNELS // len(task.port.words), 2000), _MOST_EXAMPLES))


def _ladder(selection: Selection, shares: Sequence[float]) -> list[tuple[Sketch, float]]:
    """A sketch for each share, and the loss that a gate is worth there."""
    sketch, rate, rungs = selection.referee.empty, LEAST_RATE, list[tuple[Sketch, float]]()
    for share in shares:
        sketch, worth = selection.grown(sketch, share)
        if worth:
            rate = worth * _RATE
            sketch = selection.grown(selection.swapped(sketch, share, rate), share)[0]
        rungs.append((sketch, rate))
    return rungs


def _losses(logits: Floats, forks: Sequence[Fork], task: StreamTask) -> Floats:
    """Methods × rungs × units."""
    sides = np.array(
        [np.isin(task.y, fork.above) * 1 - np.isin(task.y, fork.below) for fork in forks]
    )
    each = (np.logaddexp(0, -sides * logits) * np.abs(sides)).sum(axis=2) * task.weights()
    units = task.units()
    return np.array([[np.bincount(units, row) for row in rows] for rows in each])


def _trusted(losses: Floats) -> list[int]:
    """For each rung, the freest method that gains on left-out subjects by more than luck would."""
    chosen = []
    for rung in range(losses.shape[1]):
        near, best = losses[:, max(rung - 1, 0) : rung + 2].mean(axis=1), 0
        for method in range(1, len(losses)):
            gains = near[best] - near[method]
            if gains.mean() > gains.std() / np.sqrt(max(len(gains) - 1, 1)):
                best = method
        chosen.append(best)
    return chosen


def _scores(
    logits: Floats, sums: Sequence[LeakySum], forks: Sequence[Fork], task: StreamTask
) -> Integers:
    """What the classifier of `sums` would give at these log odds."""
    if task.classes == 2:
        margins = np.ceil(logits[0] / (sums[0].logit or 1.0)).astype(np.int64)
        return np.column_stack([0 * margins + sums[0].threshold, margins + sums[0].threshold])
    scores = np.tile(
        np.isin(range(task.classes), forks[0].below + forks[0].above), (len(task.y), 1)
    )
    for fork, each in zip(forks, logits, strict=True):
        scores[:, fork.above] &= each[:, None] > 0
        scores[:, fork.below] &= each[:, None] <= 0
    return scores.astype(np.int64)


def _accuracy(scores: Integers, task: StreamTask) -> float:
    weights = None if task.class_weights is None else np.take(task.class_weights, task.y)
    return float(np.average(scores.argmax(axis=1) == task.y, weights=weights))


def _size(sums: Sequence[LeakySum], timing: TickTiming, classes: int) -> Footprint:
    built = {piece for each in sums for term in each.terms for piece in pieces_of(term)}
    return footprint([*built, *(each.size for each in sums), control(timing.decimation, classes)])


def _features(sums: Sequence[LeakySum], task: StreamTask, timing: TickTiming) -> StateMachine:
    terms = dict.fromkeys(term for each in sums for term in each.terms)
    own = [LeakySum((t,), (1 << max(4 - t.bits, 0),), timing.leak, 0, 0, 0.0) for t in terms]
    return machine_of(own or sums, [], task, timing.decimation)
