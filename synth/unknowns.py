"""Resets that work on a chip, and yet leave a flip-flop unknown in a simulation of its cells.

ABC may turn `!rst & !q` into `!(q & a | !q & b)`, where reset raises both `a` and `b`. That is 0
whatever `q` is, but a simulator that starts `q` at X keeps it at X. One more gate spares that.
"""

import random
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from evolith.model.netlist.gates import ONE, ZERO, Netlist, Op

_MOST_UNKNOWNS = 18  # of which every combination is tried
_TRIALS = 1024


def hidden_levels(netlist: Netlist, nets: Collection[int]) -> dict[int, bool]:
    """Those of the `nets` that reset holds at a level, although no gate's own inputs show it."""
    known = {ZERO: 0, ONE: -1, int(netlist.inputs["rst"][0]): -1}  # a level in every bit
    open_gates = []
    for op, out, a, b in netlist.gates.tolist():
        deciding = {Op.AND: 0, Op.OR: -1}.get(op & ~1, 1)
        if (a in known and b in known) or deciding in (known.get(a), known.get(b)):
            known[out] = _output(op, known.get(a, 0), known.get(b, 0))
        else:
            open_gates.append((op, out, a, b))

    # Random states rule out most nets at once. For the others, all states are tried.
    chance = random.Random(0)
    tried = {net: chance.getrandbits(_TRIALS) for net in range(netlist.nets)} | known
    _evaluate(open_gates, tried)
    drivers = {gate[1]: (number, gate) for number, gate in enumerate(open_gates)}
    levels = {}
    for net in nets:
        if net in known or _level(tried[net], _TRIALS) is None:
            continue
        cone, pending = {net}, [net]
        while pending:
            sources = {*drivers[each][1][2:]} - cone if (each := pending.pop()) in drivers else ()
            cone.update(sources)
            pending += sources
        unknowns = cone - drivers.keys() - known.keys()
        if len(unknowns) <= _MOST_UNKNOWNS:
            values = known | _all_combinations(unknowns)
            in_order = sorted(drivers[each] for each in cone & drivers.keys())
            _evaluate((gate for _, gate in in_order), values)
            if (level := _level(values[net], 1 << len(unknowns))) is not None:
                levels[net] = level
    return levels


def with_plain_resets(
    module: Mapping[str, Any], pins: Iterable[tuple[str, str]], levels: Mapping[int, bool]
) -> dict[str, Any]:
    """Yosys's module, with a gate that forces the level before each such pin (cell, pin)."""
    cells, names = dict(module["cells"]), dict(module["netnames"])
    last = max(bit for wire in names.values() for bit in wire["bits"] if isinstance(bit, int))
    forced = {net: last + number for number, net in enumerate(levels, 1)}
    for net, new in forced.items():
        connections = {"A": [net], "B": module["ports"]["rst"]["bits"], "Y": [new]}
        kind = "$_OR_" if levels[net] else "$_ANDNOT_"
        cells[f"$reset$cell{new}"] = {"type": kind, "connections": connections}
        names[f"$reset$net{new}"] = {"bits": [new]}
    for name, pin in pins:
        connections = cells[name]["connections"]
        if new := forced.get(connections[pin][0], 0):
            cells[name] = {**cells[name], "connections": connections | {pin: [new]}}
    return {**module, "cells": cells, "netnames": names}


def _evaluate(gates: Iterable[tuple[int, int, int, int]], values: dict[int, int]) -> None:
    for op, out, a, b in gates:
        values[out] = _output(op, values[a], values[b])


def _output(op: int, a: int, b: int) -> int:
    plain = a ^ b if op & ~1 == Op.XOR else a | b if op & ~1 == Op.OR else a & b
    return ~plain if op & 1 else plain


def _level(value: int, bits: int) -> bool | None:
    """If all of its lowest bits agree."""
    ones = (1 << bits) - 1
    return {0: False, ones: True}.get(value & ones)


def _all_combinations(nets: Collection[int]) -> dict[int, int]:
    """The columns of a truth table."""
    columns: dict[int, int] = {}
    for number, net in enumerate(nets):
        rows = 1 << number
        columns = {each: column | column << rows for each, column in columns.items()}
        columns[net] = (1 << rows) - 1 << rows
    return columns
