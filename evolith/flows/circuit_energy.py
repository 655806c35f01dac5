"""What one input vector costs in the user's own circuit."""

from dataclasses import dataclass, replace

from evolith.cost.energy_table import DEFAULT_CLOCK_HZ
from evolith.data.stimulus import Stimulus
from evolith.errors import InputError
from evolith.flows.activity_file import write_activity
from evolith.flows.clock import check_keeps_up, clock_met
from evolith.flows.energy_figures import EnergyFigures, Size, energy_figures
from evolith.sim.activity import Activity
from evolith.sim.one_run import OneRun
from evolith.synth.liberty import read_liberty
from evolith.synth.measure import measure_one_run
from evolith.synth.user_circuit import CircuitSource, UserCircuit, Verilog, read_circuit
from evolith.synth.user_mapping import MappedCircuit, map_circuit
from evolith.tools import progress
from evolith.tools.files import AnyPath, AnyPaths, check_output

_VECTORS = 16_384  # so that the seed moves a figure by well under 1 %
_SHORTEST_PATH_NS = 1e-3  # of a circuit that is only wires


@dataclass(frozen=True, kw_only=True)
class CircuitEnergy(EnergyFigures):
    """A decision is here one input vector, which takes one clock. As in the rows of an energy
    table, `switching_pj` includes the charging of the circuit's input pins."""

    input_pj: float  # that part of it
    power_nw: float
    total_area_um2: float  # the totals repeat the circuit's own figures
    total_gates: int
    total_flip_flops: int
    cycles: float
    idle_cycles: float
    clock_lowered: bool  # from the default, which is too fast for this circuit
    examples: int  # vectors that were counted
    excluded: list[str]
    top: str
    is_netlist: bool  # whether its gates were taken as they are
    clock_port: str | None
    reset_port: str | None
    reset_level: int | None
    stimulus: str  # in words


def circuit_energy(
    source: CircuitSource,
    stimulus: AnyPath | None,
    *,
    liberty: AnyPaths | None,
    clock_hz: float | None,
    rate_hz: float | None,
    gating: bool,
    glitches: bool,
    activity: AnyPath | None,
    seed: int,
) -> CircuitEnergy:
    """At a rate below the clock's, the clock is taken to stop between two vectors."""
    if activity is not None:
        check_output(activity, stimulus, source.files if isinstance(source, Verilog) else None)
    if clock_hz and rate_hz:
        check_keeps_up(clock_hz, 1, rate_hz, "vectors")
    circuit = read_circuit(source, liberty=liberty)
    vectors = circuit.stimulus(stimulus, seed=seed, at_least=_VECTORS)
    # The first vector has none before it to differ from.
    start = max(vectors.from_power_up(circuit.reset)[1], 1)
    with progress.task("Synthesizing with Yosys"):
        cells = map_circuit(circuit, read_liberty(liberty), gating=gating)
    run = run_of(circuit, cells, vectors)
    if run.clocks <= start:
        raise InputError(f"{stimulus}: energy needs at least two vectors")
    measured = measure_one_run(cells.mapped, run, start, glitches=glitches)
    _announce_still_state(measured.activity, run)

    wanted_hz, power = clock_hz or rate_hz, measured.power
    clock_hz = clock_met(max(measured.critical_path_ns, _SHORTEST_PATH_NS), wanted_hz)
    figures = energy_figures(
        cells.mapped,
        replace(power, switching_pj=power.switching_pj + power.input_pj),
        Size(cells.gates, len(cells.initial)),
        critical_path_ns=measured.critical_path_ns,
        clock_hz=clock_hz,
        rate_hz=rate_hz or clock_hz,
        gating=bool(cells.mapped.gated_clocks) if circuit.is_netlist else gating,
        glitches=glitches,
    )
    if activity is not None:
        write_activity(activity, cells.mapped, measured.activity, run.each_clock(), clock_hz)
    return CircuitEnergy(
        **vars(figures),
        input_pj=power.input_pj,
        power_nw=figures.power_uw * 1e3,
        total_area_um2=figures.area_um2,
        total_gates=figures.gates,
        total_flip_flops=figures.flip_flops,
        cycles=1,
        idle_cycles=0,
        clock_lowered=not wanted_hz and clock_hz < DEFAULT_CLOCK_HZ,
        examples=run.clocks - start,
        excluded=["clock buffers"] * circuit.has_state + ["the load on the outputs"],
        top=circuit.name,
        is_netlist=circuit.is_netlist,
        clock_port=circuit.clock,
        reset_port=circuit.reset and circuit.reset.port,
        reset_level=circuit.reset and circuit.reset.level,
        stimulus=vectors.basis,
    )


def _announce_still_state(activity: Activity, run: OneRun) -> None:
    """As when an LFSR starts at 0, or random inputs never get through a protocol."""
    toggles = activity.toggles[run.netlist.flops[:, 1]]
    if (still := int((toggles == 0).sum())) > len(toggles) / 2:
        progress.announce(
            f"{still:,} of the {len(toggles):,} flip-flops never change in this run. If they "
            "should, check the stimulus, the reset and their initial values."
        )


def run_of(circuit: UserCircuit, cells: MappedCircuit, stimulus: Stimulus) -> OneRun:
    inputs, _ = stimulus.from_power_up(circuit.reset)
    clocks = max(map(len, inputs.values()), default=stimulus.vectors)
    return OneRun(netlist=cells.mapped.netlist, initial=cells.initial, inputs=inputs, clocks=clocks)
