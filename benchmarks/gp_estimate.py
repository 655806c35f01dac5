"""`table_energy_pj` against the gate-level energy, over short GP fits in both forms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np

import evolith
from benchmarks.agreement import DESIGNS, Case, judge
from benchmarks.signals import daphnet, mitbih
from evolith.data.dataset import Dataset

EXAMPLES = 256
SHORT = {"features": "gp", "holdout": 0, "population": 40, "generations": 30}
# A small classifier, so that the features take most of the energy.
CLASSIFIER = {"kernel": "linear", "penalty": 1, "operand_bits": 4}


def designs(sets: Sequence[Dataset]) -> Iterator[Case]:
    """One in eleven is an engine, since those are slow to synthesize."""
    for seed in count():
        rng, data, fixed = np.random.default_rng(seed), sets[seed % len(sets)], seed % 11 < 10
        data = data.subset(np.arange(0, len(data), len(data) // EXAMPLES))
        features = int(rng.integers(2, 5 if fixed else 3))
        options = {
            "genes": int(rng.integers(1, 6 if fixed else 3)),
            "gene_depth": int(rng.integers(2, 7 if fixed else 4)),
            "input_bits": int(rng.integers(4, 9)),
            "form": "fixed" if fixed else "programmable",
        }
        if seed % 3 == 2:
            options |= {"fitness": "information", "genes": features}
        else:
            reference = "bands" if data.samples > 2 * data.rate_hz else "components"
            options |= {"paper": seed % 3 == 1, reference: features}
        yield evolith.fit(data, seed=seed, **SHORT | CLASSIFIER | options), data


def recordings() -> list[Dataset]:
    gait = daphnet()
    one_axis = replace(gait, x=gait.x[:, :1], columns=gait.columns[:1], units=gait.units[:1])
    return [mitbih(EXAMPLES)[0], one_axis]


def main() -> None:
    judge("GP designs", islice(designs(recordings()), DESIGNS))
