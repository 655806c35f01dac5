"""A gate-level circuit with one clock, as arrays that kernels can run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from graphlib import TopologicalSorter

import numpy as np
from numpy.typing import NDArray

Nets = NDArray[np.int32]
ZERO, ONE = 0, 1  # the constant nets


class Op(IntEnum):
    """The lowest bit inverts the output. BUF and NOT name their input twice."""

    AND = 0
    NAND = 1
    OR = 2
    NOR = 3
    XOR = 4
    XNOR = 5
    BUF = 6
    NOT = 7


Gate = tuple[Op, int, int, int]  # the operation, its output net, and its two input nets


@dataclass(frozen=True, kw_only=True)
class Netlist:
    """Flip-flops have no initial value, so a simulation must apply reset."""

    nets: int
    gates: Nets  # a `Gate` a row; each comes after those that drive it
    flops: Nets  # rows of (data net, output net)
    inputs: Mapping[str, Nets]  # lowest bit first
    outputs: Mapping[str, Nets]


def levelized(gates: Iterable[Gate]) -> Nets:
    by_output = {gate[1]: gate for gate in gates}
    order = TopologicalSorter({net: gate[2:] for net, gate in by_output.items()}).static_order()
    return np.array([by_output[net] for net in order if net in by_output], np.int32).reshape(-1, 4)


def without_constants(ordered: Nets, same: dict[int, int]) -> list[Gate]:
    """Levelized gates, less those that a constant decides or makes a mere wire. `same` gains the
    net that stands for the output of each of those."""
    gates: list[Gate] = []
    for op, out, first, second in ordered.tolist():
        a, b = same.get(first, first), same.get(second, second)
        constant, other = sorted((a, b))
        if constant > ONE:
            gates.append((op, out, a, b))
            continue
        low, high = (_apply(op, constant, level) for level in (ZERO, ONE))
        if low == high or other <= ONE:
            same[out] = high if other == ONE else low
        elif high:
            same[out] = other
        else:
            gates.append((Op.NOT, out, other, other))
    return gates


def _apply(op: int, a: int, b: int) -> int:
    return (a & b, a | b, a ^ b, a)[op >> 1] ^ op & 1


def cone(operands: Mapping[int, Iterable[int]], roots: Iterable[int]) -> set[int]:
    """The roots, and every net that they depend on."""
    found = set(roots)
    pending = list(found)
    while pending:
        new = set(operands.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found
