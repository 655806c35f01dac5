"""What is known of a circuit's enables before mapping: what each implies, and when it is high."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from evolith.model.netlist.gates import ONE, ZERO, Netlist
from evolith.sim.gates import ALL, GateSimulator, Words
from evolith.synth.logic import Expression, parse_logic
from evolith.synth.lowering import Lowering, net_of

# Yosys's own cells, which all drive the pin Y.
_FUNCTIONS = {
    **{"$_BUF_": "A", "$_NOT_": "!A", "$_MUX_": "A&!S | B&S", "$_NMUX_": "!(A&!S | B&S)"},
    **{"$_AND_": "A&B", "$_NAND_": "!(A&B)", "$_ANDNOT_": "A&!B", "$_XOR_": "A^B"},
    **{"$_OR_": "A|B", "$_NOR_": "!(A|B)", "$_ORNOT_": "A|!B", "$_XNOR_": "!(A^B)"},
}
PLAIN_FLOP, ENABLED_FLOP = "$_DFF_P_", "$_DFFE_PP_"

_FEWEST_CYCLES, _MOST_CYCLES, _RESULTS = 512, 2**14, 2  # of the trial, which ends on its results
_KEPT_CYCLES = 256
# The share of clocks in which the trial offers a beat. Frames come from a sensor, and the clock
# must be several times as fast as that for the work between them.
_OFFERED, _OFFERED_IN_FRAMES = 7 / 8, 1 / 3


class Condition(NamedTuple):
    """That a net is at a level."""

    net: int
    level: bool


class ConditionTrace(NamedTuple):
    """Where a condition held in the trial: a word of lanes for each clock that was kept."""

    now: Words
    before: Words  # a clock earlier

    @property
    def duty(self) -> Any:
        return np.bitwise_count(self.now).mean(axis=-1) / 64

    @property
    def toggles(self) -> Any:
        """In a clock."""
        return np.bitwise_count(self.now ^ self.before).mean(axis=-1) / 64

    def either(self, other: "ConditionTrace") -> "ConditionTrace":
        return ConditionTrace(self.now | other.now, self.before | other.before)


class EnableLogic:
    """A module of Yosys's own gates and flip-flops, before any library's cells."""

    def __init__(self, module: Mapping[str, Any]) -> None:
        self.registers: dict[int, list[str]] = defaultdict(list)  # flip-flops' names, by enable
        self._drivers: dict[int, tuple[Expression, dict[str, int]]] = {}
        lowering, clock = Lowering(module), module["ports"].get("clk", {}).get("bits")
        for name, cell in module["cells"].items():
            pins = {pin: net_of(bits[0]) for pin, bits in cell["connections"].items()}
            if cell["type"] in _FUNCTIONS:
                net, function = pins.pop("Y"), parse_logic(_FUNCTIONS[cell["type"]])
                self._drivers[net] = function, pins
                lowering.drive(net, function, pins)
            elif cell["type"] in (PLAIN_FLOP, ENABLED_FLOP):
                lowering.add_flop(pins["D"], pins["Q"], pins.get("E", ONE))
                if "E" in pins and [pins["C"]] == clock:
                    self.registers[pins["E"]].append(name)
        self.netlist = lowering.netlist()
        self.reset = int(self.netlist.inputs.get("rst", [ZERO])[0])

    def implications(self) -> dict[int, frozenset[Condition]]:
        """For each enable, conditions that hold whenever it is high outside reset.

        This is a proof for every state and input. A gate's output at a level implies whatever all
        the rows of its truth table that give that level imply.
        """
        implied: dict[Condition, frozenset[Condition] | None] = {}  # None if it cannot be
        never = {Condition(ZERO, True), Condition(ONE, False), Condition(self.reset, True)}
        for net in self._cone(self.registers):
            for output in (Condition(net, False), Condition(net, True)):
                ways = [] if output in never else [frozenset[Condition]()]
                if net in self._drivers:
                    function, pins = self._drivers[net]
                    rows = (
                        [implied[Condition(pins[pin], level)] for pin, level in row.items()]
                        for row in _rows(function, output.level)
                    )
                    ways = [frozenset().union(*row) for row in rows if None not in row]  # type: ignore[arg-type]
                implied[output] = frozenset.intersection(*ways) | {output} if ways else None
        enables = (Condition(net, True) for net in self.registers)
        return {enable.net: implied[enable] or frozenset({enable}) for enable in enables}

    def traces(self, conditions: Collection[Condition], frame_beats: int | None) -> ConditionTrace:
        """A row for each, from a seeded trial on random inputs, which needs no user's data."""
        kept = _trial(self.netlist, [condition.net for condition in conditions], frame_beats)
        inverted = np.array([0 if condition.level else ALL for condition in conditions], np.uint64)
        return ConditionTrace(*(np.ascontiguousarray((words ^ inverted).T) for words in kept))

    def _cone(self, nets: Iterable[int]) -> Iterable[int]:
        """They and all that they depend on within a clock, sources first."""
        sources: dict[int, list[int]] = {}
        pending = list(nets)
        while pending:
            if (net := pending.pop()) not in sources:
                sources[net] = list(self._drivers[net][1].values()) if net in self._drivers else []
                pending += sources[net]
        return TopologicalSorter(sources).static_order()


@cache
def _rows(function: Expression, level: bool) -> list[dict[str, bool]]:
    return [row for row in function.states() if function.evaluate(row) == level]


def _trial(netlist: Netlist, nets: list[int], frame_beats: int | None) -> Words:
    """The nets in an even sample of the clocks, and a clock earlier: 2 × clocks × nets.

    Results are taken at once, and the configuration rests.
    """
    simulator, rng, chance = GateSimulator(netlist), np.random.default_rng(0), random.Random(0)
    inputs, watched = netlist.inputs, np.array(nets)
    held = {"clk": False, "rst": False, "config__write": False, "o__ready": True}
    held = {port: level for port, level in held.items() if port in inputs}
    is_stream = {"i__valid", "i__ready", "o__valid"} <= {*inputs, *netlist.outputs}
    share = _OFFERED_IN_FRAMES if frame_beats else _OFFERED
    if "rst" in inputs:
        simulator.reset()
    kept = np.zeros((2, _KEPT_CYCLES, len(nets)), np.uint64)
    now, beats, results = simulator.values[watched, 0], 0, 0
    for cycle in range(_MOST_CYCLES):
        for port, bits in inputs.items():
            simulator.drive(port, rng.bit_generator.random_raw((len(bits), 1)))
        for port, level in held.items():
            simulator.drive(port, level)
        if is_stream:
            simulator.drive("i__valid", offered := chance.random() < share)
            if frame_beats:
                is_last = beats % frame_beats == frame_beats - 1
                simulator.values[inputs["i__payload"][-1]] = ALL if is_last else 0
        simulator.settle()
        before, now = now, simulator.values[watched, 0]
        if (slot := cycle if cycle < _KEPT_CYCLES else chance.randint(0, cycle)) < _KEPT_CYCLES:
            kept[:, slot] = now, before
        if is_stream:
            beats += offered and bool(simulator.read("i__ready").all())
            results += bool(simulator.read("o__valid").any())
        if cycle >= _FEWEST_CYCLES and (results >= _RESULTS or not is_stream):
            break
        simulator.clock()
    return kept
