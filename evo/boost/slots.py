"""The trees of an array on a chip."""

from dataclasses import dataclass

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

    def realise_everywhere(self, tree: Tree) -> Votes:
        """The same for every slot, as slots × examples."""
        self.chip.set(0, self.array.tree_values(tree) * len(self.array.trees))
        return self.chip.votes(self.codes).T
