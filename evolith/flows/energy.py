"""What one decision costs: synthesize the design, and run the user's data through the gates."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any, NamedTuple, overload

import numpy as np
from amaranth.lib import wiring

from evolith.cost.buffer import buffer_needed
from evolith.cost.design import design_cost
from evolith.cost.energy_table import DEFAULT_CLOCK_HZ
from evolith.cost.table_file import read_table
from evolith.data.inputs import Data, data_for
from evolith.data.runs import require_signal, runs_of
from evolith.errors import InputError
from evolith.flows.activity_file import check_activity_file, write_activity
from evolith.flows.buffer import (
    SMALL_BUFFER_BITS,
    BufferEnergy,
    estimated_buffer,
    synthesized_buffer,
)
from evolith.flows.circuit_energy import CircuitEnergy, circuit_energy
from evolith.flows.clock import DecisionPace, check_keeps_up, check_least_clock, clock_met
from evolith.flows.detector_energy import DetectorEnergy, detector_energy
from evolith.flows.energy_figures import EnergyFigures, Size, energy_figures
from evolith.flows.gate_runs import GateRuns, throughput_of
from evolith.flows.lean import made_lean
from evolith.hw.verilog import Rtl, emit
from evolith.model.bounds import Form, Lean
from evolith.model.design import Design
from evolith.model.window_buffer import WindowBuffer
from evolith.sim.activity import Throughput
from evolith.sim.waveform import single_run
from evolith.synth import yosys
from evolith.synth.energy_tables import table_on_demand
from evolith.synth.liberty import read_liberty
from evolith.synth.library import Library
from evolith.synth.mapping import CellInstance, Mapped, map_design
from evolith.synth.power import power_of
from evolith.synth.timing import Timing, analyse
from evolith.synth.user_circuit import CircuitSource, Verilog
from evolith.synth.wrapper import wrapper_cells
from evolith.tools import cache, programs, progress
from evolith.tools.files import AnyPath, AnyPaths


@dataclass(frozen=True, kw_only=True)
class Energy(EnergyFigures):
    """What one decision of a design costs, before layout.

    The clock runs on between decisions. The `stopped` figures are for one that the output `idle`
    stops. A streaming design's decision is one hop of the set's windows. The figures in nW and the
    totals include the window buffer and any detector; every other is of `classifier` alone.
    """

    sample_energy_pj: float | None  # of a streaming design
    table_energy_pj: float | None  # `energy_pj` as the energy table estimates it, with glitches
    logic_pj: float  # the classifier's own part of `energy_pj`
    wrapper_pj: float  # the rest: the input and output registers, and the handshake
    ungated_clock_pj: float  # the part of `clock_pj` that is spent while the circuit is idle
    stopped_energy_pj: float
    buffer: BufferEnergy | None  # if sliding windows overlap, or a detector places them
    detector: DetectorEnergy | None
    power_nw: float
    stopped_power_nw: float
    total_area_um2: float
    total_gates: int
    total_flip_flops: int
    cycles: float  # of the clock for one decision, in which the circuit is not idle
    idle_cycles: float
    least_clock_hz: float | None  # at which no sample waits, if the rate is known
    clock_lowered: bool  # from the default, which is too fast for this circuit
    sample_rate_hz: float | None  # of a recording, if its rate is known
    examples: int  # that were counted; for a streaming design, samples
    form: Form
    lean: Lean | None
    excluded: list[str]


@overload
def energy(design: Design, data: Data, **options: Any) -> Energy: ...
@overload
def energy(design: CircuitSource, **options: Any) -> CircuitEnergy: ...
def energy(  # type: ignore[misc]
    design: "Design | CircuitSource",
    data: Data | None = None,
    *,
    stimulus: AnyPath | None = None,
    liberty: AnyPaths | None = None,
    table: AnyPath | None = None,
    form: Form | None = None,
    lean: Lean | None = None,
    clock_hz: float | None = None,
    rate_hz: float | None = None,
    gating: bool = True,
    glitches: bool = True,
    activity: AnyPath | None = None,
    seed: int = 0,
) -> Energy | CircuitEnergy:
    """`rate_hz` defaults to the recording's own; for a table, to all that the clock allows.
    `clock_hz` defaults to the slowest at which no sample waits. Without a rate it is 100 MHz, or
    the fastest round clock that a slower circuit meets. `gating=False` inserts no clock gates.
    `activity` names a `.saif` or `.vcd` file for the switching of the exported netlist.

    Your own circuit, as `Verilog` or an Amaranth component, takes the place of a design and its
    data. Its inputs come from the table or VCD `stimulus`; else they are exhaustive or random.

    Raises `CheckError` if the circuit misses the clock, or cannot keep up with the rate.
    """
    for what, hertz in (("clock", clock_hz), ("decision rate", rate_hz)):
        if hertz is not None and not 0 < hertz < np.inf:
            raise InputError(f"the {what} must be above 0 Hz")
    if activity is not None:
        check_activity_file(activity)
    if isinstance(design, Verilog | wiring.Component):
        for name, value in {"data": data, "table": table, "form": form, "lean": lean}.items():
            if value is not None:
                raise InputError(f"`{name}` applies only to a design, not to your own circuit")
        return circuit_energy(
            design,
            stimulus,
            liberty=liberty,
            clock_hz=clock_hz,
            rate_hz=rate_hz,
            gating=gating,
            glitches=glitches,
            activity=activity,
            seed=seed,
        )
    if not isinstance(design, Design):
        raise InputError("`energy` takes a design, `Verilog(FILE)` or an Amaranth `Component`")
    if data is None or stimulus is not None:
        raise InputError("a design needs its data, and takes no `stimulus`")
    design = made_lean(design.in_form(form), lean)
    library = read_liberty(liberty)
    lookup = table_on_demand(liberty, design) if table is None else read_table(table)
    dataset = data_for(design, data)
    rate_hz, hop = rate_hz or dataset.decisions_hz, dataset.hop or dataset.samples
    sample_rate_hz = rate_hz * hop if rate_hz and dataset.x.ndim == 3 else None
    if design.detector:
        require_signal(dataset, runs_of(dataset))
    needed = buffer_needed(design, dataset)
    results = hop if design.has_state else 1  # that the circuit gives for one decision

    rtl, own, mapped, timing, wrapper_part, flat_out = _synthesized(design, library, gating)
    runs = GateRuns(
        design=design, mapped=mapped, timing=timing, latency=rtl.latency, glitches=glitches
    )
    pace = DecisionPace(rate_hz=rate_hz, hop=hop) if rate_hz else None
    least_hz = _least_clock_hz(design, flat_out, rtl, needed, pace, clock_hz) if pace else None
    lowered = not (clock_hz or pace) and timing.critical_path_ns * DEFAULT_CLOCK_HZ > 1e9
    if least_hz and not clock_hz:
        check_least_clock(timing.critical_path_ns, least_hz)
    clock_hz = clock_met(timing.critical_path_ns, clock_hz or least_hz)
    # Behind a detector, a whole frame comes at once.
    framed = replace(pace, hop=1) if pace and design.detector else pace
    measured, codes, examples = runs.on(dataset, seed, framed, clock_hz)

    power, cycles = measured.power.times(results), measured.cycles * results
    rate_hz = rate_hz or clock_hz / cycles
    idle_cycles = max(clock_hz / rate_hz - cycles, 0) if measured.activity.idle else 0
    figures = energy_figures(
        mapped,
        power,
        own,
        critical_path_ns=measured.critical_path_ns,
        clock_hz=clock_hz,
        rate_hz=rate_hz,
        gating=gating,
        glitches=glitches,
    )
    total_pj = figures.energy_pj
    wrapper = power_of(mapped, timing, measured.activity, wrapper_part).times(results)
    wrapper_pj = wrapper.dynamic_pj + wrapper.leakage_nw * 1e3 / rate_hz
    cost = buffer = detector = None
    leaves_out_gates = bool(library.gate_cell) and not gating
    # Only then do the two figures compare: a library's table counts glitches, and is gated.
    if glitches and (table is not None or not leaves_out_gates):
        with progress.task("Estimating from the energy table"):
            waits = min(hop, design.takes.samples or 1) if idle_cycles else 0
            cost = design_cost(design, lookup, codes, waits=waits).used(results)
    if needed:
        with progress.task("Pricing the window buffer"):
            if needed.bits <= SMALL_BUFFER_BITS or leaves_out_gates:
                price = synthesized_buffer(
                    needed, design, library, dataset, gating=gating, glitches=glitches
                )
            else:
                price = estimated_buffer(needed, table_on_demand(liberty))
        buffer = price.running(rtl, cycles=cycles, idle_cycles=idle_cycles, rate_hz=rate_hz)
    if design.detector and pace:
        with progress.task("Pricing the detector"):
            detector = detector_energy(
                design, dataset, library, pace, clock_hz, gating=gating, glitches=glitches
            )
    before = [each for each in (detector, buffer) if each]
    power_nw = total_pj * rate_hz * 1e-3 + sum(each.power_nw for each in before)
    idle_pj = power.idle_pj + sum(each.ungated_clock_pj for each in before)
    if activity is not None:
        run = single_run(mapped.netlist, measured.activity.stimulus)
        write_activity(activity, mapped, measured.activity.whole(), run, clock_hz)
    return Energy(
        **vars(figures),
        sample_energy_pj=total_pj / results if design.has_state else None,
        table_energy_pj=cost.energy_pj(cycles + idle_cycles, 1 / rate_hz) if cost else None,
        logic_pj=total_pj - wrapper_pj,
        wrapper_pj=wrapper_pj,
        ungated_clock_pj=power.idle_pj,
        stopped_energy_pj=total_pj - power.idle_pj,
        buffer=buffer,
        detector=detector,
        power_nw=power_nw,
        stopped_power_nw=power_nw - idle_pj * rate_hz * 1e-3,
        total_area_um2=mapped.area_um2 + sum(each.area_um2 for each in before),
        total_gates=own.gates + sum(each.gates for each in before),
        total_flip_flops=own.flip_flops + sum(each.flip_flops for each in before),
        cycles=cycles,
        idle_cycles=idle_cycles,
        least_clock_hz=least_hz,
        clock_lowered=lowered,
        sample_rate_hz=sample_rate_hz,
        examples=examples,
        form=design.form,
        lean=lean,
        excluded=[*design.excluded(buffered=bool(buffer)), "clock buffers"],
    )


class _Synthesized(NamedTuple):
    """All that depends on neither the data nor the clock."""

    rtl: Rtl
    size: Size
    mapped: Mapped
    timing: Timing
    wrapper: list[CellInstance]
    flat_out: Throughput


def _synthesized(design: Design, library: Library, gating: bool) -> _Synthesized:
    def synthesize() -> _Synthesized:
        rtl = emit(design)
        with programs.beside(lambda: size(rtl)) as counted:
            mapped = map_design(design, rtl, library, gating=gating)
            timing, flat_out = analyse(mapped), throughput_of(design, mapped, rtl.latency)
        return _Synthesized(rtl, counted.result(), mapped, timing, wrapper_cells(mapped), flat_out)

    with progress.task("Synthesizing with Yosys"):
        how = design.lean, library.digest, library.time_unit_ns, gating, programs.require("yosys")
        return cache.remembered("designs", (design.to_json(), repr(how)), synthesize)


def _least_clock_hz(
    design: Design,
    flat_out: Throughput,
    rtl: Rtl,
    buffer: WindowBuffer | None,
    pace: DecisionPace,
    asked_hz: float | None,
) -> float:
    """The slowest clock at which no sample waits. The user's may be slower, if it keeps up."""
    sample_hz = pace.rate_hz * pace.hop
    if asked_hz and design.has_state:
        check_keeps_up(asked_hz, flat_out.cycles, sample_hz, "samples")
    elif asked_hz:
        check_keeps_up(asked_hz, flat_out.cycles, pace.rate_hz, "decisions")
    if buffer:
        return sample_hz * buffer.clocks_per_sample(rtl.longest_latency)
    # Windows around beats may overlap, though nothing here replays them.
    return sample_hz * max(flat_out.longest_gap, ceil(flat_out.cycles / pace.hop))


def size(rtl: Rtl) -> Size:
    """By one run of Yosys, without a cell library."""
    top = f"{rtl.name}_core" if rtl.has_core else rtl.name
    module = yosys.synthesize(rtl.verilog, top, yosys.SIMPLE_GATES)
    gates, flip_flops = yosys.count_cells(module)
    if rtl.has_core:
        # Around a core each register has a valid flag, and a flip-flop for each bit in use.
        x, y = (set(module["ports"][port]["bits"]) for port in "xy")
        cells = module["cells"].values()
        read = y.union(*(bits for cell in cells for bits in cell["connections"].values()))
        flip_flops = (1 + len(x & read)) * rtl.has_input_register + 1 + len(y - {"0"})
    return Size(gates, flip_flops)


def count_gates(rtl: Rtl) -> int:
    return size(rtl).gates
