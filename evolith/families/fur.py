"""`--model fur`."""

from typing import TYPE_CHECKING, Self, cast

from evolith.errors import InputError
from evolith.families.family import Candidate, ClassifierFamily
from evolith.families.option import option
from evolith.families.settings import Evolving, Race
from evolith.model.bounds import (
    NamedObjective,
)

if TYPE_CHECKING:
    from evolith.families.adaptation import Adaptation
    from evolith.families.examples import Examples, Trained
    from evolith.model.design import Design
    from evolith.model.stage import Classifier
    from evolith.model.stages.fur import Fur

MAX_ROWS = 256
_BRIEF_ROWS = 10


class FurFamily(Evolving, ClassifierFamily):
    """An evolved FUR array: rows of comparisons that vote."""

    name = "fur"
    kinds = ("fur", "switched_fur")
    is_programmable = True

    rows: int = option(10, "Rows for each class.", least=1, most=MAX_ROWS)
    units: int = option(4, "Comparisons in a row.", least=1, most=64)

    @property
    def optimised(self) -> NamedObjective | None:
        if self.paper and self.objective == "balanced":
            raise InputError("--objective: the published FUR optimises accuracy alone")
        return "accuracy" if self.paper else self.objective

    @property
    def is_brief(self) -> bool:
        return not self.generations and self.rows <= _BRIEF_ROWS

    def train(self, examples: "Examples") -> "Trained":
        from evolith.families.training.fur import train

        return train(examples, self)

    @classmethod
    def candidates(cls, examples: "Examples", race: Race) -> list[Candidate]:
        shapes = ((1, 3), (3, 3), (10, 4))[: 1 if examples.has_many_classes else None]
        return [
            Candidate(
                cls(rows=rows, units=units, generations=race.generations),
                fewest_gates=3 * rows * examples.classes,
            )
            for rows, units in shapes
            if examples.are_vectors
        ]

    @classmethod
    def repeating(cls, stage: "Classifier", *, tuned: bool) -> Self | None:
        if stage.kind != "fur":  # no training gives row switches
            return None
        array = cast("Fur", stage)
        return cls(rows=array.rows, units=array.units, paper=not tuned)

    def divided(self, parts: int) -> Self:
        return self.replace(rows=max(1, round(self.rows / parts)))

    @classmethod
    def adaptation(cls, design: "Design") -> "Adaptation":
        from evolith.families.training.fur import FurAdaptation

        return FurAdaptation(design)
