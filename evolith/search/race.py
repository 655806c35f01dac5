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
from evolith.data.comparison import ABOUT_AS_ACCURATE, CLEARLY
from evolith.data.dataset import Floats
from evolith.data.decisions import scores_on
from evolith.data.split import Split, folds_of, validation_splits
from evolith.errors import BudgetError, InputError
from evolith.families import FAMILIES
from evolith.families.examples import Examples, Trained
from evolith.families.family import Candidate
from evolith.families.settings import Race
from evolith.families.tally import TallyFamily
from evolith.families.training.tally import may_rewire, rewired
from evolith.search import budget
from evolith.search.entrant import Entrant
from evolith.tools import interrupt
from evolith.tools.parallel import parallel_map

_VALIDATED_EXAMPLES = 2500  # at effort 1; more splits than this needs would not change the choice
_GIANT = 4  # times the area that fills a budget of gates or LUTs
_FOLDS, _FEW_SUBJECTS = 3, 5  # beside a stream; of so few, each subject is a fold


def race(examples: Examples, options: Race) -> Trained:
    if options.paper:
        raise InputError("--paper: name the paper's family with --model")
    candidates = _candidates(examples, options)
    if sure := next((each for each in candidates if each.is_unrivalled), None):
        return _trained(sure, examples, options)
    stream = None
    if not candidates[0].classifier:  # it validates itself, so it is trained just once
        stream = _entrant(
            candidates[0], _trained(candidates.pop(0), examples, options), examples, options
        )
    if stream and (interrupt.requested() or not candidates):
        return stream.first_trial
    weights = np.take(examples.measure.weights, examples.y)
    splits = _folds(examples, options) if stream else _splits(examples, options)
    entrants = _qualifiers(examples, options, candidates, splits[0], stream)
    entrants = _still_in(entrants, weights, options)
    if stream and not set(entrants) - {stream}:
        return stream.first_trial
    if stream and stream not in entrants:
        entrants.insert(0, stream)
    entrants, splits = _validated(entrants, examples, options, splits)

    pick = _pick(entrants, weights, options)
    if stream and _is_as_accurate(stream, pick, weights, examples):
        pick = stream
    if options.has_budget:
        entrants = [each for each in entrants if not _is_lucky(each, pick, weights, options)]
    front = [pick] + [
        entrant
        for entrant in entrants
        if entrant is not pick
        and (
            entrant is stream
            or not any(
                other.energy_pj < entrant.energy_pj
                and other.accuracy(weights) >= entrant.accuracy(weights)
                for other in entrants
            )
        )
    ]
    train = partial(_final, examples, options, pick.candidate)
    finals = parallel_map(train, front, description="Training the finalists", **options.workers)
    method = re.sub(r"fold \d+ of \d+, ", "", f"{len(splits)} × {splits[0].method}")
    validated = np.flatnonzero(pick.seen)

    def judged(final: Trained, entrant: Entrant) -> Trained:
        score = entrant.accuracy(weights)
        if entrant is stream and final.validation_scores is not None:
            decided = final.validation_scores[validated].argmax(axis=1)
            score = examples.measure.score(examples.y[validated], decided)
        merit = examples.merit(score, method, validated)
        repeat = partial(_trained, _quick(entrant.candidate), options=options)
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


def _splits(examples: Examples, options: Race) -> list[Split]:
    count = options.effort * int(np.clip(_VALIDATED_EXAMPLES * 5 // len(examples.y), 1, 4))
    everything = np.arange(len(examples.y))
    return validation_splits(examples.data, count, options.seed) or [
        Split(everything, everything, "the training examples, too few to split")
    ]


def _folds(examples: Examples, options: Race) -> list[Split]:
    """Every subject in turn, as a stream is validated. The one with most of each class is first."""
    data, y = examples.data, examples.y
    try:
        folds = folds_of(
            data, "subjects" if 1 < data.subject_count <= _FEW_SUBJECTS else _FOLDS, options.seed
        )
    except InputError:
        folds = []
    whole = [fold for fold in folds if len(np.unique(y[fold.train])) == examples.classes]
    whole.sort(key=lambda fold: -np.bincount(y[fold.test], minlength=examples.classes).min())
    return whole or _splits(examples, options)


def _validated(
    entrants: list[Entrant], examples: Examples, options: Race, splits: list[Split]
) -> tuple[list[Entrant], list[Split]]:
    """On the other splits. Those that failed on none stay, and the splits that they ran on."""
    trials = [
        (r.candidate, split) for r in entrants if r.candidate.classifier for split in splits[1:]
    ]
    trial, workers = partial(_trial, examples, options, None), options.workers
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


def _is_as_accurate(stream: Entrant, best: Entrant, weights: Floats, examples: Examples) -> bool:
    is_near = stream.accuracy(weights) >= best.accuracy(weights) - ABOUT_AS_ACCURATE
    return is_near or not stream.trails(best, weights, CLEARLY, examples.data.clusters())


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
        partial(_trial, examples, options, candidates[0]),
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


def _still_in(entrants: list[Entrant], weights: Floats, options: Race) -> list[Entrant]:
    """A candidate stays unless a cheaper one is clearly better, or no worse at half the energy."""

    def beats(other: Entrant, entrant: Entrant) -> bool:
        no_worse = not other.trails(entrant, weights, 0)
        return (
            other.energy_pj < entrant.energy_pj and entrant.trails(other, weights, CLEARLY)
        ) or (no_worse and 2 * other.energy_pj < entrant.energy_pj and entrant is not entrants[0])

    return [entrant for entrant in entrants if not any(beats(other, entrant) for other in entrants)]


def _pick(entrants: list[Entrant], weights: Floats, options: Race) -> Entrant:
    """The best of many noisy scores is partly luck, so a small lead decides nothing."""
    fitting = [r for r in entrants if options.share(r.figures()) <= 1] or entrants
    best = max(fitting, key=lambda entrant: entrant.accuracy(weights))
    if options.has_budget:  # on a table, the largest tally that fits is usually the best
        first = fitting[0]
        is_safer = first.candidate.size and not first.trails(best, weights, CLEARLY)
        return first if is_safer else best
    enough = best.accuracy(weights) - ABOUT_AS_ACCURATE
    close = [r for r in fitting if r.accuracy(weights) >= enough and not r.trails(best, weights, 1)]
    return min(close, key=lambda entrant: entrant.energy_pj)


def _is_lucky(entrant: Entrant, pick: Entrant, weights: Floats, options: Race) -> bool:
    """A smaller tally only copies the same teacher less closely, so a slight lead will not last.
    Nor will another family's, over a tally that its final makes better than any trial."""
    size, own = entrant.candidate.size, pick.candidate.size or 0
    is_weaker = size < own if size and size != own else own == options.max_gates
    is_other = not np.array_equal(entrant.right, pick.right)
    return is_weaker and is_other and entrant.accuracy(weights) >= pick.accuracy(weights)


def _record(entrant: Entrant, trained: Trained, examples: Examples, split: Split) -> None:
    if entrant.candidate.classifier or trained.validation_scores is None:
        scores = scores_on(trained.design(), examples.data.subset(split.test))
    else:
        scores = trained.validation_scores[split.test]
    entrant.record(split.test, scores.argmax(axis=1) == examples.y[split.test])


def _trial(
    examples: Examples, options: Race, needed: Candidate | None, trial: tuple[Candidate, Split]
) -> Trained | InputError:
    """An error means that the candidate does not suit this data, such as bands on short windows.

    After Ctrl-C only the `needed` candidate still starts.
    """
    candidate, split = trial
    if interrupt.requested() and candidate != needed:
        return InputError("interrupted before any design was found")
    try:
        return _trained(_quick(candidate), examples.subset(split.train), options)
    except InputError as error:
        return error


def _quick(candidate: Candidate) -> Candidate:
    return replace(candidate, classifier=candidate.quick or candidate.classifier)


def _final(examples: Examples, options: Race, pick: Candidate, entrant: Entrant) -> Trained:
    """After Ctrl-C a finished trial is better than half a run, unless it must be made to size."""
    if not entrant.candidate.classifier:
        return entrant.first_trial
    size = entrant.candidate.size if options.gates_to_aim_for else None
    if size or not interrupt.requested():
        # Under a budget, one that lost only shows the trade-off, so it gets a brief search.
        is_brief = size and size <= (pick.size or 0) and entrant.candidate is not pick
        candidate = _quick(entrant.candidate) if is_brief else entrant.candidate
        sized = candidate.with_common(max_gates=options.max_gates and size)
        trained = _trained(sized, examples, options)
        if size and candidate is pick and not isinstance(pick.classifier, TallyFamily):
            trained = _rewired(trained, entrant, examples, options)
        if size or not interrupt.requested():
            return trained
    return entrant.first_trial


def _rewired(trained: Trained, entrant: Entrant, examples: Examples, options: Race) -> Trained:
    """The tally would have ended as evolved logic, so a design that beat its trials may too."""
    if len(trained.stages) > 1 or not may_rewire(trained.scaling, options):
        return trained
    accuracy = entrant.accuracy(np.take(examples.measure.weights, examples.y))
    return rewired(trained, examples, options, validated_accuracy=accuracy)


def _trained(candidate: Candidate, examples: Examples, options: Race) -> Trained:
    form, narrow = options.form or "fixed", examples.narrow_word(options)
    bits = narrow.bits if narrow else options.given.get("input_bits")
    trained = candidate.with_common(seed=options.seed, form=form, input_bits=bits).train(examples)
    return replace(trained, form=form, alternatives=()) if candidate.classifier else trained
