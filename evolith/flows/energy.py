"""What one decision costs: synthesize the design, and run the user's data through the gates."""

from dataclasses import dataclass
from math import isclose
from typing import NamedTuple

import numpy as np

from evolith.cost.buffer import buffer_needed
from evolith.cost.design import design_cost
from evolith.cost.energy_table import DEFAULT_CLOCK_HZ
from evolith.cost.table_file import read_table
from evolith.data.dataset import Dataset
from evolith.data.excerpts import excerpts
from evolith.data.inputs import Data, data_for
from evolith.errors import BudgetError, InputError
from evolith.flows.buffer import (
    SMALL_BUFFER_BITS,
    BufferEnergy,
    estimated_buffer,
    synthesized_buffer,
)
from evolith.hw.verilog import Rtl, emit
from evolith.model.bounds import Form
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.sim.gates import LANES
from evolith.synth import yosys
from evolith.synth.energy_tables import table_on_demand
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import Mapped, map_design
from evolith.synth.measure import Measurement, measure_runs, measure_stream
from evolith.synth.timing import Timing, analyse, round_clock_hz
from evolith.tools import programs, progress
from evolith.tools.files import AnyPath

_MOST_BEATS, _FEWEST_EXAMPLES = 2**14, 128
_ESTIMATED = 512  # examples, from which the estimate takes its activities
_COUNTED, _LEAST_WARM_UP, _MOST_WARM_UP = 1024, 256, 2**14  # samples of each stretch of a run
_ESTIMATED_STEP = 4  # the estimate sees one in so many stretches


@dataclass(frozen=True, kw_only=True)
class Energy:
    """Before layout. Energies are for one decision, and `energy_pj` is the sum of the next four.

    A streaming design's decision is one hop of the set's windows. `power_nw` and the totals
    include the window buffer, and every other figure is of the module `classifier` alone.
    """

    energy_pj: float
    switching_pj: float
    internal_pj: float
    clock_pj: float
    leakage_pj: float
    dynamic_pj: float  # all but the leakage
    sample_energy_pj: float | None  # of a streaming design
    table_energy_pj: float | None  # `energy_pj` as the energy table estimates it, with glitches
    ungated_clock_pj: float  # the extra if the clock keeps running between decisions
    power_uw: float
    area_um2: float
    gates: int
    flip_flops: int
    buffer: BufferEnergy | None  # if sliding windows overlap
    power_nw: float
    total_area_um2: float
    total_gates: int
    total_flip_flops: int
    critical_path_ns: float
    meets_clock: bool  # always true: there is no figure for a clock that the circuit misses
    cycles: float  # of the clock, for one decision
    clock_hz: float
    clock_lowered: bool  # from the default, which is too fast for this circuit
    rate_hz: float
    sample_rate_hz: float | None  # of a recording, if its rate is known
    examples: int  # that were counted; for a streaming design, samples
    glitches: bool
    form: Form
    library: str
    corner: str
    yosys: str
    excluded: list[str]
    basis: str


def energy(
    design: Design,
    data: Data,
    *,
    liberty: AnyPath | None = None,
    table: AnyPath | None = None,
    form: Form | None = None,
    clock_hz: float | None = None,
    rate_hz: float | None = None,
    gating: bool = True,
    glitches: bool = True,
    seed: int = 0,
) -> Energy:
    """`clock_hz` defaults to 100 MHz, or to the fastest round clock that a slower circuit meets.
    A streaming design's defaults to the slowest that keeps up: as a rule, the sample rate.
    `rate_hz` defaults to the recording's own; for a table, to all that the clock allows.

    Raises `CheckError` if the circuit misses the clock, or cannot keep up with the rate.
    """
    for what, hertz in (("clock", clock_hz), ("decision rate", rate_hz)):
        if hertz is not None and not 0 < hertz < np.inf:
            raise InputError(f"the {what} must be above 0 Hz")
    design = design.in_form(form)
    library = read_liberty(liberty)
    lookup = table_on_demand(liberty) if table is None else read_table(table)
    dataset = data_for(design, data)
    rate_hz, hop = rate_hz or dataset.decisions_hz, dataset.hop or dataset.samples
    sample_rate_hz = rate_hz * hop if rate_hz and dataset.x.ndim == 3 else None
    results = hop if design.has_state else 1  # that the circuit gives for one decision

    version = yosys.version()
    with progress.task("Synthesizing with Yosys"):
        rtl = emit(design)
        with programs.beside(lambda: size(rtl)) as counted:
            mapped = map_design(design, rtl, library, gating=gating)
    with progress.task("Simulating the gates"):
        timing = analyse(mapped)
        asked_hz, clock_hz = clock_hz, _clock_met(timing.critical_path_ns, clock_hz)
        gates = _Gates(design, mapped, timing, glitches)
        if design.has_state:
            measured, codes, examples = gates.on_runs(dataset, seed)
        else:
            allowed = clock_hz / rate_hz if rate_hz else 0
            measured, codes, examples = gates.on_examples(dataset, seed, rtl.latency, allowed)

    power, cycles = measured.power.times(results), measured.cycles * results
    lowered = asked_hz is None and clock_hz < DEFAULT_CLOCK_HZ
    if design.has_state and sample_rate_hz and asked_hz is None:
        clock_hz = _clock_met(timing.critical_path_ns, sample_rate_hz * measured.cycles)
        lowered = False
    fastest_hz = clock_hz / cycles
    rate_hz = rate_hz or fastest_hz
    idle_share = 0 if isclose(fastest_hz, rate_hz) else fastest_hz / rate_hz - 1
    if idle_share < 0:
        unit = "samples" if design.has_state else "decisions"
        raise BudgetError(
            f"at a clock of {_hertz(clock_hz)} the circuit handles at most "
            f"{fastest_hz * results:g} {unit} a second, and {rate_hz * results:g} are needed"
        )
    leakage_pj = power.leakage_nw * 1e3 / rate_hz
    total_pj = power.dynamic_pj + leakage_pj
    cost = buffer = None
    if glitches:  # the table counts them, so only then do the two figures compare
        with progress.task("Estimating from the energy table"):
            cost = design_cost(design, lookup, codes, idles=idle_share > 0).used(results)
    if needed := buffer_needed(design, dataset):
        with progress.task("Pricing the window buffer"):
            if needed.bits <= SMALL_BUFFER_BITS:
                price = synthesized_buffer(needed, design, library, dataset, glitches=glitches)
            else:
                price = estimated_buffer(needed, table_on_demand(liberty))
        buffer = price.running(rtl, cycles=cycles, rate_hz=rate_hz, idle_share=idle_share)
    own = counted.result()
    return Energy(
        energy_pj=total_pj,
        switching_pj=power.switching_pj,
        internal_pj=power.internal_pj,
        clock_pj=power.clock_pj,
        leakage_pj=leakage_pj,
        dynamic_pj=power.dynamic_pj,
        sample_energy_pj=total_pj / results if design.has_state else None,
        table_energy_pj=cost.energy_pj(cycles, 1 / rate_hz) if cost else None,
        ungated_clock_pj=power.clock_pj * idle_share,
        power_uw=total_pj * rate_hz * 1e-6,
        area_um2=mapped.area_um2,
        gates=own.gates,
        flip_flops=own.flip_flops,
        buffer=buffer,
        power_nw=total_pj * rate_hz * 1e-3 + (buffer.power_nw if buffer else 0),
        total_area_um2=mapped.area_um2 + (buffer.area_um2 if buffer else 0),
        total_gates=own.gates + (buffer.gates if buffer else 0),
        total_flip_flops=own.flip_flops + (buffer.flip_flops if buffer else 0),
        critical_path_ns=measured.critical_path_ns,
        meets_clock=True,
        cycles=cycles,
        clock_hz=clock_hz,
        clock_lowered=lowered,
        rate_hz=rate_hz,
        sample_rate_hz=sample_rate_hz,
        examples=examples,
        glitches=glitches,
        form=design.form,
        library=library.name,
        corner=library.corner,
        yosys=version,
        excluded=[*design.excluded(buffered=bool(buffer)), "clock buffers"],
        basis=f"before layout, on {library.name} ({library.corner}), by Yosys {version}",
    )


class _Simulated(NamedTuple):
    measured: Measurement  # for one result
    codes: Integers  # some of the stimulus, from which an estimate takes its activities
    examples: int


@dataclass(frozen=True)
class _Gates:
    """A design's mapped circuit, to be run on the user's data."""

    design: Design
    mapped: Mapped
    timing: Timing
    glitches: bool

    def on_examples(
        self, data: Dataset, seed: int, latency: int, cycles_allowed: float
    ) -> _Simulated:
        """Shuffled, because a sorted table toggles less than the stream it stands for."""
        design = self.design
        most = max(_FEWEST_EXAMPLES, _MOST_BEATS // (design.takes.samples or 1))
        rows = np.random.default_rng(seed).permutation(len(data))[:most]
        codes = design.scaling.codes(data.x[rows])
        measured = measure_stream(
            self.mapped,
            design.takes.to_bits(codes),
            design.classify(codes),
            latency=latency,
            cycles_allowed=cycles_allowed,
            glitches=self.glitches,
            timing=self.timing,
        )
        return _Simulated(measured, codes[:_ESTIMATED], len(codes))

    def on_runs(self, data: Dataset, seed: int) -> _Simulated:
        """Each lane takes a stretch of the runs in order, and counts once its state has settled."""
        design = self.design
        warm_up = min(max(design.settling_samples, _LEAST_WARM_UP), _MOST_WARM_UP)
        runs = list(map(design.scaling.codes, excerpts(data, LANES, warm_up + _COUNTED, seed)))
        classes = [design.classify(run)[:, None] for run in runs]
        measured = measure_runs(
            self.mapped,
            np.array([design.takes.to_bits(run)[:, 0] for run in runs]),
            np.array([design.classifier.gives.to_bits(each)[:, 0] for each in classes]),
            warm_up=warm_up,
            glitches=self.glitches,
            timing=self.timing,
        )
        typical = np.concatenate([run[warm_up:] for run in runs[::_ESTIMATED_STEP]])
        return _Simulated(measured, typical, LANES * _COUNTED)


def _hertz(clock_hz: float) -> str:
    return f"{clock_hz / 1e6:g} MHz" if clock_hz >= 1e5 else f"{clock_hz:g} Hz"


def _clock_met(critical_path_ns: float, asked_hz: float | None) -> float:
    fastest_hz = round_clock_hz(critical_path_ns)
    if asked_hz is None:
        return min(DEFAULT_CLOCK_HZ, fastest_hz)
    if asked_hz * critical_path_ns > 1e9:
        raise BudgetError(
            f"the circuit misses a clock of {asked_hz / 1e6:g} MHz: its critical path of "
            f"{critical_path_ns:.2f} ns allows {fastest_hz / 1e6:g} MHz"
        )
    return asked_hz


class Size(NamedTuple):
    gates: int  # of the combinational core if there is one, else of the whole circuit
    flip_flops: int  # of the whole circuit


def size(rtl: Rtl) -> Size:
    """By one run of Yosys, without a cell library."""
    top = f"{rtl.name}_core" if rtl.has_core else rtl.name
    module = yosys.synthesize(rtl.verilog, top, yosys.SIMPLE_GATES)
    gates, flip_flops = yosys.count_cells(module)
    if rtl.has_core:
        # Around a core are two valid flags, and a flip-flop for each bit that it reads or drives.
        x, y = (set(module["ports"][port]["bits"]) for port in "xy")
        cells = module["cells"].values()
        read = y.union(*(bits for cell in cells for bits in cell["connections"].values()))
        flip_flops = 2 + len(x & read) + len(y - {"0"})
    return Size(gates, flip_flops)


def count_gates(rtl: Rtl) -> int:
    return size(rtl).gates
