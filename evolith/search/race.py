"""`--model auto`: a race between families, feature stages and sizes.

Every candidate runs on one validation split, and only those still in the race run on more.
On continuous recordings a stream enters too. Every other design then pays for its window buffer,
and wins only if it is clearly more accurate.
"""

import re
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from evolith.cost.estimated import estimated
from evolith.data.comparison import CLEARLY
from evolith.data.decisions import scores_on
from evolith.data.split import Split
from evolith.errors import BudgetError, InputError
from evolith.families import FAMILIES
from evolith.families.examples import Examples, Trained
from evolith.families.family import Candidate
from evolith.families.settings import Race
from evolith.search import budget
from evolith.search.entrant import Entrant
from evolith.search.standings import best_of, finalists, is_as_accurate, still_in
from evolith.search.trials import finals_of, quick, race_folds, race_splits, trained_on, trial_of
from evolith.tools import interrupt
from evolith.tools.parallel import parallel_map

_GIANT = 4  # times the area that fills a budget of gates or LUTs


def race(examples: Examples, options: Race) -> Trained:
    if options.paper:
        raise InputError("--paper: name the paper's family with --model")
    candidates = _candidates(examples, options)
    if sure := next((each for each in candidates if each.is_unrivalled), None):
        return trained_on(sure, examples, options)
    stream = None
    if not candidates[0].classifier:  # it validates itself, so it is trained just once
        stream = _entrant(
            candidates[0], trained_on(candidates.pop(0), examples, options), examples, options
        )
    if stream and (interrupt.requested() or not candidates):
        return stream.first_trial
    weights = np.take(examples.measure.weights, examples.y)
    splits = race_folds(examples, options) if stream else race_splits(examples, options)
    entrants = _qualifiers(examples, options, candidates, splits[0], stream)
    entrants = still_in(entrants, weights, options)
    if stream and not set(entrants) - {stream}:
        return stream.first_trial
    if stream and stream not in entrants:
        entrants.insert(0, stream)
    entrants, splits = _validated(entrants, examples, options, splits)

    pick = best_of(entrants, weights, options)
    if stream and is_as_accurate(stream, pick, weights, examples):
        pick = stream
    front = finalists(entrants, pick, stream, weights, options)
    finals = finals_of(front, examples, options)
    method = re.sub(r"fold \d+ of \d+, ", "", f"{len(splits)} × {splits[0].method}")
    validated = np.flatnonzero(pick.seen)

    def judged(final: Trained, entrant: Entrant) -> Trained:
        score = entrant.accuracy(weights)
        if entrant is stream and final.validation_scores is not None:
            decided = final.validation_scores[validated].argmax(axis=1)
            score = examples.measure.score(examples.y[validated], decided)
        merit = examples.merit(score, method, validated)
        repeat = partial(trained_on, quick(entrant.candidate), options=options)
        return replace(
            final,
            merit=merit,
            alternatives=(),
            is_favourite=entrant is pick,
            repeat=None if entrant is stream else repeat,
        )

    first, *others = (
        judged(each, entrant)
        for entrant, final in zip(front, finals, strict=True)
        for each in (final, *final.alternatives)
    )
    return replace(first, alternatives=tuple(others))


def _validated(
    entrants: list[Entrant], examples: Examples, options: Race, splits: list[Split]
) -> tuple[list[Entrant], list[Split]]:
    """On the other splits. Those that failed on none stay, and the splits that they ran on."""
    trials = [
        (r.candidate, split) for r in entrants if r.candidate.classifier for split in splits[1:]
    ]
    if len(splits) == 1:
        return entrants, splits
    trial, workers = partial(trial_of, examples, options, None), options.workers
    results = iter(parallel_map(trial, trials, description="Validating the best", **workers))
    if interrupt.requested():  # trials that were cut short would mislead
        splits = splits[:1]
    for entrant, split in product(entrants, splits[1:]):
        result = next(results) if entrant.candidate.classifier else entrant.first_trial
        if not isinstance(result, InputError):
            _record(entrant, result, examples, split)
    most = max(entrant.seen.sum() for entrant in entrants)
    return [entrant for entrant in entrants if entrant.seen.sum() == most], splits


def _entrant(candidate: Candidate, trial: Trained, examples: Examples, options: Race) -> Entrant:
    estimate = estimated(trial.design(), examples.data, options.energy_table(), options.clock_hz)
    return Entrant(candidate, trial, estimate, *np.zeros((2, len(examples.y))))


def _candidates(examples: Examples, options: Race) -> list[Candidate]:
    possible = [
        candidate
        for family in FAMILIES
        for candidate in family.candidates(examples, options)
        if candidate.fewest_gates <= (options.gates_to_aim_for or np.inf)
        and (
            options.form != "programmable"
            or getattr(candidate.classifier, "is_programmable", False)
        )
    ]
    if not possible:
        raise BudgetError("no family that was asked for can be made as small as the budget")
    return possible


def _qualifiers(
    examples: Examples,
    options: Race,
    candidates: list[Candidate],
    split: Split,
    stream: Entrant | None,
) -> list[Entrant]:
    """Any stream, and the candidates that suit the data and the budget; or else the nearest."""
    results = parallel_map(
        partial(trial_of, examples, options, candidates[0]),
        [(candidate, split) for candidate in candidates],
        description="Trying every family",
        **options.workers,
    )
    entrants = [
        replace(_entrant(candidate, result, examples, options), counts_buffer=bool(stream))
        for candidate, result in zip(candidates, results, strict=True)
        if not isinstance(result, InputError)
    ]
    if not entrants and not stream:
        raise next(result for result in results if isinstance(result, InputError))
    for entrant in filter(None, (stream, *entrants)):
        _record(entrant, entrant.first_trial, examples, split)
    if options.needs_synthesis:
        _measure(entrants, examples, options)
    if stream:
        return [stream, *(entrant for entrant in entrants if entrant.share_of(options) <= 1)]
    least = max(1, min(entrant.share_of(options) for entrant in entrants))
    return [entrant for entrant in entrants if entrant.share_of(options) <= least]


def _measure(entrants: list[Entrant], examples: Examples, options: Race) -> None:
    """Synthesize, from the best down, each one that could win and whose estimate may mislead."""
    weights = np.take(examples.measure.weights, examples.y)

    def in_doubt(entrant: Entrant) -> bool:
        share = options.share(entrant.figures())
        if (
            entrant.found
            or share > budget.DOUBT
            or entrant.buffer_gates > (options.gates_to_aim_for or np.inf)
        ):
            return False
        needs_count = options.gates_to_aim_for and not entrant.candidate.size
        return bool(needs_count or options.clock_hz or budget.DOUBT * share > 1)

    _rule_out_giants(entrants, options)
    while hopeful := [r for r in entrants if in_doubt(r) or r.share_of(options) <= 1]:
        best = max(hopeful, key=lambda entrant: entrant.accuracy(weights))
        due = [r for r in hopeful if in_doubt(r) and not r.trails(best, weights, CLEARLY)]
        if not due:
            return
        results = budget.synthesized([r.first_trial.design() for r in due], examples.data, options)
        for entrant, found in zip(due, results, strict=True):
            entrant.found = found


def _rule_out_giants(entrants: list[Entrant], options: Race) -> None:
    """One with many times the area of those made to size cannot fit, and would take minutes."""
    areas = [r.estimate.area_um2 / r.candidate.size for r in entrants if r.candidate.size]
    if areas and options.gates_to_aim_for:
        most_um2 = _GIANT * max(areas) * options.gates_to_aim_for
        for entrant in entrants:
            if not entrant.candidate.size and entrant.estimate.area_um2 > most_um2:
                entrant.found = BudgetError("its estimate is far over the budget")


def _record(entrant: Entrant, trained: Trained, examples: Examples, split: Split) -> None:
    if entrant.candidate.classifier or trained.validation_scores is None:
        scores = scores_on(trained.design(), examples.data.subset(split.test))
    else:
        scores = trained.validation_scores[split.test]
    entrant.record(split.test, scores.argmax(axis=1) == examples.y[split.test])
