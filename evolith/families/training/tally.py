"""`--model tally`."""

import numpy as np

from evolith.errors import InputError
from evolith.evo.tally.search import SizedTally, search
from evolith.evo.tally.teacher import Teacher
from evolith.families.examples import Examples, Inputs, Trained, unlabelled
from evolith.families.settings import Settings
from evolith.families.tally import TallyFamily, largest_size, usual_size
from evolith.model.stage import Classifier
from evolith.model.stages.fur import MAX_INPUTS
from evolith.model.training import Checkpoint, Learning
from evolith.tools import progress

_SYNTHESES = 6  # to find the largest tally within the budget
_LEAST_SWEEPS, _SWEEPS_A_GATE = 300, 10  # for each gate of a class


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
        weights, clusters = np.array(examples.measure.weights), examples.data.clusters()
        teacher = Teacher(x, examples.y, weights, inputs.word, options.seed, clusters)
        taught = teacher.distillation_set(6000 if classes == 2 else 20_000)
    sweeps = options.generations or max(_LEAST_SWEEPS, _SWEEPS_A_GATE * size // classes)
    front = search(taught, inputs.word, size, sweeps=sweeps, seed=options.seed)
    if budget:
        with progress.task("Fitting the budget by synthesis"):
            chosen = _largest_within(front, inputs, options)
    else:
        chosen = _within(front, size)
    stage: Classifier = chosen.stage
    # Two classes keep their score, which sets the operating point, and have no arg-max to shrink.
    if classes > 2 and size == budget and not options.max_luts:
        from evolith.families.training.rewiring import (
            best_form,  # only a budget needs hardware tools
        )

        stage = best_form(stage, inputs.scaling, teacher, size, options.seed)
    measure = examples.measure
    curve = [
        Checkpoint(step=found.gates, training=measure.score(examples.y, found.stage.run(x)[:, 0]))
        for found in front
    ]
    return Trained(
        scaling=inputs.scaling,
        stages=(*inputs.stages, stage),
        form="fixed",
        learning=Learning(
            method="annealing against a floating-point teacher"
            + ", then CGP on gates" * (stage is not chosen.stage),
            step="gate count",
            measure=measure.name,
            curve=tuple(curve),
            stopped_at=chosen.gates,
        ),
    )


def _within(front: list[SizedTally], gates: int) -> SizedTally:
    """The largest that we count within `gates`, or else the smallest."""
    return max([found for found in front if found.gates <= gates] or front[:1])


def _largest_within(front: list[SizedTally], inputs: Inputs, budget: Settings) -> SizedTally:
    """Synthesis finds a few gates more or fewer than we count, so each result corrects the aim."""
    from evolith.families.sizing import spare_gates  # a fit without a budget needs no Yosys

    untried, best, aim = front, front[0], budget.gates_to_aim_for or 0
    for _ in range(_SYNTHESES):
        found = _within(untried, aim)
        spare = spare_gates(unlabelled(inputs.scaling, (found.stage,)), budget)
        if spare >= 0:
            best = found
        untried = [each for each in untried if (each > found if spare >= 0 else each < found)]
        if not untried:
            break
        aim = found.gates + spare
    return best
