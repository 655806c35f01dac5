"""What a decision costs with no accelerator, and what a training costs: C on a simulated MSP430."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from evolith.boards.c import host
from evolith.boards.c.trainer import TrainerSource
from evolith.boards.msp430 import chip
from evolith.boards.msp430.profile import profile
from evolith.boards.msp430.replay import replay, require_room
from evolith.data.dataset import Dataset, Floats
from evolith.data.inputs import Data, data_for
from evolith.data.runs import runs_of
from evolith.errors import InputError
from evolith.evo.boost.low_memory import Budget
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.design import Design
from evolith.model.netlist.faults import draw_faults
from evolith.tools import progress

_MOST_EXAMPLES = 64
_MOST_SAMPLES = 2048  # in a row; a power of two, so that every phase of a decimation counts alike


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
    ram_bytes: int  # the input, any state, the buffers and the deepest stack
    multiplier: str
    examples: int
    clang: str
    mspdebug: str


@dataclass(frozen=True, kw_only=True)
class Msp430Energy(Msp430Cost):
    """Cycles are for one decision, and the mean over the examples unless they are the `most`.
    A streaming design decides at every sample, so its examples are samples."""

    per: Literal["decision", "sample"]
    rate_hz: float | None  # of a streaming design's samples
    power_nw: float | None  # at that rate, with nothing for the time asleep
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
    conditions = _conditions(cycle_energy_pj)
    x = _drawn(design, data_for(design, data), np.random.default_rng(seed))
    with progress.task("Simulating the MSP430"):
        cycles, code_bytes, ram_bytes = profile(design, design.scaling.codes(x))
    means = cycles.mean(axis=0).tolist()
    energy_pj = cycle_energy_pj and cycle_energy_pj * sum(means)
    rate_hz = design.framing.rate_hz if design.has_state and design.framing else None
    return Msp430Energy(
        per="sample" if design.has_state else "decision",
        rate_hz=rate_hz,
        power_nw=energy_pj * rate_hz / 1000 if energy_pj and rate_hz else None,
        cycles=sum(means),
        most_cycles=int(cycles.sum(axis=1).max()),
        feature_cycles=math.fsum(means[:-1]),
        stages=[
            StageCycles(stage=stage.summary(), cycles=mean)
            for stage, mean in zip(design.stages, means, strict=True)
        ],
        energy_pj=energy_pj,
        code_bytes=code_bytes,
        ram_bytes=ram_bytes,
        examples=len(x),
        excluded=design.excluded(),
        **conditions,
    )


def _drawn(design: Design, data: Dataset, rng: np.random.Generator) -> Floats:
    """Some examples; or a stretch of a run, which is likelier the longer the run."""
    if not design.has_state:
        return data.x[rng.permutation(len(data.x))[:_MOST_EXAMPLES]]
    runs = runs_of(data)
    samples = runs.samples[int(rng.choice(runs.run))]
    first = rng.integers(max(len(samples) - _MOST_SAMPLES, 0), endpoint=True)
    return samples[first : first + _MOST_SAMPLES]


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
    if design.has_state:
        raise InputError("--trainer replays separate examples, and a streaming design takes runs")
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
