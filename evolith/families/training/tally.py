"""`--model tally`."""

from dataclasses import replace
from typing import Any

import numpy as np

from evolith.errors import InputError
from evolith.evo.remembered import remembered
from evolith.evo.tally.search import SizedTally, search
from evolith.evo.tally.teacher import DistillationSet, Teacher
from evolith.families.examples import Examples, Inputs, Trained, unlabelled
from evolith.families.settings import Settings
from evolith.families.tally import TallyFamily, largest_size, usual_size
from evolith.model.scaling import Scaling
from evolith.model.stages.fur import MAX_INPUTS
from evolith.model.training import Checkpoint, Learning
from evolith.tools import progress

_SYNTHESES = 6  # to find the largest tally within the budget
_LEAST_SWEEPS, _SWEEPS_A_GATE = 300, 10  # for each gate of a class
_POINTS_A_CLASS, _MOST_POINTS, _MOST_ROUGH_POINTS = 3000, 20_000, 6000  # that the teacher labels
_MOST_REWIRED_GATES, _MOST_REWIRED_INPUTS = 2500, 256


def train(examples: Examples, options: TallyFamily) -> Trained:
    if options.paper:
        raise InputError("--paper: the tally is our own, and has no published form")
    if (options.size or 0) > (most := largest_size(examples.classes)):
        raise InputError(
            f"--size: a tally of {examples.classes} classes takes up to {most:,} gates"
        )
    narrow = examples.narrow_word(options)
    inputs = examples.vectors(narrow) if narrow else examples.compared(options)
    if len(inputs.gives.words) > MAX_INPUTS:
        raise InputError(f"{examples.data.source}: a tally takes up to {MAX_INPUTS} inputs")
    classes, x = examples.classes, inputs.run(examples.data)
    budget = None if examples.features else options.gates_to_aim_for
    size = min(options.size or budget or usual_size(classes), largest_size(classes))
    with progress.task("Training a teacher"):
        taught = _taught(_point_count(examples), *_lesson(examples, inputs, options))
    rewires = size == budget and may_rewire(inputs.scaling, options)
    # Rewiring gains far more on several classes than a longer search for their tally does.
    is_hurried = (rewires and classes > 2) or examples.has_many_classes
    thorough = 0 if is_hurried else _SWEEPS_A_GATE * size // classes
    sweeps = options.generations or max(_LEAST_SWEEPS, thorough)
    if examples.is_trial:
        sweeps //= 2
    front = search(taught, inputs.word, size, sweeps=sweeps, seed=options.seed)
    chosen = _largest_within(front, inputs, options) if budget else _within(front, size)
    measure = examples.measure
    curve = [
        Checkpoint(step=found.gates, training=measure.score(examples.y, found.stage.run(x)[:, 0]))
        for found in front
    ]
    trained = Trained(
        scaling=inputs.scaling,
        stages=(*inputs.stages, chosen.stage),
        form="fixed",
        learning=Learning(
            method="annealing against a floating-point teacher",
            step="gate count",
            measure=measure.name,
            curve=tuple(curve),
            stopped_at=chosen.gates,
        ),
    )
    effort = (options.generations or _LEAST_SWEEPS) / _LEAST_SWEEPS
    return rewired(trained, examples, options, effort) if rewires else trained


def may_rewire(scaling: Scaling, options: Settings) -> bool:
    """Logic is fixed, is made to a count of gates, and has no score to set a threshold on."""
    has_threshold = options.sensitivity or options.specificity or options.threshold_register
    return (
        0 < (options.max_gates or 0) <= _MOST_REWIRED_GATES
        and len(scaling.columns) <= _MOST_REWIRED_INPUTS
        and not (options.max_luts or has_threshold or options.form == "programmable")
    )


def rewired(
    trained: Trained,
    examples: Examples,
    options: Settings,
    effort: float = 1,
    validated_accuracy: float = 0,
) -> Trained:
    """Any classifier of a table, or logic evolved from it if that follows a teacher better.

    One that validated better than the teacher has nothing to learn from it.
    """
    from evolith.families.training.rewiring import better_logic  # only a budget needs Yosys

    assert options.max_gates
    with progress.task("Training a teacher"):
        teacher = Teacher(*_lesson(examples, Inputs(trained.scaling), options))
    if validated_accuracy > teacher.validated_accuracy:
        return trained
    logic = better_logic(trained.design(), teacher, options.max_gates, effort, options.seed)
    if not logic:
        return trained
    learning = trained.learning.replace(method=f"{trained.learning.method}, then CGP on gates")
    return replace(trained, stages=(logic,), learning=learning)


def _lesson(examples: Examples, inputs: Inputs, options: Settings) -> tuple[Any, ...]:
    """What a `Teacher` is made from."""
    x, weights = inputs.run(examples.data), np.array(examples.measure.weights)
    clusters = examples.data.clusters()
    return x, examples.y, weights, inputs.word, options.seed, clusters, examples.is_trial


def _point_count(examples: Examples) -> int:
    is_rough = examples.is_trial and examples.has_many_classes
    return min(_POINTS_A_CLASS * examples.classes, _MOST_ROUGH_POINTS if is_rough else _MOST_POINTS)


@remembered
def _taught(count: int, *lesson: Any) -> DistillationSet:
    """A race trains tallies of several sizes on each split."""
    return Teacher(*lesson).distillation_set(count)


def _within(front: list[SizedTally], gates: int) -> SizedTally:
    """The largest that we count within `gates`, or else the smallest."""
    return max([found for found in front if found.gates <= gates] or front[:1])


def _largest_within(front: list[SizedTally], inputs: Inputs, budget: Settings) -> SizedTally:
    """Synthesis finds a few gates more or fewer than we count, so each result corrects the aim."""
    from evolith.families.sizing import spare_gates  # a fit without a budget needs no Yosys

    untried, best, aim = front, front[0], budget.gates_to_aim_for or 0
    with progress.task("Fitting the budget by synthesis", _SYNTHESES) as advance:
        for _ in range(_SYNTHESES):
            found = _within(untried, aim)
            spare = spare_gates(unlabelled(inputs.scaling, (found.stage,)), budget)
            if spare >= 0:
                best = found
            untried = [each for each in untried if (each > found if spare >= 0 else each < found)]
            if not untried or 0 <= spare < found.gates // 50:
                break
            aim = found.gates + spare
            advance(1)
    return best
