"""A user's gate-level netlist: telling it from RTL, and keeping its gates as they are."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

from evolith.synth.library import Library
from evolith.synth.user_cells import pins_of
from evolith.synth.user_checks import Bit, bit_names, is_flop
from evolith.synth.user_elaboration import Elaborated

_GATES = {"$and": "$_AND_", "$or": "$_OR_", "$xor": "$_XOR_", "$xnor": "$_XNOR_"}
_GATES |= {"$not": "$_NOT_", "$pos": "$_BUF_", "$reduce_or": "$_BUF_"}
# What a netlist's own model of a flip-flop comes to.
_BEFORE_REGISTERS = ("$mux", "$logic_not", "$reduce_bool", "$eq")
_OF_REGISTERS = ("$dff", "$adff", *_BEFORE_REGISTERS)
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
        _is_gate(cell) or (cell["type"] in _OF_REGISTERS and _has_no_word(cell)) for cell in others
    )


def _has_no_word(cell: Mapping[str, Any]) -> bool:
    operands = (cell["connections"].get(pin, ()) for pin in "AB")
    return all(sum(isinstance(bit, int) for bit in bits) <= 1 for bits in operands)


def _is_gate(cell: Mapping[str, Any]) -> bool:
    return cell["type"] in _GATES and all(len(bits) == 1 for bits in cell["connections"].values())


def with_kept_gates(module: Mapping[str, Any]) -> dict[str, Any]:
    """Its gates as one-bit cells, which Yosys may not remove. A `nand` is one cell again."""
    named = bit_names(module)
    cells = {
        name: {"type": _GATES[cell["type"]], "connections": cell["connections"]}
        if _is_gate(cell)
        else dict(cell)
        for name, cell in module["cells"].items()
    }
    inner = {c["connections"]["Y"][0]: name for name, c in cells.items() if c["type"] in _INVERSES}
    for name, cell in list(cells.items()):
        is_added = "$auto$" in name or cell["type"] in _BEFORE_REGISTERS  # by Yosys; it may be dead
        kept = {} if is_added else {"keep": "1"}
        cell["attributes"] = module["cells"][name]["attributes"] | kept
        pins = cell["connections"]
        if cell["type"] == "$_NOT_" and pins["A"][0] in inner and pins["A"][0] not in named:
            gate = cells.pop(inner[pins["A"][0]])
            cell["type"] = _INVERSES[gate["type"]]
            cell["connections"] = gate["connections"] | {"Y": pins["Y"]}
    return {**module, "cells": cells}


def on_bare_clock(module: Mapping[str, Any], library: Library, port: str | None) -> dict[str, Any]:
    """Without the clock's buffers and inverters, and with every flip-flop on the rising edge.

    A clock at a time, a circuit that is all on the falling edge does just the same.
    """
    cells, readers = dict(module["cells"]), defaultdict(list)
    for name, cell in cells.items():
        for pin, bit in pins_of(cell).items():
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
            pins = cell["connections"] | {pin: [source]}
            cells[name] = cell | {"type": kind, "connections": pins}
            pending += [(bit, bit) for bit in driven if own and own.clock_gate]
    return {**module, "cells": cells}


def with_matching_cells(module: Mapping[str, Any], library: Library) -> dict[str, Any]:
    """Each gate primitive as the library's smallest cell of its function. Those for which there is
    none are left for ABC, which must keep every net that the user named."""
    by_area = sorted(library.cells.values(), key=lambda cell: -cell.area_um2)
    by_table = {cell.truth_table(): cell for cell in by_area}
    named, cells = bit_names(module), dict(module["cells"])
    gates = {pins_of(cell)["Y"]: name for name, cell in cells.items() if cell["type"] in _TABLES}
    uses = Counter(bit for cell in cells.values() for bit in pins_of(cell).values())
    for net in [net for net in gates if net in named]:
        # Yosys writes a gate of more than two inputs as a chain.
        kind, chain, inputs = cells[gates[net]]["type"], [net], list[Bit]()
        for link in chain:
            for bit in (bit for pin, bit in pins_of(cells[gates[link]]).items() if pin != "Y"):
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


def _outputs(instance: Mapping[str, Any], library: Library) -> dict[str, Bit]:
    own, pins = library.cells.get(instance["type"]), pins_of(instance).items()
    return {pin: bit for pin, bit in pins if (own.pins[pin].function if own else pin in "YQ")}
