"""The gate simulator: levelized, with one copy of the circuit in each bit of a word."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.model.netlist.gates import ONE, Netlist, Nets, Op
from evolith.model.port import Bits

Words = NDArray[np.uint64]
LANES = 64  # in a word
ALL = np.uint64(2**64 - 1)


def pack_lanes(bits: Bits) -> Words:
    """From lanes × ... to ... × words. The lanes must fill whole words."""
    packed = np.packbits(np.moveaxis(bits, 0, -1), axis=-1, bitorder="little")
    return np.ascontiguousarray(packed).view("<u8")


def unpack_lanes(words: Words) -> NDArray[np.int64]:
    """The number that each lane holds, from bits × words."""
    bits = np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=1, bitorder="little")
    return (1 << np.arange(len(words), dtype=np.int64)) @ bits


@njit(cache=True, inline="always")
def output_of(op: int, a: np.uint64, b: np.uint64) -> np.uint64:
    """Without a branch, since the order of the operations cannot be predicted."""
    both = ALL * np.uint64(op & ~1 != Op.XOR.value)
    either = ALL * np.uint64((op & ~1 == Op.XOR.value) | (op & ~1 == Op.OR.value))
    return a & b & both ^ (a ^ b) & either ^ ALL * np.uint64(op & 1)


@njit(cache=True)
def ones(word: np.uint64) -> int:
    count = 0
    while word:  # the compiler turns this loop into one instruction
        word &= word - np.uint64(1)
        count += 1
    return count


@njit(cache=True)
def settle(gates: Nets, values: Words) -> None:
    for gate in range(len(gates)):
        op = gates[gate, 0]  # the nets are unsigned, which spares the checks for negative indices
        out, a, b = np.uint32(gates[gate, 1]), np.uint32(gates[gate, 2]), np.uint32(gates[gate, 3])
        if values.shape[1] == 1:  # setting up a loop would take longer than the gate
            values[out, 0] = output_of(op, values[a, 0], values[b, 0])
        else:
            for word in range(values.shape[1]):
                values[out, word] = output_of(op, values[a, word], values[b, word])


class GateSimulator:
    def __init__(self, netlist: Netlist, words: int = 1) -> None:
        self.netlist = netlist
        self.values: Words = np.zeros((netlist.nets, words), np.uint64)
        self.values[ONE] = ALL

    def drive(self, port: str, value: Words | bool) -> None:
        """Set an input to bits × words, or every bit of every lane to one level."""
        level = ALL * np.uint64(value) if isinstance(value, bool) else value
        self.values[self.netlist.inputs[port]] = level

    def read(self, port: str) -> Words:
        return self.values[self.netlist.outputs[port]]

    def settle(self) -> None:
        settle(self.netlist.gates, self.values)

    def clock(self) -> None:
        data, output = self.netlist.flops.T
        self.values[output] = self.values[data]

    def reset(self) -> None:
        self.drive("rst", True)
        self.settle()
        self.clock()
        self.drive("rst", False)
