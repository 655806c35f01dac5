"""Selective triple redundancy: three copies of some sites of a netlist, and majority voters."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evolith.model.netlist.faults import MAJORITY, STATE, FaultNetlist, Flags
from evolith.model.netlist.gates import Op
from evolith.model.port import Integers

COPIES = ("copy0", "copy1", "copy2")  # a region of each name holds each copy of a region


@dataclass(frozen=True)
class SiteGraph:
    """Which sites of a netlist read which. A flip-flop's site reads its data, enable and reset."""

    netlist: FaultNetlist

    @cached_property
    def edges(self) -> Integers:
        """Rows of a site and a site that reads it."""
        netlist = self.netlist
        read = netlist.gates[:, [2, 3, 3]]
        read[netlist.flop_sites] = netlist.flops[:, : STATE - 1]
        pairs = np.c_[self._site_of[read].ravel(), np.arange(len(read)).repeat(3)]
        return np.unique(pairs[pairs[:, 0] >= 0], axis=0)

    @cached_property
    def is_output(self) -> Flags:
        outputs = np.concatenate(list(self.netlist.outputs.values()))
        return np.isin(self.netlist.gates[:, 1], outputs)

    @cached_property
    def is_flop(self) -> Flags:
        return np.isin(np.arange(len(self.netlist.gates)), self.netlist.flop_sites)

    @cached_property
    def is_pin(self) -> Flags:
        """A region's input is the same wire as its driver, so it can be copied only with that."""
        is_buffer: Flags = self.netlist.gates[:, 0] == Op.BUF
        return is_buffer & ~self.is_flop

    @cached_property
    def can_be_copied(self) -> Flags:
        """All but the wires that come from a port."""
        can = np.ones(len(self.is_pin), bool)
        for pin in np.flatnonzero(self.is_pin):
            driver = self._site_of[self.netlist.gates[pin, 2]]
            can[pin] = driver >= 0 and can[driver]
        return can

    @cached_property
    def keeps_upsets(self) -> Flags:
        """Flip-flops that no later data is sure to mend: those in loops, and the configuration."""
        from scipy.sparse import coo_array, csgraph  # slow to import, and only hardening needs it

        netlist, sites, (source, reader) = self.netlist, len(self.is_flop), self.edges.T
        links = coo_array((np.ones(len(source)), (source, reader)), (sites, sites))
        _, loop = csgraph.connected_components(links, connection="strong")
        keeps: Flags = np.bincount(loop)[loop] > 1
        keeps[source[source == reader]] = True
        keeps[netlist.flop_sites[: netlist.configuration_flops]] = True
        return keeps & self.is_flop

    def leaving(self, chosen: Flags) -> Flags:
        """Those of the chosen sites that an output or a single site reads."""
        source, reader = self.edges.T
        leaves = self.is_output.copy()
        leaves[source[~chosen[reader]]] = True
        return leaves & chosen

    @cached_property
    def _site_of(self) -> Integers:
        """By net, or -1."""
        sites = np.full(self.netlist.nets, -1)
        sites[self.netlist.gates[:, 1]] = np.arange(len(self.netlist.gates))
        return sites


class Triplicated(NamedTuple):
    """Nothing need ever write a configuration bit again, so each copy of one reloads its voter's
    output in the clocks between writes. `reloads` has that net, by the flip-flop's state."""

    netlist: FaultNetlist
    reloads: dict[int, int]


def triplicated(graph: SiteGraph, chosen: Flags, fails_low: Flags) -> Triplicated:
    """A voter stands wherever a chosen site's value leaves the copies. In each copy, one also
    follows every flip-flop that keeps upsets, so that its next value is made from the majority.

    Most faults within a voter force one level: 0 for the sites in `fails_low`, and otherwise 1.
    """
    plain, builder = graph.netlist, _Builder(graph.netlist)
    leaving, flop_of = graph.leaving(chosen), {s: n for n, s in enumerate(plain.flop_sites)}
    starts = []
    for site, (op, out, a, b) in enumerate(plain.gates.tolist()):
        starts.append(len(builder.gates))
        region, name = plain.regions[plain.region[site]], plain.names[site]
        if not chosen[site]:
            a, b = builder.read([a, b])
            builder.gate(op, a, b, region, name, out)
            builder.flops += [(flop_of[site], None, starts[-1])] if site in flop_of else []
            continue
        regions, copies = [f"{region}.{copy}" for copy in COPIES], []
        for copy, own in enumerate(regions):
            operands = builder.read([a, b], copy)
            if site in flop_of:
                operands = [builder.new_net()] * 2
                builder.flops.append((flop_of[site], copy, len(builder.gates)))
            copies.append(builder.gate(op, operands[0], operands[1], own, name))
        if graph.keeps_upsets[site]:
            copies = [builder.voter(copies, own, name, fails_low[site]) for own in regions]
            builder.single[out] = copies[0]
        elif leaving[site]:
            builder.single[out] = builder.voter(copies, region, name, fails_low[site])
        builder.copies[out] = copies
    return builder.finished(write_gates=[*starts, len(builder.gates)][plain.write_gates])


class _Builder:
    """`single` and `copies` say what stands for each plain net outside the copies, and in them."""

    def __init__(self, plain: FaultNetlist) -> None:
        self.plain, self.nets = plain, plain.nets
        self.single: dict[int, int] = {}
        self.copies: dict[int, list[int]] = {}
        self.gates: list[tuple[int, int, int, int]] = []
        self.places: list[tuple[str, str]] = []  # each site's region and name
        self.flops: list[tuple[int, int | None, int]] = []  # the plain one, the copy and the site

    def read(self, nets: list[int], copy: int | None = None) -> list[int]:
        if copy is None:
            return [self.single.get(net, net) for net in nets]
        return [self.copies[net][copy] if net in self.copies else net for net in nets]

    def new_net(self) -> int:
        self.nets += 1
        return self.nets - 1

    def gate(self, op: int, a: int, b: int, region: str, name: str, out: int | None = None) -> int:
        self.gates.append((op, out or self.new_net(), a, b))
        self.places.append((region, name))
        return self.gates[-1][1]

    def voter(self, nets: list[int], region: str, name: str, fails_low: bool) -> int:
        (a, b, c), region = nets, f"{region}.{MAJORITY}"
        inner, outer = (Op.OR, Op.AND) if fails_low else (Op.AND, Op.OR)
        pair = self.gate(inner, a, b, region, f"{name}$1")
        third = self.gate(
            inner, c, self.gate(outer, a, b, region, f"{name}$2"), region, f"{name}$3"
        )
        return self.gate(outer, pair, third, region, name)

    def finished(self, write_gates: int) -> Triplicated:
        plain, flops, reloads = self.plain, [], {}
        self.flops.sort(key=lambda each: each[0])
        for flop, copy, site in self.flops:
            state = self.gates[site][2]
            flops.append([*self.read(plain.flops[flop, :STATE].tolist(), copy), state])
            if copy is not None and flop < plain.configuration_flops:
                reloads[state] = self.copies[plain.gates[plain.flop_sites[flop], 1]][copy]
        originals = np.array([flop for flop, _, _ in self.flops], np.int64)
        regions, region = np.unique([region for region, _ in self.places], return_inverse=True)
        netlist = replace(
            plain,
            nets=self.nets,
            gates=np.array(self.gates, np.int32),
            write_gates=write_gates,
            late=len(self.gates),
            names=tuple(name for _, name in self.places),
            regions=tuple(regions.tolist()),
            region=region,
            flops=np.array(flops, np.int32).reshape(-1, STATE + 1),
            configuration_flops=int((originals < plain.configuration_flops).sum()),
            flop_sites=np.array([site for _, _, site in self.flops], np.int64),
            after_reset=plain.after_reset[originals],
            outputs={
                port: np.array(self.read(nets.tolist()), np.int32)
                for port, nets in plain.outputs.items()
            },
            # The other taps would show one copy's faults. This one only times a sound circuit.
            taps={
                tap: np.array(self.read(nets.tolist(), 0), np.int32)
                for tap, nets in plain.taps.items()
                if tap == "handshake"
            },
        )
        return Triplicated(netlist, reloads)
