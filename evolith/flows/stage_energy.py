"""The energy of a design's feature stages, apart from its classifier."""

import numpy as np

from evolith.data.inputs import Data, data_for
from evolith.errors import InputError
from evolith.hw.circuit import latencies_of
from evolith.hw.features import CHECKED_BITS, Features
from evolith.hw.verilog import convert
from evolith.model.design import Design
from evolith.sim.gates import LANES
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import map_to_library
from evolith.synth.measure import Measurement, measure_stream
from evolith.tools.files import AnyPaths


def feature_energy(
    design: Design,
    data: Data,
    *,
    liberty: AnyPaths | None = None,
    gating: bool = True,
    glitches: bool = True,
    seed: int = 0,
) -> Measurement:
    """For one example, with the input register, and with the features taken as soon as ready."""
    if design.has_state:
        raise InputError(
            "a streaming design's features are its state, which has no energy for one example; "
            "`energy` measures the whole circuit"
        )
    if len(design.stages) < 2:
        raise InputError("this design has no feature stage")
    x = data_for(design, data).x
    codes = design.scaling.codes(x[np.random.default_rng(seed).permutation(len(x))[: 2 * LANES]])
    top = Features(design, "features")
    verilog, library, beats = convert(top, top.name), read_liberty(liberty), design.takes.samples
    mapped = map_to_library(verilog, top.name, library, gating=gating, frame_beats=beats)
    checked = design.stages[-2].gives.to_bits(design.features(codes))[:, 0, :CHECKED_BITS]
    return measure_stream(
        mapped,
        design.takes.to_bits(codes),
        checked @ (1 << np.arange(checked.shape[1])),
        latency=1 + sum(latencies_of(top.circuits)),
        glitches=glitches,
    )
