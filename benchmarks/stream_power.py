"""Streaming designs and window buffers: the table and OpenSTA against the gates."""

import numpy as np

import evolith
from benchmarks.common import data_path, show
from benchmarks.opensta import opensta
from evolith.cost.buffer import window_buffer
from evolith.cost.estimated import estimated
from evolith.data.dataset import Dataset
from evolith.data.excerpts import excerpts
from evolith.flows.buffer import estimated_buffer, synthesized_buffer
from evolith.flows.front import design_at, front_of
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.sim.gates import LANES
from evolith.synth.energy_tables import energy_table
from evolith.synth.liberty import DEFAULT_LIBERTY, read_liberty
from evolith.synth.mapping import map_to_library
from evolith.synth.measure import measure_runs
from evolith.synth.timing import analyse


def by_opensta(design: Design, data: Dataset) -> float:
    """A streaming design's power in nW, without glitches, on other stretches than `energy`'s."""
    assert data.rate_hz
    rtl, warm_up = emit(design), max(design.settling_samples, 256)
    mapped = map_to_library(rtl.verilog, rtl.name, read_liberty())
    runs = [design.scaling.codes(run) for run in excerpts(data, LANES, warm_up + 1024, seed=1)]
    samples = np.array([design.takes.to_bits(run)[:, 0] for run in runs])
    gives = design.classifier.gives
    results = np.array([gives.to_bits(design.classify(run)[:, None])[:, 0] for run in runs])
    activity = measure_runs(mapped, samples, results, warm_up=warm_up, glitches=False).activity
    theirs = opensta(mapped, activity, DEFAULT_LIBERTY)
    # OpenSTA charges no net that a port drives, and the clock is one.
    clock_pf = analyse(mapped).load_pf[mapped.netlist.inputs["clk"][0]]
    sample_pj = theirs.switching_pj + theirs.internal_pj + clock_pf * mapped.library.voltage_v**2
    return sample_pj * data.rate_hz * 1e-3 + theirs.leakage_nw


def apart(what: str, ours: float, reference: float) -> None:
    show(f"{what}, {ours:.6g} against {reference:.6g}", 100 * (ours / reference - 1), "%")


def streaming(name: str, design: Design, data: Dataset) -> None:
    calm = evolith.energy(design, data, glitches=False)
    apart(f"{name}: nW by the gates and by OpenSTA", calm.power_nw, by_opensta(design, data))
    for number in range(1, len(front_of(design).points) + 1):
        point = design_at(design, number)
        found, guess = evolith.energy(point, data), estimated(point, data, energy_table())
        what = f"{name}, {found.gates} gates: nW by the table and by the gates"
        apart(what, guess.power_nw or 0, found.power_nw)


def buffer(design: Design, data: Dataset) -> None:
    assert data.decisions_hz
    ring = window_buffer(design, data.hop)
    cycles = ring.hop * ring.clocks_per_sample(emit(design).longest_latency)
    prices = (
        estimated_buffer(ring, energy_table()),
        synthesized_buffer(ring, design, read_liberty(), data),
    )
    figures = {
        "gates": [price.gates for price in prices],
        "flip-flops": [price.flip_flops for price in prices],
        "µm²": [price.cost.area_um2 for price in prices],
        "pJ": [price.cost.energy_pj(cycles, 1 / data.decisions_hz) for price in prices],
    }
    for unit, pair in figures.items():
        apart(f"a buffer of {ring.bits} bits: {unit} by the table and by synthesis", *pair)


def main() -> None:
    gait = evolith.windows(
        data_path("daphnet"),
        window="4s",
        hop="0.5s",
        channels=["ankle_x", "ankle_y", "ankle_z"],
        map={1: "none", 2: "freeze"},
    )
    bonn = evolith.windows(data_path("bonn"), window="3s", map={"S": "seizure", "*": "other"})
    for name, data in (("Daphnet", gait), ("Bonn", bonn)):
        streaming(name, evolith.fit(data, features="stream"), data)
    buffer(evolith.fit(gait, features="bands", model="svm"), gait)
