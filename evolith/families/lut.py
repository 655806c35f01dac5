"""`--model lut`."""

import re
from typing import TYPE_CHECKING, Any, Self, cast

from evolith.errors import InputError
from evolith.families.family import Candidate, ClassifierFamily
from evolith.families.option import option
from evolith.families.settings import Evolving, Race
from evolith.model.bounds import MAX_LUT_INPUTS, MAX_LUT_PIPELINE

if TYPE_CHECKING:
    from evolith.families.adaptation import Adaptation
    from evolith.families.examples import Examples, Trained
    from evolith.model.design import Design
    from evolith.model.stage import Classifier
    from evolith.model.stages.lut import LutNetwork

MOST_TABLES = 8000
_TRIAL_SWEEPS = 40


def _image(shape: Any) -> tuple[int, int]:
    text = "x".join(map(str, shape)) if isinstance(shape, list | tuple) else str(shape)
    found = re.fullmatch(r"\s*(\d{1,6})\s*[xX×]\s*(\d{1,6})\s*", text)
    if not found or min(int(found[1]), int(found[2])) < 2:
        raise InputError(f"--image: {text!r} is not a height and width of 2 or more, such as 28x28")
    return int(found[1]), int(found[2])


class LutFamily(Evolving, ClassifierFamily):
    """A network of look-up tables, whose votes are counted."""

    name = "lut"
    kinds = ("lut",)
    is_programmable = True

    image: tuple[int, int] | None = option(
        None,
        "The columns are pixels, row by row: train on small warps of them.",
        metavar="HEIGHTxWIDTH",
        convert=_image,
    )
    noise: float | None = option(
        None,
        "Added in training, in standard deviations of each column.",
        least=0,
        most=2,
        automatic="by validation; none for large images",
    )
    tables: int | None = option(
        None,
        "The most tables, hidden and voting.",
        least=1,
        most=MOST_TABLES,
        automatic="what the budget holds",
    )
    table_inputs: int | None = option(
        None,
        "Inputs of each table.",
        least=2,
        most=MAX_LUT_INPUTS,
        automatic="6, or 3 for a budget in gates, energy, power or area",
    )
    pipeline: int = option(0, "Ranks of pipeline registers.", least=0, most=MAX_LUT_PIPELINE)

    def train(self, examples: "Examples") -> "Trained":
        from evolith.families.training.lut import train

        return train(examples, self)

    @classmethod
    def candidates(cls, examples: "Examples", race: Race) -> list[Candidate]:
        """One, where there are examples and room enough for it to have a chance."""
        if examples.features or not examples.are_vectors:
            return []
        from evolith.families.training.lut_size import promising_plan

        plan = promising_plan(examples, own := cls(**race.limits, form=race.form))
        if not plan:
            return []
        quick = cls(tables=plan.tables, table_inputs=plan.width, generations=_TRIAL_SWEEPS)
        if race.has_budget and not race.gates_to_aim_for:  # only synthesis can size its trials
            quick = own.replace(generations=_TRIAL_SWEEPS, liberty=race.liberty)
        rows, columns = examples.data.x.shape
        return [
            Candidate(
                own.replace(generations=race.generations, liberty=race.liberty, jobs=race.jobs),
                size=race.gates_to_aim_for,
                quick=quick,
                # There it is far ahead, and the others would take many minutes to lose.
                is_unrivalled=examples.classes > 2 and rows >= 20_000 and columns >= 200,
            )
        ]

    @classmethod
    def repeating(cls, stage: "Classifier", *, tuned: bool) -> Self:
        network = cast("LutNetwork", stage)
        tables = min(max(len(network.luts), network.classes), MOST_TABLES)
        return cls(tables=tables, table_inputs=max(network.width, 2), pipeline=network.pipeline)

    def divided(self, parts: int) -> Self:
        return self.replace(tables=max(1, round((self.tables or 0) / parts)))

    @classmethod
    def adaptation(cls, design: "Design") -> "Adaptation":
        from evolith.families.training.lut_adaptation import LutAdaptation

        return LutAdaptation(design)
