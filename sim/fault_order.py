"""Which single faults are the same fault, and which break the same part of a circuit."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numba import njit

from evolith.model.netlist.faults import STATE, FaultNetlist
from evolith.model.netlist.gates import Nets, Op
from evolith.model.port import Integers
from evolith.sim.gates import LANES, Words
from evolith.sim.workload import StuckNet

_REACH_WORDS = 16  # flip-flops and watched nets share their bits if there are more


def equivalent_faults(
    netlist: FaultNetlist, watched: Nets, sites: Iterable[int]
) -> list[list[StuckNet]]:
    """Both faults of each site, in groups that the watched nets cannot tell apart."""
    rank = _ranks(netlist, watched).tolist()
    return sorted(_collapsed(netlist, watched, sites), key=lambda group: rank[group[0].site])


def _collapsed(netlist: FaultNetlist, watched: Nets, sites: Iterable[int]) -> list[list[StuckNet]]:
    """A net that only one gate reads, stuck at a level that decides that gate, is the same fault
    as the gate's own output stuck."""
    gates = netlist.gates
    pins = gates[:, 2], gates[gates[:, 2] != gates[:, 3], 3], netlist.flops[:, :STATE].ravel()
    readers = np.bincount(np.concatenate([*pins, watched]), minlength=netlist.nets).tolist()
    rows = gates.tolist()
    reader = {net: site for site, row in enumerate(rows) for net in row[2:] if readers[net] == 1}
    passing = (Op.BUF.value, Op.AND.value), (Op.BUF.value, Op.OR.value)
    last: dict[tuple[int, bool], tuple[int, bool]] = {}
    for site in reversed(range(len(rows))):
        after = reader.get(rows[site][1])
        for level in (False, True):
            if after is not None and (op := rows[after][0]) & ~1 in passing[level]:
                last[site, level] = last[after, level ^ bool(op & 1)]
            else:
                last[site, level] = site, level
    groups = defaultdict(list)
    for site in map(int, sites):
        for level in (False, True):
            groups[last[site, level]].append(StuckNet(site, level))
    return list(groups.values())


def _ranks(netlist: FaultNetlist, watched: Nets) -> Integers:
    """Each site's place in an order where neighbours reach the same flip-flops and watched nets,
    and lie close together on the way."""
    found = _upstream_first(netlist, watched)
    ends = np.union1d(netlist.flops[:, STATE], watched)
    bits = np.argsort(np.argsort(found[ends])) * (_REACH_WORDS * LANES) // len(ends)
    reach = np.zeros((netlist.nets, _REACH_WORDS), np.uint64)
    reach[ends, bits // LANES] = np.uint64(1) << (LANES - 1 - bits % LANES).astype(np.uint64)
    edges = np.vstack([netlist.gates[:, [1, 2]], netlist.gates[:, [1, 3]]] + [
        netlist.flops[:, [STATE, pin]] for pin in range(STATE)
    ])  # fmt: skip
    _spread(edges[np.argsort(-found[edges[:, 0]])], reach)
    out = netlist.gates[:, 1]
    return np.argsort(np.lexsort([found[out], *~reach[out].T[::-1]]))


def _upstream_first(netlist: FaultNetlist, watched: Nets) -> Integers:
    """When a depth-first search from the watched nets is done with each net, or else -1."""
    sources = {out: pins for _, out, *pins in netlist.gates.tolist()}
    sources |= {state: pins for *pins, state in netlist.flops.tolist()}
    pending, entered, done = watched.tolist(), set(), []
    while pending:
        if (net := pending.pop()) < 0:
            done.append(~net)
        elif net not in entered:
            entered.add(net)
            pending += [~net, *sources.get(net, ())]
    found = np.full(netlist.nets, -1)
    found[done] = np.arange(len(done))
    return found


@njit(cache=True)
def _spread(edges: Nets, reach: Words) -> None:
    """Until each edge's second net reaches all that its first does."""
    grew = True
    while grew:
        grew = False
        for edge in range(len(edges)):
            for word in range(reach.shape[1]):
                new = reach[edges[edge, 0], word] & ~reach[edges[edge, 1], word]
                reach[edges[edge, 1], word] |= new
                grew |= new != 0
