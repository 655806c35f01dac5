"""What GP features save on MIT-BIH when `dwt-pca` is tuned too, at matched accuracy."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

import evolith
from benchmarks import signals
from benchmarks.common import show
from benchmarks.gp_ecg import features_nj, fitted, whole_nj
from benchmarks.reference_features import ecg_reference
from evolith.cost.design import design_cost
from evolith.data.dataset import Dataset
from evolith.evo.svm import Task, train_svm
from evolith.model.design import Design
from evolith.synth.energy_tables import energy_table

PENALTY, FEWER_OPERAND_BITS = 10, 5  # both kinds get this classifier, with 8 bits and with these
POINTS_LOST = (1, 1.5, 2.5)  # in validation, against the default `dwt-pca`
REFERENCES = [
    {"components": components, "input_bits": bits, "reference_quality": 0.8}
    for components, bits in product((6, 8, 10, 12, 16, 20), (4, 5, 6, 8))
]
SEARCHES = [
    {"fitness": "information", "genes": genes, "input_bits": bits, "feature_energy_pj": budget_pj}
    for genes, bits, budget_pj in ((6, 6, 350), (10, 6, 500), (10, 8, 600), (14, 6, 700))
]


class Tried(NamedTuple):
    options: str
    design: Design
    accuracy: float  # in validation, as a percentage
    estimate_pj: float  # of the whole, by the energy table


def tried(options: dict, design: Design, train: Dataset, validation: Dataset) -> Iterator[Tried]:
    """As fitted, and with a narrower classifier."""
    narrow = Task(
        x=design.features(design.scaling.codes(train.x)),
        y=np.array([design.labels.index(label) for label in train.labels]),
        classes=2,
        word=design.classifier.word,
        kernel="poly",
        penalty=PENALTY,
        operand_bits=FEWER_OPERAND_BITS,
    )
    for each in (design, design.replace(stages=(design.stages[0], train_svm(narrow)))):
        cost = design_cost(each, energy_table(), each.scaling.codes(validation.x[::50]))
        yield Tried(
            f"{options | {'operand_bits': each.classifier.operands.word.bits}}",
            each,
            100 * evolith.score(each, validation).accuracy,
            cost.energy_pj(train.samples + each.latency, 0),
        )


def compare(default: Tried, references: list[Tried], evolved: list[Tried], test: Dataset) -> None:
    """Only designs that validation has chosen meet the test data."""
    by_options = {each.options: each for each in (default, *references, *evolved)}

    @cache
    def measured(options: str) -> tuple[float, float, float]:
        design = by_options[options].design
        accuracy = 100 * evolith.score(design, test).accuracy
        return accuracy, features_nj(design, test), whole_nj(design, test)

    def shown(what: str, chosen: Tried) -> tuple[float, float]:
        accuracy, features, whole = measured(chosen.options)
        print(f"  {what}: {chosen.options}")
        show(f"{what}, accuracy in validation", chosen.accuracy, "%")
        show(f"{what}, accuracy", accuracy, "%")
        show(f"{what}, energy of the features", features, "nJ")
        show(f"{what}, energy of the whole", whole, "nJ")
        return features, whole

    shown("dwt-pca by default", default)
    for points in POINTS_LOST:
        energies = []
        for kind, candidates in (("dwt-pca", references), ("GP", evolved)):
            what = f"within {points} points, {kind}"
            enough = [c for c in candidates if round(default.accuracy - c.accuracy, 6) <= points]
            if enough:
                energies.append(shown(what, min(enough, key=lambda c: c.estimate_pj)))
            else:
                print(f"  {what}: none")
        if len(energies) == 2:
            for part, theirs, ours in zip(("features", "whole"), *energies, strict=True):
                show(f"within {points} points, the saving in the {part}", theirs / ours, "times")


def main() -> None:
    train, test = signals.mitbih()
    validation = signals.mitbih_validation(train)

    def candidates(fit, settings: list[dict]) -> list[Tried]:
        return [
            each
            for options in settings
            for each in tried(options, fit(train, penalty=PENALTY, **options), train, validation)
        ]

    references = candidates(ecg_reference, [{}, *REFERENCES])
    compare(references[0], references, candidates(fitted, SEARCHES), test)
