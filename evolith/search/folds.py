"""Cross-validation: the whole fit again for each fold, with every choice that it makes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean, stdev

import numpy as np
from pydantic import TypeAdapter, ValidationError

from evolith.data.beat_metrics import BeatMetrics, Pairs
from evolith.data.dataset import Dataset
from evolith.data.inputs import Data, data_for
from evolith.data.labels import classes_of, label_key
from evolith.data.metrics import measure
from evolith.data.objective import BALANCED, Measure, default_weights
from evolith.data.split import Split, hold_out, naming
from evolith.data.unseen import training_split
from evolith.errors import BudgetError, InputError
from evolith.flows.measure import AUC, Yardstick
from evolith.flows.score import Score, scored
from evolith.model.design import Design
from evolith.model.frozen import first_problem
from evolith.model.training import Fold
from evolith.search.choice import Choice
from evolith.search.single import as_one_class, positive_of, search
from evolith.tools import interrupt
from evolith.tools.parallel import parallel_map

SUMMARISED = (
    "figure",
    "trivial",
    "accuracy",
    "balanced_accuracy",
    "auc",
    "sensitivity",
    "specificity",
)
_SCORE = TypeAdapter(Score)


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A fold in which no design kept the budget."""

    groups: tuple[str, ...]
    failure: str


@dataclass(frozen=True, kw_only=True)
class CrossValidation:
    """`mean` and `spread`, the standard deviation, are over the folds that can tell a figure."""

    folds: list[Score | Failure]
    mean: dict[str, float | None]
    spread: dict[str, float | None]
    pooled: dict[str, float | None]  # of all the folds' decisions together


def fit_fold(choice: Choice, data: Dataset, split: Split) -> tuple[Design, Score]:
    """The fit never sees the held-out examples, and so may never see one of their classes."""
    settings, finds_events = choice.model, choice.finds_events(data)
    labels = classes_of(data.required_labels(), data.source, allows_one=finds_events)
    positive, trained_on = positive_of(data, labels, settings.positive), data.subset(split.train)
    known = label_key(positive) in map(label_key, set(trained_on.required_labels().tolist()))
    inner = choice.with_common(positive=positive if known else None, jobs=1)
    design = search(inner, trained_on, hold_out(trained_on, 0, 0))
    if len(design.labels) == 1 < len(labels):
        raise BudgetError("no classifier fits the budget beside the detector")
    y = data.class_indices(labels)
    weights = default_weights(y, len(labels), data.x)
    common = replace(Yardstick.of(design), labels=labels, positive=positive, class_weights=weights)
    # One trivial circuit for all folds, or it would know each subject's diagnosis.
    common = replace(common, constant=common.measure(y).best_constant(y))
    return design, scored(design, data, split, common)


def summary(fold: Score | Failure) -> dict[str, float | None]:
    """None for what a fold cannot tell: one class alone has no balanced accuracy."""
    values = {name: getattr(fold, name, None) for name in SUMMARISED}
    if isinstance(fold, Score) and fold.auc is None and not fold.beats:
        values["balanced_accuracy"] = None
        if fold.measure == BALANCED:
            values["figure"] = values["trivial"] = None
    return values


def with_folds(design: Design, choice: Choice, data: Dataset, splits: Sequence[Split]) -> Design:
    """After Ctrl-C it has none, since fits that were cut short would mislead."""
    if len(design.labels) == 1 < len(set(data.required_labels().tolist())):
        choice = replace(choice, model=choice.model.replace(positive=None))
        data = as_one_class(data)
    work, workers = partial(_fold, choice, data), choice.pricing.workers
    folds = parallel_map(work, splits, description="Cross-validating", **workers)
    assert design.training
    if interrupt.requested():
        return design
    return design.replace(training=design.training.replace(folds=folds))


def cross_validation(design: Design, data: Data) -> CrossValidation | None:
    """What a fit with `folds` found. Only `data`, that of the fit, has the subjects' names."""
    if not design.training or not design.training.folds:
        return None
    dataset = data_for(design, data, labelled=True)
    names = dataset.subjects() if training_split(design, dataset) else ()
    folds = [_opened(fold, names) for fold in design.training.folds]
    values = {
        name: [value for fold in folds if (value := summary(fold)[name]) is not None]
        for name in SUMMARISED
    }
    return CrossValidation(
        folds=folds,
        mean={name: fmean(each) if each else None for name, each in values.items()},
        spread={name: stdev(each) if len(each) > 1 else None for name, each in values.items()},
        pooled=_pooled([fold for fold in folds if isinstance(fold, Score)]),
    )


def pooled_beats(folds: Sequence[Score]) -> BeatMetrics | None:
    confusions = [fold.beats.confusion for fold in folds if fold.beats]
    return BeatMetrics.of(np.sum(confusions, axis=0), folds[0].labels) if confusions else None


def _pooled(folds: list[Score]) -> dict[str, float | None]:
    """There is no AUC, since each fold's circuit scores on a scale of its own."""
    if not folds:
        return dict.fromkeys(SUMMARISED)
    first, classes = folds[0], len(folds[0].labels)
    if beats := pooled_beats(folds):
        yardstick = Yardstick(
            labels=first.labels, positive=first.positive, class_weights=first.class_weights
        )
        figures = yardstick.by(first.measure).beat_figures(Pairs.counted(beats.confusion))
        return {name: getattr(figures, name) for name in SUMMARISED}
    counts = np.sum([fold.confusion for fold in folds], axis=0).ravel()
    y, decided = np.divmod(np.repeat(np.arange(classes**2), counts), classes)
    metrics = measure(y, decided, np.zeros((len(y), classes)), first.labels.index(first.positive))
    own = Measure.of(y, classes, "balanced" if first.measure == BALANCED else first.class_weights)
    values = {name: getattr(metrics, name, None) for name in SUMMARISED} | {"auc": None}
    if first.measure == AUC:
        return values
    return values | {"figure": own.score(y, decided), "trivial": own.trivial(y)}


def _fold(choice: Choice, data: Dataset, split: Split) -> Fold | None:
    if interrupt.requested():
        return None
    subjects = np.unique(data.subject_indices()[split.test]).tolist() if data.subject_count else []
    try:
        _, score = fit_fold(choice, data, split)
    except BudgetError as error:
        return Fold(subjects=subjects, failure=str(error))
    nameless = replace(score, groups=(), split=split.method, records=None)
    return Fold(subjects=subjects, score=_SCORE.dump_python(nameless, mode="json"))


def _opened(fold: Fold, names: tuple[str, ...]) -> Score | Failure:
    groups = tuple(names[n] if n < len(names) else f"subject {n + 1}" for n in fold.subjects)
    if fold.failure:
        return Failure(groups=groups, failure=fold.failure)
    try:
        score = _SCORE.validate_python(fold.score)
    except ValidationError as error:
        raise InputError(f"damaged design file: a fold: {first_problem(error)}") from error
    return replace(score, groups=groups, split=naming(score.split or "", groups))
