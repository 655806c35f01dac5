"""The estimate of a network of look-up tables, from the netlists that its circuit is made of.

A table's output toggles whenever an input does that it is then sensitive to. Toggles beyond those
of its settled value are glitches, of which a share lasts long enough to reach the next table.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np

from evolith.cost.blocks import register_cost, settings_cost
from evolith.cost.cost import Cost, activity
from evolith.cost.energy_table import EnergyTable
from evolith.model.bounds import Form
from evolith.model.netlist.gates import ONE, ZERO
from evolith.model.netlist.lut_mapping import (
    GATES,
    VoterShape,
    encoder_netlist,
    spread_ranks,
    technology_of,
    voter_netlist,
    votes_netlist,
)
from evolith.model.netlist.luts import LutNetlist, entry_at, number
from evolith.model.port import Integers
from evolith.model.stages.lut import Lut, LutNetwork

# Fitted to the gate-level figures of 23 networks, on wine, breast cancer and digits.
_LASTING, _LASTING_IN_GATES = 0.7, 0.4  # the share of glitches
_ENERGY, _SIZE = 0.82, 0.6  # of a gate, as shares of its row's

Price = Callable[[Lut, float], Cost]  # given the activity of its inputs


@dataclass
class _Net:
    levels: Integers
    busy: float  # its activity, with glitches
    rank: int = 0
    last_rank: int = 0  # at which it is read


class _Bill:
    """Follows toggles through tables, and adds up what they and the pipeline registers cost."""

    def __init__(self, table: EnergyTable, examples: int) -> None:
        self.table, self.examples, self.cost = table, examples, Cost()

    def source(self, levels: Integers) -> _Net:
        return _Net(levels, activity(levels, 1))

    def read(self, net: _Net, rank: int) -> float:
        """Its activity behind so many ranks of registers."""
        settled = activity(net.levels, 1) if rank > net.rank else net.busy
        if rank > net.last_rank:
            self.cost += register_cost(rank - net.last_rank, settled, self.table)
            net.last_rank = rank
        return settled

    def look_up(self, lut: Lut, given: Sequence[_Net], rank: int, price: Price) -> _Net:
        busy, address = [self.read(net, rank) for net in given], number(n.levels for n in given)
        self.cost += price(lut, fmean(busy))
        levels = entry_at(lut.entries, address)
        flipped = entry_at(lut.entries, address ^ 1 << np.arange(len(given))[:, None])
        settled, passed = activity(levels, 1), float((flipped != levels).mean(axis=1) @ busy)
        lasting = _LASTING if len(given) > 2 else _LASTING_IN_GATES
        return _Net(levels, settled + lasting * max(passed - settled, 0), rank, rank)

    def through(
        self, netlist: LutNetlist, given: Callable[[int], _Net], ranks: Sequence[int]
    ) -> list[_Net]:
        """Its outputs, given its inputs by their number, and the rank of each layer."""
        nets = {net: self.source(np.full(self.examples, net)) for net in (ZERO, ONE)}
        nets |= {netlist.inputs[n]: given(n) for n in netlist.used_inputs}
        for net, lut in netlist.luts.items():
            rank, inputs = ranks[netlist.depths[net] - 1], [nets[read] for read in lut.reads]
            nets[net] = self.look_up(lut, inputs, rank, partial(_wired, self.table))
        return [nets[output] for output in netlist.outputs]


def network_cost(network: LutNetwork, form: Form, table: EnergyTable, x: Integers) -> Cost:
    bill, is_programmable = _Bill(table, len(x)), form == "programmable"
    shape, bits = VoterShape.of(network, is_programmable=is_programmable), network.word.bits

    def wire(index: int) -> _Net:
        return bill.source(x[:, index // bits] >> index % bits & 1)

    if is_programmable:
        voter, encoder = voter_netlist(shape, GATES), _encoder(network)
        nets = bill.through(encoder, wire, [0] * encoder.depth)
        ranks = spread_ranks(network.pipeline, max(network.depths) + 1)
        for lut in network.luts:
            rank, given = ranks[network.depths[len(nets)]], [nets[read] for read in lut.reads]
            nets.append(bill.look_up(lut, given, rank, partial(_programmable, table)))
        votes = [nets[voter] for voter in network.voters] + [
            _Net(np.full(len(x), start >> place & 1), 0, network.pipeline, network.pipeline)
            for _, start in network.counters
            for place in range(shape.start_bits)
        ]
        later = [network.pipeline] * voter.depth
        bill.cost += settings_cost(network.registers(), table)
    else:
        technology = technology_of(network)
        tables, voter = votes_netlist(network, technology), voter_netlist(shape, technology)
        ranks = spread_ranks(network.pipeline, tables.depth + voter.depth)[1:]
        votes, later = bill.through(tables, wire, ranks), ranks[tables.depth :]
    for output in bill.through(voter, votes.__getitem__, later):
        bill.read(output, network.pipeline)
    return bill.cost + register_cost(network.pipeline, 0, table)


def bits_read(network: LutNetwork, form: Form) -> list[int]:
    is_fixed = form == "fixed"
    netlist = votes_netlist(network, technology_of(network)) if is_fixed else _encoder(network)
    masks = [0] * network.inputs
    for index in netlist.used_inputs:
        masks[index // network.word.bits] |= 1 << index % network.word.bits
    return masks


def _encoder(network: LutNetwork) -> LutNetlist:
    return encoder_netlist(network.bits, network.takes, GATES)


def _wired(table: EnergyTable, lut: Lut, busy: float) -> Cost:
    gate = table.cost("xor" if lut.entries in ("0110", "1001") else "and", 1, busy)
    return gate.used(_ENERGY / _SIZE) * _SIZE * max(_decisions(lut.entries), 1)


def _programmable(table: EnergyTable, lut: Lut, busy: float) -> Cost:
    return table.cost("tree_table", len(lut.entries), busy)


def _decisions(entries: str) -> int:
    """About its gates: the nodes of its decision diagram, but for those that are just an input."""
    parts, count = {entries}, 0
    for _ in range(len(entries).bit_length() - 2):
        halves = {(part[: len(part) // 2], part[len(part) // 2 :]) for part in parts}
        count += sum(low != high for low, high in halves)
        parts = {half for pair in halves for half in pair}
    return count
