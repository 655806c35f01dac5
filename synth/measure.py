"""Size, speed and energy of a mapped circuit under a stimulus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evolith.model.port import Bits, Integers
from evolith.sim.activity import Activity, run_activity, stream_activity, vector_activity
from evolith.sim.glitches import Ticks
from evolith.sim.one_run import OneRun
from evolith.synth.mapping import Mapped
from evolith.synth.power import Power, power_of, with_clocks
from evolith.synth.timing import Timing, analyse

TICK_NS = 0.01  # the resolution of glitch simulation, and a tenth of it for faster cells


@dataclass(frozen=True, kw_only=True)
class Measurement:
    power: Power
    activity: Activity  # of each net of the `Mapped`, the clock and the gated clocks among them
    cycles: float  # of the clock, for one decision or vector, apart from the idle ones
    area_um2: float
    critical_path_ns: float


def measure_vectors(
    mapped: Mapped, stimulus: Mapping[str, Bits], *, warm_up: int = 2, glitches: bool = True
) -> Measurement:
    """Any component, clocked or not, given a vector each clock: vectors × bits for each port.

    Inputs without a stimulus stay low. A pipeline needs its depth more `warm_up` clocks.
    """
    timing = analyse(mapped)
    delays = _delays(timing) if glitches else None
    activity = vector_activity(mapped.netlist, stimulus, warm_up=warm_up, delays=delays)
    return _measurement(mapped, timing, activity)


def measure_stream(
    mapped: Mapped,
    frames: Bits,
    classes: Integers,
    *,
    latency: int,
    gaps: Sequence[float] | None = None,
    glitches: bool = True,
    timing: Timing | None = None,
) -> Measurement:
    """A classifier, whose results must be `classes`. `stream_activity` explains the rest."""
    timing = timing or analyse(mapped)
    delays = _delays(timing) if glitches else None
    activity = stream_activity(
        mapped.netlist, frames, classes, latency=latency, gaps=gaps, delays=delays
    )
    return _measurement(mapped, timing, activity)


def measure_runs(
    mapped: Mapped,
    samples: Bits,
    results: Bits,
    *,
    warm_up: int,
    gap: float = 0,
    glitches: bool = True,
    timing: Timing | None = None,
) -> Measurement:
    """A circuit with state, for one of its results. `run_activity` explains the arguments."""
    timing = timing or analyse(mapped)
    delays = _delays(timing) if glitches else None
    activity = run_activity(
        mapped.netlist, samples, results, warm_up=warm_up, delays=delays, gap=gap
    )
    return _measurement(mapped, timing, activity)


def measure_one_run(mapped: Mapped, run: OneRun, start: int, *, glitches: bool) -> Measurement:
    """For one clock of the run, from the clock `start` on."""
    timing = analyse(mapped)
    return _measurement(mapped, timing, run.activity(start, _delays(timing) if glitches else None))


def _delays(timing: Timing) -> Ticks:
    delays_ns = np.maximum(timing.delay_ns, 0)
    is_fast = delays_ns.sum() < 5 * TICK_NS * np.count_nonzero(delays_ns)
    return np.rint(delays_ns / (TICK_NS / 10 if is_fast else TICK_NS)).astype(np.int64)


def _measurement(mapped: Mapped, timing: Timing, activity: Activity) -> Measurement:
    activity = with_clocks(mapped, activity)
    return Measurement(
        power=power_of(mapped, timing, activity),
        activity=activity,
        cycles=activity.cycles,
        area_um2=mapped.area_um2,
        critical_path_ns=timing.critical_path_ns,
    )
