"""What a mapped circuit's nets and cells are called, in its netlist and its activity files."""

import re
from itertools import product

from evolith.errors import InputError
from evolith.model.netlist.gates import ONE, ZERO
from evolith.synth.logic import Expression
from evolith.synth.mapping import CellInstance, Mapped
from evolith.synth.register_names import WireBit

SCOPE = ("tb", "dut")  # under which an activity file puts the module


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
    ports = {*mapped.netlist.inputs, *mapped.netlist.outputs}
    for instance in mapped.instances:
        for name, net in product(instance.holds.registers, _true_outputs(instance)):
            if name.wire[0].isalpha() and name.wire not in ports:
                names.setdefault(net, name)
    for instance in mapped.instances:
        for net in instance.nets.values():
            names.setdefault(net, WireBit(f"_n{len(names)}"))
    return {net: name for net, name in names.items() if net not in (ZERO, ONE)}


def _true_outputs(instance: CellInstance) -> list[int]:
    """Those of a flip-flop that have its register's value, and not the inverse."""
    if not (flop := instance.cell.flip_flop):
        return []
    state = flop.inverted_state if flop.inverts else flop.state
    pins = instance.cell.pins
    return [
        net for pin, net in instance.outputs().items() if pins[pin].function == Expression(state)
    ]


def wire_bits(mapped: Mapped) -> dict[WireBit, int]:
    """The net of each port and wire of the netlist."""
    return port_bits(mapped) | {name: net for net, name in net_names(mapped).items()}


def instance_name(number: int) -> str:
    """Of `mapped.instances[number]`."""
    return f"_u{number}"


def identifier(name: str) -> str:
    """A name in Verilog, escaped if it has an odd character or looks like a keyword."""
    if not re.fullmatch(r"[!-~]+", name) or re.search(r'[`"]|/[/*]', name):
        raise InputError(f"the library's name {name!r} cannot be written in Verilog")
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name) and not re.fullmatch(r"(_?[a-z])+[01]?", name)
    return name if is_plain else f"\\{name} "
