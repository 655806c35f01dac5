"""A user's gate-level netlist: telling it from RTL, and its library cells as Yosys's own gates."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import product
from typing import Any

from evolith.synth.library import Cell, Library
from evolith.synth.logic import Expression
from evolith.synth.user_checks import Bit, bit_names, is_flop
from evolith.synth.user_elaboration import Elaborated

_GATES = {"$and": "$_AND_", "$or": "$_OR_", "$xor": "$_XOR_", "$xnor": "$_XNOR_"}
_GATES |= {"$not": "$_NOT_", "$logic_not": "$_NOT_", "$pos": "$_BUF_"}
_OF_REGISTERS = ("$dff", "$adff", "$mux")  # as in a netlist's own model of a flip-flop
_OPERATORS = {"&": "$_AND_", "|": "$_OR_", "^": "$_XOR_", "!": "$_NOT_"}
_INVERSES = {"$_AND_": "$_NAND_", "$_OR_": "$_NOR_", "$_XOR_": "$_XNOR_"}
_CHAINED = {kind: plain for plain, inverse in _INVERSES.items() for kind in (plain, inverse)}
_TABLES: dict[str, Callable[[tuple[int, ...]], int]] = {
    **dict.fromkeys(("$_AND_", "$_BUF_"), all),
    **dict.fromkeys(("$_NAND_", "$_NOT_"), lambda row: not all(row)),
    "$_OR_": any,
    "$_NOR_": lambda row: not any(row),
    "$_XOR_": lambda row: sum(row) % 2,
    "$_XNOR_": lambda row: 1 - sum(row) % 2,
}
_MOST_INPUTS = 8  # of a cell that is looked for


def is_gate_level(design: Elaborated, library: Library) -> bool:
    """Whether it has gate primitives or the library's cells, and no operator on words."""
    cells = design.module["cells"].values()
    others = [cell for cell in cells if cell["type"] not in library.cells]
    return (design.has_primitives or len(others) < len(cells)) and all(
        cell["type"] in _OF_REGISTERS or _is_gate(cell) for cell in others
    )


def _is_gate(cell: Mapping[str, Any]) -> bool:
    return cell["type"] in _GATES and all(len(bits) == 1 for bits in cell["connections"].values())


def with_kept_gates(module: Mapping[str, Any]) -> dict[str, Any]:
    """Its gates as one-bit cells, which Yosys may not remove. A `nand` is one cell again."""
    named = {
        b for wire in module["netnames"].values() if not wire["hide_name"] for b in wire["bits"]
    }
    cells = {
        name: {"type": _GATES[cell["type"]], "connections": cell["connections"]}
        if _is_gate(cell)
        else dict(cell)
        for name, cell in module["cells"].items()
    }
    inner = {c["connections"]["Y"][0]: name for name, c in cells.items() if c["type"] in _INVERSES}
    for name, cell in list(cells.items()):
        cell["attributes"] = module["cells"][name]["attributes"] | {"keep": "1"}
        pins = cell["connections"]
        if cell["type"] == "$_NOT_" and pins["A"][0] in inner and pins["A"][0] not in named:
            gate = cells.pop(inner[pins["A"][0]])
            cell.update(
                type=_INVERSES[gate["type"]], connections=gate["connections"] | {"Y": pins["Y"]}
            )
    return {**module, "cells": cells}


def without_library_cells(module: Mapping[str, Any], library: Library) -> dict[str, Any]:
    """Each cell as the gates of its function. A clock gate becomes its flip-flops' enable."""
    expansion = _Expansion(module, library)
    cells = [cell for cell in module["cells"].values() if cell["type"] in library.cells]
    # Flip-flops first, which show what belongs to the clock's tree.
    for cell in sorted(cells, key=lambda cell: not library.cells[cell["type"]].flip_flop):
        expansion.expand(cell)
    return {**module, "cells": expansion.cells, "netnames": expansion.wires}


def on_bare_clock(module: Mapping[str, Any], library: Library, port: str | None) -> dict[str, Any]:
    """Without the clock's buffers and inverters, and with every flip-flop on the rising edge.

    A clock at a time, a circuit that is all on the falling edge does just the same.
    """
    cells, readers = dict(module["cells"]), defaultdict(list)
    for name, cell in cells.items():
        for pin, bit in _pins(cell).items():
            readers[bit].append((name, pin))
    pending = [(module["ports"][port]["bits"][0],) * 2] if port else []
    while pending:
        net, source = pending.pop()
        for name, pin in readers[net]:
            if name not in cells or pin in _outputs(cell := cells[name], library):
                continue
            own, driven = library.cells.get(cell["type"]), _outputs(cell, library).values()
            if not (own.flip_flop or own.clock_gate if own else is_flop(cell)):
                del cells[name]
                pending += [(bit, source) for bit in driven]
                continue
            kind = cell["type"] if own else cell["type"].replace("_N", "_P")
            cells[name] = cell | {
                "type": kind,
                "connections": cell["connections"] | {pin: [source]},
            }
            pending += [(bit, bit) for bit in driven if own and own.clock_gate]
    return {**module, "cells": cells}


def with_matching_cells(module: Mapping[str, Any], library: Library) -> dict[str, Any]:
    """Each gate primitive as the library's smallest cell of its function. Those for which there is
    none are left for ABC, which must keep every net that the user named."""
    by_area = sorted(library.cells.values(), key=lambda cell: -cell.area_um2)
    by_table = {cell.truth_table(): cell for cell in by_area}
    named, cells = bit_names(module), dict(module["cells"])
    gates = {_pins(cell)["Y"]: name for name, cell in cells.items() if cell["type"] in _TABLES}
    uses = Counter(bit for cell in cells.values() for bit in _pins(cell).values())
    for net in [net for net in gates if net in named]:
        # Yosys writes a gate of more than two inputs as a chain.
        kind, chain, inputs = cells[gates[net]]["type"], [net], []
        for link in chain:
            for bit in (bit for pin, bit in _pins(cells[gates[link]]).items() if pin != "Y"):
                is_link = bit in gates and bit not in named and uses[bit] == 2
                is_link = is_link and cells[gates[bit]]["type"] == _CHAINED.get(kind)
                (chain if is_link else inputs).append(bit)
        rows = product((0, 1), repeat=len(inputs)) if len(inputs) <= _MOST_INPUTS else ()
        table = "".join(str(int(_TABLES[kind](row))) for row in rows)
        if table and (cell := by_table.get(table)):
            ((output, function),) = ((n, p.function) for n, p in cell.pins.items() if p.function)
            pins = {pin: [bit] for pin, bit in zip(function.pins, inputs, strict=True)}
            for link in chain:
                del cells[gates[link]]
            cells[gates[net]] = {"type": cell.name, "connections": pins | {output: [net]}}
    wires = {
        name: wire | {"attributes": wire["attributes"] | ({} if wire["hide_name"] else {"keep": 1})}
        for name, wire in module["netnames"].items()
    }
    free = {name: cell | {"attributes": {}} for name, cell in cells.items()}
    return {**module, "cells": free, "netnames": wires}


class _Expansion:
    def __init__(self, module: Mapping[str, Any], library: Library) -> None:
        self.library, self.wires = library, dict(module["netnames"])
        self.cells = {n: c for n, c in module["cells"].items() if c["type"] not in library.cells}
        bits = (bit for wire in self.wires.values() for bit in wire["bits"])
        self.last_net = max((bit for bit in bits if isinstance(bit, int)), default=1)
        self.attributes: Mapping[str, str] = {}
        self.drivers = {
            pins[pin]: (cell, pins)
            for each in module["cells"].values()
            if (cell := library.cells.get(each["type"]))
            for pins in [_pins(each)]
            for pin in pins
            if cell.pins[pin].function
        }
        self.clocks: set[Bit] = set()
        self.enables: dict[Bit, Bit] = {}  # by each clock gate's output

    def expand(self, instance: Mapping[str, Any]) -> None:
        cell, pins = self.library.cells[instance["type"]], _pins(instance)
        self.attributes = instance["attributes"]
        outputs = {pins[name]: pin.function for name, pin in cell.pins.items() if name in pins}
        pins = {name: pins[name] if name in pins else self._net() for name in cell.pins}
        if cell.clock_gate or outputs.keys() & self.clocks:
            self.attributes = {"src": self.attributes.get("src", "")}  # so it goes, unless read
        if flop := cell.flip_flop:
            shown = [net for net, logic in outputs.items() if logic == Expression(flop.state)]
            pins[flop.state] = state = shown[0] if shown else self._net()
            outputs.pop(state, None)
            inverse = {flop.inverted_state: ~Expression(flop.state)}
            outputs = {net: f.substituted(inverse) for net, f in outputs.items() if f}
            self._flop(state, self._logic(flop.next_state, pins), pins[flop.clock_pin])
        for net, function in outputs.items():
            if function:
                self._logic(function, pins, net)

    def _flop(self, state: Bit, data: Bit, clock: Bit) -> None:
        clock, is_falling, enable = self._clock(clock)
        edge, pins = "N" if is_falling else "P", {"C": clock, "D": data, "Q": state}
        if enable == "1":
            self._add(f"$_DFF_{edge}_", pins)
        else:
            self._add(f"$_DFFE_{edge}P_", pins | {"E": enable})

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
        if (table := _repeats(cell)) is None:
            return net, False, "1"
        root, is_inverted, enable = self._clock(pins.get(table[0], "x"), depth + 1)
        if table[1] and enable != "1":  # the gate and the flip-flop may differ in their edges
            return net, False, "1"
        return root, is_inverted ^ table[1], enable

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
        self.cells[f"$library$cell{len(self.cells)}"] = cell

    def _net(self) -> int:
        self.last_net += 1
        self.wires[f"$library$net{self.last_net}"] = {"hide_name": 1, "bits": [self.last_net]}
        return self.last_net


def _pins(instance: Mapping[str, Any]) -> dict[str, Bit]:
    return {pin: bits[0] for pin, bits in instance["connections"].items() if bits}


def _outputs(instance: Mapping[str, Any], library: Library) -> dict[str, Bit]:
    own, pins = library.cells.get(instance["type"]), _pins(instance).items()
    return {pin: bit for pin, bit in pins if (own.pins[pin].function if own else pin in "YQ")}


def _repeats(cell: Cell) -> tuple[str, bool] | None:
    """Of a buffer or an inverter: its input, and whether it inverts."""
    function, table = cell.outputs()[0].function, cell.truth_table()
    return (function.pins[0], table == "10") if function and table in ("01", "10") else None
