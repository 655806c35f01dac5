"""The energy table's estimate of boosted arrays, against the gate-level figure."""

import numpy as np
from scipy.stats import spearmanr
from sklearn.datasets import load_breast_cancer, load_wine

import evolith
from benchmarks.common import pima, show
from evolith.cost.design import design_cost
from evolith.hw.verilog import emit
from evolith.synth.energy_tables import energy_table
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import map_to_library
from evolith.synth.measure import measure_stream

DESIGNS, CLOCK_S = 100, 1e-8


def both_figures(seed: int) -> tuple[float, float]:
    """For a fitted array of a random shape on some real columns. A quarter are programmable."""
    rng = np.random.default_rng(seed)
    x, y = (load_breast_cancer(return_X_y=True), load_wine(return_X_y=True), pima())[seed % 3]
    fixed = seed % 4 > 0
    x = rng.permutation(x, axis=1)[:, : rng.integers(3, 13 if fixed else 7)]
    shape = {
        "trees": rng.integers(2, 17 if fixed else 6),
        "nodes": rng.integers(1, 6),
        "input_bits": rng.integers(3, 11),
        "weight_bits": rng.integers(5, 9),
    }
    design = evolith.fit(x, y, model="boost", paper=seed % 2 == 0, seed=seed, **shape)
    design = design.in_form("fixed" if fixed else None)
    codes, rtl = design.scaling.codes(rng.permutation(x)[:256]), emit(design)
    mapped = map_to_library(rtl.verilog, rtl.name, read_liberty())
    frames, classes = design.takes.to_bits(codes), design.classify(codes)
    power = measure_stream(mapped, frames, classes, latency=rtl.latency).power
    estimate = design_cost(design, energy_table(), codes).energy_pj(1, CLOCK_S)
    return estimate, power.dynamic_pj + power.leakage_nw * CLOCK_S * 1e3


def main() -> None:
    estimates, measured = np.array([both_figures(seed) for seed in range(DESIGNS)]).T
    show("rank correlation", spearmanr(estimates, measured).statistic, least=0.95)
    show("median error", 100 * np.median(abs(estimates / measured - 1)), "%", most=15)
