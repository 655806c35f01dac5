"""What a mapped circuit's nets and cells are called, in its netlist and its activity files."""

import re
from dataclasses import replace
from typing import NamedTuple

from evolith.errors import InputError
from evolith.hw.verilog import Rtl
from evolith.model.netlist.gates import ONE, ZERO
from evolith.synth import yosys
from evolith.synth.gating import PLAIN_FLOPS
from evolith.synth.mapping import Mapped

SCOPE = ("tb", "dut")  # under which an activity file puts the module


class WireBit(NamedTuple):
    wire: str
    width: int = 1
    bit: int = 0

    @property
    def select(self) -> str:
        return f"[{self.bit}]" if self.width > 1 else ""


def port_bits(mapped: Mapped) -> dict[WireBit, int]:
    """The net of each. Several may share one, and an output may be constant."""
    ports = {**mapped.netlist.inputs, **mapped.netlist.outputs}
    return {
        WireBit(port, len(nets), bit): int(net)
        for port, nets in ports.items()
        for bit, net in enumerate(nets)
    }


def net_names(mapped: Mapped) -> dict[int, WireBit]:
    """For every net but the constants: its first port, a register's name in the Verilog, or a
    number. Only the numbers begin with an underscore."""
    names: dict[int, WireBit] = {}
    for name, net in port_bits(mapped).items():
        names.setdefault(net, name)
    flip_flops = (each for each in mapped.instances if each.cell.flip_flop)
    registered = {net for each in flip_flops for net in each.outputs().values()}
    for wire, nets in mapped.wires.items():
        for bit, net in enumerate(nets):
            if net in registered and wire[0].isalpha():
                names.setdefault(net, WireBit(wire, len(nets), bit))
    for instance in mapped.instances:
        for net in instance.nets.values():
            names.setdefault(net, WireBit(f"_n{len(names)}"))
    return {net: name for net, name in names.items() if net not in (ZERO, ONE)}


def wire_bits(mapped: Mapped) -> dict[WireBit, int]:
    """The net of each port and wire of the netlist."""
    return port_bits(mapped) | {name: net for net, name in net_names(mapped).items()}


def with_register_names(mapped: Mapped, rtl: Rtl) -> Mapped:
    """Yosys keeps any one of a net's names. This brings back that of the `reg` in the Verilog."""
    aliases = yosys.synthesize(rtl.verilog, rtl.name, PLAIN_FLOPS)["netnames"]
    assigned = set(re.findall(r"\\?([\w$]+) ?(?:\[[\d:]+\] ?)?<=", rtl.verilog))
    nets = {
        bit: net
        for name in sorted(mapped.wires.keys() & aliases.keys())
        for bit, net in zip(aliases[name]["bits"], mapped.wires[name], strict=True)
        if net > ONE
    }
    registers = {
        name: [nets.get(bit, ZERO) for bit in wire["bits"]]
        for name, wire in sorted(aliases.items())
        if name.rpartition(".")[2] in assigned
    }
    others = {name: wire for name, wire in mapped.wires.items() if name not in registers}
    return replace(mapped, wires=registers | others)


def instance_name(number: int) -> str:
    """Of `mapped.instances[number]`."""
    return f"_u{number}"


def identifier(name: str) -> str:
    """A name in Verilog, escaped if it has an odd character or looks like a keyword."""
    if not re.fullmatch(r"[!-~]+", name) or re.search(r'[`"]|/[/*]', name):
        raise InputError(f"the library's name {name!r} cannot be written in Verilog")
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name) and not re.fullmatch(r"(_?[a-z])+[01]?", name)
    return name if is_plain else f"\\{name} "
