"""Clock gating between Yosys's synthesis and its mapping, so that the RTL stays as it is."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

from evolith.model.netlist.gates import ONE
from evolith.synth.enables import PLAIN_FLOP, Condition, EnableLogic
from evolith.synth.gate_tree import Branch, gate_tree
from evolith.synth.library import Cell, Library

# A synchronous reset becomes logic in front of the data, and a term of the enable.
PLAIN_FLOPS = """setattr -unset init
dfflegalize -cell $_DFF_P_ x -cell $_SDFF_PP?_ x -cell $_DFFE_PP_ x -cell $_SDFFCE_PP?P_ x
opt_merge
dfflegalize -cell $_DFF_P_ x -cell $_DFFE_PP_ x
opt_merge; opt_clean"""


def with_clock_gates(
    module: Mapping[str, Any], library: Library, frame_beats: int | None
) -> dict[str, Any] | None:
    """A module after `PLAIN_FLOPS`, with the library's gate cell wherever one pays; or None."""
    logic = EnableLogic(module)
    if not (logic.registers and library.gate_cell):
        return None
    tree = gate_tree(logic, library, frame_beats)
    if not any(branch.gated for branch in tree):
        return None
    editor = _Editor(module, library.gate_cell, logic)
    editor.connect(tree, module["ports"]["clk"]["bits"][0])
    return {**module, "cells": editor.cells, "netnames": editor.names}


class _Editor:
    def __init__(self, module: Mapping[str, Any], gate: Cell, logic: EnableLogic) -> None:
        self.cells, self.names = dict(module["cells"]), dict(module["netnames"])
        self.gate, self.last_net = gate, logic.netlist.nets
        self.resets = [Condition(logic.reset, True)] if logic.reset > ONE else []

    def connect(self, branches: Iterable[Branch], clock: int) -> None:
        for branch in branches:
            # What a child's enable implies is proved outside reset, so a reset opens each parent.
            opens = [*branch.opens, *self.resets] if branch.children else branch.opens
            own = self._gated(clock, self._any(opens)) if branch.gated else clock
            self.connect(branch.children, own)
            for name in branch.flops:
                kind, pins = self.cells[name]["type"], self.cells[name]["connections"]
                if branch.gated:
                    kind, pins = PLAIN_FLOP, {pin: pins[pin] for pin in "DQ"}
                self.cells[name] = {"type": kind, "connections": pins | {"C": [own]}}

    def _gated(self, clock: int, enable: int) -> int:
        pins = self.gate.clock_gate
        assert pins
        inputs = {pins.clock_pin: clock, pins.enable_pin: enable}
        return self._add(
            self.gate.name, pins.output_pin, inputs | dict.fromkeys(pins.test_pins, "0")
        )

    def _any(self, conditions: Iterable[Condition]) -> int:
        nets = [net if level else self._add("$_NOT_", "Y", {"A": net}) for net, level in conditions]
        return reduce(lambda a, b: self._add("$_OR_", "Y", {"A": a, "B": b}), nets)

    def _add(self, kind: str, output: str, inputs: Mapping[str, int | str]) -> int:
        self.last_net += 1
        pins = {pin: [bit] for pin, bit in {**inputs, output: self.last_net}.items()}
        self.cells[f"$gating$cell{self.last_net}"] = {"type": kind, "connections": pins}
        self.names[f"$gating$net{self.last_net}"] = {"bits": [self.last_net]}
        return self.last_net
