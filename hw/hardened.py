"""A triplicated netlist as Verilog that synthesis cannot fold back into one copy.

Each copy is a module that asks to be kept apart, so no tool sees that the voters' inputs agree.
Tools that flatten anyway are stopped by a kept wire at each of the copy's inputs.
"""

from collections.abc import Sequence

import numpy as np

from evolith.hw.gate_verilog import GateVerilog, module
from evolith.hw.notes import COMMON_PORTS, ModuleNotes
from evolith.hw.verilog import with_waivers
from evolith.hw.writer.layout import heading
from evolith.model.netlist.faults import STATE, Flags
from evolith.model.netlist.gates import ONE
from evolith.model.netlist.triplication import COPIES, Triplicated

# Yosys and Vivado read `keep_hierarchy` and `keep`, Quartus `keep`, `preserve` and `dont_merge`,
# and Synplify those that begin with `syn_`.
_KEPT_MODULE = '(* keep_hierarchy = "yes", syn_hier = "hard" *)'
_KEPT_WIRE = '(* keep = "true", syn_keep = 1 *)'
_KEPT = {"reg": "(* preserve, dont_merge, syn_preserve = 1 *) ", "always": "(* keep *) "}

_HARDENED = (
    "It is written as gates, of which the most critical are in three copies with majority voters "
    "behind them. Each net has the name that a ranking of faults gives it."
)
_COPY = ModuleNotes(
    "One of three copies of the critical logic. Its attributes keep synthesis from merging them.",
    "It adds no clock to the plain circuit's latency.",
    {},
)


def hardened_verilog(
    triplicated: Triplicated, name: str, ports: Sequence[str], notes: ModuleNotes
) -> str:
    """The module `name`, with its `ports` in that order, and a module for each copy.

    `notes` are those of the plain circuit.
    """
    netlist = triplicated.netlist
    writer = GateVerilog(netlist, name)
    members = {copy: netlist.within([copy]) for copy in COPIES}
    declarations, instances, modules = [], [], []
    for copy, sites in members.items():
        own = {*netlist.gates[sites, 1].tolist()}
        outputs = np.concatenate(list(netlist.outputs.values())).tolist()
        takes = sorted(net for net in _read_by(writer, sites) - own if net > ONE)
        gives = sorted(own & {*_read_by(writer, ~sites), *outputs})
        declarations += [f"wire {writer.wires[net]};" for net in gives]
        connections = ",\n    ".join(["clk", *(writer.wires[net] for net in takes + gives)])
        instances.append(f"{name}__{copy} {copy} (\n    {connections});")
        modules.append(_copy(writer, f"{name}__{copy}", sites, takes, gives, triplicated.reloads))
    single = writer.statements(~np.any(list(members.values()), axis=0))
    notes = notes._replace(job=f"{notes.job} {_HARDENED}")
    top = writer.top_module(name, ports, [*declarations, *single, *instances], notes)
    return with_waivers("\n".join([top, *modules]))


def _read_by(writer: GateVerilog, sites: Flags) -> set[int]:
    netlist = writer.netlist
    flops = netlist.flops[sites[netlist.flop_sites]]
    read = {*netlist.gates[sites, 2:].ravel().tolist(), *flops[:, :STATE].ravel().tolist()}
    return read - {*flops[:, STATE].tolist()}


def _copy(
    writer: GateVerilog,
    name: str,
    sites: Flags,
    takes: list[int],
    gives: list[int],
    reloads: dict[int, int],
) -> str:
    # A bit of a port is a wire of its own here.
    wires = writer.wires | {net: "\\" + writer.wires[net].strip("\\ ") + " " for net in takes}
    inputs, outputs = [f"in{n}" for n in range(len(takes))], [f"out{n}" for n in range(len(gives))]
    ports, lines = [("input clk;", COMMON_PORTS["clk"])], []
    for way, nets, names in (("input", takes, inputs), ("output", gives, outputs)):
        pairs = zip(nets, names, strict=True)
        ports += [(f"{way} {port};", wires[net].strip("\\ ")) for net, port in pairs]
    for net, port in zip(takes, inputs, strict=True):
        lines += [f"{_KEPT_WIRE} wire {wires[net]};", f"assign {wires[net]}= {port};"]
    lines += [
        _KEPT.get(line.split()[0], "") + line for line in writer.statements(sites, wires, reloads)
    ]
    lines += [f"assign {port} = {wires[net]};" for net, port in zip(gives, outputs, strict=True)]
    return module(name, ["clk", *inputs, *outputs], ports, lines, [*heading(_COPY), _KEPT_MODULE])
