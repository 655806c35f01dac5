"""A network of look-up tables as hardware, with its entries wired or in registers."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from evolith.hw.arithmetic import wire
from evolith.hw.circuit import AnyCircuit, Combinational
from evolith.hw.graph import Beat, Pipeline
from evolith.hw.lut_netlist import Ranks, Timed, laid_out
from evolith.hw.notes import MARGIN, WITHOUT_CLOCK, ModuleNotes
from evolith.hw.part import Part
from evolith.model.bounds import Form
from evolith.model.netlist.lut_mapping import (
    GATES,
    LUTS,
    VoterShape,
    encoder_netlist,
    spread_ranks,
    technology_of,
    voter_netlist,
    votes_netlist,
)
from evolith.model.netlist.luts import LutNetlist
from evolith.model.port import Word
from evolith.model.stages.lut import LutNetwork


class ProgrammableLut(wiring.Component):
    x: Signal
    entries: Signal
    entry: Signal

    def __init__(self, width: int) -> None:
        super().__init__({"x": In(width), "entries": In(1 << width), "entry": Out(1)})

    def notes(self) -> ModuleNotes:
        ports = {
            "x": "the address",
            "entries": "the table, with the entry for address 0 lowest",
            "entry": "the one at the address",
        }
        return ModuleNotes(
            "A look-up table whose entries come from registers.", WITHOUT_CLOCK, ports
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += self.entry.eq(self.entries.bit_select(self.x, 1))
        return m


class LutVoter(wiring.Component):
    """The counters and the arg-max. `moves` has a bit for each rank of registers inside it."""

    votes: Signal
    starts: Signal
    moves: Signal
    y: Signal

    def __init__(self, netlist: LutNetlist, votes: int, ranks: Sequence[int], kept: bool) -> None:
        """`ranks` are those of the votes, of each layer of the netlist, and of the result."""
        self.netlist, self.ranks, self.kept = netlist, [n - ranks[0] for n in ranks], kept
        given = {"votes": votes, "starts": len(netlist.inputs) - votes, "moves": self.ranks[-1]}
        self.given = {name: bits for name, bits in given.items() if bits}
        ports = {name: In(bits) for name, bits in self.given.items()}
        super().__init__(ports | {"y": Out(len(netlist.outputs))})

    def notes(self) -> ModuleNotes:
        ports = {
            "votes": "a bit from each voting table, with those of class 0 lowest",
            "starts": "the count at which each class starts, with class 0 lowest",
            "moves": "for each rank of registers, high to load it at this clock edge",
            "y": f"the index of the class with the highest count; for an alarm, {MARGIN}",
        }
        ranks = f"It is a pipeline of depth {self.ranks[-1]}."
        job = "The voter counts the votes for each class and compares the counts, layer by layer."
        return ModuleNotes(job, ranks if self.ranks[-1] else WITHOUT_CLOCK, ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        ranks = Ranks(m, list(self.moves) if "moves" in self.given else [])
        given = Cat(self.votes, self.starts) if "starts" in self.given else self.votes
        kind = "counting" if self.kept else None
        outputs = laid_out(ranks, self.netlist, given, self.ranks[1:], kind)
        m.d.comb += self.y.eq(Cat(ranks.at(output, self.ranks[-1]) for output in outputs))
        return m


class LutLogic(Combinational[LutNetwork]):
    method = "Tables read the inputs or earlier tables, and the voter counts the last ones."

    def margin_word(self) -> Word:
        return _shape(self).margin_word

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += self.y.eq(_decision(Ranks(m, []), self, self.x))
        return m


class LutPipeline(Pipeline[LutNetwork]):
    def margin_word(self) -> Word:
        return _shape(self).margin_word

    def result(self, m: Module, beats: Sequence[Beat]) -> Value:
        return _decision(Ranks(m, [beat.moves for beat in beats]), self, self.i.payload)


def lut_circuit(network: LutNetwork, form: Form) -> AnyCircuit:
    return (LutPipeline if network.pipeline else LutLogic)(network, form)


def _shape(circuit: LutLogic | LutPipeline) -> VoterShape:
    return VoterShape.of(circuit.stage, is_programmable=bool(circuit.registers))


def _decision(ranks: Ranks, circuit: LutLogic | LutPipeline, x: Value) -> Value:
    """In the programmable form every rank lies before the votes, where the tap expects them."""
    m, network, margin = ranks.m, circuit.stage, circuit.margin
    technology = GATES if circuit.registers else technology_of(network)
    voter = voter_netlist(_shape(circuit), technology, gives_margin=margin is not None)
    if circuit.registers:
        registers = circuit.configuration(m)
        votes = _programmable_votes(ranks, network, x, registers)
        starts, later = Cat(registers[-network.classes :]), [network.pipeline] * (voter.depth + 2)
    else:
        tables = votes_netlist(network, technology)
        spread = spread_ranks(network.pipeline, tables.depth + voter.depth)
        kind = "tables" if technology is LUTS else None
        votes = laid_out(ranks, tables, x, spread[1:], kind)
        starts, later = Cat(), spread[tables.depth :]
    tap = wire(m, Cat(ranks.at(vote, later[0]) for vote in votes), name="votes")
    result = Signal(len(voter.outputs), name="voter_y")
    m.submodules.voter = Part(
        "voter",
        partial(LutVoter, voter, len(tap), later, technology is LUTS),
        votes=tap,
        starts=starts,
        moves=Cat(ranks.moves[later[0] : later[-1]]),
        y=result,
    )
    if margin is None:
        return result
    m.d.comb += margin.eq(result)
    return margin > 0


def _programmable_votes(
    ranks: Ranks, network: LutNetwork, x: Value, registers: Sequence[Value]
) -> list[Timed]:
    encoder, rest = encoder_netlist(network.bits, network.takes, GATES), iter(registers)
    nets = laid_out(ranks, encoder, x, [0] * encoder.depth, None)
    spread = spread_ranks(network.pipeline, max(network.depths) + 1)  # the voter counts as a layer
    for number, lut in enumerate(network.luts):
        rank, entry = spread[network.depths[len(nets)]], Signal(name=f"table{number}_entry")
        ranks.m.submodules[f"table{number}"] = Part(
            f"table_of_{len(lut.reads)}",
            partial(ProgrammableLut, len(lut.reads)),
            x=Cat(ranks.at(nets[read], rank) for read in lut.reads),
            entries=Cat(islice(rest, len(lut.words))),
            entry=entry,
        )
        nets.append(Timed(entry, rank))
    return [nets[voter] for voter in network.voters]
