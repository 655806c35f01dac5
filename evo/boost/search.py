"""Our training on ideal hardware: gradient boosting, with a recipe chosen by validation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from evolith.data.split import Split
from evolith.evo.boost.committee import Committee, gain
from evolith.evo.boost.task import BoostTask
from evolith.evo.boost.trees import Residual, full_tree
from evolith.evo.jitter import jittered
from evolith.model.stages.boost import Boost
from evolith.model.training import Checkpoint
from evolith.tools import progress
from evolith.tools.parallel import parallel_map

_JITTERED_EXAMPLES = 3000
_CLASSES_TRIED = 3  # in a round


class BoostRecipe(NamedTuple):
    """Jitter, in standard deviations, blurs thresholds that only fit the training examples."""

    jitter: float
    ridge: float


# From sharp boundaries to noisy data. Validation chooses.
RECIPES = (BoostRecipe(0.0, 2.0), BoostRecipe(0.3, 8.0), BoostRecipe(0.5, 4.0))


def committee_for(task: BoostTask, recipe: BoostRecipe) -> Committee:
    """An empty committee, whose task holds the jittered examples."""
    importance, copies = task.class_weights[task.y], 1
    if recipe.jitter:
        rng = np.random.default_rng(task.seed)
        x, copies = jittered(task.x, task.array.word, recipe.jitter, _JITTERED_EXAMPLES, rng)
        task = replace(task, x=x, y=np.tile(task.y, copies))
    return Committee(task, np.tile(importance, copies) / copies, recipe.ridge)


def most_wrong(residuals: Sequence[Residual]) -> list[Residual]:
    return sorted(residuals, key=lambda residual: -np.abs(residual.pull).sum())[:_CLASSES_TRIED]


def rounds(task: BoostTask, recipe: BoostRecipe) -> Iterator[Committee]:
    """The committee after each tree."""
    committee = committee_for(task, recipe)
    task = committee.task
    anything = np.ones((task.array.nodes, task.array.inputs), bool)
    for slot in task.slots():
        residuals = committee.residuals()
        trees = [full_tree(task, residual, anything) for residual in most_wrong(residuals)]
        voted = [(tree, tree.votes(task.x)) for tree in trees]
        committee.seat(slot, *max(voted, key=lambda each: gain(each[1], residuals)))
        if slot == len(task.array.trees) - 1:
            committee.settle()
        yield committee


def train(task: BoostTask, recipe: BoostRecipe) -> Boost:
    with progress.task("Boosting", len(task.array.trees)) as advance:
        for committee in rounds(task, recipe):  # noqa: B007
            advance(1)
    return committee.stage()


class Tuning(NamedTuple):
    recipe: BoostRecipe
    curve: list[Checkpoint]
    enough_trees: int  # more lower the validation loss by under 2 %


def validate(task: BoostTask, splits: Sequence[Split], jobs: int) -> Tuning:
    if not splits:
        return Tuning(RECIPES[1], [], len(task.array.trees))
    trials = [(recipe, split) for recipe in RECIPES for split in splits]
    logs = parallel_map(
        partial(_trial, task), trials, jobs=jobs, description="Boosting, to validate"
    )
    shared = min(map(len, logs))  # Ctrl-C leaves some shorter
    means = np.reshape([log[:shared] for log in logs], (len(RECIPES), len(splits), -1, 3)).mean(1)
    best = int(means[:, -1, 2].argmin())
    curve = [
        Checkpoint(step=step, training=training, validation=validation)
        for step, (training, validation, _) in enumerate(means[best], 1)
    ]
    loss = means[best, :, 2]
    return Tuning(RECIPES[best], curve, int(np.argmax(loss <= 1.02 * loss.min())) + 1)


def _trial(task: BoostTask, trial: tuple[BoostRecipe, Split]) -> list[tuple[float, float, float]]:
    """After each tree: the training and validation accuracy, and the validation loss."""
    recipe, (train, test, _) = trial
    importance = task.class_weights[task.y]
    signs, log = np.ones((len(task.y), len(task.array.trees) + 1)), []
    weights, logits = np.zeros((1, 1)), np.zeros((len(task.y), task.array.classes))
    for slot, committee in enumerate(rounds(task.subset(train), recipe)):
        signs[:, slot] = np.where(committee.trees[slot].votes(task.x), 1, -1)
        steps, weights = committee.weights - weights, committee.weights.copy()
        moved = steps.any(axis=1)
        logits += np.einsum("et,tc->ec", signs[:, moved], steps[moved])  # BLAS varies by thread
        right = logits.argmax(axis=1) == task.y
        losses = np.logaddexp.reduce(logits[test], axis=1) - logits[test, task.y[test]]
        training, validation = (np.average(right[r], weights=importance[r]) for r in (train, test))
        log.append((training, validation, np.average(losses, weights=importance[test])))
    return log
