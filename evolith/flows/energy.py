"""What one decision costs: synthesize the design, and run the user's data through the gates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evolith.cost.design import design_cost
from evolith.cost.energy_table import DEFAULT_CLOCK_HZ
from evolith.cost.table_file import read_table
from evolith.data.inputs import Data, data_for
from evolith.errors import BudgetError, InputError
from evolith.hw.verilog import Rtl, emit
from evolith.model.bounds import Form
from evolith.model.design import Design
from evolith.synth import yosys
from evolith.synth.energy_tables import table_on_demand
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import map_to_library
from evolith.synth.measure import measure_stream
from evolith.synth.timing import analyse, round_clock_hz
from evolith.tools import programs, progress
from evolith.tools.files import AnyPath

_MOST_BEATS, _FEWEST_EXAMPLES = 2**14, 128
_ESTIMATED = 512  # examples, from which the estimate takes its activities


@dataclass(frozen=True, kw_only=True)
class Energy:
    """Before layout. Energies are for one decision, and `energy_pj` is the sum of the next four."""

    energy_pj: float
    switching_pj: float
    internal_pj: float
    clock_pj: float
    leakage_pj: float
    dynamic_pj: float  # all but the leakage
    table_energy_pj: float | None  # `energy_pj` as the energy table estimates it, with glitches
    ungated_clock_pj: float  # the extra if the clock keeps running between decisions
    power_uw: float
    area_um2: float
    gates: int
    flip_flops: int
    critical_path_ns: float
    meets_clock: bool  # always true: there is no figure for a clock that the circuit misses
    cycles: float  # of the clock, for one decision
    clock_hz: float
    clock_lowered: bool  # from the default, which is too fast for this circuit
    rate_hz: float
    examples: int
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
    glitches: bool = True,
    seed: int = 0,
) -> Energy:
    """`clock_hz` defaults to 100 MHz, or to the fastest round clock that a slower circuit meets.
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
    x, rate_hz = dataset.x, rate_hz or dataset.decisions_hz
    # Shuffled, because a sorted table toggles less than the stream it stands for.
    most = max(_FEWEST_EXAMPLES, _MOST_BEATS // (design.takes.samples or 1))
    codes = design.scaling.codes(x[np.random.default_rng(seed).permutation(len(x))[:most]])

    version = yosys.version()
    with progress.task("Synthesizing with Yosys"):
        rtl = emit(design)
        with programs.beside(lambda: size(rtl)) as counted:
            mapped = map_to_library(rtl.verilog, rtl.name, library)
    with progress.task("Simulating the gates"):
        timing = analyse(mapped)
        asked_hz, clock_hz = clock_hz, _clock_met(timing.critical_path_ns, clock_hz)
        measured = measure_stream(
            mapped,
            design.takes.to_bits(codes),
            design.classify(codes),
            latency=rtl.latency,
            cycles_allowed=clock_hz / rate_hz if rate_hz else 0,
            glitches=glitches,
            timing=timing,
        )

    power = measured.power
    fastest_hz = clock_hz / measured.cycles
    rate_hz = rate_hz or fastest_hz
    if rate_hz > fastest_hz:
        raise BudgetError(
            f"at a clock of {clock_hz / 1e6:g} MHz the circuit makes at most {fastest_hz:g} "
            f"decisions a second, and {rate_hz:g} are needed"
        )
    leakage_pj = power.leakage_nw * 1e3 / rate_hz
    total_pj = power.dynamic_pj + leakage_pj
    cost = None
    if glitches:  # the table counts them, so only then do the two figures compare
        with progress.task("Estimating from the energy table"):
            cost = design_cost(design, lookup, codes[:_ESTIMATED], idles=rate_hz < fastest_hz)
    return Energy(
        energy_pj=total_pj,
        switching_pj=power.switching_pj,
        internal_pj=power.internal_pj,
        clock_pj=power.clock_pj,
        leakage_pj=leakage_pj,
        dynamic_pj=power.dynamic_pj,
        table_energy_pj=cost.energy_pj(measured.cycles, 1 / rate_hz) if cost else None,
        ungated_clock_pj=power.clock_pj * (fastest_hz / rate_hz - 1),
        power_uw=total_pj * rate_hz * 1e-6,
        area_um2=mapped.area_um2,
        gates=counted.result().gates,
        flip_flops=counted.result().flip_flops,
        critical_path_ns=measured.critical_path_ns,
        meets_clock=True,
        cycles=measured.cycles,
        clock_hz=clock_hz,
        clock_lowered=asked_hz is None and clock_hz < DEFAULT_CLOCK_HZ,
        rate_hz=rate_hz,
        examples=len(codes),
        glitches=glitches,
        form=design.form,
        library=library.name,
        corner=library.corner,
        yosys=version,
        excluded=[*design.excluded(), "clock buffers"],
        basis=f"before layout, on {library.name} ({library.corner}), by Yosys {version}",
    )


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
    cells = [cell for cell in module["cells"].values() if cell["type"] != "$scopeinfo"]
    flip_flops = sum("DFF" in cell["type"] for cell in cells)
    gates = len(cells) - flip_flops
    if rtl.has_core:
        # Around a core are two valid flags, and a flip-flop for each bit that it reads or drives.
        x, y = (set(module["ports"][port]["bits"]) for port in "xy")
        read = y.union(*(bits for cell in cells for bits in cell["connections"].values()))
        flip_flops = 2 + len(x & read) + len(y - {"0"})
    return Size(gates, flip_flops)


def count_gates(rtl: Rtl) -> int:
    return size(rtl).gates
