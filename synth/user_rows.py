"""The rows of a user's own component, measured as those of our parts are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from numbers import Integral

import numpy as np

from evolith.cost.energy_table import CALM, LOGIC, Conditions, EnergyTable, Row
from evolith.data.stimulus import Stimulus
from evolith.errors import InputError
from evolith.model.graph.component import MOST_GATES, MOST_RESULT_BITS, PlainGate, logic_text
from evolith.model.graph.operators import CGP_BITS
from evolith.model.netlist.gates import ONE, ZERO, Op
from evolith.model.port import Bits
from evolith.sim.one_run import OneRun
from evolith.synth import yosys
from evolith.synth.characterize import VECTORS, figures_of, random_bits, row_of
from evolith.synth.library import Library
from evolith.synth.lowering import net_of
from evolith.synth.measure import Measurement, measure_one_run
from evolith.synth.user_circuit import CircuitSource, UserCircuit, Verilog, read_circuit
from evolith.synth.user_mapping import map_circuit
from evolith.tools import progress
from evolith.tools.files import AnyPaths

Widths = Mapping[str, Sequence[int]]  # one parameter, and its values

MOST_WIDTHS, MOST_BITS = 64, 4096
_WARM_UP = 2  # clocks
_WITH_ONE = {"NOT": "XOR", "BUF": "AND"}  # as gates whose other input is 1


def circuits_of(
    source: CircuitSource, widths: Widths | None, liberty: AnyPaths | None
) -> dict[int, UserCircuit]:
    """By the `bits` of their rows: the parameter's value, or else the width of the widest input."""
    if widths is None:
        circuit = read_circuit(source, liberty=liberty)
        ports = (circuit.inputs or circuit.outputs).values()
        return {max((port.bits for port in ports), default=1): circuit}
    if not isinstance(source, Verilog):
        raise InputError("--widths applies only to Verilog; add an Amaranth component once a width")
    parameter, values = _checked(widths)
    if parameter in source.parameters:
        raise InputError(f"{parameter!r} is set by both --widths and --parameter")
    circuits = {}
    with progress.task("Reading the circuit", len(values)) as advance:
        for bits in values:
            sized = replace(source, parameters={**source.parameters, parameter: bits})
            try:
                circuits[bits] = read_circuit(sized, liberty=liberty)
            except InputError as error:
                raise InputError(f"{error} (with {parameter}={bits})") from None
            advance(1)
    return circuits


def _checked(widths: Widths) -> tuple[str, list[int]]:
    match list(widths.items()) if isinstance(widths, Mapping) else None:
        case [(str(parameter), values)] if np.ndim(values) == 1 and 0 < len(values) <= MOST_WIDTHS:
            if all(isinstance(n, Integral) and 1 <= n <= MOST_BITS for n in values):
                return parameter, sorted(set(map(int, values)))
    raise InputError(
        f"--widths: give one parameter and up to {MOST_WIDTHS} whole numbers from 1 to "
        f"{MOST_BITS:,}, such as WIDTH=4,8,12"
    )


def rows_of(
    circuits: Mapping[int, UserCircuit], library: Library, conditions: Conditions
) -> EnergyTable:
    """A table of this component alone."""
    name = next(iter(circuits.values())).name
    rows, texts, causes = {}, {}, dict[str, list[str]]()
    with progress.task("Measuring the component", len(circuits)) as advance:
        for bits, circuit in circuits.items():
            rows[bits] = _row(circuit, library, conditions.clock_hz)
            try:
                texts[name, bits] = {LOGIC: _logic(circuit, bits)}
            except _UnfitError as cause:
                causes.setdefault(str(cause), []).append(str(bits))
            advance(1)
    for reason, sizes in causes.items():
        progress.announce(f"CGP cannot use {name} at {', '.join(sizes)} bits: {reason}.")
    return EnergyTable({name: rows}, conditions, texts)


def _row(circuit: UserCircuit, library: Library, clock_hz: float) -> Row:
    cells = map_circuit(circuit, library)

    def under(bits: dict[str, Bits], *, glitches: bool = True) -> Measurement:
        stimulus = Stimulus(bits=bits, vectors=_WARM_UP + VECTORS, basis="")
        inputs, resetting = stimulus.from_power_up(circuit.reset)
        clocks = resetting + stimulus.vectors
        run = OneRun(
            netlist=cells.mapped.netlist, initial=cells.initial, inputs=inputs, clocks=clocks
        )
        return measure_one_run(cells.mapped, run, clocks - VECTORS, glitches=glitches)

    return row_of(figures_of(under, _stimulus(circuit, 1), _stimulus(circuit, CALM)), clock_hz)


def _stimulus(circuit: UserCircuit, activity: float) -> dict[str, Bits]:
    """The very vectors that one of our parts with such inputs gets, likewise in a ring."""
    drawn, found = random_bits((port.bits for port in circuit.inputs.values()), activity), {}
    for (name, port), bits in zip(circuit.inputs.items(), drawn, strict=True):
        bits[:, -1] ^= port.signed
        found[name] = np.concatenate([bits[-_WARM_UP:], bits])
    return found


class _UnfitError(Exception):
    """Why a circuit can be no function of CGP."""


def _logic(circuit: UserCircuit, bits: int) -> str:
    """Several outputs make one result, with the widest lowest: a sum, and then its carry."""
    if circuit.has_state:
        raise _UnfitError("it has flip-flops")
    if [port.bits for port in circuit.inputs.values()] != [bits, bits]:
        raise _UnfitError("it must have just two inputs, both of that width")
    if bits not in CGP_BITS:
        raise _UnfitError(f"a grid has {CGP_BITS[0]} to {CGP_BITS[-1]} bits")
    if not 1 <= sum(port.bits for port in circuit.outputs.values()) <= MOST_RESULT_BITS:
        raise _UnfitError(f"its outputs must have 1 to {MOST_RESULT_BITS} bits")
    module = yosys.transform(circuit.module, f"setattr -unset keep; {yosys.SIMPLE_GATES}", {})
    if len(module["cells"]) > MOST_GATES:
        raise _UnfitError(f"it has more than {MOST_GATES:,} gates")

    def nets(ports: Sequence[str]) -> list[int]:
        return [net_of(bit) for port in ports for bit in module["ports"][port]["bits"]]

    drivers = {}
    for cell in module["cells"].values():
        pins = {pin: net_of(wires[0]) for pin, wires in cell["connections"].items()}
        kind = cell["type"].strip("$_")
        drivers[pins["Y"]] = Op[_WITH_ONE.get(kind, kind)], pins["A"], pins.get("B", ONE)
    places = {net: place for place, net in enumerate([ZERO, ONE, *nets(list(circuit.inputs))])}
    gates: list[PlainGate] = []
    for net in TopologicalSorter({net: gate[1:] for net, gate in drivers.items()}).static_order():
        if net in drivers:
            op, a, b = drivers[net]
            gates.append((op, places[a], places[b]))
            places[net] = 1 + 2 * bits + len(gates)
    outputs = sorted(circuit.outputs, key=lambda port: -circuit.outputs[port].bits)
    return logic_text(gates, (places[net] for net in nets(outputs)))
