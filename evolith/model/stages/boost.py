"""The boosted tree array of Wang, Schapire and Verma's error-adaptive classifier boosting."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from evolith.model.bounds import MAX_TREE_NODES
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port, Word
from evolith.model.quantity import Quantity
from evolith.model.stage import Register, Voting, comparison_in_words
from evolith.model.wording import counted

MAX_INPUTS = 1024
TABLE_WORD_BITS = 16  # a longer look-up table takes several registers

Votes = NDArray[np.bool_]
_MOST_BRANCHES = 8  # more are harder to read than the table


class Tree(NamedTuple):
    """Every input is compared with its threshold (CMP), each node selects one result (MUX), and
    the nodes address a table of votes (LUT). A select past the last input reads zero."""

    thresholds: tuple[int, ...]
    selects: tuple[int, ...]  # the first is the lowest bit of the address
    table: str  # of 0 and 1, from address 0
    weights: tuple[int, ...]  # for each class but the first, whose score is zero

    def addresses(self, x: Integers) -> Integers:
        addresses = np.zeros(len(x), np.int64)
        for node, select in enumerate(self.selects):
            if select < len(self.thresholds):
                addresses |= (x[:, select] > self.thresholds[select]) << node
        return addresses

    def votes(self, x: Integers) -> Votes:
        votes: Votes = (np.array(list(self.table)) == "1")[self.addresses(x)]
        return votes

    def scores(self, votes: Votes) -> Integers:
        """What this tree adds to each class's score, given its outputs."""
        return np.outer(np.where(votes, 1, -1), (0, *self.weights))


def _branches(tree: Tree, selects: list[int], known: dict[int, bool]) -> list[dict[int, bool]]:
    """Each way to a vote of 1, as whether each input that it asks about is above its threshold."""
    if not selects:
        address = sum(known.get(select, 0) << node for node, select in enumerate(tree.selects))
        return [{}] * (tree.table[address] == "1")
    first, *rest = selects
    low, high = (_branches(tree, rest, known | {first: above}) for above in (False, True))
    branches = []
    for above, own, other in ((False, low, high), (True, high, low)):
        for branch in own:
            holds_anyway = any(each.items() <= branch.items() for each in other)
            branches.append(branch if holds_anyway else {first: above} | branch)
    return [branch for place, branch in enumerate(branches) if branch not in branches[:place]]


class Boost(Voting):
    """A class's score is its bias, plus each tree's weight if it votes 1, and minus it if not."""

    kind: Literal["boost"] = "boost"
    inputs: int = Field(ge=1, le=MAX_INPUTS)
    word: Word
    weight_bits: int = Field(ge=2, le=16)
    trees: tuple[Tree, ...] = Field(min_length=1)
    biases: tuple[int, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 1 <= self.nodes <= MAX_TREE_NODES:
            raise ValueError(f"a tree has 1 to {MAX_TREE_NODES} nodes")
        shape = self.inputs, self.nodes, 1 << self.nodes, len(self.biases)
        for tree in self.trees:
            if tuple(map(len, tree)) != shape or tree.table.strip("01"):
                raise ValueError(
                    "every tree needs {} thresholds, {} selects, a table of {} bits "
                    "and {} weights".format(*shape)
                )
            _check_fit("threshold", tree.thresholds, self.word)
            _check_fit("select", tree.selects, self.select_word)
            _check_fit("weight", tree.weights, self.weight_word)
        _check_fit("bias", self.biases, self.bias_word)
        return self

    @property
    def classes(self) -> int:
        return len(self.biases) + 1

    @property
    def nodes(self) -> int:
        return len(self.trees[0].selects)

    @property
    def select_word(self) -> Word:
        return Word.holding(0, self.inputs - 1)

    @property
    def weight_word(self) -> Word:
        return Word(bits=self.weight_bits, signed=True)

    @property
    def bias_word(self) -> Word:
        return Word(bits=self.weight_bits + 2, signed=True)

    @property
    def takes(self) -> Port:
        return Port(words=(self.word,) * self.inputs)

    @property
    def vote_bits(self) -> int:
        return len(self.trees)

    def lower_votes(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        def node(tree: Tree, select: int) -> int:
            if select >= self.inputs:
                return builder.constant(0)
            return builder.compared(inputs[select], tree.thresholds[select])

        return [
            builder.lookup([node(tree, s) for s in tree.selects], list(map(int, tree.table)))
            for tree in self.trees
        ]

    def lower_voter(self, builder: Builder, votes: Sequence[int]) -> list[int]:
        """From the lowest score upwards, so that no term needs a sign."""
        scores = [builder.constant(0)]
        for bias, *weights in zip(self.biases, *(t.weights for t in self.trees), strict=True):
            gains = [
                builder.lookup([vote], [abs(weight) - weight, abs(weight) + weight])
                for vote, weight in zip(votes, weights, strict=True)
                if weight
            ]
            scores.append(builder.plus(builder.total(gains), bias - sum(map(abs, weights))))
        return scores

    def votes(self, x: Integers) -> Votes:
        """Each tree's output, as examples × trees."""
        return np.stack([tree.votes(x) for tree in self.trees], axis=1)

    def scores(self, x: Integers) -> Integers:
        return self.tally(self.votes(x))

    def raised(self, by: int) -> Self | None:
        bias, word = self.biases[0] - by, self.bias_word
        return self.replace(biases=[bias]) if word.low <= bias <= word.high else None

    def tally(self, votes: Votes) -> Integers:
        """The voter's scores, given the trees' outputs."""
        sums = np.where(votes, 1, -1) @ np.array([tree.weights for tree in self.trees])
        return np.pad(sums + self.biases, ((0, 0), (1, 0)))

    def summary(self) -> str:
        return f"{counted(len(self.trees), 'boosted tree')} of {counted(self.nodes, 'comparison')}"

    def _condition(self, tree: Tree, inputs: Sequence[Quantity]) -> str:
        """When it votes 1: as the branches that lead there, or else as its table."""
        asked = [n for n, at in enumerate(tree.thresholds) if at < self.word.high]

        def question(select: int, *, greater: bool = True) -> str:
            return comparison_in_words(inputs[select], tree.thresholds[select], greater=greater)

        selects = [select for select in dict.fromkeys(tree.selects) if select in asked]
        branches = [
            " and ".join(question(select, greater=above) for select, above in branch.items())
            for branch in _branches(tree, selects, {})
        ]
        if len(branches) > _MOST_BRANCHES:
            address = ", ".join(question(n) if n in asked else "0" for n in tree.selects)
            return f"the table {tree.table} has a 1 at the address ({address}), lowest bit first"
        if len(branches) > 1:
            return " or ".join(f"({branch})" for branch in branches)
        return (branches[0] or "true") if branches else "false"

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        def by_class(values: Sequence[int]) -> str:
            return ", ".join(
                f"{v:+} for {name}" for v, name in zip(values, labels[1:], strict=True)
            )

        return [
            f"the scores start at {by_class(self.biases)}; {labels[0]} stays at 0",
            "each tree adds its points if its condition holds, and otherwise subtracts them:",
            *(
                f"  {by_class(tree.weights)} if {self._condition(tree, inputs)}"
                for tree in self.trees
                if any(tree.weights)
            ),
            f"the highest score wins; ties go in the order {', '.join(labels)}",
        ]

    def tree_fields(self) -> list[tuple[str, Word]]:
        """The registers of one tree."""
        entries = 1 << self.nodes
        table_word = Word(bits=min(entries, TABLE_WORD_BITS))
        return [
            *((f"threshold{n}", self.word) for n in range(self.inputs)),
            *((f"select{n}", self.select_word) for n in range(self.nodes)),
            *((f"table{n}", table_word) for n in range(entries // table_word.bits)),
            *((f"weight{n}", self.weight_word) for n in range(1, self.classes)),
        ]

    def tree_values(self, tree: Tree) -> list[int]:
        """What those registers hold."""
        starts = range(0, len(tree.table), TABLE_WORD_BITS)
        return [
            *map(self.word.encode, tree.thresholds),
            *tree.selects,
            *(int(tree.table[start : start + TABLE_WORD_BITS][::-1], 2) for start in starts),
            *map(self.weight_word.encode, tree.weights),
        ]

    def registers(self) -> list[Register]:
        fields, bias = self.tree_fields(), self.bias_word
        return [
            *(
                Register(f"tree{number}_{name}", word.bits, value)
                for number, tree in enumerate(self.trees)
                for (name, word), value in zip(fields, self.tree_values(tree), strict=True)
            ),
            *(
                Register(f"bias{n}", bias.bits, bias.encode(v))
                for n, v in enumerate(self.biases, 1)
            ),
        ]

    def register_layout(self) -> str:
        return (
            "Node n of a tree is 1 if the input that its select names exceeds that input's "
            "threshold; past the last input it is 0. The tree votes the bit of its table whose "
            "address has node n as bit n, and the table's registers start with its lowest bits. "
            "Weights and biases are in two's complement. Class 0 scores zero."
        )

    def configured(self, values: Sequence[int]) -> Self:
        rest = iter(values)
        trees = [self._next_tree(rest) for _ in self.trees]
        return self.replace(trees=trees, biases=[self.bias_word.decode(value) for value in rest])

    def _next_tree(self, values: Iterator[int]) -> Tree:
        bits = min(1 << self.nodes, TABLE_WORD_BITS)
        return Tree(
            tuple(map(self.word.decode, islice(values, self.inputs))),
            tuple(islice(values, self.nodes)),
            "".join(f"{v:0{bits}b}"[::-1] for v in islice(values, (1 << self.nodes) // bits)),
            tuple(map(self.weight_word.decode, islice(values, len(self.biases)))),
        )


def _check_fit(what: str, values: Sequence[int], word: Word) -> None:
    for value in (min(values), max(values)):
        if not word.low <= value <= word.high:
            raise ValueError(f"{what} {value} does not fit {word.bits} bits")
