"""`--model fur`."""

from pydantic import Field

from evolith.data.split import validation_splits
from evolith.errors import InputError
from evolith.evo.fur.search import Task, search, search_as_published
from evolith.flows.settings import Settings
from evolith.flows.training import Examples, Trained
from evolith.model.fur import MAX_INPUTS
from evolith.model.port import Word
from evolith.model.training import Learning

_VALIDATED_EXAMPLES = 20_000  # more splits than this needs would not change the choice


class Options(Settings):
    rows: int = Field(default=10, ge=1, le=256)
    units: int = Field(default=4, ge=1, le=64)
    generations: int | None = Field(default=None, ge=1)


def train(examples: Examples, options: Options) -> Trained:
    data = examples.data
    inputs = examples.vectors(Word(bits=options.input_bits), whole_range=options.paper)
    if len(inputs.gives.words) > MAX_INPUTS:
        raise InputError(f"{data.source}: FUR takes up to {MAX_INPUTS} inputs")
    task = Task(
        x=inputs.run(data.x),
        y=examples.y,
        classes=examples.classes,
        word=inputs.word,
        rows=options.rows,
        units=options.units,
        seed=options.seed,
    )
    if options.paper:
        result = search_as_published(task, options.generations)
    else:
        splits = validation_splits(data, min(5, 1 + _VALIDATED_EXAMPLES // len(data)), options.seed)
        result = search(task, options.generations, splits, options.jobs)
    method = "1+4 evolution, as published" if options.paper else "1+4 evolution on a smooth loss"
    return Trained(
        scaling=inputs.scaling,
        stages=(*inputs.stages, result.stage),
        form="programmable" if options.paper else "fixed",
        learning=Learning(method=method, curve=tuple(result.curve), stopped_at=result.generations),
    )
