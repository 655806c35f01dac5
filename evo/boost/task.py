"""What every trainer of a tree array starts from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evolith.data.objective import Objective, class_weights
from evolith.evo.fur.problem import Ladders
from evolith.model.port import Integers, Word
from evolith.model.scaling import Floats
from evolith.model.stages.boost import Boost, Tree, Votes
from evolith.tools import interrupt


def blank_array(inputs: int, word: Word, classes: int, trees: int, nodes: int, bits: int) -> Boost:
    """An array of that shape in which no tree counts. `bits` is the width of a weight."""
    zeros = (0,) * (classes - 1)
    idle = Tree((word.high,) * inputs, (0,) * nodes, "0" * (1 << nodes), zeros)
    return Boost(inputs=inputs, word=word, weight_bits=bits, trees=(idle,) * trees, biases=zeros)


@dataclass(frozen=True, kw_only=True)
class BoostTask:
    """Examples as the array sees them. Training keeps the shape of `array`."""

    array: Boost
    x: Integers
    y: Integers
    seed: int
    objective: Objective = None

    @property
    def class_weights(self) -> Floats:
        return class_weights(self.y, self.array.classes, self.objective)

    @cached_property
    def ladders(self) -> Ladders:
        return Ladders.of(self.x, self.array.word)

    @cached_property
    def rungs(self) -> NDArray[np.uint8]:
        return self.ladders.rungs(self.x)

    @cached_property
    def blank(self) -> Boost:
        a = self.array
        return blank_array(a.inputs, a.word, a.classes, len(a.trees), a.nodes, a.weight_bits)

    def slots(self) -> Iterator[int]:
        """The place of each round's tree."""
        return interrupt.cut_short(range(len(self.array.trees)), least=8 * self.array.classes)

    def subset(self, rows: Integers) -> Self:
        return replace(self, x=self.x[rows], y=self.y[rows])

    def tree(self, questions: list[tuple[int, int]], table: NDArray[np.bool_]) -> Tree:
        """A tree without weights, from each node's column and rung."""
        idle = self.blank.trees[0]
        thresholds = list(idle.thresholds)
        for column, rung in questions:
            thresholds[column] = int(self.ladders.constants[column, rung])
        selects = tuple(column for column, _ in questions)
        return Tree(tuple(thresholds), selects, table_text(table), idle.weights)


def table_text(entries: NDArray[np.bool_]) -> str:
    return "".join("01"[entry] for entry in entries.tolist())


def decisions_by_round(array: Boost, votes: Votes) -> Iterator[Integers]:
    """Those of the first tree, of the first two, and so on, given their outputs."""
    scores = np.tile([0, *array.biases], (len(votes), 1))
    for tree, vote in zip(array.trees, votes.T, strict=True):
        scores += tree.scores(vote)
        yield scores.argmax(axis=1)
