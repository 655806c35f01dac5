"""What the Verilog calls each flip-flop, of which mapping would keep any one name, or none."""

import re
from collections import defaultdict
from typing import NamedTuple

from evolith.hw.gate_verilog import STATE_SUFFIX
from evolith.hw.verilog import Rtl
from evolith.synth.copies import plain_gates

# Each select ends at its own bracket, or a list of n bits would take n² steps.
_ASSIGNED = re.compile(r"(?<![\w$])([\w$]++) *+(?:\[(?:[^][]|\[[^][]*\])*+\] *+)*+<=")


class WireBit(NamedTuple):
    wire: str
    width: int = 1
    bit: int = 0

    @property
    def select(self) -> str:
        return f"[{self.bit}]" if self.width > 1 else ""


class RegisterNames(NamedTuple):
    """Of one flip-flop. Synthesis may have merged several registers into it."""

    wires: tuple[WireBit, ...] = ()  # all that it drives
    registers: tuple[WireBit, ...] = ()  # those declared as `reg`; without one, the first wire


def register_names(rtl: Rtl) -> dict[str, RegisterNames]:
    """By Yosys's name for each flip-flop, which mapping keeps."""
    module = plain_gates(rtl.verilog, rtl.name)
    assigned = assigned_names(rtl.verilog)
    by_net = defaultdict(list)
    for name, wire in sorted(module["netnames"].items()):
        for bit, net in enumerate(() if wire["hide_name"] else wire["bits"]):
            by_net[net].append(WireBit(name, len(wire["bits"]), bit))

    def names_of(net: int) -> RegisterNames:
        wires = tuple(by_net[net])
        own = tuple(
            each
            for each in wires
            if _declared_name(each.wire) in assigned or each.wire.endswith(STATE_SUFFIX)
        )
        return RegisterNames(wires, own or wires[:1])

    pins = {name: cell["connections"] for name, cell in module["cells"].items()}
    return {name: names_of(*each["Q"]) for name, each in pins.items() if "Q" in each}


def assigned_names(verilog: str) -> set[str]:
    return set(_ASSIGNED.findall(verilog))


def _declared_name(wire: str) -> str:
    """Without its module's path, or a memory's address."""
    return wire.rpartition(".")[2].partition("[")[0]
