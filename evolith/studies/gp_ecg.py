"""GP features for arrhythmia, record by record: Fig. 11 and Table 5 of the GP paper.

It also takes the paper's own measure of cost, the features' cycles on an MSP430.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from evolith.boards.msp430 import chip
from evolith.data.dataset import Dataset
from evolith.data.split import Split
from evolith.data.timeline import Timeline
from evolith.errors import InputError
from evolith.flows.msp430 import msp430_energy
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.search.fit import fit
from evolith.studies.experiment import Listed
from evolith.studies.folder import Row
from evolith.studies.genes import SHAPES, GeneGrid, Primitives, scored
from evolith.studies.inputs import mitbih

CYCLES = "cycles"
REFERENCE, SEARCHED = "dwt-pca", "gp by cycles"
_GENES, _MOST_POPULATION, _MOST_GENERATIONS = 20, 100, 300
_POSITIVE, _FEWEST_BEATS = "abnormal", 5


class GpEcg(GeneGrid):
    name = "gp-ecg"
    quick: ClassVar = {
        "records": ("106", "200", "213"),
        "sets": ("mul", "sqrt+log"),
        "set_genes": 5,
        "set_depth": 3,
        "genes": (1, 10),
        "depths": 2,
        "repeats": 1,
        "population": 30,
        "generations": 10,
    }

    cycles: bool = Field(default_factory=lambda: not chip.missing_tools())
    records: Listed[str] = ()  # none stands for all that have both classes in both halves
    primitives: Primitives = "mul"

    @field_validator("cycles")
    @classmethod
    def _has_tools(cls, cycles: bool) -> bool:
        if cycles:
            chip.require_tools()
        return cycles

    def datasets(self) -> dict[str, Dataset]:
        usable = {name: beats for name, beats in mitbih(self.records).items() if _has_both(beats)}
        if lacking := [name for name in self.records if name not in usable]:
            raise InputError(
                f"record {lacking[0]} lacks {_FEWEST_BEATS} beats of a class in one half"
            )
        return usable

    def points(self) -> Iterator[Row]:
        yield from super().points()
        for features in (REFERENCE, SEARCHED) if self.cycles else ():
            yield {"experiment": CYCLES, "features": features}

    def run(self, data: Dataset, point: Row) -> list[Row]:
        """Train on the first half of the record, and test on the second."""
        train, test = map(data.subset, _halves(data)[:2])
        if point["experiment"] == CYCLES:
            return [self._cycles_row(train, test, point["features"])]
        found = self.fitted(
            train, test, point, reference="dwt-pca", kernel="poly", positive=_POSITIVE
        )
        is_positive = test.required_labels() == _POSITIVE
        detected = int(np.sum(found.alarms["baseline"] & is_positive))
        is_timed = self.cycles and (point["experiment"], point["repeat"]) == (SHAPES, 0)
        rows = []
        for name, margins in found.margins.items():
            # The baseline's threshold moves too, or only the others would gain from test labels.
            alarms = matched(margins, is_positive, detected)
            rows.append(
                {
                    "classifier": name,
                    **scored(found.design, test, found.alarms[name]),
                    **found.features,
                    **(_measured(found.design, test) if is_timed and name == "aware" else {}),
                    "sensitivity": float(alarms[is_positive].mean()),
                    "specificity": float(1 - alarms[~is_positive].mean()),
                    "accuracy": float(np.mean(alarms == is_positive)),
                    "unmatched_accuracy": float(np.mean(found.alarms[name] == is_positive)),
                }
            )
        return rows

    def _cycles_row(self, train: Dataset, test: Dataset, features: str) -> Row:
        """The reference in integers, or genes chosen for what they tell of the class per cycle."""
        options: dict[str, Any] = {"features": REFERENCE, "kernel": "poly", "positive": _POSITIVE}
        if features == SEARCHED:
            options |= {
                "features": "gp",
                "fitness": "information",
                "feature_cost": "cycles",
                "genes": _GENES,
                "population": min(self.population, _MOST_POPULATION),
                "generations": min(self.generations, _MOST_GENERATIONS),
            }
        design = fit(train, model="svm", holdout=0, seed=self.seed_for(0), **options)
        decided = design.classify(design.scaling.codes(test.x))
        return {
            **scored(design, test, decided == design.labels.index(design.positive)),
            "unmatched_accuracy": float(np.mean(decided == test.class_indices(design.labels))),
            **_measured(design, test),
        }


def _halves(beats: Dataset) -> Split:
    later = np.arange(len(beats)) >= len(beats) // 2
    return Split(
        np.flatnonzero(Timeline.of(beats).clear_of(later)), np.flatnonzero(later), "halves"
    )


def _has_both(beats: Dataset) -> bool:
    is_positive, (first, second, _) = beats.required_labels() == _POSITIVE, _halves(beats)
    counts = [np.bincount(is_positive[half], minlength=2) for half in (first, second)]
    return bool(np.min(counts) >= _FEWEST_BEATS)


def matched(margins: Integers, is_positive: NDArray[np.bool_], detected: int) -> NDArray[np.bool_]:
    """The alarms at the highest threshold that finds at least `detected` positives."""
    if not detected:
        return np.zeros(len(margins), bool)
    alarms: NDArray[np.bool_] = margins >= np.sort(margins[is_positive])[-detected]
    return alarms


def _measured(design: Design, test: Dataset) -> Row:
    try:
        return {"feature_cycles": msp430_energy(design, test).feature_cycles}
    except chip.TooLargeError:
        return {"feature_cycles": None}
