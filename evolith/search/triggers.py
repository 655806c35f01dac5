"""`--detector`: error-aware training, on the windows that a detector really gives."""

from dataclasses import replace

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.runs import annotations_of, runs_of
from evolith.data.triggers import at_triggers
from evolith.errors import InputError
from evolith.families.examples import Examples
from evolith.families.stream import StreamFamily
from evolith.model.detector import FramingDetector
from evolith.search.choice import Choice


def check_for_detector(choice: Choice, data: Dataset) -> None:
    if data.beat_at is None:
        raise InputError(f"--detector: {data.source} has no beats; see `evolith windows --beats`")
    if choice.finds_events(data):
        raise InputError("--detector: `--features stream` finds the beats itself")
    annotations_of(data, runs_of(data))


def detector_for(choice: Choice, examples: Examples) -> FramingDetector:
    """It has no budget of its own, since the ring behind it is far larger than any detector."""
    from evolith.families.training.events import detector  # Numba is slow to import

    pricing, settings = choice.pricing, choice.model
    options = StreamFamily(
        table=pricing.table, liberty=pricing.liberty, seed=settings.seed, jobs=settings.jobs
    )
    scaling, machine, delay_samples = detector(examples, options)
    return FramingDetector(scaling=scaling, machine=machine, delay_samples=delay_samples)


def usual_label(examples: Examples, labels: tuple[str, ...]) -> str:
    """The commonest that raises no alarm."""
    sizes = np.bincount(examples.y, minlength=len(labels))
    sizes[examples.positive] = -1
    return labels[sizes.argmax()]


def triggered_examples(
    examples: Examples, detector: FramingDetector, labels: tuple[str, ...]
) -> Examples:
    data = at_triggers(examples.data, detector, usual_label(examples, labels))
    y = data.class_indices(labels)
    if len(lost := np.setdiff1d(examples.y, y)):
        raise InputError(f"--detector: the best detector finds no beat of {labels[lost[0]]!r}")
    return replace(examples, data=data, y=y, among=None)
