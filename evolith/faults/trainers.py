"""The ways in which a design can learn around its faults. None is told where they are."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from evolith.boards.c import host
from evolith.boards.c.trainer import TrainerSource
from evolith.evo.boost import adaptive, search
from evolith.evo.boost.low_memory import Budget, adaboost_in_batches
from evolith.evo.boost.paper import adaboost
from evolith.evo.boost.slots import Slots
from evolith.evo.boost.task import BoostTask
from evolith.evo.chip import Chip
from evolith.evo.fur import adapt as fur_adapt
from evolith.families.retraining import objective_of
from evolith.families.training.boost import splits_of
from evolith.faults.examples import CodedExamples
from evolith.model.design import Design
from evolith.model.device import Device
from evolith.model.port import Integers
from evolith.model.stage import Classifier
from evolith.model.stages.boost import Boost
from evolith.model.stages.fur import Fur
from evolith.model.stages.fur_switched import SwitchedFur

# From a device and a seed to the classifier to load into it.
Trainer: TypeAlias = Callable[[Device, int], Classifier]


def can_adapt(design: Design) -> bool:
    return design.form == "programmable" and isinstance(
        design.classifier, Boost | Fur | SwitchedFur
    )


def trainers_for(
    design: Design,
    examples: CodedExamples,
    *,
    budget: Budget | None,
    in_c: bool = False,
    seed: int,
    jobs: int,
) -> dict[str, Trainer]:
    """By name, for a design that can adapt. A `budget` makes the paper's the low-memory one."""
    stage = design.classifier
    if isinstance(stage, Boost):
        boosting = _Boosting(design, stage, examples)
        ideal = boosting.task(design.features(examples.codes), seed)
        recipe = search.validate(ideal, splits_of(examples.data, seed), jobs).recipe
        embedded = boosting.in_c if in_c else boosting.in_batches
        return {
            "paper": partial(embedded, budget) if budget else boosting.as_published,
            "adaptive": partial(boosting.adaptive, recipe),
        }
    return {
        "paper": partial(_evolve, fur_adapt.adapt_as_published, design, examples),
        "adaptive": partial(_evolve, fur_adapt.adapt, design, examples),
    }


@dataclass(frozen=True)
class _Boosting:
    design: Design
    array: Boost
    examples: CodedExamples

    def as_published(self, device: Device, seed: int) -> Boost:
        chip, task = self._start(device, seed)
        return adaboost(task, Slots(chip, self.array, self.examples.codes).realise)

    def in_batches(self, budget: Budget, device: Device, seed: int) -> Boost:
        return adaboost_in_batches(*self._start(device, seed), self.examples.codes, budget)

    def in_c(self, budget: Budget, device: Device, seed: int) -> Classifier:
        source = TrainerSource(self.design, budget)
        return host.train(source, device, self.examples.codes, seed).design.classifier

    def adaptive(self, recipe: search.BoostRecipe, device: Device, seed: int) -> Boost:
        return adaptive.adapt(*self._start(device, seed), self.examples.codes, recipe)

    def task(self, x: Integers, seed: int) -> BoostTask:
        objective = objective_of(self.design)
        return BoostTask(array=self.array, x=x, y=self.examples.y, seed=seed, objective=objective)

    def _start(self, device: Device, seed: int) -> tuple[Chip, BoostTask]:
        chip = Chip(device, self.design)
        return chip, self.task(chip.inputs(self.examples.codes), seed)


def _evolve(
    search: Callable[..., Fur], design: Design, examples: CodedExamples, device: Device, seed: int
) -> Classifier:
    """A switched array's rows stay on or off as they are. Those that are off never vote."""
    stage = design.classifier
    array = stage.array if isinstance(stage, SwitchedFur) else stage
    chip, objective = Chip(device, design), objective_of(design)
    evolved = search(chip, array, examples.codes, examples.y, seed, objective)
    return evolved if array is stage else stage.replace(array=evolved)
