"""A user's circuit in a library's cells: by the recipe for a design, or gate for gate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evolith.model.port import Bits
from evolith.synth import yosys
from evolith.synth.gating import with_clock_gates
from evolith.synth.library import Library
from evolith.synth.mapping import Mapped, from_yosys, in_cells
from evolith.synth.register_names import RegisterNames, WireBit
from evolith.synth.user_checks import bit_names, is_flop
from evolith.synth.user_circuit import UserCircuit, initial_ones
from evolith.synth.user_netlist import with_matching_cells

_REST_OF_SYNTH = f"{yosys.abc()}; opt -fast -noff"


@dataclass(frozen=True, kw_only=True)
class MappedCircuit:
    mapped: Mapped
    initial: Bits  # of each flip-flop of its netlist
    gates: int  # as `gates` counts a design's; of a gate-level netlist, its cells of logic


def map_circuit(circuit: UserCircuit, library: Library, *, gating: bool = True) -> MappedCircuit:
    """A gate-level netlist keeps its own clock gates, and gets no others."""
    plain, synthesis = circuit.unoptimised, ""
    if circuit.written:
        plain = with_matching_cells(circuit.written, library)
    elif circuit.has_state:
        plain = yosys.transform(circuit.module, _REST_OF_SYNTH, {})
    else:
        # In one run, as for a row of the energy table. ABC's result depends on the order of the
        # gates by several per cent, and JSON does not keep that.
        synthesis = f"synth -top top -nofsm -noabc; {_REST_OF_SYNTH}"
    is_gated = gating and circuit.has_state and not circuit.is_netlist
    gated = _with_clock_gates(plain, circuit, library) if is_gated else plain
    module = in_cells(gated, library, synthesis)
    library = library.with_reset_flip_flops()
    mapped = from_yosys(module, library)

    # Mapping keeps the names of flip-flops' cells, and nothing else of them.
    states = {name: cell["connections"]["Q"][0] for name, cell in _flops(plain).items()}
    ones, registers = initial_ones(plain), _registers(plain)
    initial = [
        name in states and (states[name] in ones) ^ flop.inverts
        for name, cell in module["cells"].items()
        if cell["type"] in library.cells and (flop := library.cells[cell["type"]].flip_flop)
    ]
    instances = [
        replace(each, holds=registers.get(states.get(each.name), each.holds))
        for each in mapped.instances
    ]
    if circuit.is_netlist:
        gates = sum(each.clock is None for each in instances)
    else:
        gates, _ = yosys.count_cells(
            yosys.transform(plain, f"{synthesis}\n{yosys.SIMPLE_GATES}", {})
        )
    return MappedCircuit(
        mapped=replace(mapped, instances=instances, clock_port=circuit.clock),
        initial=np.array(initial, np.uint8),
        gates=gates,
    )


def _flops(module: Mapping[str, Any]) -> dict[str, Any]:
    cells = module["cells"].items()
    return {name: cell for name, cell in cells if cell["type"].startswith("$") and is_flop(cell)}


def _registers(module: Mapping[str, Any]) -> dict[Any, RegisterNames]:
    """The user's name for each net, for activity files."""
    wires = {
        bit: (wire, module["netnames"][wire]["bits"])
        for bit, (wire, _) in bit_names(module).items()
    }
    return {
        bit: RegisterNames(registers=(WireBit(wire, len(bits), bits.index(bit)),))
        for bit, (wire, bits) in wires.items()
    }


def _with_clock_gates(
    module: dict[str, Any], circuit: UserCircuit, library: Library
) -> dict[str, Any]:
    """Gating knows a clock `clk` and a reset `rst` that is active high, so it is shown those."""
    ports = {f"port {name}": port for name, port in module["ports"].items()}
    ports["clk"] = ports.pop(f"port {circuit.clock}")
    shown, restored = module | {"ports": ports}, {}
    if reset := circuit.reset:
        ports["rst"] = own = ports.pop(f"port {reset.port}")
        if not reset.level:
            nets = (bit for wire in module["netnames"].values() for bit in wire["bits"])
            high = [1 + max(net for net in nets if isinstance(net, int))]
            ports["rst"] = own | {"bits": high}
            shown["netnames"] = module["netnames"] | {"$reset$high": {"bits": high}}
            shown["cells"] = module["cells"] | _inverter(high, own["bits"])
            restored = _inverter(own["bits"], high)
    if not (gated := with_clock_gates(shown, library, None)):
        return module
    return gated | {"ports": module["ports"], "cells": gated["cells"] | restored}


def _inverter(given: list[int], driven: list[int]) -> dict[str, Any]:
    return {"$reset$inverter": {"type": "$_NOT_", "connections": {"A": given, "Y": driven}}}
