"""Verilog as Yosys's word-level cells, stepped a clock at a time on wires that may be symbolic."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from operator import itemgetter
from typing import Any, NamedTuple

from evolith.proof.frames.cells import WordCell, WordCells
from evolith.proof.frames.words import UNKNOWN, Wires
from evolith.proof.solver import FLATTENING, MEMORIES, UndecidedError

# Each X becomes a free input first, so that no pass gives it whichever value suits. Enables make a
# stalled clock cheap; the only X that -mux_undef meets is the feedback that an enable replaced.
LOWERING = f"""{FLATTENING}
{MEMORIES}
setundef -undriven -anyseq; opt_expr -keepdc; opt_merge -keepdc; opt_clean; check -assert
opt_dff -nosdff -keepdc; opt_expr -keepdc -mux_undef; opt_merge -keepdc; opt_clean"""

Registers = tuple[Wires, ...]
_Connection = list[tuple[int, slice]]  # parts of the values of some nodes
_UNREAD = ("$scopeinfo", "$anyseq")  # a wire without a driver is unknown
_LAZY = ("$mux", "$pmux")


class _Node(NamedTuple):
    cell: WordCell
    inputs: list[_Connection]


class WordNetlist:
    """Its nodes are the registers, the input ports, the cells and the constants, in that order."""

    def __init__(self, module: Mapping[str, Any], cells: WordCells) -> None:
        self.cells, self._names = cells, module["netnames"]
        found = [cell for cell in module["cells"].values() if cell["type"] not in _UNREAD]
        registers = [cell for cell in found if "Q" in cell["connections"]]
        logic = [cell for cell in found if "Q" not in cell["connections"]]
        ports = module["ports"]
        _check(registers, logic, ports.get("clk", {}).get("bits"))
        taken = {name: p["bits"] for name, p in ports.items() if p["direction"] == "input"}
        self.input_bits = {name: len(nets) for name, nets in taken.items()}
        self._held = [cell["connections"]["Q"] for cell in registers]
        sources = [*self._held, *taken.values()]
        driven = [*sources, *(cell["connections"]["Y"] for cell in logic)]
        self._drivers = {
            net: (node, place) for node, nets in enumerate(driven) for place, net in enumerate(nets)
        }
        self.blank: list[Wires | None] = [None] * len(driven)
        self.nodes = {number: self._node(cell) for number, cell in enumerate(logic, len(sources))}
        self.outputs = {name: self._connection(port["bits"]) for name, port in ports.items()}
        self.loads: dict[Any, tuple[_Connection, int, list[tuple[int, _Connection]]]] = {}
        for number, cell in enumerate(registers):
            enable = cell["connections"].get("EN", ["1"])
            level = int(cell["parameters"].get("EN_POLARITY", "1"), 2)
            group = self.loads.setdefault((*enable, level), (self._connection(enable), level, []))
            group[2].append((number, self._connection(cell["connections"]["D"])))
        self.supports = self._supports(len(sources))
        self.remembered: dict[object, dict[int, Wires]] = defaultdict(dict)

    @property
    def unknown(self) -> Registers:
        return tuple((UNKNOWN,) * len(nets) for nets in self._held)

    @property
    def at_power_up(self) -> Registers:
        starts = {
            net: {"0": 0, "1": 1}.get(digit, UNKNOWN)
            for wire in self._names.values()
            for net, digit in zip(
                wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False
            )
        }
        return tuple(tuple(starts.get(net, UNKNOWN) for net in nets) for nets in self._held)

    def flip_flops(self, name: str, bits: int) -> dict[int, tuple[int, int]]:
        """For each bit of that wire that is one: its register, and its place there."""
        nets = self._names.get(name, {}).get("bits", [])[:bits]
        drivers = {bit: self._drivers[net] for bit, net in enumerate(nets) if net in self._drivers}
        return {bit: at for bit, at in drivers.items() if at[0] < len(self._held)}

    def _node(self, cell: Mapping[str, Any]) -> _Node:
        nets, parameters = cell["connections"], cell["parameters"]
        signs = (bool(int(parameters.get(f"{port}_SIGNED", "0"), 2)) for port in "AB")
        own = WordCell(cell["type"], len(nets["Y"]), *signs)
        if own.kind in _LAZY:  # the select, the default, and a case for each bit of the select
            cases = (nets["B"][n : n + own.width] for n in range(0, len(nets["B"]), own.width))
            return _Node(own, list(map(self._connection, [nets["S"], nets["A"], *cases])))
        return _Node(own, [self._connection(nets[port]) for port in "AB" if port in nets])

    def _connection(self, nets: Sequence[int | str]) -> _Connection:
        parts: _Connection = []
        for net in nets:
            if net not in self._drivers:
                self._drivers[net] = len(self.blank), 0
                self.blank.append((int(net) if net in ("0", "1") else UNKNOWN,))
            node, place = self._drivers[net]
            if parts and (parts[-1][0], parts[-1][1].stop) == (node, place):
                parts[-1] = node, slice(parts[-1][1].start, place + 1)
            else:
                parts.append((node, slice(place, place + 1)))
        return parts

    def _supports(self, sources: int) -> dict[int, Callable[[Any], Any]]:
        """For each cell, what picks out the registers and ports on which it depends."""
        reads = {n: {a for each in node.inputs for a, _ in each} for n, node in self.nodes.items()}
        masks: dict[int, int] = {}
        try:
            for n in TopologicalSorter(reads).static_order():
                masks[n] = 1 << n if n < sources else 0
                for read in reads.get(n, ()):
                    masks[n] |= masks[read]
        except CycleError as error:
            raise UndecidedError("a word of its logic depends on itself") from error
        pickers = {
            mask: itemgetter(*[n for n in range(sources) if mask >> n & 1] or [0])
            for mask in set(masks.values())
        }
        return {n: pickers[masks[n]] for n in self.nodes}


class Cycle:
    """One cycle. It computes only what is asked for, and nothing that an earlier one did."""

    def __init__(
        self, netlist: WordNetlist, registers: Registers, inputs: Mapping[str, Wires]
    ) -> None:
        """An input port that is not given is unknown."""
        self._netlist, self._registers = netlist, registers
        ports = (inputs.get(name) or (UNKNOWN,) * n for name, n in netlist.input_bits.items())
        self._values = netlist.blank.copy()
        self._values[: len(registers) + len(netlist.input_bits)] = *registers, *ports
        self._tables: dict[object, dict[int, Wires]] = {}

    def output(self, name: str) -> Wires:
        return self._read(self._netlist.outputs[name])

    def following(self) -> Registers:
        registers, cells = list(self._registers), self._netlist.cells
        for enable, level, loads in self._netlist.loads.values():
            (wire,) = self._read(enable)
            if wire != 1 - level:
                for number, data in loads:
                    choices = self._read(data), registers[number]
                    chosen = cells.chosen(wire, *(choices if level else choices[::-1]))
                    registers[number] = cells.words.matched(chosen)
        return tuple(registers)

    def _read(self, connection: _Connection) -> Wires:
        wires: Wires = ()
        for node, part in connection:
            wires += (self._values[node] or self._computed(node))[part]
        return wires

    def _computed(self, number: int) -> Wires:
        netlist = self._netlist
        cell, inputs = netlist.nodes[number]
        if cell.kind == "$mux":
            value = self._selected(*inputs)
        else:
            support = netlist.supports[number]
            if (table := self._tables.get(support)) is None:
                table = self._tables[support] = netlist.remembered[support, support(self._values)]
            if number not in table:
                if cell.kind == "$pmux":
                    table[number] = self._selected(*inputs)
                else:
                    table[number] = netlist.cells.output(cell, *[self._read(i) for i in inputs])
            value = table[number]
        self._values[number] = value
        return value

    def _selected(self, select: _Connection, default: _Connection, *cases: _Connection) -> Wires:
        """Yosys makes the cases exclusive."""
        wires = self._read(select)
        if 1 in wires:
            return self._read(cases[wires.index(1)])
        if not any(wires):
            return self._read(default)
        cells = self._netlist.cells
        value = cells.words.matched(self._read(default))
        for wire, case in zip(wires, cases, strict=True):
            if wire:
                value = cells.chosen(wire, cells.words.matched(self._read(case)), value)
        return value


def _check(registers: Sequence[Any], logic: Sequence[Any], clock: list[int] | None) -> None:
    for cell in registers:
        is_plain = cell["type"] in ("$dff", "$dffe") and int(cell["parameters"]["CLK_POLARITY"], 2)
        if not is_plain or cell["connections"]["CLK"] != clock:
            raise UndecidedError("it has a latch, or a flip-flop that does not follow clk alone")
    for cell in logic:
        if "Y" not in cell["connections"]:
            raise UndecidedError(f"the proof does not know cells of the kind {cell['type']}")
