"""What a decision costs with no accelerator: the design's C, on a simulated MSP430."""

import math
from dataclasses import dataclass

import numpy as np

from evolith.boards.msp430 import chip
from evolith.boards.msp430.profile import profile
from evolith.errors import InputError
from evolith.flows.inputs import Data, data_for
from evolith.model.design import Design
from evolith.tools import progress

_MOST_EXAMPLES = 64


@dataclass(frozen=True, kw_only=True)
class StageCycles:
    stage: str
    cycles: float


@dataclass(frozen=True, kw_only=True)
class Msp430Energy:
    """Cycles are for one decision, and the mean over the examples unless they are the `most`."""

    cycles: float
    most_cycles: int
    feature_cycles: float  # of every stage before the classifier
    stages: list[StageCycles]
    energy_pj: float | None  # if the energy of a cycle was given
    cycle_energy_pj: float | None
    code_bytes: int  # constants included
    ram_bytes: int  # the input, the buffers and the deepest stack
    multiplier: str
    examples: int
    clang: str
    mspdebug: str
    excluded: list[str]


def msp430_energy(
    design: Design, data: Data, *, cycle_energy_pj: float | None = None, seed: int = 0
) -> Msp430Energy:
    """`CheckError` if the chip's results are not the model's."""
    if cycle_energy_pj is not None and not 0 < cycle_energy_pj < math.inf:
        raise InputError("the energy of a cycle must be above 0 J")
    versions, x = chip.versions(), data_for(design, data).x
    rows = np.random.default_rng(seed).permutation(len(x))[:_MOST_EXAMPLES]
    with progress.task("Simulating the MSP430"):
        cycles, code_bytes, ram_bytes = profile(design, design.scaling.codes(x[rows]))
    means = cycles.mean(axis=0).tolist()
    return Msp430Energy(
        cycles=sum(means),
        most_cycles=int(cycles.sum(axis=1).max()),
        feature_cycles=sum(means[:-1]),
        stages=[
            StageCycles(stage=stage.summary(), cycles=mean)
            for stage, mean in zip(design.stages, means, strict=True)
        ],
        energy_pj=cycle_energy_pj and cycle_energy_pj * sum(means),
        cycle_energy_pj=cycle_energy_pj,
        code_bytes=code_bytes,
        ram_bytes=ram_bytes,
        multiplier=chip.MULTIPLIER,
        examples=len(rows),
        clang=versions["clang"],
        mspdebug=versions["mspdebug"],
        excluded=design.excluded(),
    )
