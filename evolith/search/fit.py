"""From labelled data to a design."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from evolith.data.dataset import Dataset
from evolith.data.inputs import Data, TrainingData, training_data
from evolith.data.rates import same_rate
from evolith.data.runs import annotations_of, runs_of
from evolith.data.split import folds_of, hold_out
from evolith.errors import InputError
from evolith.families.settings import Settings
from evolith.model.design import Design
from evolith.model.port import MAX_SAMPLES
from evolith.search.choice import Choice
from evolith.search.folds import with_folds
from evolith.search.single import search
from evolith.search.triggers import check_for_detector
from evolith.tools import interrupt, progress


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a fit, whose best design so far is `design`."""

    def __init__(self, design: Design) -> None:
        super().__init__("the fit was interrupted; its best design so far is this error's `design`")
        self.design = design


def fit(data: Data | TrainingData, y: ArrayLike | None = None, **options: Any) -> Design:
    """Search for a design. `options` are those of `evolith fit`, with underscores and units.

    With a budget, such as `max_gates` or `max_luts`, synthesis confirms the design, or `CheckError`
    is raised. After Ctrl-C, `Interrupted` holds the best design so far.
    """
    if misplaced := sorted(options.keys() & {"label", "group", "groups", "ignore", "categorical"}):
        raise InputError(
            f"{misplaced[0]} belongs to the data: pass a TableFile, "
            "or Dataset.from_arrays(X, y, groups)"
        )
    dataset, layout = training_data(data, y)
    choice, dataset = prepared(dataset, options)
    settings = choice.model
    if dataset.runs and dataset.runs.beats and not (choice.features or settings.detector):
        progress.announce("This design will take windows; `--features stream` finds the beats too.")
    split = hold_out(dataset, settings.holdout, settings.seed)
    folds = folds_of(dataset, settings.folds, settings.seed) if settings.folds else []
    with interrupt.deferred():
        design = search(choice, dataset, split).replace(table=layout)
        if folds and not interrupt.requested():
            design = with_folds(design, choice, dataset, folds)
        if interrupt.requested() and design.training:
            raise Interrupted(design.replace(training=design.training.replace(interrupted=True)))
    return design


def prepared(data: Dataset, options: dict[str, Any]) -> tuple[Choice, Dataset]:
    """What the options ask for, and the data with the rate that they give it."""
    if data.samples > MAX_SAMPLES:
        raise InputError(f"{data.source}: a window may have up to {MAX_SAMPLES:,} samples")
    choice = Choice.asked(options, recording=data.x.ndim == 3)
    rate_hz = choice.model.rate_hz
    if rate_hz and data.rate_hz and not same_rate(rate_hz, data.rate_hz):
        raise InputError(f"--rate: {data.source} says {data.rate_hz:g} Hz, not {rate_hz:g} Hz")
    if choice.model.max_power_nw and not (data.rate_hz or rate_hz):
        raise InputError(f"--max-power: {data.source} has no sampling rate; give it with --rate")
    data = replace(data, rate_hz=data.rate_hz or rate_hz)
    if choice.model.detector:
        check_for_detector(choice, data)
    if choice.finds_events(data):
        _check_for_events(choice.model, data)
    return choice, data


def _check_for_events(settings: Settings, data: Dataset) -> None:
    annotations_of(data, runs_of(data))
    if settings.sensitivity is not None or settings.specificity is not None:
        raise InputError(
            f"--{'specificity' if settings.sensitivity is None else 'sensitivity'}: a fit that "
            "finds beats does not place its threshold; move it afterwards with `evolith threshold`"
        )
    if settings.threshold_register:
        raise InputError("--threshold-register: a circuit that finds beats has no such register")
