"""`--model auto`: a race between families, feature stages and sizes.

Every candidate runs on one validation split, and only those still in the race run on more.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evolith.cost.estimated import estimated
from evolith.data.dataset import Floats
from evolith.data.split import Split, validation_splits
from evolith.errors import BudgetError, InputError
from evolith.families import FAMILIES
from evolith.families.examples import Examples, Merit, Trained
from evolith.families.family import Candidate
from evolith.families.settings import Race
from evolith.model.training import Confirmation
from evolith.search import budget
from evolith.tools import interrupt
from evolith.tools.parallel import parallel_map

_VALIDATED_EXAMPLES = 2500  # at effort 1; more splits than this needs would not change the choice
_CLEARLY = 2.0  # standard errors
_ABOUT_AS_ACCURATE = 0.005
_WORTH_KEEPING = 1.15  # times the energy budget, since the final design differs from a trial


@dataclass(eq=False)
class _Runner:
    """A candidate's record: for each example, how often it was validated and how often right."""

    candidate: Candidate
    first_trial: Trained
    energy_pj: float
    right: Floats
    seen: Floats
    found: Confirmation | BudgetError | None = None  # by synthesis of the first trial

    def share_of(self, options: Race) -> float:
        """How much of the tighter budget it takes, as far as that is known."""
        if isinstance(self.found, BudgetError):
            return np.inf
        gates = self.found.gates if self.found and not self.candidate.size else None
        return options.share(self.energy_pj / _WORTH_KEEPING, gates)

    def accuracy(self, weights: Floats) -> float:
        return float(np.average(self._shares(), weights=weights[self.seen > 0]))

    def trails(self, other: "_Runner", weights: Floats, errors: float) -> bool:
        """By more than so many standard errors of the paired difference."""
        gaps, counted = other._shares() - self._shares(), weights[self.seen > 0]
        gap = np.average(gaps, weights=counted)
        return bool(gap > errors * np.linalg.norm(counted * (gaps - gap)) / counted.sum())

    def _shares(self) -> Floats:
        return self.right[self.seen > 0] / self.seen[self.seen > 0]


def race(examples: Examples, options: Race) -> Trained:
    if options.paper:
        raise InputError("--paper: name the paper's family with --model")
    candidates = _candidates(examples, options)
    count = options.effort * int(np.clip(_VALIDATED_EXAMPLES * 5 // len(examples.y), 1, 4))
    splits = validation_splits(examples.data, count, options.seed)
    measure = examples.measure
    weights = np.take(measure.weights, examples.y)
    everything = np.arange(len(examples.y))
    splits = splits or [Split(everything, everything, "the training examples, too few to split")]

    runners = _qualifiers(examples, options, candidates, splits[0])
    runners = _still_in(runners, weights, options)
    trials = [(runner.candidate, split) for runner in runners for split in splits[1:]]
    trial, workers = partial(_trial, examples, options, None), options.workers
    results = iter(parallel_map(trial, trials, description="Validating the best", **workers))
    if interrupt.requested():  # trials that were cut short would mislead
        splits = splits[:1]
    for runner in runners:
        for split, result in zip(splits[1:], results, strict=False):
            if not isinstance(result, InputError):
                _record(runner, result, examples, split)
    runners = [
        runner for runner in runners if runner.seen.sum() == max(r.seen.sum() for r in runners)
    ]

    pick = _pick(runners, weights, options)
    if options.has_budget:
        runners = [runner for runner in runners if not _is_lucky(runner, pick, weights)]
    front = [pick] + [
        runner
        for runner in runners
        if runner is not pick
        and not any(
            other.energy_pj < runner.energy_pj
            and other.accuracy(weights) >= runner.accuracy(weights)
            for other in runners
        )
    ]
    finals = parallel_map(
        partial(_final, examples, options), front, description="Training the finalists", **workers
    )
    method, validated = f"{len(splits)} × {splits[0].method}", examples.y[pick.seen > 0]
    scale = measure.name, measure.trivial(validated), measure.chance(validated), method
    first, *others = (
        replace(final, merit=Merit(runner.accuracy(weights), 0.0, *scale), alternatives=())
        for runner, final in zip(front, finals, strict=True)
    )
    return replace(first, alternatives=tuple(others), is_favourite=True)


def _candidates(examples: Examples, options: Race) -> list[Candidate]:
    possible = [
        candidate
        for family in FAMILIES
        for candidate in family.candidates(examples, options)
        if candidate.fewest_gates <= (options.max_gates or np.inf)
        and (options.form != "programmable" or candidate.classifier.is_programmable)
    ]
    if not possible:
        raise BudgetError("no family that was asked for can be made as small as the budget")
    return possible


def _qualifiers(
    examples: Examples, options: Race, candidates: list[Candidate], split: Split
) -> list[_Runner]:
    """The candidates that suit the data and the budget; if none fits that, the nearest."""
    results = parallel_map(
        partial(_trial, examples, options, candidates[0]),
        [(candidate, split) for candidate in candidates],
        description="Trying every family",
        **options.workers,
    )
    table, runners = options.energy_table(), []
    for candidate, result in zip(candidates, results, strict=True):
        if not isinstance(result, InputError):
            energy_pj = estimated(result.design(), examples.data, table).energy_pj
            runners.append(_Runner(candidate, result, energy_pj, *np.zeros((2, len(examples.y)))))
            _record(runners[-1], result, examples, split)
    if not runners:
        raise next(result for result in results if isinstance(result, InputError))
    if options.needs_synthesis:
        _measure(runners, examples, options)
    least = max(1, min(runner.share_of(options) for runner in runners))
    return [runner for runner in runners if runner.share_of(options) <= least]


def _measure(runners: list[_Runner], examples: Examples, options: Race) -> None:
    """Synthesize, from the best down, each one that could win and whose estimate may mislead."""
    weights, most_pj = (
        np.take(examples.measure.weights, examples.y),
        options.max_energy_pj or np.inf,
    )

    def in_doubt(runner: _Runner) -> bool:
        if runner.found or np.inf > runner.energy_pj > budget.DOUBT * most_pj:
            return False
        needs_count = options.max_gates and not runner.candidate.size
        return bool(needs_count or options.clock_hz or budget.DOUBT * runner.energy_pj > most_pj)

    while hopeful := [r for r in runners if in_doubt(r) or r.share_of(options) <= 1]:
        best = max(hopeful, key=lambda runner: runner.accuracy(weights))
        due = [r for r in hopeful if in_doubt(r) and not r.trails(best, weights, _CLEARLY)]
        if not due:
            return
        results = budget.synthesized([r.first_trial.design() for r in due], examples.data, options)
        for runner, found in zip(due, results, strict=True):
            runner.found = found
            if isinstance(found, Confirmation):
                runner.energy_pj = found.energy_pj or runner.energy_pj


def _still_in(runners: list[_Runner], weights: Floats, options: Race) -> list[_Runner]:
    """A candidate stays unless a cheaper one is clearly better, or no worse at half the energy."""

    def beats(other: _Runner, runner: _Runner) -> bool:
        no_worse = not other.trails(runner, weights, 0)
        return (other.energy_pj < runner.energy_pj and runner.trails(other, weights, _CLEARLY)) or (
            no_worse and 2 * other.energy_pj < runner.energy_pj and runner is not runners[0]
        )

    return [runner for runner in runners if not any(beats(other, runner) for other in runners)]


def _pick(runners: list[_Runner], weights: Floats, options: Race) -> _Runner:
    """The best of many noisy scores is partly luck, so a small lead decides nothing."""
    fitting = [r for r in runners if r.energy_pj <= (options.max_energy_pj or np.inf)] or runners
    best = max(fitting, key=lambda runner: runner.accuracy(weights))
    if options.has_budget:  # on a table, the largest tally that fits is usually the best
        first = fitting[0]
        is_safer = first.candidate.size and not first.trails(best, weights, _CLEARLY)
        return first if is_safer else best
    enough = best.accuracy(weights) - _ABOUT_AS_ACCURATE
    close = [r for r in fitting if r.accuracy(weights) >= enough and not r.trails(best, weights, 1)]
    return min(close, key=lambda runner: runner.energy_pj)


def _is_lucky(runner: _Runner, pick: _Runner, weights: Floats) -> bool:
    """A smaller tally only copies the same teacher less closely, so a slight lead will not last."""
    sizes = runner.candidate.size or np.inf, pick.candidate.size or 0
    is_other = not np.array_equal(runner.right, pick.right)
    return sizes[0] < sizes[1] and is_other and runner.accuracy(weights) >= pick.accuracy(weights)


def _record(runner: _Runner, trained: Trained, examples: Examples, split: Split) -> None:
    design = trained.design()
    decided = design.classify(design.scaling.codes(examples.data.x[split.test]))
    runner.right[split.test] += decided == examples.y[split.test]
    runner.seen[split.test] += 1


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
        quick = replace(candidate, classifier=candidate.quick or candidate.classifier)
        return _trained(quick, examples.subset(split.train), options)
    except InputError as error:
        return error


def _final(examples: Examples, options: Race, runner: _Runner) -> Trained:
    """After Ctrl-C a finished trial is better than half a run, unless it must be made to size."""
    size = runner.candidate.size if options.max_gates else None
    if size or not interrupt.requested():
        trained = _trained(runner.candidate.with_common(max_gates=size), examples, options)
        if size or not interrupt.requested():
            return trained
    return runner.first_trial


def _trained(candidate: Candidate, examples: Examples, options: Race) -> Trained:
    form, narrow = options.form or "fixed", examples.narrow_word(options)
    bits = narrow.bits if narrow else options.given.get("input_bits")
    trained = candidate.with_common(seed=options.seed, form=form, input_bits=bits).train(examples)
    return replace(trained, form=form, alternatives=())
