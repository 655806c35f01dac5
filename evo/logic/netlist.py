"""The search's own form of a netlist: ANDs and XORs, each of whose inputs may be inverted.

A row of `Gates` is whether it is an XOR, and two literals: twice a net, plus one to invert it.
Nets below `first` are the constants and the inputs, and their rows are unused. Each gate follows
those that it reads. The last rows are the outputs: each is an AND of a literal with `TRUE`.

Real gates invert both inputs or neither, but give either phase of their result. So most
inversions are free, and `phases_of` finds the few that need an inverter.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.model.netlist.gates import Op
from evolith.model.stages.logic import FIRST_INPUT, Logic

Gates = NDArray[np.int32]
Flags = NDArray[np.bool_]
TRUE = 2  # the literal of net 1


class GateList(NamedTuple):
    gates: Gates
    first: int
    outputs: int


class Phases(NamedTuple):
    """Which nets are built inverted. Those of one group can only change phase together."""

    group: NDArray[np.int32]
    is_inverted: Flags
    has_inverter: Flags  # and so is there in both phases


def netlist_of(stage: Logic) -> GateList:
    first = stage.first_gate
    literals, rows = list(range(0, 2 * first, 2)), [(0, 0, 0)] * first
    for op, a, b in stage.gates:
        is_xor, is_or, inverts = op >= Op.XOR, op in (Op.OR, Op.NOR), op & 1
        if a == b and not is_xor:
            literals.append(literals[a] ^ inverts)
        else:
            literals.append(2 * len(rows) + (inverts ^ is_or))
            rows.append((is_xor, literals[a] ^ is_or, literals[b] ^ is_or))
    rows += [(0, literals[net], TRUE) for net in stage.outputs]
    return tidied(GateList(np.array(rows, np.int32), first, len(stage.outputs)), len(rows))


def logic_of(netlist: GateList, like: Logic) -> Logic:
    """In `gate_count` gates, with the inputs and classes of `like`."""
    rows, first, outputs = netlist
    phases, gates = phases_of(netlist), list[tuple[int, int, int]]()
    built = {2 * net: net for net in range(first)} | {1: 1, TRUE + 1: 0}

    def net_of(literal: int) -> int:
        if literal not in built:
            gates.append((Op.NAND, built[literal ^ 1], built[literal ^ 1]))
            built[literal] = first + len(gates) - 1
        return built[literal]

    for net, (is_xor, a, b) in enumerate(rows[first:-outputs].tolist(), first):
        if phases.has_inverter[a >> 1] or a >> 1 < FIRST_INPUT:
            a, b = b, a
        flips_a, inverts = a not in built, int(phases.is_inverted[net])
        flips_b = b not in built if is_xor else flips_a
        op = Op.XOR + (flips_a ^ flips_b) if is_xor else Op.NOR if flips_a else Op.AND
        gates.append((op ^ inverts, net_of(a ^ flips_a), net_of(b ^ flips_b)))
        built[2 * net + inverts] = first + len(gates) - 1
    ends = [net_of(literal) for literal in rows[-outputs:, 1].tolist()]
    return like.replace(gates=gates, outputs=ends)


@njit(cache=True)
def tidied(netlist: GateList, end: int) -> GateList:
    """Just the gates in use, in order. The outputs are the rows before `end`."""
    gates, first, outputs = netlist
    kept, stack = np.zeros_like(gates), np.empty(len(gates), np.int32)
    place, count = np.full(len(gates), -1, np.int32), first
    for net in range(first):
        place[net] = net
    for turn in range(2 * outputs):  # first what the outputs read, and then the outputs
        output = end - outputs + turn % outputs
        stack[0] = gates[output, 1] >> 1 if turn < outputs else output
        depth = int(place[stack[0]] < 0)
        while depth:
            net = stack[depth - 1]
            a, b = gates[net, 1], gates[net, 2]
            if place[a >> 1] < 0 or place[b >> 1] < 0:
                stack[depth] = a >> 1 if place[a >> 1] < 0 else b >> 1
                depth += 1
                continue
            kept[count, 0] = gates[net, 0]
            kept[count, 1], kept[count, 2] = 2 * place[a >> 1] + a % 2, 2 * place[b >> 1] + b % 2
            place[net], count, depth = count, count + 1, depth - 1
    return GateList(kept[:count], first, outputs)


@njit(cache=True)
def phases_of(netlist: GateList) -> Phases:
    """Each AND ties the phases of its two nets. Where ties conflict, a net gets an inverter."""
    gates, first, outputs = netlist
    group = np.arange(len(gates), dtype=np.int32)
    group[:first] = 0  # the inputs come as they are
    differs, has_inverter = np.zeros(len(gates), np.bool_), np.zeros(len(gates), np.bool_)
    for net in range(first, len(gates)):
        a, b = gates[net, 1] >> 1, gates[net, 2] >> 1
        is_constant = a < FIRST_INPUT and net >= len(gates) - outputs
        if gates[net, 0] or has_inverter[a] or has_inverter[b] or is_constant:
            continue
        one, other, conflict = a, b, (gates[net, 1] ^ gates[net, 2]) % 2 == 1
        while group[one] != one:
            one, conflict = group[one], conflict != differs[one]
        while group[other] != other:
            other, conflict = group[other], conflict != differs[other]
        if one != other:
            group[max(one, other)], differs[max(one, other)] = min(one, other), conflict
        elif conflict:
            has_inverter[max(a, b) if min(a, b) < FIRST_INPUT else min(a, b)] = True
    for net in range(first, len(gates)):  # a parent comes first, so it is settled
        group[net], differs[net] = group[group[net]], differs[net] != differs[group[net]]
    return Phases(group, differs, has_inverter)


@njit(cache=True)
def gate_count(netlist: GateList) -> int:
    inverters = int(phases_of(netlist).has_inverter.sum())
    return len(netlist.gates) - netlist.first - netlist.outputs + inverters
