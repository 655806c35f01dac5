"""From a user's circuit to the netlist that faults are injected into."""

from collections import defaultdict
from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from evolith.model.netlist.faults import STATE, GateLibrary
from evolith.model.netlist.user_netlist import UserNetlist
from evolith.synth.lowering import net_of
from evolith.synth.user_checks import declared_bits
from evolith.synth.user_circuit import UserCircuit, initial_ones
from evolith.synth.user_cuts import named_wires, synthesize_cut
from evolith.synth.user_gates import JoinedGates


def user_netlist(circuit: UserCircuit, library: GateLibrary = "simple") -> UserNetlist:
    """Each primary input but the clock, each gate's output and each flip-flop is a site. In a
    gate-level netlist, whose cells may take several rows, the sites are the nets that it names."""
    cut = synthesize_cut(circuit, library)
    joined = JoinedGates(circuit, cut)
    nets = joined.gates[:, 1].tolist()
    known = _names(cut.module, joined, prefers_registers=not circuit.is_netlist)
    taken = {name for names in known.values() for name in names}
    names = [
        known.get(net) or [_numbered(joined.instances[net], row, len(nets), taken)]
        for row, net in enumerate(nets)
    ]
    regions, region = np.unique([joined.instances[net] for net in nets], return_inverse=True)
    is_named = np.isin(nets, list(known))
    is_site = is_named if circuit.is_netlist else ~np.isin(nets, joined.inner)
    row_of = {net: row for row, net in enumerate(nets)}
    return UserNetlist(
        library=library,
        nets=joined.nets,
        gates=joined.gates,
        write_gates=0,
        late=len(nets),
        names=tuple(own[0] for own in names),
        regions=tuple(regions.tolist()),
        region=region,
        flops=np.array(list(joined.flops.values()), np.int32).reshape(-1, STATE + 1),
        configuration_flops=0,
        flop_sites=np.array([row_of[net] for net in joined.flops], np.int64),
        after_reset=np.isin(list(joined.flops), list(initial_ones(cut.module))),
        inputs=joined.inputs,
        outputs=joined.outputs,
        taps={},
        aliases={},
        clock=circuit.clock,
        signed=frozenset(name for name, shape in circuit.outputs.items() if shape.signed),
        is_site=is_site,
        is_gate=is_site & ~np.isin(nets, [*joined.flops, *joined.entering]),
        is_named=is_named,
        by_any_name={name: row for row, own in enumerate(names) if is_site[row] for name in own},
    )


def _names(
    module: Mapping[str, Any], joined: JoinedGates, *, prefers_registers: bool
) -> dict[int, list[str]]:
    """All the names of each net. An input's come first, then a register's, then an output's, and
    then those nearest the top."""

    def order(item: tuple[str, Mapping[str, Any]]) -> tuple[bool, bool, bool, int]:
        name, wire = item
        is_register = prefers_registers and "register" in wire["attributes"]
        is_input, is_output = name in joined.inputs, name in joined.outputs
        return not is_input, not is_register, not is_output, name.count(".")

    names = defaultdict(list)
    for name, wire in sorted(named_wires(module), key=order):
        for bit, indexed in declared_bits(name, wire):
            names[joined.resolved(net_of(bit))].append(indexed)
    return dict(names)


def _numbered(instance: str, row: int, rows: int, taken: Container[str]) -> str:
    while (name := f"{instance}.n{row}".removeprefix(".")) in taken:
        row += rows
    return name
