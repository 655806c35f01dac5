"""A netlist of look-up tables as hardware, layer by layer, with any pipeline registers."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from evolith.hw.arithmetic import wire
from evolith.hw.notes import WITHOUT_CLOCK, ModuleNotes, noted
from evolith.hw.part import Part
from evolith.model.netlist.gates import ONE, ZERO
from evolith.model.netlist.luts import LutNetlist
from evolith.model.stages.lut import Lut


class Timed:
    """A bit that has `rank` ranks of registers before it, and its `copies` behind later ranks."""

    def __init__(self, value: Value, rank: int, name: str = "") -> None:
        self.rank, self.copies = rank, [value]
        self.name = value.name if isinstance(value, Signal) else name


class Ranks:
    """A pipeline's ranks of registers, each of which loads when its `moves` is high."""

    def __init__(self, m: Module, moves: Sequence[Value]) -> None:
        self.m, self.moves = m, moves

    def at(self, bit: Timed, rank: int) -> Value:
        if isinstance(bit.copies[0], Const):
            return bit.copies[0]
        while (reached := bit.rank + len(bit.copies) - 1) < rank:
            held = Signal(name=f"{bit.name}_rank{reached + 1}", reset_less=True)
            self.m.d.sync += held.eq(Mux(self.moves[reached], bit.copies[-1], held))
            bit.copies.append(held)
        return bit.copies[rank - bit.rank]


class LutLayer(wiring.Component):
    """Tables that do not read each other, with a port for each net."""

    def __init__(self, luts: Mapping[int, Lut], names: Mapping[int, str]) -> None:
        self.luts, self.names = luts, names
        self.reads = sorted({read for lut in luts.values() for read in lut.reads})
        super().__init__({names[n]: In(1) for n in self.reads} | {names[n]: Out(1) for n in luts})

    def notes(self) -> ModuleNotes:
        readers = Counter(read for lut in self.luts.values() for read in lut.reads)
        ports = {self.names[n]: f"read by {readers[n]} of these tables" for n in self.reads}
        for net, lut in self.luts.items():
            ports[self.names[net]] = f"the entry of a {len(lut.reads)}-input table"
        job = (
            "A layer of look-up tables. Each input of a table picks one half of its entries. "
            "The module is kept apart so that an FPGA's synthesis maps a table to one LUT."
        )
        return ModuleNotes(job, WITHOUT_CLOCK, ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for net, (reads, entries) in self.luts.items():
            name, address = self.names[net], [getattr(self, self.names[read]) for read in reads]
            m.d.comb += getattr(self, name).eq(_looked_up(m, name, entries, address))
        return m


def laid_out(
    ranks: Ranks, netlist: LutNetlist, given: Value, layer_ranks: Sequence[int], kind: str | None
) -> list[Timed]:
    """The netlist's outputs. With a `kind`, each layer is a part that synthesis keeps apart.

    Given all layers at once, synthesis would copy logic to shorten the paths.
    """
    nets = {ZERO: Timed(Const(0), 0), ONE: Timed(Const(1), 0)}
    nets |= {netlist.inputs[n]: Timed(given[n], 0, f"input_bit{n}") for n in netlist.used_inputs}
    layers: dict[int, dict[int, Lut]] = defaultdict(dict)
    for net, depth in netlist.depths.items():
        layers[depth][net] = netlist.luts[net]
    for (depth, luts), rank in zip(sorted(layers.items()), layer_ranks, strict=False):
        inputs = {n: ranks.at(nets[n], rank) for lut in luts.values() for n in lut.reads}
        outputs = {net: Signal(name=f"layer{depth}_table{n}") for n, net in enumerate(luts)}
        names = {net: nets[net].name for net in inputs} | {n: s.name for n, s in outputs.items()}
        if kind:
            ports = {names[net]: value for net, value in (inputs | outputs).items()}
            layer = Part(f"{kind}{depth}", partial(LutLayer, luts, names), **ports).kept_apart()
            ranks.m.submodules[f"layer{depth}"] = layer
        else:
            for net, (reads, entries) in luts.items():
                address = [inputs[read] for read in reads]
                ranks.m.d.comb += outputs[net].eq(_looked_up(ranks.m, names[net], entries, address))
        nets |= {net: Timed(signal, rank) for net, signal in outputs.items()}
    return [nets[output] for output in netlist.outputs]


def _looked_up(m: Module, name: str, entries: str, address: Sequence[Value]) -> Value:
    """A gate is written as one."""
    if entries == "10":
        return ~address[0]
    if entries in ("0110", "1001"):
        differ = address[0] ^ address[1]
        return differ if entries == "0110" else ~differ
    if len(entries) == 4:
        odd = min("01", key=entries.count)
        a, b = (bit if entries.index(odd) >> n & 1 else ~bit for n, bit in enumerate(address))
        return a & b if odd == "1" else ~(a & b)
    # Each input halves the entries. Yosys takes several times as long over a shifted constant.
    left: Value = Const(int(entries[::-1], 2), len(entries))
    for bit in reversed(address):
        half = len(left) // 2
        left = kept = wire(m, Mux(bit, left[half:], left[:half]), name=f"{name}_entries{half}")
        if 2 * half == len(entries):
            noted(kept, f"The entries of {name}, from address 0: {entries}")
    return left
