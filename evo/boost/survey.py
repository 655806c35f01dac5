"""What each tree of a faulty chip can still do. Every tree takes each probe at once."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from evolith.evo.boost.slots import Slots
from evolith.evo.boost.task import BoostTask, table_text
from evolith.model.stages.boost import Tree, Votes

_AGREEMENT = 0.5  # of a working route with its comparison; 1 is exact or exactly inverted


class Trial(NamedTuple):
    tree: Tree
    votes: Votes  # the real ones


class Survey:
    """A route goes from an input through a node to the vote.

    `routes` says which of them work, as slots × nodes × inputs. `seen` holds each different way in
    which a slot has voted, constants aside.
    """

    def __init__(self, slots: Slots, task: BoostTask) -> None:
        array = task.array
        self.slots, self.task, self.random = slots, task, Random(task.seed)
        self.medians: tuple[int, ...] = tuple(np.sort(task.x, axis=0)[len(task.x) // 2].tolist())
        self.routes = np.ones((len(array.trees), array.nodes, array.inputs), bool)
        self.seen: list[dict[bytes, Trial]] = [{} for _ in array.trees]
        self._trained: list[list[int]] = [[] for _ in range(array.inputs)]
        for tree in array.trees:
            for column in (select for select in tree.selects if select < array.inputs):
                self._trained[column].append(tree.thresholds[column])
        self._random_trees = self._endless_trees()

    def try_routes(self) -> None:
        nodes = self.task.array.nodes
        for column, above in enumerate((self.task.x > self.medians).T):
            for node in range(nodes if above.any() else 0):  # else the probe would show nothing
                votes = self._probe(
                    self._tree(self.medians, [column] * nodes, copying(node, nodes))
                )
                agreement = votes[:, above].mean(axis=1) - votes[:, ~above].mean(axis=1)
                self.routes[:, node, column] = np.abs(agreement) > _AGREEMENT

    def try_at_random(self, probes: int) -> None:
        """This finds life in a tree that has no whole route."""
        for _ in range(probes):
            self._probe(next(self._random_trees))

    def alive(self) -> list[int]:
        return [slot for slot, trials in enumerate(self.seen) if trials]

    def note(self, slot: int, tree: Tree, votes: Votes) -> None:
        key = np.packbits(votes).tobytes()
        if key not in self.seen[slot] and votes.any() and not votes.all():
            self.seen[slot][key] = Trial(tree, votes.copy())

    def threshold(self, column: int) -> int:
        """One that the design uses, one among the examples, or any: a broken comparator may need
        a threshold far from the one that it acts on."""
        random, word = self.random, self.task.array.word
        if self._trained[column] and random.random() < 0.5:
            return random.choice(self._trained[column])
        if random.random() < 0.6:
            return int(self.task.x[random.randrange(len(self.task.x)), column])
        return random.randint(word.low, word.high)

    def _endless_trees(self) -> Iterator[Tree]:
        """In a sweep each node selects each input once. The other comparators are held low in one
        sweep and high in the next, since a broken multiplexer may need either."""
        array, random = self.task.array, self.random
        columns, entries = range(array.inputs), 1 << array.nodes
        while True:
            for rest in (array.word.high, array.word.low):
                orders = [random.sample(columns, array.inputs) for _ in range(array.nodes)]
                for selects in zip(*orders, strict=True):
                    thresholds = [self.threshold(n) if n in selects else rest for n in columns]
                    table = f"{random.getrandbits(entries):0{entries}b}"
                    yield self._tree(thresholds, selects, table)

    def _tree(self, thresholds: Sequence[int], selects: Sequence[int], table: str) -> Tree:
        return Tree(tuple(thresholds), tuple(selects), table, self.task.blank.trees[0].weights)

    def _probe(self, tree: Tree) -> Votes:
        votes = self.slots.realise_each(dict.fromkeys(range(len(self.seen)), tree))
        for slot in np.flatnonzero(np.ptp(votes.view(np.uint8), axis=1)).tolist():
            self.note(slot, tree, votes[slot])
        return votes


def copying(node: int, nodes: int) -> str:
    """The table that makes one node the vote."""
    return table_text(np.arange(1 << nodes) >> node & 1 == 1)
