"""A streaming design at a few samples of a run; or from any state, to go on with a run after a
write, or to try a wrong start."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evolith.model.design import Design
from evolith.model.graph.graph import Graph, Node
from evolith.model.port import Integers
from evolith.model.stage import Stage
from evolith.model.stages.stream import StateMachine


class Trajectory(NamedTuple):
    classes: Integers  # for each sample
    states: Integers  # after each sample, what all the stages keep, side by side


def outputs_at(stages: Sequence[Stage], codes: Integers, at: Integers) -> Integers:
    """What the last of `stages` gives at these samples. Only a state needs all the others."""
    stateful = max((number for number, stage in enumerate(stages) if stage.kept()), default=0)
    for stage in stages[:stateful]:
        codes = stage.run(codes)
    last = stages[stateful]
    codes = last.read(codes, at) if isinstance(last, StateMachine) else last.run(codes)[at]
    for stage in stages[stateful + 1 :]:
        codes = stage.run(codes)
    return codes


def events_in(design: Design, codes: Integers) -> tuple[Integers, Integers]:
    """The samples of a run at which a design finds events, and what its last stage takes there."""
    *earlier, last, _ = design.stages
    for stage in earlier:
        codes = stage.run(codes)
    if isinstance(last, StateMachine):
        return last.where_raised(codes)
    features = last.run(codes)
    samples = np.flatnonzero(features[:, 0])
    return samples, features[samples]


def after_reset(design: Design) -> Integers:
    return np.array([state.start for stage in design.stages for state in stage.kept()], np.int64)


def follow(design: Design, codes: Integers, start: Integers) -> Trajectory:
    """It steps each stage's lowering, so it is slower than `design.classify`."""
    states = []
    for stage in design.stages:
        own, start = np.split(start, [len(stage.kept())])
        if len(own):
            states.append(states_after(stage, codes, own))
            before = np.vstack([own, states[-1][:-1]])
            codes = stage.lowered().run(np.hstack([codes, before]))[:, : -len(own)]
        elif stage is design.classifier:
            codes = design.classifier.scores(codes)
        else:
            codes = stage.run(codes)
    return Trajectory(codes.argmax(axis=1), np.hstack(states))


def states_after(stage: Stage, x: Integers, start: Integers) -> Integers:
    from evolith.model.graph import interpreter  # Numba is slow to import

    step, count = stage.lowered(), len(start)
    nodes = *step.nodes, Node("constant", (), (1,))  # it enables every state
    outputs = *step.outputs[-count:], *[len(step.nodes)] * count
    enabled = Graph.model_construct(inputs=step.inputs, nodes=nodes, outputs=outputs)
    return interpreter.iterate(enabled, x, start.copy(), np.arange(len(x)))
