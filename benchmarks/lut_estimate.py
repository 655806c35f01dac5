"""`table_energy_pj` against the gate-level energy, for networks of look-up tables."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np
from sklearn.datasets import load_iris

import evolith
from benchmarks.agreement import Case, judge
from benchmarks.common import Table, pima, thyroid

DESIGNS, EXAMPLES = 24, 768


def networks(tables: Sequence[Table]) -> Iterator[Case]:
    """Of every width. One in four is programmable, and one in five has pipeline registers."""
    for seed in count():
        rng, (x, y) = np.random.default_rng(seed), tables[seed % len(tables)]
        x, y, width = x[:EXAMPLES], y[:EXAMPLES], int(rng.choice([2, 3, 3, 4, 4, 5, 6, 6]))
        is_programmable = seed % 4 == 3
        design = evolith.fit(
            evolith.Dataset.from_arrays(x, y),
            model="lut",
            tables=int(rng.integers(12, 30 if is_programmable else 100)),
            table_inputs=width,
            pipeline=int(rng.integers(1, 4)) * (seed % 5 == 4),
            noise=0.25,
            generations=12,
            seed=seed,
        )
        yield design.in_form("programmable" if is_programmable else "fixed"), x


def main() -> None:
    tables = pima(), thyroid("train"), load_iris(return_X_y=True)
    judge("networks of look-up tables", islice(networks(tables), DESIGNS))
