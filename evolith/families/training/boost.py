"""`--model boost`."""

from dataclasses import replace

import numpy as np

from evolith.errors import InputError
from evolith.evo.boost import search
from evolith.evo.boost.centring import centring_shifts, shifted
from evolith.evo.boost.paper import adaboost
from evolith.evo.boost.task import BoostTask, blank_array, decisions_by_round
from evolith.families.boost import BoostFamily
from evolith.families.examples import Examples, Trained
from evolith.model.scaling import Scaling
from evolith.model.stages.boost import MAX_INPUTS, Boost
from evolith.model.training import Checkpoint, Learning

_PUBLISHED_TREES = {1: 64, 4: 22, 7: 19}  # by nodes
_VALIDATED_EXAMPLES = 5000  # more splits than this needs would not change the choice
_MANY_CLASSES = 10


def split_count(task: BoostTask) -> int:
    """To choose a recipe on. Many classes get fewer, since the work grows with their square."""
    work = len(task.y) * max(1, (task.array.classes // _MANY_CLASSES) ** 2)
    return min(4, 1 + _VALIDATED_EXAMPLES // work)


def train(examples: Examples, options: BoostFamily) -> Trained:
    data, measure = examples.data, examples.measure
    inputs = examples.compared(options)
    width = len(inputs.gives.words)
    if width > MAX_INPUTS:
        raise InputError(f"{data.source}: boosted trees take up to {MAX_INPUTS} inputs")
    published = _PUBLISHED_TREES.get(options.nodes, _PUBLISHED_TREES[4])
    trees = options.trees or max(published, 6 * examples.classes)
    array = blank_array(
        width, inputs.word, examples.classes, trees, options.nodes, options.weight_bits
    )
    task = BoostTask(
        array=array,
        x=inputs.run(data),
        y=examples.y,
        seed=options.seed,
        objective=examples.objective,
    )
    curve: list[Checkpoint] = []
    if options.paper:
        stage = adaboost(task)
    else:
        splits = examples.tuning_splits(split_count(task), options.seed)
        recipe, curve, enough = search.validate(task, splits, options.jobs)
        if options.form == "fixed":  # spare trees serve only an array that can adapt
            task = replace(task, array=array.replace(trees=array.trees[:enough]))
        stage = search.train(task, recipe)
    if not curve:
        rounds = enumerate(decisions_by_round(stage, stage.votes(task.x)), 1)
        curve = [Checkpoint(step=n, training=measure.score(task.y, each)) for n, each in rounds]
    scaling = inputs.scaling
    if not (options.paper or options.form == "fixed" or examples.features):
        scaling, stage = _centred(scaling, replace(task, array=stage))
    return Trained(
        scaling=scaling,
        stages=(*inputs.stages, stage),
        form="programmable",
        learning=Learning(
            method="AdaBoost, as published" if options.paper else "gradient boosting",
            step="round",
            measure=measure.name,
            curve=tuple(curve),
            stopped_at=len(stage.trees),
        ),
    )


def _centred(scaling: Scaling, task: BoostTask) -> tuple[Scaling, Boost]:
    """Whole numbers that go in unchanged still do."""
    are_scaled = np.array([(column.gain, column.offset) != (1, 0) for column in scaling.columns])
    shifts = centring_shifts(task, are_scaled)
    columns = [
        column.replace(offset=column.offset - shift / column.gain)
        for column, shift in zip(scaling.columns, shifts.tolist(), strict=True)
    ]
    return scaling.replace(columns=columns), shifted(task.array, shifts)
