"""`--model boost`."""

from typing import TYPE_CHECKING, Self, cast

from evolith.families.family import Candidate, ClassifierFamily
from evolith.families.option import option
from evolith.families.settings import Race
from evolith.model.bounds import (
    MAX_TREE_NODES,
)

if TYPE_CHECKING:
    from evolith.families.adaptation import Adaptation
    from evolith.families.examples import Examples, Trained
    from evolith.model.design import Design
    from evolith.model.stage import Classifier
    from evolith.model.stages.boost import Boost

_BRIEF_TREES = 64


class BoostFamily(ClassifierFamily):
    """A boosted tree array."""

    name = "boost"
    kinds = ("boost",)
    is_programmable = True

    trees: int | None = option(None, "The most trees.", least=1, most=1024)
    nodes: int = option(4, "Nodes of a tree; 1 is a stump.", least=1, most=MAX_TREE_NODES)
    weight_bits: int = option(8, "Bits of a tree's weight.", least=2, most=16)

    @property
    def is_brief(self) -> bool:
        return (self.trees or 0) <= _BRIEF_TREES

    def train(self, examples: "Examples") -> "Trained":
        from evolith.families.training.boost import train

        return train(examples, self)

    @classmethod
    def candidates(cls, examples: "Examples", race: Race) -> list[Candidate]:
        shapes = (3 * examples.scores, 3), (max(16, 4 * examples.scores), 4)
        return [
            Candidate(cls(trees=trees, nodes=nodes, weight_bits=3), fewest_gates=15 * trees)
            for trees, nodes in shapes[: 1 if examples.has_many_classes else None]
            if examples.are_vectors
        ]

    @classmethod
    def repeating(cls, stage: "Classifier", *, tuned: bool) -> Self:
        array = cast("Boost", stage)
        trees, bits = len(array.trees), array.weight_bits
        return cls(trees=trees, nodes=array.nodes, weight_bits=bits, paper=not tuned)

    def divided(self, parts: int) -> Self:
        return self.replace(trees=max(1, round((self.trees or 0) / parts)))

    @classmethod
    def adaptation(cls, design: "Design") -> "Adaptation":
        from evolith.families.training.boost_adaptation import BoostAdaptation

        return BoostAdaptation(design)
