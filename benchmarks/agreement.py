"""How well the energy table's estimate agrees with the gate-level figure.

Every constant of an estimate was set on wine, breast cancer, digits and Bonn. The benchmarks judge
it on other data.
"""

from collections.abc import Iterable

import numpy as np
from scipy.stats import spearmanr

import evolith
from benchmarks.common import show
from evolith.cost.design import design_cost
from evolith.data.inputs import Data, data_for
from evolith.model.design import Design
from evolith.synth.energy_tables import energy_table

DESIGNS = 100
Case = tuple[Design, Data]


def judge(name: str, cases: Iterable[Case]) -> None:
    """At a recording's rate leakage can hide the rest, so the dynamic energy is judged too."""
    whole, dynamic = [], []
    for design, data in cases:
        found, examples = evolith.energy(design, data), data_for(design, data)
        whole.append((found.table_energy_pj, found.energy_pj))
        if examples.decisions_hz:
            codes = design.scaling.codes(np.random.default_rng(0).permutation(examples.x)[:128])
            waits = min(examples.hop or examples.samples, examples.samples) * bool(
                found.idle_cycles
            )
            cost = design_cost(design, energy_table(), codes, waits=waits)
            dynamic.append((cost.energy_pj(found.cycles + found.idle_cycles, 0), found.dynamic_pj))
    show_agreement(name, whole)
    if dynamic:
        show_agreement(f"{name} without leakage", dynamic)


def show_agreement(name: str, pairs: list[tuple[float, float]]) -> None:
    estimated, measured = np.array(pairs, float).T
    errors = 100 * np.abs(estimated / measured - 1)
    print(f"  {len(pairs)} {name}, from {measured.min():.3g} to {measured.max():.3g} pJ")
    show(f"{name}, rank correlation", spearmanr(estimated, measured).statistic, least=0.95)
    show(f"{name}, median error", np.median(errors), "%", most=15)
    show(f"{name}, 90th percentile of the error", np.percentile(errors, 90), "%")
