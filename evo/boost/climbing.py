"""Hill climbing on a faulty tree's registers, judged only by the votes that come back."""

from collections.abc import Generator, Sequence
from typing import TypeAlias

import numpy as np

from evolith.evo.boost.committee import gain
from evolith.evo.boost.survey import Survey, Trial, copying
from evolith.evo.boost.task import table_text
from evolith.evo.boost.trees import Residual, best_table
from evolith.model.stages.boost import Tree, Votes

Probing: TypeAlias = Generator[Tree, Votes, list[Trial]]  # yields trees, and is sent their votes

_ODDS = (57, 25, 8, 10)  # of a move on a threshold, the table, a node, and the rest


def refilled(tree: Tree, residual: Residual) -> Probing:
    """The tree with a table for the entries that the examples really reach, both ways up."""
    nodes, address = len(tree.selects), np.zeros(len(residual.pull), np.int64)
    for node in range(nodes):
        address += (yield tree._replace(table=copying(node, nodes))) * (1 << node)
    table, trials = best_table(address, nodes, residual), []
    for entries in (table, ~table):  # a stuck entry spoils only one of the two
        tree = tree._replace(table=table_text(entries))
        trials.append(Trial(tree, (yield tree)))
    return trials


class Climb:
    """`records` are the start and each trial that gained more than all before it."""

    def __init__(
        self, survey: Survey, slot: int, start: Trial, residuals: Sequence[Residual]
    ) -> None:
        self.survey, self.random, self.array = survey, survey.random, survey.task.array
        self.residuals, self.records = residuals, [start]
        self.routes: list[list[int]] = np.argwhere(survey.routes[slot]).tolist()
        self.heard = [1.0] * self.array.nodes  # halved when a node's threshold changes no vote

    def steps(self) -> Generator[Tree, Votes, None]:
        """Without end. A move that changes no vote is kept, since it may open the way to one."""
        moves = self._move_threshold, self._flip_entries, self._rewire, self._stir
        record = gain(self.records[-1].votes, self.residuals)
        while True:
            (move,) = self.random.choices(moves, _ODDS)
            for trial in (yield from move(self.records[-1].tree)):
                if self._is_same(trial.votes):
                    self.records[-1] = trial
                elif (own := gain(trial.votes, self.residuals)) > record:
                    self.records.append(trial)
                    record = own

    def _move_threshold(self, tree: Tree) -> Probing:
        random, word = self.random, self.array.word
        (node,) = random.choices(range(self.array.nodes), self.heard)
        column = min(tree.selects[node], self.array.inputs - 1)
        old, bit = tree.thresholds[column], 1 << random.randrange(word.bits)
        near = min(max(old + random.choice((-1, 1)) * random.randint(1, bit), word.low), word.high)
        flipped = word.decode(word.encode(old) ^ bit)
        new = random.choice((near, flipped, self.survey.threshold(column)))
        tree = tree._replace(thresholds=_with(tree.thresholds, column, new))
        votes = yield tree
        self.heard[node] = self.heard[node] / 2 if self._is_same(votes) else 1.0
        return [Trial(tree, votes)]

    def _flip_entries(self, tree: Tree) -> Probing:
        table = list(tree.table)
        for entry in self.random.sample(range(len(table)), self.random.randint(1, 2)):
            table[entry] = "10"[int(table[entry])]
        tree = tree._replace(table="".join(table))
        return [Trial(tree, (yield tree))]

    def _rewire(self, tree: Tree) -> Probing:
        random = self.random
        node, column = random.randrange(self.array.nodes), random.randrange(self.array.inputs)
        if self.routes and random.random() < 0.6:
            node, column = random.choice(self.routes)
        if column not in tree.selects:
            threshold = self.survey.threshold(column)
            tree = tree._replace(thresholds=_with(tree.thresholds, column, threshold))
        tree = tree._replace(selects=_with(tree.selects, node, column))
        votes = self.records[-1].votes
        residual = max(self.residuals, key=lambda each: gain(votes, [each]) * random.random())
        return refilled(tree, residual)

    def _stir(self, tree: Tree) -> Probing:
        """Change what a sound tree would ignore: a faulty multiplexer leaks other comparators."""
        thresholds = tuple(
            own if n in tree.selects or self.random.random() < 0.7 else self.survey.threshold(n)
            for n, own in enumerate(tree.thresholds)
        )
        tree = tree._replace(thresholds=thresholds)
        return [Trial(tree, (yield tree))]

    def _is_same(self, votes: Votes) -> bool:
        return votes.tobytes() == self.records[-1].votes.tobytes()


def _with(values: tuple[int, ...], place: int, value: int) -> tuple[int, ...]:
    return (*values[:place], value, *values[place + 1 :])
