"""`table_energy_pj` against the gate-level energy, for small SVMs with each kernel."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np

import evolith
from benchmarks.agreement import DESIGNS, Case, judge
from benchmarks.common import Table, pima, thyroid

EXAMPLES = 256


def machines(tables: Sequence[Table]) -> Iterator[Case]:
    for seed in count():
        rng, (x, y) = np.random.default_rng(seed), tables[seed % len(tables)]
        kernel = ("linear", "poly", "rbf")[seed % 3]
        rows = rng.permutation(len(x))[:EXAMPLES]
        x = rng.permutation(x[rows], axis=1)[:, : rng.integers(2, 9 if kernel == "linear" else 5)]
        options = {
            "input_bits": int(rng.integers(4, 11)),
            "operand_bits": int(rng.integers(3, 9)),
            "support_vectors": int(rng.integers(3, 17)) if kernel == "rbf" else None,
        }
        design = evolith.fit(x, y[rows], model="svm", kernel=kernel, penalty=1, **options)
        yield design, x


def main() -> None:
    x, y = thyroid("train")
    judge("SVMs", islice(machines([pima(), (x[:, 16:], y)]), DESIGNS))
