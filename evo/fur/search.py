"""Training a FUR array: the paper's way, and the default way."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from deap import base, tools

from evolith.data.objective import Objective, class_weights
from evolith.data.split import Split
from evolith.evo.fur import paper
from evolith.evo.fur.problem import Ladders, Problem
from evolith.evo.fur.smooth import Loss, smooth_toolbox
from evolith.evo.fur.strategy import evolve, spaced_checkpoints
from evolith.evo.individual import Individual
from evolith.evo.jitter import jittered
from evolith.model.port import Integers, Word
from evolith.model.stages.fur import Fur
from evolith.model.training import Checkpoint
from evolith.tools import interrupt, progress
from evolith.tools.parallel import parallel_map

GENERATIONS_PER_ROW = 1000
_JITTERED_EXAMPLES, _ROUGH_EXAMPLES = 6000, 2000


class FurRecipe(NamedTuple):
    """Jitter, in standard deviations, blurs thresholds that only fit the training examples."""

    jitter: float
    sharpness: float
    unit_cost: float


# From sharp boundaries to noisy data. Validation chooses.
RECIPES = (FurRecipe(0.0, 1.5, 1.0), FurRecipe(0.3, 1.0, 0.5), FurRecipe(0.4, 0.5, 0.5))


@dataclass(frozen=True, kw_only=True)
class FurTask:
    x: Integers
    y: Integers
    classes: int
    word: Word
    rows: int
    units: int
    seed: int
    objective: Objective = None
    start: Fur | None = None  # an array of this size to evolve on from
    is_rough: bool = False  # trains on fewer jittered copies


class FurResult(NamedTuple):
    stage: Fur
    curve: list[Checkpoint]
    generations: int


def search_as_published(task: FurTask, generations: int | None) -> FurResult:
    generations = generations or paper.GENERATIONS
    ladders = Ladders.of(task.x, task.word, task.start)
    problem = Problem.of(task.x, task.y, task.classes, ladders)
    toolbox = paper.paper_toolbox(problem, task.rows, task.units, task.seed)
    parent = _first_parent(task, ladders, toolbox)
    with progress.task("Evolving", generations) as advance:
        logbook = evolve(toolbox, parent, spaced_checkpoints(generations), advance=advance)
    curve = [Checkpoint(step=entry["generation"], training=entry["fitness"]) for entry in logbook]
    return FurResult(ladders.stage(parent.genes), curve, curve[-1].step)


def search(task: FurTask, generations: int | None, splits: list[Split], jobs: int) -> FurResult:
    """Choose the recipe and the stopping point on validation parts, then train on everything.

    The trials start afresh even if the task has a start, since that has seen their examples.
    """
    checkpoints = spaced_checkpoints(generations or GENERATIONS_PER_ROW * task.classes * task.rows)
    recipe, curve, runs = RECIPES[0], [], []
    if splits:
        trials = [(recipe, split) for recipe in RECIPES for split in splits]
        runs = parallel_map(
            partial(_trial, replace(task, start=None), checkpoints),
            trials,
            jobs=jobs,
            description="Evolving, to validate",
        )
        if interrupt.requested():
            return _best_trial(runs)
        logs = [log.select("training", "validation", "validation_loss") for _, log in runs]
        means = np.reshape(logs, (len(RECIPES), len(splits), 3, -1)).mean(axis=1)
        loss = means[:, 2, 1:]  # generation 0 is no classifier yet
        best, stop = np.unravel_index(loss.argmin(), loss.shape)
        curve = [
            Checkpoint(step=step, training=training, validation=validation)
            for step, training, validation in zip(checkpoints, *means[best, :2], strict=True)
        ]
        recipe, checkpoints = RECIPES[best], checkpoints[: stop + 2]
    everything = np.arange(len(task.y))
    stage, logbook = _run(task, recipe, checkpoints, everything, everything[:0])
    reached = logbook[-1]["generation"]
    if runs and reached < checkpoints[-1]:
        return _best_trial(runs)
    if task.start or not curve:
        curve = _curve(logbook)
    return FurResult(stage, curve, reached)


def _best_trial(runs: list[tuple[Fur, tools.Logbook]]) -> FurResult:
    """What there is to keep after Ctrl-C."""
    stage, logbook = min(runs, key=lambda run: run[1][-1]["validation_loss"])
    return FurResult(stage, _curve(logbook), logbook[-1]["generation"])


def _curve(logbook: tools.Logbook) -> list[Checkpoint]:
    logged = zip(*logbook.select("generation", "training", "validation"), strict=True)
    return [Checkpoint(step=step, training=own, validation=held) for step, own, held in logged]


def _trial(
    task: FurTask, checkpoints: list[int], trial: tuple[FurRecipe, Split]
) -> tuple[Fur, tools.Logbook]:
    recipe, split = trial
    return _run(task, recipe, checkpoints, split.train, split.test)


def _run(
    task: FurTask, recipe: FurRecipe, checkpoints: list[int], train: Integers, validate: Integers
) -> tuple[Fur, tools.Logbook]:
    x, y = task.x[train], task.y[train]
    if recipe.jitter:
        rng = np.random.default_rng(task.seed)
        most = _ROUGH_EXAMPLES if task.is_rough else _JITTERED_EXAMPLES
        x, copies = jittered(x, task.word, recipe.jitter, most, rng)
        y = np.tile(y, copies)
    weights = class_weights(task.y[train], task.classes, task.objective) * len(train) / len(y)
    loss = Loss(weights, recipe.sharpness, recipe.unit_cost)
    ladders = Ladders.of(x, task.word, task.start)
    problem = Problem.of(x, y, task.classes, ladders)
    toolbox = smooth_toolbox(problem, task.rows, task.units, loss, task.seed)

    def observe(parent: Individual) -> dict[str, float]:
        votes = ladders.stage(parent.genes).scores(task.x)
        right = votes.argmax(axis=1) == task.y
        seen = {"training": np.average(right[train], weights=weights[task.y[train]])}
        if len(validate):
            seen["validation"] = np.average(right[validate], weights=weights[task.y[validate]])
            seen["validation_loss"] = loss.mean(votes[validate], task.y[validate])
        return seen

    parent = _first_parent(task, ladders, toolbox)
    with progress.task("Evolving", checkpoints[-1]) as advance:
        logbook = evolve(toolbox, parent, checkpoints, observe, advance)
    return ladders.stage(parent.genes), logbook


def _first_parent(task: FurTask, ladders: Ladders, toolbox: base.Toolbox) -> Individual:
    return Individual(ladders.genes(task.start)) if task.start else toolbox.individual()
