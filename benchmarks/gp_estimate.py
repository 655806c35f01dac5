"""`table_energy_pj` against the gate-level energy, over short GP fits in both forms."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

import evolith
from benchmarks.signals import bonn, mitbih
from benchmarks.table_estimate import show_agreement
from evolith.data.dataset import Dataset
from evolith.flows.energy_table import energy_table
from evolith.model.design import Design
from evolith.synth.estimate import design_cost

DATAPATHS, ENGINES, EXAMPLES = 12, 3, 600
SHORT = {"features": "gp", "holdout": 0, "population": 60, "generations": 80, "penalty": 1}


def designs(count: int, form: str) -> Iterator[tuple[Design, Dataset]]:
    """Behind them is a linear SVM, so that the features take most of the energy."""
    rng, eeg = np.random.default_rng(2), bonn()
    sets = mitbih(EXAMPLES)[0], eeg.subset(np.arange(0, len(eeg), len(eeg) // EXAMPLES))
    most = 8 if form == "fixed" else 3
    for number in range(count):
        data, features = sets[number % 2], int(rng.integers(2, most + 1))
        options = {
            "genes": int(rng.integers(1, most + 1)),
            "gene_depth": int(rng.integers(2, 9 if form == "fixed" else 4)),
            "input_bits": int(rng.integers(5, 11)),
        }
        match number // 2 % 3:
            case 2:
                options |= {"fitness": "information", "genes": features}
            case published:
                options |= {"paper": bool(published), ("components", "bands")[number % 2]: features}
        yield evolith.fit(data, kernel="linear", form=form, seed=number, **SHORT | options), data


def main() -> None:
    """In real time leakage dominates, so the dynamic energy is also judged alone."""
    whole, dynamic = [], []
    for design, data in chain(designs(DATAPATHS, "fixed"), designs(ENGINES, "programmable")):
        found = evolith.energy(design, data)
        cost = design_cost(design, energy_table(), design.scaling.codes(data.x), idles=True)
        whole.append((found.table_energy_pj, found.energy_pj))
        dynamic.append((cost.energy_pj(found.cycles, 0), found.dynamic_pj))
    show_agreement("GP designs in real time", whole)
    show_agreement("GP designs without leakage", dynamic)
