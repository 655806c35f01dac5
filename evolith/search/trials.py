"""Training the candidates of a race: trials on validation splits, and finals on everything."""

from dataclasses import replace
from functools import partial

import numpy as np

from evolith.data.split import Split, folds_of, validation_splits
from evolith.errors import InputError
from evolith.families.examples import Examples, Trained
from evolith.families.family import Candidate
from evolith.families.settings import Race
from evolith.families.tally import TallyFamily
from evolith.families.training.tally import may_rewire, rewired
from evolith.search.entrant import Entrant
from evolith.tools import interrupt
from evolith.tools.parallel import parallel_map

_VALIDATED_EXAMPLES = 2500  # at effort 1; more splits than this needs would not change the choice
_FOLDS, _FEW_SUBJECTS = 3, 5  # beside a stream; of so few, each subject is a fold


def race_splits(examples: Examples, options: Race) -> list[Split]:
    most = 1 if examples.has_many_classes else 4
    count = options.effort * int(np.clip(_VALIDATED_EXAMPLES * 5 // len(examples.y), 1, most))
    everything = np.arange(len(examples.y))
    return validation_splits(examples.data, count, options.seed) or [
        Split(everything, everything, "the training examples, too few to split")
    ]


def race_folds(examples: Examples, options: Race) -> list[Split]:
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
    return whole or race_splits(examples, options)


def trial_of(
    examples: Examples, options: Race, needed: Candidate | None, trial: tuple[Candidate, Split]
) -> Trained | InputError:
    """An error means that the candidate does not suit this data, such as bands on short windows.

    After Ctrl-C only the `needed` candidate still starts.
    """
    candidate, split = trial
    if interrupt.requested() and candidate != needed:
        return InputError("interrupted before any design was found")
    try:
        part = replace(examples.subset(split.train), is_trial=True)
        return trained_on(quick(candidate), part, options)
    except InputError as error:
        return error


def quick(candidate: Candidate) -> Candidate:
    return replace(candidate, classifier=candidate.quick or candidate.classifier)


def finals_of(finalists: list[Entrant], examples: Examples, options: Race) -> list[Trained]:
    """The first is the pick. It takes by far the longest, so it trains here, where its progress
    shows and it can use every job."""
    pick, *others = finalists
    train = partial(_final, examples, options, pick.candidate)
    finals = [train(pick)]
    if others:
        finals += parallel_map(train, others, description="Training the others", **options.workers)
    return finals


def _final(examples: Examples, options: Race, pick: Candidate, entrant: Entrant) -> Trained:
    """After Ctrl-C a finished trial is better than half a run, unless it must be made to size."""
    if not entrant.candidate.classifier:
        return entrant.first_trial
    size = entrant.candidate.size if options.gates_to_aim_for else None
    # One that lost only shows the trade-off, unless a budget may yet rule out the pick.
    is_reserve = options.needs_synthesis and not (size and size <= (pick.size or 0))
    is_brief = entrant.candidate is not pick and not is_reserve
    if size or not (interrupt.requested() or (is_brief and examples.has_many_classes)):
        candidate = quick(entrant.candidate) if is_brief else entrant.candidate
        jobs = options.jobs if candidate is pick else 1
        sized = candidate.with_common(max_gates=options.max_gates and size, jobs=jobs)
        trained = trained_on(sized, examples, options)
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


def trained_on(candidate: Candidate, examples: Examples, options: Race) -> Trained:
    form, narrow = options.form or "fixed", examples.narrow_word(options)
    bits = narrow.bits if narrow else options.given.get("input_bits")
    trained = candidate.with_common(seed=options.seed, form=form, input_bits=bits).train(examples)
    return replace(trained, form=form, alternatives=()) if candidate.classifier else trained
