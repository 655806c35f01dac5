"""Where to look for a net that synthesis made, and that therefore has only a number."""

import re
from collections import deque

from evolith.model.netlist.faults import STATE, FaultNetlist

_ANONYMOUS = re.compile(r"(.*\.)?n\d+|.*\$\d")  # the second, within a voter


def fed_signals(netlist: FaultNetlist) -> list[str | None]:
    """For each anonymous site, the nearest named net, register or output that it feeds."""
    gates = netlist.gates.tolist()
    sources = {out: (a, b) for _, out, a, b in gates}
    sources |= {flop[STATE]: flop[:STATE] for flop in netlist.flops.tolist()}
    named = {
        gate[1]: netlist.name(site)
        for site, gate in enumerate(gates)
        if not _ANONYMOUS.fullmatch(netlist.names[site])
    }
    nearest = {
        net: f"{port}[{bit}]" if len(nets) > 1 else port
        for port, nets in netlist.outputs.items()
        for bit, net in enumerate(nets.tolist())
    } | named
    pending = deque(nearest)
    while pending:
        net = pending.popleft()
        for source in sources.get(net, ()):
            if source not in nearest:
                nearest[source] = nearest[net]
                pending.append(source)
    return [None if out in named else nearest.get(out) for _, out, _, _ in gates]
