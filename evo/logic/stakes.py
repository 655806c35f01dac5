"""A netlist on blocks of bit-parallel examples: its errors, and what is at stake in one net.

No levels are kept from one block to the next. Simulating a block afresh in the processor's cache
is as fast as fetching them, and so a doubtful move can be tried on as many blocks as it needs.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

from evolith.evo.bits import Words, count_ones
from evolith.evo.logic.netlist import Flags, GateList

WORDS = 64
BLOCK = 64 * WORDS  # examples


class Blocks(NamedTuple):
    """A distillation set."""

    inputs: Words  # blocks × the nets below the first gate × words
    wrong: Words  # blocks × patterns of the outputs × words: where that pattern is an error
    varies: Flags  # for each of those nets


class Cut(NamedTuple):
    """Some pins that read one net, which a move gives another signal."""

    net: int
    pins: Flags  # as `Gates`
    is_after: Flags  # the gates that depend on those pins
    cone: NDArray[np.int64]  # and their nets
    sources: NDArray[np.int64]  # the nets that the pins could read


@njit(cache=True)
def scratch_for(netlist: GateList, blocks: Blocks) -> Words:
    """Rows for each net, for each net once a cut is flipped, and for choosing among patterns."""
    words = (2 * len(netlist.gates) + blocks.wrong.shape[1]) * WORDS
    space = np.empty(words + 8, np.uint64)
    start = -np.int64(space.ctypes.data) % 64 // 8  # a vector must not straddle cache lines
    return space[start : start + words].reshape(-1, WORDS)


@njit(cache=True, inline="always")
def inversion(literal: int) -> np.uint64:
    return np.uint64(-(literal & 1))


@njit(cache=True, inline="always")
def apply(levels: Words, row: int, is_xor: int, a: int, b: int) -> None:
    """`a` and `b` are literals of rows."""
    to, one, other = uint64(row), uint64(a >> 1), uint64(b >> 1)
    flip_one, flip_other = inversion(a), inversion(b)
    either = inversion(is_xor)
    for word in range(WORDS):
        x, y = levels[one, word] ^ flip_one, levels[other, word] ^ flip_other
        levels[to, word] = (x ^ y) & either | x & y & ~either


@njit(cache=True)
def _mark_errors(levels: Words, rows: NDArray[np.int64], wrong: Words, marks: Words) -> None:
    """By a tree of multiplexers, which the outputs in `rows` steer."""
    spare, count = uint64(len(levels) - len(wrong)), len(wrong)
    for bit in range(len(rows)):
        count, steer = count // 2, uint64(rows[bit])
        options, start = (levels, spare) if bit else (wrong, uint64(0))
        for pair in range(count):
            low, to = start + uint64(2 * pair), spare + uint64(pair)
            for word in range(WORDS):
                x, y = options[low, word], options[low + uint64(1), word]
                marks[word] = x ^ (x ^ y) & levels[steer, word]
            for word in range(WORDS):
                levels[to, word] = marks[word]


@njit(cache=True)
def _simulate(netlist: GateList, inputs: Words, levels: Words) -> None:
    gates = netlist.gates
    for net in range(netlist.first):
        for word in range(WORDS):
            levels[net, word] = inputs[net, word]
    for net in range(netlist.first, len(gates)):
        apply(levels, net, gates[net, 0], gates[net, 1], gates[net, 2])


@njit(cache=True)
def error_rate(netlist: GateList, blocks: Blocks) -> float:
    levels, marks, errors = scratch_for(netlist, blocks), np.empty(WORDS, np.uint64), 0
    outputs = np.arange(len(netlist.gates) - netlist.outputs, len(netlist.gates))
    for block in range(len(blocks.inputs)):
        _simulate(netlist, blocks.inputs[block], levels)
        _mark_errors(levels, outputs, blocks.wrong[block], marks)
        for word in range(WORDS):
            errors += count_ones(marks[word])
    return errors / (BLOCK * len(blocks.inputs))


@njit(cache=True)
def find_stakes(
    netlist: GateList, cut: Cut, blocks: Blocks, block: int, levels: Words, stakes: Words
) -> None:
    """Fill `levels`, and the two rows of `stakes`: the examples on which the cut's level decides
    between right and wrong, and the right level there."""
    gates, nets = netlist.gates, len(netlist.gates)
    _simulate(netlist, blocks.inputs[block], levels)
    for net in cut.cone:
        a = (gates[net, 1] ^ cut.pins[net, 1]) + 2 * nets * cut.is_after[gates[net, 1] >> 1]
        b = (gates[net, 2] ^ cut.pins[net, 2]) + 2 * nets * cut.is_after[gates[net, 2] >> 1]
        apply(levels, nets + net, gates[net, 0], a, b)
    outputs = np.arange(nets - netlist.outputs, nets)
    _mark_errors(levels, outputs, blocks.wrong[block], stakes[1])
    for bit in range(len(outputs)):
        outputs[bit] += nets * cut.is_after[outputs[bit]]
    _mark_errors(levels, outputs, blocks.wrong[block], stakes[0])
    for word in range(WORDS):
        stakes[0, word] ^= stakes[1, word]
        stakes[1, word] ^= levels[uint64(cut.net), word]
