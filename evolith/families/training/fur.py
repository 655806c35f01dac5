"""Evolving a FUR array: on examples, or again through a faulty chip."""

from collections.abc import Callable
from functools import partial

from evolith.data.objective import Measure
from evolith.data.split import Split
from evolith.errors import InputError
from evolith.evo.chip import Chip
from evolith.evo.fur.adapt import adapt, adapt_as_published
from evolith.evo.fur.search import FurTask, search, search_as_published
from evolith.families.adaptation import Adaptation, Trainer, TrainerSettings
from evolith.families.examples import Examples, Trained
from evolith.families.fur import FurFamily
from evolith.families.retraining import objective_of
from evolith.flows.coded_examples import CodedExamples
from evolith.model.device import Device
from evolith.model.stage import Classifier
from evolith.model.stages.fur import MAX_INPUTS, Fur
from evolith.model.stages.fur_switched import SwitchedFur
from evolith.model.training import Learning

_VALIDATED_EXAMPLES = 20_000  # more splits than this needs would not change the choice


def train(examples: Examples, options: FurFamily) -> Trained:
    data = examples.data
    inputs = examples.compared(options)
    if len(inputs.gives.words) > MAX_INPUTS:
        raise InputError(f"{data.source}: FUR takes up to {MAX_INPUTS} inputs")
    task = FurTask(
        x=inputs.run(data),
        y=examples.y,
        classes=examples.classes,
        word=inputs.word,
        rows=options.rows,
        units=options.units,
        seed=options.seed,
        objective=examples.objective,
        is_rough=examples.is_trial,
    )
    splits = [] if options.paper else examples.tuning_splits(split_count(task), options.seed)
    stage, learning = evolved(task, splits, options.generations, options.paper, options.jobs)
    return Trained(
        scaling=inputs.scaling,
        stages=(*inputs.stages, stage),
        form="programmable" if options.paper else "fixed",
        learning=learning,
    )


def split_count(task: FurTask) -> int:
    """To choose a recipe and a stopping point on."""
    return min(5, 1 + _VALIDATED_EXAMPLES // len(task.y))


def evolved(
    task: FurTask, splits: list[Split], generations: int | None, paper: bool, jobs: int
) -> tuple[Fur, Learning]:
    if paper:
        result = search_as_published(task, generations)
    else:
        result = search(task, generations, splits, jobs)
    method = "1+4 evolution, as published" if paper else "1+4 evolution on a smooth loss"
    measure = "accuracy" if paper else Measure.of(task.y, task.classes, task.objective).name
    return result.stage, Learning(
        method=method, measure=measure, curve=tuple(result.curve), stopped_at=result.generations
    )


class FurAdaptation(Adaptation):
    def trainers(self, examples: CodedExamples, settings: TrainerSettings) -> dict[str, Trainer]:
        return {
            "paper": partial(self._evolve, adapt_as_published, examples),
            "adaptive": partial(self._evolve, adapt, examples),
        }

    def _evolve(
        self, evolve: Callable[..., Fur], examples: CodedExamples, device: Device, seed: int
    ) -> Classifier:
        """A switched array's rows stay on or off as they are. Those that are off never vote."""
        stage = self.design.classifier
        array = stage.array if isinstance(stage, SwitchedFur) else stage
        chip, objective = Chip(device, self.design), objective_of(self.design)
        found = evolve(chip, array, examples.codes, examples.y, seed, objective)
        return found if array is stage else stage.replace(array=found)
