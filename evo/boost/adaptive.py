"""Our training around faults. It finds out what each tree can still do, and asks only that of it.

A survey tries every route from an input through a node to the vote. Boosting then grows trees on
the routes that work, and counts each as it really votes. If the array is still far behind a sound
one, passes of backfitting follow, in which all trees climb at once, each on what the others leave.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import itemgetter

import numpy as np

from evolith.evo.boost.climbing import Climb, Probing, refilled
from evolith.evo.boost.committee import Committee, gain
from evolith.evo.boost.search import BoostRecipe, committee_for, most_wrong
from evolith.evo.boost.slots import Slots
from evolith.evo.boost.survey import Survey, Trial
from evolith.evo.boost.task import BoostTask
from evolith.evo.boost.trees import Residual, full_tree
from evolith.evo.chip import Chip
from evolith.model.port import Integers
from evolith.model.stages.boost import Boost, Tree

_FIRST_PROBES = 64
_GROWN, _REVISITED = 3, 1  # trees tried in a round: new ones, and the best of the survey
_PASSES, _PROBES, _STEPS = 8, 32, 32  # and the runs of the chip in a pass, at random and climbing
_NEAR_ENOUGH = 0.01  # in weighted error, to the design without faults
_RESTARTS, _RIVALS = 0.5, 16  # the share of climbs that start from the best of a few trials seen


def adapt(chip: Chip, task: BoostTask, codes: Integers, recipe: BoostRecipe) -> Boost:
    """`codes` are what the chip is given for the task's examples."""
    if chip.has_features:  # jittered features could not be put through the chip
        recipe = recipe._replace(jitter=0.0)
    committee = committee_for(task, recipe)
    task = committee.task
    survey = Survey(Slots(chip, task.array, codes if chip.has_features else task.x), task)
    survey.try_routes()
    survey.try_at_random(_FIRST_PROBES)
    _boost(committee, survey)
    error = partial(_error, committee)
    enough = error(task.array.run(task.x)[:, 0]) + _NEAR_ENOUGH
    passes = [(committee.loss(), committee.stage())]
    while len(passes) <= _PASSES and error(committee.odds.argmax(axis=0)) > enough:
        survey.try_at_random(_PROBES)
        _backfit(committee, survey)
        passes.append((committee.loss(), committee.stage()))
    return min(passes, key=itemgetter(0))[1]  # a gain is only an estimate, so a pass can lose


def _error(committee: Committee, classes: Integers) -> float:
    return float(np.average(classes != committee.task.y, weights=committee.importance))


def _boost(committee: Committee, survey: Survey) -> None:
    """From the healthiest tree to the sickest."""
    rng = np.random.default_rng(survey.task.seed)
    for slot in sorted(survey.alive(), key=lambda slot: -survey.routes[slot].sum()):
        residuals, trials = committee.residuals(), []
        for tree, residual in _candidates(survey, slot, residuals, rng):
            trials.append(Trial(tree, survey.slots.realise(slot, tree)))
            trials += _finished(refilled(tree, residual), survey.slots, slot)
        committee.seat(slot, *_best(trials, residuals))
    committee.settle()


def _candidates(
    survey: Survey, slot: int, residuals: Sequence[Residual], rng: np.random.Generator
) -> Iterator[tuple[Tree, Residual]]:
    task, routes, wrong = survey.task, survey.routes[slot], most_wrong(residuals)
    best = sorted(survey.seen[slot].values(), key=lambda trial: -gain(trial.votes, residuals))
    yield from ((trial.tree, wrong[0]) for trial in best[:_REVISITED])
    for number in range(_GROWN if routes.any() else 0):
        residual = wrong[number % len(wrong)]
        share = 1 if number < len(wrong) else 0.5  # fewer columns, for a different tree
        tree = full_tree(task, residual, routes & (rng.random(task.array.inputs) < share))
        # A faulty multiplexer may leak another comparator, so the rest stay as surveyed.
        pairs = enumerate(zip(tree.thresholds, survey.medians, strict=True))
        thresholds = tuple(own if n in tree.selects else surveyed for n, (own, surveyed) in pairs)
        yield tree._replace(thresholds=thresholds), residual


def _finished(probing: Probing, slots: Slots, slot: int) -> list[Trial]:
    try:
        tree = next(probing)
        while True:
            tree = probing.send(slots.realise(slot, tree))
    except StopIteration as end:
        return list(end.value)


def _backfit(committee: Committee, survey: Survey) -> None:
    """One run of the chip takes a step in every tree. The trees are then replaced one by one, so
    that they do not all turn to the same examples."""
    climbs = {slot: _climb(committee, survey, slot) for slot in survey.alive()}
    steps = {slot: climb.steps() for slot, climb in climbs.items()}
    trees = {slot: next(own) for slot, own in steps.items()}
    for _ in range(_STEPS if steps else 0):
        votes = survey.slots.realise_each(trees)
        trees = {slot: own.send(votes[slot]) for slot, own in steps.items()}
    for slot, climb in climbs.items():
        survey.note(slot, *climb.records[-1])
        trials = [*climb.records, _seated(committee, slot)]
        committee.swap(slot, *_best(trials, committee.residuals(without=slot)))
    committee.refit()


def _climb(committee: Committee, survey: Survey, slot: int) -> Climb:
    residuals, random = committee.residuals(without=slot), survey.random
    start = _seated(committee, slot)
    if not start.votes.any() or random.random() < _RESTARTS:
        seen = list(survey.seen[slot].values())
        start = _best(random.choices(seen, k=random.randint(1, _RIVALS)), residuals)
    return Climb(survey, slot, start, residuals)


def _seated(committee: Committee, slot: int) -> Trial:
    return Trial(committee.trees[slot], committee.votes[slot].copy())


def _best(trials: Sequence[Trial], residuals: Sequence[Residual]) -> Trial:
    return max(trials, key=lambda trial: gain(trial.votes, residuals))
