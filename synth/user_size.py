"""The limit on a user's circuit, judged from its operators before the slow part of synthesis."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import Any

from evolith.errors import InputError

MAX_GATES = 200_000
_FULL_ADDER = 5  # gates
_DIVISIONS = ("$div", "$mod", "$divfloor", "$modfloor")
_SHIFTS = ("$shl", "$shr", "$sshl", "$sshr", "$shift")
_ROM_BITS = 4  # for each gate, since constants fold


def check_size(source: str, gates: int) -> None:
    if gates > MAX_GATES:
        raise InputError(
            f"{source}: about {float(f'{gates:.2g}'):,.0f} gates and flip-flops before "
            f"optimisation, which is more than the limit of {MAX_GATES:,}"
        )


def cells_when_flat(rtlil: str) -> int:
    """Of a hierarchy in Yosys's own language. Yosys's `stat` would visit every instance."""
    modules = re.findall(r"(?ms)^module (\S+)$(.*?)^end$", rtlil)
    kinds = {name: Counter(re.findall(r"(?m)^ +cell (\S+)", body)) for name, body in modules}

    @cache
    def cells(kind: str) -> int:
        return sum(count * cells(part) for part, count in kinds.get(kind, {}).items()) or 1

    return max(map(cells, kinds), default=0)


def estimated_gates(module: Mapping[str, Any]) -> int:
    """Of a flat module of word-wide cells."""
    return sum(_gates(cell, module) for cell in module["cells"].values())


def _gates(cell: Mapping[str, Any], module: Mapping[str, Any]) -> int:
    kind, pins = cell["type"], cell["connections"]
    a, b, y = (len(pins.get(pin, ())) for pin in "ABY")
    if kind == "$mul":
        a, b = (sum(bit != "0" for bit in pins[pin][:y]) for pin in "AB")
        cut_off = max(a + b - y, 0) ** 2 // 2  # partial products above the result's width
        return (1 + _FULL_ADDER) * (a * b - cut_off)
    if kind in _DIVISIONS:
        return (1 + _FULL_ADDER) * a * max(a, b)
    if kind in _SHIFTS:
        return max(a, y) * min(b, max(a, y).bit_length())
    if kind in ("$add", "$sub"):
        return _FULL_ADDER * y
    if kind.startswith(("$memrd", "$memwr")):
        memory = module["memories"][cell["parameters"]["MEMID"].removeprefix("\\")]
        bits: int = memory["width"] * memory["size"]
        if kind.startswith("$memrd"):
            return bits // _ROM_BITS
        # A flip-flop, and the rest of a multiplexer to read it. A fixed address has only its word.
        is_fixed = all(isinstance(bit, str) for bit in pins["ADDR"])
        return 2 * (memory["width"] if is_fixed else bits)
    return 0 if kind.startswith("$meminit") else max(a, b, y, len(pins.get("Q", ())), 1)
