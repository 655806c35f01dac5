"""A netlist of look-up tables, in which constants fold, inverters vanish and twins are shared."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from evolith.model.bounds import MAX_LUT_INPUTS
from evolith.model.netlist.gates import ONE, ZERO
from evolith.model.port import Integers
from evolith.model.stages.lut import Lut

Function = Callable[..., Any]  # of arrays of 0 and 1, one for each input
Number = list[int]  # nets, lowest first
Heap = list[list[int]]  # the nets that count 1, those that count 2, and so on


class Contender(NamedTuple):
    """In an arg-max."""

    score: Number
    label: Number


class LutNetlist:
    """Nets 0 and 1 are those constants. Then come the `inputs`, and the outputs of the `luts`.

    With tables of six inputs it is an FPGA's netlist, and with tables of two it is one of gates.
    """

    def __init__(self, inputs: int) -> None:
        self.inputs = range(ONE + 1, ONE + 1 + inputs)
        self.luts: dict[int, Lut] = {}  # by net; each reads only earlier ones
        self.outputs: list[int] = []
        self._known: dict[Lut, int] = {}

    def add(self, function: Function, *reads: int) -> int:
        """The net that holds a function of others."""
        inverters = {net for net in reads if net in self.luts and len(self.luts[net].reads) == 1}
        lut = self._tabulated(function, reads, inverters)
        if not lut.reads:
            return ONE if lut.entries == "1" else ZERO
        if lut.entries == "01":
            return lut.reads[0]
        if lut not in self._known:
            self._known[lut] = net = self.inputs.stop + len(self._known)
            self.luts[net] = lut
        return self._known[lut]

    def look_up(self, entries: str, reads: Sequence[int]) -> int:
        return self.add(lambda *bits: entry_at(entries, number(bits)), *reads)

    def finished(self, outputs: Sequence[int]) -> "LutNetlist":
        """Drop the tables that `outputs` do not depend on. Nothing may be added afterwards."""
        self.outputs, live = list(outputs), set(outputs)
        for net, lut in reversed(self.luts.items()):
            if net in live:
                live.update(lut.reads)
        self.luts = {net: lut for net, lut in self.luts.items() if net in live}
        return self

    def merged(self) -> "LutNetlist":
        """The same function, without each table for whose inputs all its readers have room."""
        reads = {net: set(lut.reads) for net, lut in self.luts.items()}
        readers = defaultdict(set)
        for net, own in reads.items():
            for read in own:
                readers[read].add(net)
        gone = set()
        for net in sorted(reads.keys() - self.outputs, key=lambda net: len(readers[net])):
            wider = {reader: reads[reader] - {net} | reads[net] for reader in readers[net]}
            if all(len(own) <= MAX_LUT_INPUTS for own in wider.values()):
                gone.add(net)
                reads |= wider
                for read in reads[net]:
                    readers[read] = readers[read] - {net} | readers[net]
        result, moved = LutNetlist(len(self.inputs)), dict[int, int]()
        for net in sorted(self.luts.keys() - gone):
            lut = self._tabulated(lambda bit: bit, [net], gone | {net})
            moved[net] = result.look_up(lut.entries, [moved.get(n, n) for n in lut.reads])
        return result.finished([moved.get(net, net) for net in self.outputs])

    @property
    def used_inputs(self) -> list[int]:
        """Counted from 0."""
        used = {*self.outputs, *(read for lut in self.luts.values() for read in lut.reads)}
        return [index for index, net in enumerate(self.inputs) if net in used]

    @cached_property
    def depths(self) -> dict[int, int]:
        """For each table, the most tables on a path from the inputs, with its own."""
        depths: dict[int, int] = {}
        for net, lut in self.luts.items():
            depths[net] = 1 + max(depths.get(read, 0) for read in lut.reads)
        return depths

    @property
    def depth(self) -> int:
        return max(self.depths.values(), default=0)

    def _tabulated(self, function: Function, reads: Sequence[int], through: set[int]) -> Lut:
        """As one table on the nets that matter, which looks `through` some tables at theirs."""

        def sources(net: int) -> set[int]:
            return set().union(*map(sources, self.luts[net].reads)) if net in through else {net}

        def column(net: int) -> Integers:
            if net not in columns:
                reads, entries = self.luts[net]
                columns[net] = entry_at(entries, number(map(column, reads)))
            return columns[net]

        nets = sorted(set().union(*map(sources, reads)) - {ZERO, ONE})
        zeros = np.zeros(1 << len(nets), np.int64)
        columns: dict[int, Integers] = dict(zip(nets, _address_bits(len(nets)), strict=True))
        columns |= {ZERO: zeros, ONE: zeros + 1}
        entries = (zeros + function(*map(column, reads)) & 1).tolist()
        for place in reversed(range(len(nets))):
            bits = _address_bits(len(nets))[place].tolist()
            if_zero, if_one = (
                [e for e, b in zip(entries, bits, strict=True) if b == v] for v in (0, 1)
            )
            if if_zero == if_one:
                entries = if_zero
                del nets[place]
        return Lut(tuple(nets), "".join(map(str, entries)))


def number(bits: Iterable[Any]) -> Any:
    """What bits spell, lowest first."""
    return sum(bit << place for place, bit in enumerate(bits))


def entry_at(entries: str, address: Integers) -> Integers:
    found: Integers = (np.frombuffer(entries.encode(), np.uint8) & np.int64(1))[address]
    return found


@cache
def _address_bits(count: int) -> Integers:
    return np.arange(1 << count) >> np.arange(count)[:, None] & 1
