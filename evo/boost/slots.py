"""The trees of an array on a chip."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evolith.evo.chip import Chip
from evolith.model.port import Integers
from evolith.model.stages.boost import Boost, Tree, Votes


@dataclass(frozen=True)
class Slots:
    """`codes` are the examples that are run."""

    chip: Chip
    array: Boost
    codes: Integers

    def realise(self, slot: int, tree: Tree) -> Votes:
        """What `tree` really outputs in that slot, where it stays."""
        values = self.array.tree_values(tree)
        self.chip.set(slot * len(values), values)
        return self.chip.votes(self.codes)[:, slot].copy()

    def realise_each(self, trees: Mapping[int, Tree]) -> Votes:
        """The same for a tree in each of some slots, in one run. Returns all slots × examples."""
        encoded = {tree: self.array.tree_values(tree) for tree in set(trees.values())}
        for slot, tree in trees.items():
            self.chip.set(slot * len(encoded[tree]), encoded[tree])
        return np.ascontiguousarray(self.chip.votes(self.codes).T)
