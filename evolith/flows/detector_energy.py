"""The share of size and power that a framed design's detector takes."""

from dataclasses import dataclass

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.excerpts import excerpts
from evolith.flows.clock import DecisionPace
from evolith.hw.triggered import front_verilog
from evolith.model.design import Design
from evolith.model.triggered import Triggered
from evolith.sim.gates import LANES
from evolith.synth import yosys
from evolith.synth.library import Library
from evolith.synth.mapping import map_to_library
from evolith.synth.measure import measure_runs

_SAMPLES = 1024  # of each stretch that are counted, after as many in which the state settles


@dataclass(frozen=True, kw_only=True)
class DetectorEnergy:
    """Of all that comes before the ring: the detector, its waiting triggers, and the scaling."""

    gates: int
    flip_flops: int
    area_um2: float
    energy_pj: float  # for one decision
    ungated_clock_pj: float  # the part of that which is spent between samples
    power_nw: float


def detector_energy(
    design: Design,
    data: Dataset,
    library: Library,
    pace: DecisionPace,
    clock_hz: float,
    *,
    gating: bool,
    glitches: bool,
) -> DetectorEnergy:
    """By the gates that `export` writes, on stretches of the set's runs."""
    model = Triggered(design)
    verilog, front = front_verilog(model, "front"), model.front
    runs = list(map(model.detector.scaling.codes, excerpts(data, LANES, 2 * _SAMPLES)))
    measured = measure_runs(
        map_to_library(verilog, "front", library, gating=gating),
        np.array([front.takes.to_bits(run)[:, 0] for run in runs]),
        np.array([front.gives.to_bits(front.run(run))[:, 0] for run in runs]),
        warm_up=_SAMPLES,
        gap=clock_hz / (pace.rate_hz * pace.hop),
        glitches=glitches,
    )
    power = measured.power.times(pace.hop)
    energy_pj = power.dynamic_pj + power.leakage_nw * 1e3 / pace.rate_hz
    gates, flip_flops = yosys.count_cells(yosys.synthesize(verilog, "front", yosys.SIMPLE_GATES))
    return DetectorEnergy(
        gates=gates,
        flip_flops=flip_flops,
        area_um2=measured.area_um2,
        energy_pj=energy_pj,
        ungated_clock_pj=power.idle_pj,
        power_nw=energy_pj * pace.rate_hz * 1e-3,
    )
