"""For a library without a buffer. ABC insists on one, so it gets a stand-in, and each of those
then becomes two inverters."""

from dataclasses import replace
from typing import Any

from evolith.synth.library import Cell, Library
from evolith.synth.logic import Expression

_STAND_IN = "evolith_two_inverters"


def stand_in_buffer(library: Library) -> dict[str, Cell]:
    """By its name; empty if the library has a buffer. Only its area decides where ABC puts it."""
    if any(cell.truth_table() == "01" for cell in library.cells.values()):
        return {}
    inverter, given, driven = _inverter(library)
    output = inverter.pins[driven]
    arcs = tuple(replace(arc, sense="positive_unate") for arc in output.arcs)
    pins = {**inverter.pins, driven: replace(output, function=Expression(given), arcs=arcs)}
    return {_STAND_IN: replace(inverter, name=_STAND_IN, area_um2=2 * inverter.area_um2, pins=pins)}


def with_inverter_pairs(module: dict[str, Any], library: Library) -> dict[str, Any]:
    """Yosys's module, without the stand-ins."""
    cells = module["cells"]
    if not (buffers := [name for name, cell in cells.items() if cell["type"] == _STAND_IN]):
        return module
    inverter, given, driven = _inverter(library)
    nets = (bit for wire in module["netnames"].values() for bit in wire["bits"])
    first = 1 + max(net for net in nets if isinstance(net, int))
    between, pairs = list(range(first, first + len(buffers))), {}
    for name, net in zip(buffers, between, strict=True):
        for half, pin in ((name, driven), (f"{name}$second", given)):
            connections = cells[name]["connections"] | {pin: [net]}
            pairs[half] = cells[name] | {"type": inverter.name, "connections": connections}
    wires = {f"${_STAND_IN}": {"hide_name": 1, "bits": between}}
    return module | {"cells": cells | pairs, "netnames": module["netnames"] | wires}


def _inverter(library: Library) -> tuple[Cell, str, str]:
    """The smallest, with its input and its output."""
    inverters = (cell for cell in library.cells.values() if cell.truth_table() == "10")
    cell = min(inverters, key=lambda cell: cell.area_um2)
    name, function = next((name, pin.function) for name, pin in cell.pins.items() if pin.function)
    return cell, function.pins[0], name
