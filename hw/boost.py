"""The programmable tree array: comparators, multiplexers and a table a tree, and the voter."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from evolith.hw.arithmetic import argmax, multiplexer, numbered, pieces, total, unpack, wire
from evolith.hw.circuit import Combinational
from evolith.hw.notes import MARGIN, WITHOUT_CLOCK, ModuleNotes, class_index, layout, named
from evolith.hw.part import Part
from evolith.model.port import Word
from evolith.model.stages.boost import Boost


class ProgrammableTree(wiring.Component):
    x: Signal
    thresholds: Signal
    selects: Signal
    entries: Signal
    vote: Signal

    def __init__(self, boost: Boost) -> None:
        self.boost = boost
        ports = {
            "x": In(boost.takes.data_bits),
            "thresholds": In(boost.takes.data_bits),
            "selects": In(boost.nodes * boost.select_word.bits),
            "entries": In(1 << boost.nodes),
            "vote": Out(1),
        }
        super().__init__(ports)

    def notes(self) -> ModuleNotes:
        ports = {
            "x": layout(self.boost.takes),
            "thresholds": "one for each word of x, laid out as x is",
            "selects": "for each node, from the lowest, the index of the comparison that it takes",
            "entries": "the table, with the entry for address 0 lowest",
            "vote": "the entry at the address that the nodes make",
        }
        job = "A tree compares each input with a threshold. Its nodes pick comparisons for a table."
        return ModuleNotes(job, WITHOUT_CLOCK, ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        takes = self.boost.takes
        pairs = zip(
            unpack(self.x, takes, "input"), unpack(self.thresholds, takes, "threshold"), strict=True
        )
        above = [wire(m, x > limit, name=f"above{n}") for n, (x, limit) in enumerate(pairs)]
        selects = pieces(self.selects, self.boost.nodes, "select")
        nodes = numbered([multiplexer(select, above) for select in selects], "node")
        address = wire(m, Cat(nodes), name="address")
        m.d.comb += self.vote.eq(multiplexer(address, pieces(self.entries, len(self.entries))))
        return m


class Voter(wiring.Component):
    """A signed adder for each class but the first, with the votes as the signs.

    `weights` go tree by tree. For an alarm, `y` is not the class but the margin, in `margin_bits`.
    """

    votes: Signal
    weights: Signal
    biases: Signal
    y: Signal

    def __init__(self, boost: Boost, margin_bits: int | None = None) -> None:
        self.boost, self.gives_margin = boost, margin_bits is not None
        ports = {
            "votes": In(boost.vote_bits),
            "y": Out(margin_bits or boost.gives.data_bits),
            "weights": In(boost.vote_bits * len(boost.biases) * boost.weight_bits),
            "biases": In(len(boost.biases) * boost.bias_word.bits),
        }
        super().__init__(ports)

    def notes(self) -> ModuleNotes:
        ports = {
            "votes": "a bit from each tree, with tree 0 lowest",
            "weights": "tree by tree, a signed weight for each class but class 0",
            "biases": "a signed bias for each class but class 0",
            "y": MARGIN if self.gives_margin else class_index(self.boost.classes),
        }
        job = (
            "The voter starts each class at its bias. It adds a tree's weight if the vote is 1, "
            "and subtracts it if the vote is 0. Class 0 scores 0."
        )
        return ModuleNotes(job, WITHOUT_CLOCK, ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        scores = [
            wire(m, self._score(index), name=f"class{index + 1}_score")
            for index in range(len(self.boost.biases))
        ]
        m.d.comb += self.y.eq(scores[0] if self.gives_margin else argmax(m, [Const(0), *scores]))
        return m

    def _score(self, index: int) -> Value:
        trees, biases = self.boost.trees, self.boost.biases
        weights = pieces(self.weights, len(trees) * len(biases))[index :: len(biases)]
        name = f"class{index + 1}"
        bias = named(pieces(self.biases, len(biases))[index], f"{name}_bias")
        return signed_sum(self.votes, numbered(weights, f"{name}_weight"), bias, name)


def signed_sum(votes: Value, weights: Sequence[Value], bias: Value, name: str = "score") -> Value:
    """To negate a weight, invert it and add one."""
    against = [~vote for vote in pieces(votes, len(votes))]
    flipped = [
        (w.as_unsigned() ^ flip.replicate(len(w))).as_signed()
        for w, flip in zip(weights, against, strict=True)
    ]
    ones = named(total(against), "votes_against")
    return total([*numbered(flipped, f"{name}_term"), bias.as_signed(), ones])


class TreeArray(Combinational[Boost]):
    method = "Each tree gives one bit, and the voter weighs them."

    def margin_word(self) -> Word:
        most = -self.stage.vote_bits * self.stage.weight_word.low - self.stage.bias_word.low
        return Word.holding(-most, most)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        boost, registers = self.stage, iter(self.configuration(m))
        votes = Signal(boost.vote_bits, name="votes")
        table_words = sum(name.startswith("table") for name, _ in boost.tree_fields())
        weights: list[Value] = []
        for number in range(len(votes)):
            m.submodules[f"tree{number}"] = Part(
                "tree",
                lambda: ProgrammableTree(boost),
                x=self.x,
                thresholds=Cat(islice(registers, boost.inputs)),
                selects=Cat(islice(registers, boost.nodes)),
                entries=Cat(islice(registers, table_words)),
                vote=votes[number],
            )
            weights += islice(registers, len(boost.biases))
        settings = {"weights": Cat(weights), "biases": Cat(registers)}
        y, bits = (self.y, None) if self.margin is None else (self.margin, len(self.margin))
        m.submodules.voter = Part("voter", lambda: Voter(boost, bits), votes=votes, y=y, **settings)
        return m
