"""`--model fur`."""

from pydantic import Field

from evolith.data.dataset import Dataset, Indices
from evolith.data.split import validation_splits
from evolith.errors import InputError
from evolith.evo.fur.search import Task, search, search_as_published
from evolith.flows.families import Trained
from evolith.flows.settings import Settings
from evolith.model.fur import MAX_INPUTS
from evolith.model.port import Word
from evolith.model.scaling import Scaling, typical_range
from evolith.model.training import Learning

_VALIDATED_EXAMPLES = 20_000  # more splits than this needs would not change the choice


class Options(Settings):
    rows: int = Field(default=10, ge=1, le=256)
    units: int = Field(default=4, ge=1, le=64)
    generations: int | None = Field(default=None, ge=1)


def train(data: Dataset, y: Indices, classes: int, options: Options) -> Trained:
    if data.x.ndim != 2 or data.x.shape[1] > MAX_INPUTS:
        raise InputError(f"{data.source}: FUR takes a table of up to {MAX_INPUTS} columns")
    word = Word(bits=options.input_bits)
    span = (data.x.min(axis=0), data.x.max(axis=0)) if options.paper else typical_range(data.x, y)
    scaling = Scaling.spanning(data.x, data.columns, word, *span)
    task = Task(
        x=scaling.codes(data.x),
        y=y,
        classes=classes,
        word=word,
        rows=options.rows,
        units=options.units,
        seed=options.seed,
    )
    if options.paper:
        result = search_as_published(task, options.generations)
    else:
        splits = validation_splits(data, min(5, 1 + _VALIDATED_EXAMPLES // len(y)), options.seed)
        result = search(task, options.generations, splits, options.jobs)
    method = "1+4 evolution, as published" if options.paper else "1+4 evolution on a smooth loss"
    return Trained(
        scaling=scaling,
        stages=(result.stage,),
        form="programmable" if options.paper else "fixed",
        learning=Learning(method=method, curve=tuple(result.curve), stopped_at=result.generations),
    )
