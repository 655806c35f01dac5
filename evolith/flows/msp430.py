"""What a decision costs with no accelerator, and what a training costs: C on a simulated MSP430."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from evolith.boards.c import host
from evolith.boards.c.trainer import TrainerSource
from evolith.boards.msp430 import chip
from evolith.boards.msp430.profile import profile
from evolith.boards.msp430.replay import replay, require_room
from evolith.data.inputs import Data, data_for
from evolith.errors import InputError
from evolith.evo.boost.low_memory import Budget
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.design import Design
from evolith.model.netlist.faults import draw_faults
from evolith.tools import progress

_MOST_EXAMPLES = 64


@dataclass(frozen=True, kw_only=True)
class StageCycles:
    stage: str
    cycles: float


@dataclass(frozen=True, kw_only=True)
class Msp430Cost:
    cycles: float
    energy_pj: float | None  # if the energy of a cycle was given
    cycle_energy_pj: float | None
    code_bytes: int  # constants included
    ram_bytes: int  # the input, the buffers and the deepest stack
    multiplier: str
    examples: int
    clang: str
    mspdebug: str


@dataclass(frozen=True, kw_only=True)
class Msp430Energy(Msp430Cost):
    """Cycles are for one decision, and the mean over the examples unless they are the `most`."""

    most_cycles: int
    feature_cycles: float  # of every stage before the classifier
    stages: list[StageCycles]
    excluded: list[str]


@dataclass(frozen=True, kw_only=True)
class Msp430Training(Msp430Cost):
    """Cycles are for all the rounds. They and the code include a stand-in for the device."""

    summary: str
    fault_rate: float
    writes: int  # of registers, each as on the host


def msp430_energy(
    design: Design, data: Data, *, cycle_energy_pj: float | None = None, seed: int = 0
) -> Msp430Energy:
    """`CheckError` if the chip's results are not the model's."""
    conditions, x = _conditions(cycle_energy_pj), data_for(design, data).x
    rows = np.random.default_rng(seed).permutation(len(x))[:_MOST_EXAMPLES]
    with progress.task("Simulating the MSP430"):
        cycles, code_bytes, ram_bytes = profile(design, design.scaling.codes(x[rows]))
    means = cycles.mean(axis=0).tolist()
    return Msp430Energy(
        cycles=sum(means),
        most_cycles=int(cycles.sum(axis=1).max()),
        feature_cycles=math.fsum(means[:-1]),
        stages=[
            StageCycles(stage=stage.summary(), cycles=mean)
            for stage, mean in zip(design.stages, means, strict=True)
        ],
        energy_pj=cycle_energy_pj and cycle_energy_pj * sum(means),
        code_bytes=code_bytes,
        ram_bytes=ram_bytes,
        examples=len(rows),
        excluded=design.excluded(),
        **conditions,
    )


def msp430_training(
    design: Design,
    data: Data,
    *,
    budget: Budget | None = None,
    fault_rate: float = 0.03,
    cycle_energy_pj: float | None = None,
    seed: int = 0,
) -> Msp430Training:
    """The C trainer trains one faulty chip in the gate simulator, and the MSP430 then runs on
    the recording of that. `CheckError` if it decides anything otherwise. `data` needs no labels."""
    if not 0 <= fault_rate <= 1:
        raise InputError(f"the rate {fault_rate:g} is no fraction from 0 to 1; 3 % is 0.03")
    source, conditions = TrainerSource(design, budget), _conditions(cycle_energy_pj)
    codes = design.scaling.codes(data_for(design, data).x)
    host.compiler()  # these two refuse before the long work does
    require_room(source)
    circuit = CircuitUnderTest.of(design)
    with circuit.device() as device, progress.task("Training a faulty chip"):
        device.inject(draw_faults(circuit.exposed, fault_rate, np.random.default_rng(seed)))
        exchange = host.train(source, device, codes, seed)
    with progress.task("Simulating the MSP430"):
        cost = replay(source, exchange)
    return Msp430Training(
        **asdict(cost),
        energy_pj=cycle_energy_pj and cycle_energy_pj * cost.cycles,
        summary=source.array.summary(),
        fault_rate=fault_rate,
        writes=len(exchange.writes),
        **conditions,
    )


def _conditions(cycle_energy_pj: float | None) -> dict[str, Any]:
    if cycle_energy_pj is not None and not 0 < cycle_energy_pj < math.inf:
        raise InputError("the energy of a cycle must be above 0 J")
    return {"cycle_energy_pj": cycle_energy_pj, "multiplier": chip.MULTIPLIER, **chip.versions()}
