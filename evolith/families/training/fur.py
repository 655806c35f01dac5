"""`--model fur`."""

from pydantic import Field

from evolith.data.dataset import Dataset
from evolith.data.objective import Measure, Named
from evolith.data.split import validation_splits
from evolith.errors import InputError
from evolith.evo.fur.search import FurTask, search, search_as_published
from evolith.families.examples import Examples, Trained
from evolith.families.options import Settings
from evolith.model.stages.fur import MAX_INPUTS, Fur
from evolith.model.training import Learning

_VALIDATED_EXAMPLES = 20_000  # more splits than this needs would not change the choice


class Options(Settings):
    rows: int = Field(default=10, ge=1, le=256)
    units: int = Field(default=4, ge=1, le=64)
    generations: int | None = Field(default=None, ge=1)

    @property
    def optimised(self) -> Named | None:
        if self.paper and self.objective == "balanced":
            raise InputError("--objective: the published FUR optimises accuracy alone")
        return "accuracy" if self.paper else self.objective


def train(examples: Examples, options: Options) -> Trained:
    data = examples.data
    inputs = examples.vectors(*options.words, whole_range=options.paper)
    if len(inputs.gives.words) > MAX_INPUTS:
        raise InputError(f"{data.source}: FUR takes up to {MAX_INPUTS} inputs")
    task = FurTask(
        x=inputs.run(data.x),
        y=examples.y,
        classes=examples.classes,
        word=inputs.word,
        rows=options.rows,
        units=options.units,
        seed=options.seed,
        objective=examples.objective,
    )
    stage, learning = evolved(task, data, options.generations, options.paper, options.jobs)
    return Trained(
        scaling=inputs.scaling,
        stages=(*inputs.stages, stage),
        form="programmable" if options.paper else "fixed",
        learning=learning,
    )


def evolved(
    task: FurTask, data: Dataset, generations: int | None, paper: bool, jobs: int
) -> tuple[Fur, Learning]:
    """`data` holds the task's examples, and says how they may be split."""
    if paper:
        result = search_as_published(task, generations)
    else:
        splits = validation_splits(data, min(5, 1 + _VALIDATED_EXAMPLES // len(data)), task.seed)
        result = search(task, generations, splits, jobs)
    method = "1+4 evolution, as published" if paper else "1+4 evolution on a smooth loss"
    measure = "accuracy" if paper else Measure.of(task.y, task.classes, task.objective).name
    return result.stage, Learning(
        method=method, measure=measure, curve=tuple(result.curve), stopped_at=result.generations
    )
