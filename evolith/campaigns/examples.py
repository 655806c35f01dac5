"""The examples that a faulty chip retrains on, and those that it is scored on."""

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.inputs import Data, data_for
from evolith.data.split import Split, hold_out, named, naming
from evolith.data.unseen import Novelty, copies_in
from evolith.errors import InputError
from evolith.flows.coded_examples import CodedExamples
from evolith.model.design import Design
from evolith.model.netlist.faults import Flags
from evolith.tools import progress

_SCORED_SHARE = 0.25  # of data that the fit never saw; the rest retrains
_RIGHT_BEAT = ". A beat is wrong if it is missed, or if a false one lies next to it"


def divide(
    design: Design, data: Data, test: Data | None, *, retrains: bool, seed: int
) -> tuple[CodedExamples, CodedExamples, str]:
    """Examples to retrain on, others that no training saw, and those others in words."""
    given = data_for(design, data, labelled=True)
    scored = given if test is None else data_for(design, test, labelled=True)
    is_same = scored.fingerprint() == given.fingerprint()
    fitted, novelty = Novelty.of(design, given), Novelty.of(design, scored)
    given, scored = fitted.for_training, novelty.for_scoring
    if novelty.standing == "training":
        raise InputError(
            f"{scored.source}: the fit saw every example, so there is no held-out part to "
            "score on; pass other data as --test"
        )
    if novelty.held_out:
        basis = f"held-out examples ({novelty.held_out.method})"
    elif is_same and retrains:
        split = named(_set_aside(given, seed), given)
        given, scored = given.subset(split.train), given.subset(split.test)
        novelty = Novelty.of(design, scored)
        basis = f"examples kept from the retraining ({split.method})"
    else:
        origin = "not the data set of the fit" if design.training else "all that were given"
        basis = f"examples ({naming(origin, scored.subjects())})"
    copies = np.zeros(len(given), bool) if is_same else copies_in(given, of=scored)
    if retrains and copies.any():
        given = _without(given, copies)
        basis += f"; {copies.sum():,} copies of them are left out of the retraining"
    if novelty.overlap or (fitted.split and copies.any()):
        basis += "; training saw some of them, so these figures may flatter"
    elif novelty.standing == "unknown":
        basis += "; the design does not record whether its training saw them"
    coded = CodedExamples.of(design, scored)
    if coded.runs:
        count, samples = len(coded.runs.codes), sum(map(len, coded.runs.codes))
        basis += f"; a chip takes their {samples:,} samples in {count:,} run{'s' * (count > 1)}"
        if coded.runs.runs.note:
            progress.announce(coded.runs.runs.note)
    if coded.beats:
        basis = basis.replace("examples", "beats", 1) + _RIGHT_BEAT
    return CodedExamples.of(design, given), coded, f"{len(coded.y):,} {basis}"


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
