"""A network of look-up tables in C: constant arrays and short loops, with a byte for each net."""

import numpy as np

from evolith.boards.c import scores
from evolith.boards.c.function import Function
from evolith.model.graph.operators import Span
from evolith.model.stages.lut import InputBit, LutNetwork

_BYTE_INPUTS = 3  # the address bits that choose within a byte of entries


def write_lut(network: LutNetwork, f: Function) -> None:
    first = len(network.bits)
    order = sorted(range(first), key=lambda net: network.bits[net].test)  # a loop for each test
    places = np.argsort([*order, *range(first, first + len(network.luts))])
    nets = f.buffer("nets", Span(0, 1), len(places), "uint8_t").name
    f.add(f"uint8_t *next = {nets};")
    for test in ("above", "bit"):
        if bits := [bit for bit in network.bits if bit.test == test]:
            _encode(network, bits, f)

    # Every table is as wide as the widest, and ignores the inputs that this adds.
    width = network.width
    reads = f.table("reads", [places[np.resize(lut.reads, width)] for lut in network.luts])
    levels = [np.resize(np.array(list(lut.entries)) == "1", 1 << width) for lut in network.luts]
    packed = np.packbits(levels, axis=1, bitorder="little")
    entries, masks = f.table("entries", packed), f.table("masks", 1 << np.arange(8))

    def address(inputs: range) -> str:
        """By doubling, since a small processor shifts only one place at a time."""
        text = ""
        for n in reversed(inputs):
            text = f"2 * ({text}) + {nets}[read[{n}]]" if text else f"{nets}[read[{n}]]"
        return text or "0"

    f.add(f"const {reads.c_type} *read = {reads.name};")
    f.add(f"const {entries.c_type} *entry = {entries.name};")
    with f.loop("t", len(network.luts)):
        low, high = range(min(width, _BYTE_INPUTS)), range(_BYTE_INPUTS, width)
        f.add(f"const int byte = entry[{address(high)}];")
        f.add(f"*next++ = (byte & {masks[address(low)]}) != 0;")
        f.add(f"read += {width};", f"entry += {packed.shape[1]};")

    voters = f.table("voters", places[list(network.voters)])
    counts = f.table("counts", [len(counter.voters) for counter in network.counters])
    most = max(len(own) + start for own, start in network.counters)
    scores.declare(f, [counter.start for counter in network.counters], Span(0, most))
    f.add(f"const {voters.c_type} *voter = {voters.name};")
    with f.loop("c", network.classes), f.block(f"for (int v = {counts['c']}; v > 0; v--)"):
        f.add(f"scores[c] += {nets}[*voter++];")
    scores.decide(f, network.classes)


def _encode(network: LutNetwork, bits: list[InputBit], f: Function) -> None:
    """Bits with the same kind of test."""
    test = bits[0].test
    code = f.inputs()[f.table(f"{test}_columns", [bit.column for bit in bits])["b"]]
    with f.loop("b", len(bits)):
        if test == "above":
            f.add(f"*next++ = {code} > {f.table('limits', [bit.value for bit in bits])['b']};")
        else:
            masks = f.table("places", [1 << bit.value for bit in bits])
            f.add(f"*next++ = (({code - network.word.low}) & {masks['b']}) != 0;")
