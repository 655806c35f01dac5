"""The examples that a faulty chip retrains on, and those that it is scored on."""

from typing import NamedTuple, Self

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.inputs import Data, data_for
from evolith.data.split import Split, hold_out, named, naming
from evolith.data.twins import exact_twins
from evolith.data.unseen import training_split
from evolith.errors import InputError
from evolith.model.design import Design
from evolith.model.netlist.faults import (
    Flags,
)
from evolith.model.port import Integers

_SCORED_SHARE = 0.25  # of data that the fit never saw; the rest retrains


class CodedExamples(NamedTuple):
    data: Dataset
    codes: Integers
    y: Integers

    @classmethod
    def of(cls, design: Design, data: Dataset) -> Self:
        return cls(data, design.scaling.codes(data.x), data.class_indices(design.labels))

    def subset(self, rows: Integers) -> "CodedExamples":
        return CodedExamples(self.data.subset(rows), self.codes[rows], self.y[rows])


def divide(
    design: Design, data: Data, test: Data | None, *, retrains: bool, seed: int
) -> tuple[CodedExamples, CodedExamples, str]:
    """Examples to retrain on, others that no training saw, and those others in words."""
    given = data_for(design, data, labelled=True)
    scored = given if test is None else data_for(design, test, labelled=True)
    is_same = scored.fingerprint() == given.fingerprint()
    if fitted := training_split(design, given):
        given = given.subset(fitted.train)
    seen = [*(design.training.witnesses if design.training else ())]
    if split := training_split(design, scored):
        if not len(split.test):
            raise InputError(
                f"{scored.source}: the fit saw every example, so there is no held-out part to "
                "score on; pass other data as --test"
            )
        scored, basis, seen = scored.subset(split.test), f"held-out examples ({split.method})", []
    elif is_same and retrains:
        split = named(_set_aside(given, seed), given)
        given, scored = given.subset(split.train), given.subset(split.test)
        basis = f"examples kept from the retraining ({split.method})"
    else:
        origin = "not the data set of the fit" if design.training else "all that were given"
        basis = f"examples ({naming(origin, scored.subjects())})"
    copies = np.zeros(len(given), bool) if is_same else _copies(given, scored)
    if retrains and copies.any():
        given = _without(given, copies)
        basis += f"; {copies.sum():,} copies of them are left out of the retraining"
    if scored.share_of(seen) or (fitted and copies.any()):
        basis += "; training saw some of them, so these figures may flatter"
    elif not design.training:
        basis += "; the design does not record whether its training saw them"
    return (
        CodedExamples.of(design, given),
        CodedExamples.of(design, scored),
        f"{len(scored):,} {basis}",
    )


def _copies(given: Dataset, scored: Dataset) -> Flags:
    """Which of the given examples repeat a scored one."""
    return exact_twins(np.concatenate([scored.x, given.x]))[len(scored) :] < len(scored)


def _without(given: Dataset, copies: Flags) -> Dataset:
    labels = given.required_labels()
    if len(lost := np.setdiff1d(labels, labels[~copies])):
        raise InputError(
            f"{given.source}: every example of {str(lost[0])!r} is also in --test, so none is left "
            "to retrain on"
        )
    return given.subset(np.flatnonzero(~copies))


def _set_aside(data: Dataset, seed: int) -> Split:
    try:
        return hold_out(data, _SCORED_SHARE, seed)
    except InputError as error:  # its advice is for a fit
        cause = str(error).rpartition(";")[0] or error
        raise InputError(f"{cause}; pass other data to score on as --test") from error
