"""`table_energy_pj` against the gate-level energy, over the fronts of short CGP fits."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np

import evolith
from benchmarks.agreement import DESIGNS, Case, judge
from benchmarks.common import pima, thyroid
from benchmarks.signals import daphnet, mitbih
from evolith.data.dataset import Dataset
from evolith.flows.front import design_at, front_of

SHORT = {"model": "cgp", "holdout": 0, "budgets": 5, "restarts": 2, "generations": 300}
EXAMPLES = 600


def fronts(sets: Sequence[Dataset]) -> Iterator[Case]:
    """Single detectors and committees, by both methods."""
    for seed in count():
        data, bits = sets[seed % len(sets)], (8, 6, 10)[seed % 3]
        data = data.subset(np.arange(0, len(data), max(len(data) // EXAMPLES, 1)))
        design = evolith.fit(data, seed=seed, input_bits=bits, paper=seed % 5 == 4, **SHORT)
        for number in range(1, len(front_of(design).points) + 1):
            yield design_at(design, number), data


def main() -> None:
    judge("CGP accelerators", islice(fronts([daphnet(), mitbih(EXAMPLES)[0]]), DESIGNS))
    tables = [Dataset.from_arrays(*table) for table in (pima(), thyroid("train"))]
    judge("CGP designs on tables", islice(fronts(tables), DESIGNS))
