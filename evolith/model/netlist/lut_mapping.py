"""A network of look-up tables as two netlists: from its inputs to its votes, and its voter.

A network of wide tables is meant for an FPGA, and all of it is mapped to six-input tables. One of
narrow tables is meant for a chip, and becomes gates. Circuits and estimates both start from here.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from evolith.model.bounds import MAX_LUT_INPUTS
from evolith.model.netlist import in_gates, in_luts
from evolith.model.netlist.gates import ONE
from evolith.model.netlist.luts import Contender, Heap, LutNetlist, Number, number
from evolith.model.port import Port, Word
from evolith.model.stages.lut import InputBit, LutNetwork


class Technology(NamedTuple):
    """What a netlist is made of, and the way to build each piece from that."""

    fan_in: int
    looked_up: Callable[[LutNetlist, str, Sequence[int]], int]
    summed: Callable[[LutNetlist, Heap, int], Number]
    best: Callable[[LutNetlist, Sequence[Contender]], Number]

    def finished(self, netlist: LutNetlist, outputs: Sequence[int]) -> LutNetlist:
        return netlist.finished(outputs).merged() if self is LUTS else netlist.finished(outputs)


LUTS = Technology(MAX_LUT_INPUTS, LutNetlist.look_up, in_luts.summed, in_luts.best)
GATES = Technology(2, in_gates.looked_up, in_gates.summed, in_gates.best)


def technology_of(network: LutNetwork) -> Technology:
    return LUTS if network.width > in_gates.EXACT_INPUTS else GATES


def spread_ranks(pipeline: int, layers: int) -> list[int]:
    """How many ranks of registers lie before the inputs, each layer, and the result."""
    return [0, *((2 * n + 1) * (pipeline + 1) // (2 * layers) for n in range(layers)), pipeline]


@lru_cache(maxsize=4)
def votes_netlist(network: LutNetwork, technology: Technology) -> LutNetlist:
    """From the bits of the payload to the `voters`."""
    netlist = LutNetlist(network.takes.data_bits)
    nets = [_encoded(netlist, bit, network.word, technology.fan_in) for bit in network.bits]
    for reads, entries in network.luts:
        nets.append(technology.looked_up(netlist, entries, [nets[read] for read in reads]))
    return technology.finished(netlist, [nets[voter] for voter in network.voters])


def encoder_netlist(bits: Sequence[InputBit], port: Port, technology: Technology) -> LutNetlist:
    """From the bits of the payload to those that tables read."""
    netlist = LutNetlist(port.data_bits)
    nets = [_encoded(netlist, bit, port.words[0], technology.fan_in) for bit in bits]
    return technology.finished(netlist, nets)


def _encoded(netlist: LutNetlist, bit: InputBit, word: Word, fan_in: int) -> int:
    """A comparison is a chain, from the lowest bit that matters."""
    code = list(netlist.inputs[bit.column * word.bits :][: word.bits])
    if word.signed:
        code[-1] = netlist.add(np.invert, code[-1])
    if bit.test == "bit":
        return code[bit.value]
    least = bit.value + 1 - word.low
    reached, start = ONE, (least & -least).bit_length() - 1
    while start < word.bits:
        own = code[start : start + fan_in - (reached != ONE)]
        part = least >> start & (1 << len(own)) - 1

        def reaches(below: Any, *bits: Any, part: int = part) -> Any:
            return number(bits) + below > part

        reached, start = netlist.add(reaches, reached, *own), start + len(own)
    return reached


class VoterShape(NamedTuple):
    """How many votes each class counts, and its start: a constant, or else so many input bits."""

    counts: tuple[int, ...]
    starts: tuple[int, ...]
    start_bits: int = 0

    @classmethod
    def of(cls, network: LutNetwork, *, is_programmable: bool) -> "VoterShape":
        counts = tuple(len(counter.voters) for counter in network.counters)
        if is_programmable:
            return cls(counts, (0,) * len(counts), network.start_word.bits)
        return cls(counts, tuple(counter.start for counter in network.counters))

    @property
    def highest(self) -> list[int]:
        """Each class's highest score."""
        pairs = zip(self.counts, self.starts, strict=True)
        return [count + start + (1 << self.start_bits) - 1 for count, start in pairs]

    @property
    def margin_word(self) -> Word:
        """Of two classes. It holds one less than any margin too."""
        low, high = self.starts[1] - self.highest[0] - 1, self.highest[1] - self.starts[0]
        return Word.holding(min(low, -1), high)


@lru_cache(maxsize=16)
def voter_netlist(
    shape: VoterShape, technology: Technology, *, gives_margin: bool = False
) -> LutNetlist:
    """From the votes, and then the bits of any starts, to the class or the margin."""
    netlist = LutNetlist(sum(shape.counts) + len(shape.counts) * shape.start_bits)
    given = iter(netlist.inputs)
    votes = [list(islice(given, count)) for count in shape.counts]
    terms = [
        [(vote, 0) for vote in own] + [(next(given), place) for place in range(shape.start_bits)]
        for own in votes
    ]

    def total(own: list[tuple[int, int]], constant: int, bits: int) -> Number:
        heap = [[net for net, at in own if at == place] for place in range(bits)]
        return technology.summed(netlist, heap, constant % (1 << bits))

    if len(votes) == 2:  # one sum: subtracting a bit is adding its inverse, from a lower start
        against = [(netlist.add(np.invert, net), place) for net, place in terms[0]]
        lowest, bits = shape.starts[1] - shape.highest[0], shape.margin_word.bits
        if gives_margin:
            return technology.finished(netlist, total(terms[1] + against, lowest, bits))
        is_negative = total(terms[1] + against, lowest - 1, bits)[-1]
        return technology.finished(netlist, [netlist.add(np.invert, is_negative)])
    least, places = min(shape.starts), range((len(votes) - 1).bit_length())
    bits = (max(shape.highest) - least).bit_length()
    contenders = [
        Contender(total(own, start - least, bits), [label >> place & 1 for place in places])
        for label, (own, start) in enumerate(zip(terms, shape.starts, strict=True))
    ]
    return technology.finished(netlist, technology.best(netlist, contenders))
