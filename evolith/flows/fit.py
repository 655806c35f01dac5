"""From labelled data to a design."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evolith.data.dataset import Dataset, Indices
from evolith.data.labels import classes_of, indices_of
from evolith.data.split import Split, hold_out
from evolith.errors import InputError
from evolith.flows.choice import Choice, default_model
from evolith.flows.inputs import Data, framing_of, training_data
from evolith.flows.training import Examples, Trained
from evolith.model.design import Design
from evolith.model.port import MAX_SAMPLES
from evolith.model.training import TableLayout, Training
from evolith.tools import interrupt


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a fit, whose best design so far is `design`."""

    def __init__(self, design: Design) -> None:
        super().__init__("the fit was interrupted; its best design so far is this error's `design`")
        self.design = design


def fit(
    data: Data,
    y: ArrayLike | None = None,
    *,
    model: str | None = None,
    features: str | None = None,
    **options: Any,
) -> Design:
    """Search for a design. `options` are those of `evolith fit`, with underscores.

    With `max_energy_pj` or `max_gates`, synthesis confirms the design, or `CheckError` is raised.
    After Ctrl-C, `Interrupted` holds the best design so far.
    """
    if misplaced := sorted(options.keys() & {"label", "group", "groups", "ignore", "categorical"}):
        raise InputError(
            f"{misplaced[0]} belongs to the data: pass a TableFile, "
            "or Dataset.from_arrays(X, y, groups)"
        )
    dataset, layout = training_data(data, y)
    if dataset.samples > MAX_SAMPLES:
        raise InputError(f"{dataset.source}: a window may have up to {MAX_SAMPLES:,} samples")
    model = model or default_model(features, options, recording=dataset.x.ndim == 3)
    choice = Choice.of(model, features, options)
    with interrupt.deferred():
        design = _search(choice, dataset, layout)
        if interrupt.requested() and design.training:
            raise Interrupted(design.replace(training=design.training.replace(interrupted=True)))
    return design


def _search(choice: Choice, dataset: Dataset, layout: TableLayout | None) -> Design:
    settings = choice.settings
    labels = classes_of(dataset.required_labels(), dataset.source)
    split = hold_out(dataset, settings.holdout, settings.seed)
    examples = _examples(dataset, split, labels, settings.positive)
    if settings.has_budget:
        from evolith.flows import budget  # a fit without one needs no hardware tools

        budget.check_tools(settings)

    trained = choice.train(examples)
    gap = np.setdiff1d(np.arange(len(dataset)), np.concatenate([split.train, split.test]))
    record = Training(
        seed=settings.seed,
        examples=len(dataset),
        fingerprint=dataset.fingerprint(),
        witnesses=dataset.witnesses(split.train),
        split=split.method,
        held_out=_packed(dataset, split.test),
        gap=_packed(dataset, gap),
        learning=trained.learning,
    )

    def design_of(candidate: Trained) -> Design:
        return Design(
            labels=labels,
            positive=labels[examples.positive],
            form=candidate.form,
            scaling=candidate.scaling,
            stages=candidate.stages,
            table=layout,
            framing=framing_of(dataset),
            training=record.replace(learning=candidate.learning),
        ).in_form(settings.form)

    design = design_of(trained)
    if trained.merit:
        from evolith.flows.front import with_front

        candidates = [(design_of(each), each) for each in (trained, *trained.rivals)]
        design = with_front(candidates, examples.data, dataset.subset(split.test), choice.pricing)
    return budget.within_budget(design, dataset, settings) if settings.has_budget else design


def _examples(data: Dataset, split: Split, labels: Sequence[str], positive: str | None) -> Examples:
    y = data.class_indices(labels)
    if positive is None:
        sizes = np.bincount(y)
        index = np.flatnonzero(sizes == sizes.min())[-1]
    else:
        (index,) = indices_of(np.array([positive]), labels, "--positive")
    return Examples(
        data=data.subset(split.train),
        y=y[split.train],
        classes=len(labels),
        positive=int(index),
        among=np.isin(np.arange(len(data)), split.train),
    )


def training_split(design: Design, data: Dataset) -> Split | None:
    """How the fit split `data`, or None if it is not the data that the design was fitted on."""
    training = design.training
    if not training or len(data) != training.examples or data.fingerprint() != training.fingerprint:
        return None
    held, gap = _unpacked(data, training.held_out), _unpacked(data, training.gap)
    return Split(np.setdiff1d(np.arange(len(data)), np.union1d(held, gap)), held, training.split)


def _packed(data: Dataset, rows: Indices) -> str:
    return np.packbits(np.isin(data.canonical_order(), rows)).tobytes().hex() if len(rows) else ""


def _unpacked(data: Dataset, bits: str) -> Indices:
    packed = np.frombuffer(bytes.fromhex(bits).ljust(len(data), b"\0"), np.uint8)
    return np.sort(data.canonical_order()[np.unpackbits(packed, count=len(data)) == 1])
