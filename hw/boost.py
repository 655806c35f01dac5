"""The boosted tree array: comparators, multiplexers and a table for each tree, and the voter."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from evolith.hw.arithmetic import argmax, multiplexer, pieces, total, unpack, wire
from evolith.hw.circuit import Combinational, build
from evolith.hw.part import Part
from evolith.model.stages.boost import Boost, Tree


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

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        takes = self.boost.takes
        pairs = zip(unpack(self.x, takes), unpack(self.thresholds, takes), strict=True)
        above = [wire(m, x > limit, name=f"above{n}") for n, (x, limit) in enumerate(pairs)]
        nodes = (multiplexer(select, above) for select in pieces(self.selects, self.boost.nodes))
        address = wire(m, Cat(nodes), name="address")
        m.d.comb += self.vote.eq(multiplexer(address, pieces(self.entries, len(self.entries))))
        return m


class Voter(wiring.Component):
    """A signed adder for each class but the first, with the votes as the signs.

    The programmable form takes `weights`, tree by tree, and `biases`.
    """

    votes: Signal
    weights: Signal
    biases: Signal
    y: Signal

    def __init__(self, boost: Boost, *, programmable: bool) -> None:
        self.boost, self.programmable = boost, programmable
        ports = {"votes": In(len(boost.trees)), "y": Out(boost.gives.data_bits)}
        if programmable:
            ports["weights"] = In(len(boost.trees) * len(boost.biases) * boost.weight_bits)
            ports["biases"] = In(len(boost.biases) * boost.bias_word.bits)
        super().__init__(ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        scores = [
            wire(m, self._score(index), name=f"class{index + 1}_score")
            for index in range(len(self.boost.biases))
        ]
        m.d.comb += self.y.eq(argmax(m, [Const(0), *scores]))
        return m

    def _score(self, index: int) -> Value:
        trees, biases = self.boost.trees, self.boost.biases
        if not self.programmable:
            return fixed_sum(self.votes, [tree.weights[index] for tree in trees], biases[index])
        weights = pieces(self.weights, len(trees) * len(biases))[index :: len(biases)]
        return signed_sum(self.votes, weights, pieces(self.biases, len(biases))[index])


def signed_sum(votes: Value, weights: Sequence[Value], bias: Value) -> Value:
    """To negate a weight, invert it and add one."""
    against = [~vote for vote in pieces(votes, len(votes))]
    flipped = (
        w.as_unsigned() ^ flip.replicate(len(w)) for w, flip in zip(weights, against, strict=True)
    )
    return total([*(value.as_signed() for value in (*flipped, bias)), total(against)])


def fixed_sum(votes: Value, weights: Sequence[int], bias: int) -> Value:
    """From the lowest score upwards, so that no term needs a sign."""
    gains = [Mux(votes[n] == (w > 0), 2 * abs(w), 0) for n, w in enumerate(weights) if w]
    return total(gains) + (bias - sum(map(abs, weights)))


class TreeArray(Combinational[Boost]):
    def elaborate(self, platform: Any) -> Module:
        m = Module()
        boost, programmable = self.stage, bool(self.registers)
        votes = Signal(len(boost.trees), name="votes")
        settings = {}
        if programmable:
            settings = self._place_trees(m, votes)
        else:
            inputs = unpack(self.x, boost.takes)
            m.d.comb += votes.eq(Cat(_fixed_tree(m, tree, inputs) for tree in boost.trees))
        m.submodules.voter = Part(
            "voter",
            lambda: Voter(boost, programmable=programmable),
            votes=votes,
            y=self.y,
            **settings,
        )
        return m

    def _place_trees(self, m: Module, votes: Signal) -> dict[str, Value]:
        """Returns the registers that are left for the voter."""
        boost, registers = self.stage, iter(self.configuration(m))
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
        return {"weights": Cat(weights), "biases": Cat(registers)}


def _fixed_tree(m: Module, tree: Tree, inputs: Sequence[Value]) -> Value:
    nodes = (inputs[s] > tree.thresholds[s] if s < len(inputs) else Const(0) for s in tree.selects)
    entries = [Const(int(entry)) for entry in tree.table]
    return multiplexer(wire(m, Cat(nodes), name="address"), entries)


build.register(Boost, TreeArray)
