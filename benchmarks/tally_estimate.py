"""`table_energy_pj` against the gate-level energy, for tallies of many sizes."""

from sklearn.datasets import load_iris, load_wine

import evolith
from benchmarks.common import pima, thyroid
from benchmarks.table_estimate import judge
from evolith.data.dataset import Dataset


def main() -> None:
    tables = pima(), thyroid("train"), load_wine(return_X_y=True), load_iris(return_X_y=True)
    sets = [Dataset.from_arrays(*table) for table in tables]
    cases = [
        (evolith.fit(data, model="tally", size=size, input_bits=bits, generations=15), data)
        for data in sets
        for size, bits in ((15, 8), (30, 4), (50, 8), (80, 6), (130, 8), (200, 5))
    ]
    judge("tallies", cases)
