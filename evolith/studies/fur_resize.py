"""An array that changes its size as it evolves: Tables 3 and 4 of the FUR paper."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from evolith.data.dataset import Dataset
from evolith.evo.fur.resize import SCHEMES, Scheme, resized
from evolith.evo.fur.strategy import evolve
from evolith.evo.individual import Individual
from evolith.studies.arrays import Arena, trivial_accuracy
from evolith.studies.experiment import Count, Experiment, Several
from evolith.studies.folder import Row
from evolith.studies.inputs import fold, tables

SEQUENCES = {"gradual": (*range(10, 0, -1), *range(2, 11)), "radical": (10, 4, 2, 5, 10)}


class FurResize(Experiment):
    name = "fur-resize"
    quick: ClassVar = {"gradual_runs": 4, "radical_runs": 4, "generations": 1000}

    data: Several[str] = ("pima", "thyroid")
    schemes: Several[Scheme] = SCHEMES
    gradual_runs: Count = 96
    radical_runs: Count = 32
    generations: Count = 50_000  # between two changes
    units: Annotated[Count, Field(le=64)] = 4
    folds: int = Field(default=12, ge=2)

    def datasets(self) -> dict[str, Dataset]:
        return tables(self.data)

    def points(self) -> Iterator[Row]:
        for sequence, runs in zip(SEQUENCES, (self.gradual_runs, self.radical_runs), strict=True):
            for number, scheme in product(range(runs), self.schemes):
                yield {"sequence": sequence, "run": number, "scheme": scheme}

    def run(self, data: Dataset, point: Row) -> list[Row]:
        """The seeds leave out the scheme, so all schemes start from the same evolved array."""
        split = fold(data, self.folds, point["run"], self.seed)
        arena, rng = Arena(data, split), np.random.default_rng(self.seed_for(point["run"]))
        x, y = arena.x[split.train], arena.y[split.train]
        decades = (n * 10**power for power in range(len(str(self.generations))) for n in (1, 2, 5))
        checkpoints = [0, *(n for n in decades if n < self.generations), self.generations]

        def observe(parent: Individual) -> dict[str, float]:
            fired = arena.ladders.stage(parent.genes).fired(arena.x)
            right = fired[split.test].sum(axis=2).argmax(axis=1) == arena.y[split.test]
            return {"test": float(right.mean()), "silent": float(np.mean(~fired.any(axis=0)))}

        found, parent = [], None
        for step, rows in enumerate(SEQUENCES[point["sequence"]]):
            toolbox = arena.toolbox(rows, self.units, self.seed_for(point["run"], 1 + step))
            if parent is None:
                parent = toolbox.individual()
            else:
                evolved = arena.ladders.stage(parent.genes)
                changed = resized(evolved, rows, point["scheme"], x, y, rng)
                parent = Individual(arena.ladders.genes(changed))
            found += [
                {"step": step, "rows": rows, "generation": entry["generation"]}
                | {"training": entry["fitness"], "test": entry["test"], "silent": entry["silent"]}
                for entry in evolve(toolbox, parent, checkpoints, observe)
            ]
        trivial = trivial_accuracy(data, split.test)
        return [row | {"trivial": trivial} for row in found]
