"""One search, on one split: training, the budget, and the pick from a front."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.inputs import framing_of
from evolith.data.labels import classes_of, indices_of
from evolith.data.objective import default_weights
from evolith.data.split import Split
from evolith.data.triggers import at_triggers
from evolith.data.unseen import training_record
from evolith.errors import BudgetError
from evolith.families.examples import Examples, Finalist, Trained
from evolith.model.design import Design
from evolith.search import operating_point, triggers
from evolith.search.choice import Choice
from evolith.tools import progress

BEAT = "beat"  # the label of a detector that has no room for a classifier


def search(choice: Choice, dataset: Dataset, split: Split) -> Design:
    """Beats of one class give a bare detector. So does a budget that no classifier of beats keeps:
    the search is then made again, as if they had one class."""
    finds_events = choice.finds_events(dataset)
    labels = classes_of(dataset.required_labels(), dataset.source, allows_one=finds_events)
    try:
        return _searched(choice, dataset, dataset, split, labels)
    except BudgetError:
        if not finds_events or len(labels) == 1:
            raise
    progress.announce("No classifier fits the budget, so the search is for a bare detector.")
    choice = replace(choice, model=choice.model.replace(positive=None))
    return _searched(choice, dataset, as_one_class(dataset), split, (BEAT,))


def as_one_class(beats: Dataset) -> Dataset:
    return replace(beats, labels=np.full(len(beats), BEAT))


def _searched(
    choice: Choice, given: Dataset, dataset: Dataset, split: Split, labels: tuple[str, ...]
) -> Design:
    """`dataset` has the `labels`. The design is to recognise `given` as the data of its fit."""
    settings = choice.model
    data, y = dataset.subset(split.train), dataset.class_indices(labels)[split.train]
    examples = Examples(
        data=data,
        y=y,
        classes=len(labels),
        positive=labels.index(positive_of(dataset, labels, settings.positive)),
        objective=settings.optimised or default_weights(y, len(labels), data.x),
        among=np.isin(np.arange(len(dataset)), split.train),
    )
    if examples.are_few and settings.is_brief and not choice.features:
        choice = choice.with_common(jobs=1)
        settings = choice.model
    if settings.needs_synthesis:
        from evolith.search import budget  # other fits need no hardware tools

        budget.check_tools(settings)

    detector = triggers.detector_for(choice, examples) if settings.detector else None
    if detector:
        examples = triggers.triggered_examples(examples, detector, labels)
    trained = operating_point.train(choice, examples)
    record = training_record(given, split, trained.learning, settings.seed).replace(
        objective=settings.optimised, class_weights=examples.measure.weights
    )

    def candidate(each: Trained) -> Finalist:
        design = Design(
            labels=labels,
            positive=labels[examples.positive],
            form=each.form,
            scaling=each.scaling,
            stages=each.stages,
            framing=framing_of(dataset),
            detector=detector,
            training=record.replace(learning=each.learning, operating_point=each.operating_point),
        )
        return Finalist(
            design.in_form(settings.form), each.merit, each.is_favourite, rank=each.rank
        )

    candidates = [candidate(each) for each in (trained, *trained.alternatives)]
    if trained.merit:
        from evolith.search import front

        candidates = front.priced(candidates, examples.data, choice.pricing)
    if settings.needs_synthesis:
        candidates = budget.confirmed(candidates, dataset, settings)
    if trained.merit:
        held_out = dataset.subset(split.test)
        if detector and len(held_out):
            held_out = at_triggers(held_out, detector, triggers.usual_label(examples, labels))
        return front.with_front(candidates, held_out)
    return candidates[0].design


def positive_of(data: Dataset, labels: Sequence[str], asked: str | None) -> str:
    """By default the rarest class that can be scored, and so has more than one example."""
    if asked is not None:
        return labels[int(indices_of(np.array([asked]), labels, "--positive")[0])]
    sizes = np.bincount(data.class_indices(labels))
    sizes[sizes == 1] = len(data)
    return labels[int(np.flatnonzero(sizes == sizes.min())[-1])]
