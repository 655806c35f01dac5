"""The library's cells in a user's circuit, as Yosys's own gates and flip-flops."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from evolith.synth.library import Cell, Library
from evolith.synth.logic import Expression
from evolith.synth.user_checks import Bit

_OPERATORS = {"&": "$_AND_", "|": "$_OR_", "^": "$_XOR_", "!": "$_NOT_"}


def without_library_cells(module: Mapping[str, Any], library: Library) -> dict[str, Any]:
    """Each cell as the gates of its function. A clock gate becomes its flip-flops' enable."""
    expansion = _Expansion(module, library)
    cells = {name: cell for name, cell in module["cells"].items() if cell["type"] in library.cells}
    # Flip-flops first, which show what belongs to the clock's tree.
    for name in sorted(cells, key=lambda name: not library.cells[cells[name]["type"]].flip_flop):
        expansion.expand(name, cells[name])
    return {**module, "cells": expansion.cells, "netnames": expansion.wires}


class _Expansion:
    def __init__(self, module: Mapping[str, Any], library: Library) -> None:
        self.library, self.wires = library, dict(module["netnames"])
        self.cells = {n: c for n, c in module["cells"].items() if c["type"] not in library.cells}
        bits = (bit for wire in self.wires.values() for bit in wire["bits"])
        self.last_net = max((bit for bit in bits if isinstance(bit, int)), default=1)
        self.path = ""  # of the instance at hand, which the names of its gates keep
        self.attributes: Mapping[str, str] = {}
        self.drivers = {
            pins[pin]: (cell, pins)
            for each in module["cells"].values()
            if (cell := library.cells.get(each["type"]))
            for pins in [pins_of(each)]
            for pin in pins
            if cell.pins[pin].function
        }
        self.clocks: set[Bit] = set()
        self.enables: dict[Bit, Bit] = {}  # by each clock gate's output

    def expand(self, path: str, instance: Mapping[str, Any]) -> None:
        cell, pins = self.library.cells[instance["type"]], pins_of(instance)
        self.path, self.attributes = path, instance["attributes"]
        outputs = {net: logic for pin, net in pins.items() if (logic := cell.pins[pin].function)}
        pins = {name: pins[name] if name in pins else self._net() for name in cell.pins}
        if cell.clock_gate or outputs.keys() & self.clocks:
            self.attributes = {"src": self.attributes.get("src", "")}  # so it goes, unless read
        if flop := cell.flip_flop:
            shown = [net for net, logic in outputs.items() if logic == Expression(flop.state)]
            pins[flop.state] = state = shown[0] if shown else self._net()
            outputs.pop(state, None)
            inverse = {flop.inverted_state: ~Expression(flop.state)}
            outputs = {net: f.substituted(inverse) for net, f in outputs.items()}
            forced = {kind: self._logic(when, pins) for kind, when in flop.overrides}
            self._flop(state, self._logic(flop.next_state, pins), pins[flop.clock_pin], forced)
        for net, function in outputs.items():
            self._logic(function, pins, net)

    def _flop(self, state: Bit, data: Bit, clock: Bit, forced: Mapping[str, Bit]) -> None:
        clock, is_falling, enable = self._clock(clock)
        family, levels = "DFF", "N" if is_falling else "P"
        pins = {"C": clock, "D": data, "Q": state}
        if len(forced) == 2:
            family, levels = "DFFSR", f"{levels}PP"
            pins |= {"S": forced["preset"], "R": forced["clear"]}
        elif forced:
            ((kind, pins["R"]),) = forced.items()
            levels += "P1" if kind == "preset" else "P0"
        if enable != "1":
            family, levels, pins["E"] = f"{family}E", f"{levels}P", enable
        self._add(f"$_{family}_{levels}_", pins)

    def _clock(self, net: Bit, depth: int = 0) -> tuple[Bit, bool, Bit]:
        """Where it comes from, whether it is inverted on the way, and when it pulses."""
        if net not in self.drivers or depth > 100:  # a loop, which is refused later
            return net, False, "1"
        cell, pins = self.drivers[net]
        self.clocks.add(net)
        if gate := cell.clock_gate:
            root, is_inverted, above = self._clock(pins.get(gate.clock_pin, "x"), depth + 1)
            if net not in self.enables:
                opens = (pins.get(pin, "0") for pin in (gate.enable_pin, *gate.test_pins))
                own = reduce(lambda a, b: a if b == "0" else self._gate("$_OR_", a, b), opens)
                self.enables[net] = own if above == "1" else self._gate("$_AND_", above, own)
            return root, is_inverted, self.enables[net]
        if (repeater := _repeats(cell)) is None:
            return net, False, "1"
        given, inverts = repeater
        root, is_inverted, enable = self._clock(pins.get(given, "x"), depth + 1)
        if inverts and enable != "1":  # the gate and the flip-flop may differ in their edges
            return net, False, "1"
        return root, is_inverted ^ inverts, enable

    def _logic(self, logic: Expression, pins: Mapping[str, Bit], net: Bit | None = None) -> Bit:
        """The net that holds its value, which is `net` if that is given."""
        if not logic.operands:
            bit = pins[logic.symbol] if logic.pins else logic.symbol
            return bit if net is None else self._gate("$_BUF_", bit, net=net)
        operands = (self._logic(operand, pins) for operand in logic.operands)
        return self._gate(_OPERATORS[logic.symbol], *operands, net=net)

    def _gate(self, kind: str, *inputs: Bit, net: Bit | None = None) -> Bit:
        net = self._net() if net is None else net
        self._add(kind, dict(zip("AB", inputs, strict=False)) | {"Y": net})
        return net

    def _add(self, kind: str, pins: Mapping[str, Bit]) -> None:
        connections = {pin: [bit] for pin, bit in pins.items()}
        cell = {"type": kind, "attributes": self.attributes, "connections": connections}
        self.cells[f"$library\\{self.path}.$cell{len(self.cells)}"] = cell

    def _net(self) -> int:
        self.last_net += 1
        wire = {"hide_name": 1, "bits": [self.last_net], "attributes": {}}
        self.wires[f"$library$net{self.last_net}"] = wire
        return self.last_net


def pins_of(instance: Mapping[str, Any]) -> dict[str, Bit]:
    """The net on each connected pin of a cell of one bit."""
    return {pin: bits[0] for pin, bits in instance["connections"].items() if bits}


def _repeats(cell: Cell) -> tuple[str, bool] | None:
    """Of a buffer or an inverter: its input, and whether it inverts."""
    function, table = cell.outputs()[0].function, cell.truth_table()
    return (function.pins[0], table == "10") if function and table in ("01", "10") else None
