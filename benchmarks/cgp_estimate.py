"""`table_energy_pj` against the gate-level energy, over the fronts of short CGP fits."""

from collections.abc import Iterator

import numpy as np

import evolith
from benchmarks.common import pima, thyroid
from benchmarks.signals import daphnet, mitbih
from benchmarks.table_estimate import judge
from evolith.data.dataset import Dataset
from evolith.flows.front import design_at, front_of
from evolith.model.design import Design

SHORT = {"model": "cgp", "holdout": 0, "restarts": 2, "generations": 1000}


def fronts(data: Dataset, seeds: int) -> Iterator[tuple[Design, Dataset]]:
    for seed in range(seeds):
        design = evolith.fit(data, seed=seed, input_bits=(8, 6, 10)[seed % 3], **SHORT)
        for number in range(1, len(front_of(design).points) + 1):
            yield design_at(design, number), data


def main() -> None:
    gait = daphnet()
    recordings = gait.subset(np.arange(0, len(gait), 4)), mitbih(1500)[0]
    tables = Dataset.from_arrays(*pima()), Dataset.from_arrays(*thyroid("train"))
    for name, sets in (("CGP accelerators", recordings), ("CGP designs on tables", tables)):
        judge(name, [case for data in sets for case in fronts(data, 3)])
