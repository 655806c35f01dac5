"""The GP paper's own measure of cost, for gp-ecg: the features' cycles on an MSP430."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from evolith.boards.msp430 import chip
from evolith.data.dataset import Dataset
from evolith.flows.msp430 import msp430_energy
from evolith.model.design import Design
from evolith.search.fit import fit
from evolith.studies.folder import Row
from evolith.studies.genes import GeneGrid, scored

CYCLES = "cycles"
REFERENCE, SEARCHED = "dwt-pca", "gp by cycles"
_GENES, _MOST_POPULATION, _MOST_GENERATIONS = 20, 100, 300


class CycleGrid(GeneGrid):
    cycles: bool = Field(default_factory=lambda: not chip.missing_tools())

    @field_validator("cycles")
    @classmethod
    def _has_tools(cls, cycles: bool) -> bool:
        if cycles:
            chip.require_tools()
        return cycles


def points(size: CycleGrid) -> Iterator[Row]:
    for features in (REFERENCE, SEARCHED) if size.cycles else ():
        yield {"experiment": CYCLES, "features": features}


def run(size: CycleGrid, train: Dataset, test: Dataset, point: Row, **options: Any) -> Row:
    """The reference in integers, or genes chosen for what they tell of the class per cycle."""
    if point["features"] == REFERENCE:
        options["features"] = REFERENCE
    else:
        options |= {
            "features": "gp",
            "fitness": "information",
            "feature_cost": "cycles",
            "genes": _GENES,
            "population": min(size.population, _MOST_POPULATION),
            "generations": min(size.generations, _MOST_GENERATIONS),
        }
    design = fit(train, model="svm", holdout=0, seed=size.seed_for(0), **options)
    decided = design.classify(design.scaling.codes(test.x))
    return {
        **scored(design, test, decided == design.labels.index(design.positive)),
        "unmatched_accuracy": float(np.mean(decided == test.class_indices(design.labels))),
        **measured(design, test),
    }


def measured(design: Design, test: Dataset) -> Row:
    try:
        return {"feature_cycles": msp430_energy(design, test).feature_cycles}
    except chip.TooLargeError:
        return {"feature_cycles": None}
