"""Synthesis that keeps a user's names and instances, by cutting the circuit at every named net.

A named net becomes an output, and each instance that reads it gets an input in its place. So its
readers cannot bypass it, and no gate or flip-flop is shared between two instances.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from evolith.model.netlist.faults import GATES, GateLibrary
from evolith.synth import yosys
from evolith.synth.lowering import net_of
from evolith.synth.user_checks import Bit
from evolith.synth.user_circuit import UserCircuit

_DRIVERS, _READERS = "$cut$drivers", "$cut$readers"  # ports
_SYNTHESIS = "synth -top top -noabc -nofsm -nordff -noshare -run coarse:check"
# Enables and synchronous resets become gates. A latch can only be dead, and is left alone.
_PLAIN_FLOPS = """dfflegalize -cell $_DFF_?_ 01 -cell $_DFF_???_ 01 -cell $_DFFSR_???_ 01 t:$_*DFF*
setundef -zero"""
# Without the SAT sweeps of the usual script, which can take many minutes on a sum of products.
_ABC_SCRIPT = "strash; dc2; &get -n; &nf; &put\n"
_MADE_UP = re.compile(r"(^|\.)\\?\$|\$func\$")  # by Yosys or Amaranth, yet not hidden
_FLATTENED = re.compile(r"\$\w+\\(.*?)\.\$")


class NetCut(NamedTuple):
    source: int  # the named net
    instance: str  # that reads it


class CutModule(NamedTuple):
    module: dict[str, Any]  # of one-bit cells, in Yosys's JSON
    cuts: dict[int, NetCut]  # by the net that the instance reads


def synthesize_cut(circuit: UserCircuit, library: GateLibrary) -> CutModule:
    """A gate-level netlist keeps its gates."""
    module = circuit.unoptimised
    named = {bit for _, wire in named_wires(module) for bit in wire["bits"]}
    bits = (bit for wire in module["netnames"].values() for bit in wire["bits"])
    first = 2 + max(map(net_of, bits))
    readers: dict[NetCut, int] = {}

    def read(bit: Bit, instance: str) -> Bit:
        if isinstance(bit, str) or bit not in named:
            return bit
        return readers.setdefault(NetCut(bit, instance), first + len(readers))

    cells = {}
    for name, cell in module["cells"].items():
        instance, kind = _instance_of(name), cell["type"]
        driving = ("DATA",) if kind.startswith("$memrd") else ("Y", "Q")
        pins = {
            pin: bits if pin in driving else [read(bit, instance) for bit in bits]
            for pin, bits in cell["connections"].items()
        }
        kept = {"keep": "1"} if "dff" in kind.lower() else {}  # or a register's copies would merge
        cells[name] = cell | {"connections": pins, "attributes": kept}
    ports = {
        _DRIVERS: {"direction": "output", "bits": [cut.source for cut in readers]},
        _READERS: {"direction": "input", "bits": list(readers.values())},
    }
    steps = f"{_SYNTHESIS}\n{_PLAIN_FLOPS}\nabc -g {GATES[library]} -script map.abc; opt_clean"
    done = yosys.transform(
        module | {"cells": cells, "ports": module["ports"] | (ports if readers else {})},
        f"simplemap\n{_PLAIN_FLOPS}" if circuit.is_netlist else steps,
        {"map.abc": _ABC_SCRIPT},
    )
    ends = (done["ports"].pop(port)["bits"] if readers else () for port in ports)
    pairs = zip(readers, *ends, strict=True)
    return CutModule(done, {net: NetCut(net_of(bit), cut.instance) for cut, bit, net in pairs})


def named_wires(module: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for name, wire in module["netnames"].items():
        if name in module["ports"] or not (wire["hide_name"] or _MADE_UP.search(name)):
            yield name, wire


def _instance_of(cell: str) -> str:
    """Flattening calls a cell `$flatten\\outer.\\inner.$add$7`, or `outer.inner.its_own_name`."""
    if found := _FLATTENED.match(cell):
        return found[1].replace(".\\", ".")
    return "" if cell.startswith("$") else cell
