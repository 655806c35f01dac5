"""From a set's runs and their annotated beats to circuits that find and classify those."""

from dataclasses import replace
from itertools import starmap

import numpy as np

from evolith.data.labels import label_key
from evolith.data.runs import annotations_of, runs_of
from evolith.errors import BudgetError, InputError
from evolith.evo.events.detection import FoundDetector, detectors
from evolith.evo.events.lowering import machine_of
from evolith.evo.events.task import UNLABELLED, EventTask, Passage
from evolith.evo.stream.task import GENERATIONS
from evolith.families.examples import Examples, Inputs, Merit, Trained
from evolith.families.stream import StreamFamily
from evolith.families.training.stream import budget_of, scaling_of
from evolith.flows.measure import F1
from evolith.model.scaling import Scaling
from evolith.model.stages.events import EventClassifier
from evolith.model.stages.stream import StateMachine
from evolith.model.training import Learning


def detector(examples: Examples, options: StreamFamily) -> tuple[Scaling, StateMachine, int]:
    """The best within the budget. It gives one bit, which is 1 so many samples after an event."""
    scaling, task = _task(examples, options)
    return scaling, *machine_of(detectors(task, jobs=options.jobs)[0], task)


def finished(examples: Examples, options: StreamFamily) -> Trained:
    if examples.classes > 1:
        raise BudgetError("no classifier fits the budget beside the detector")
    scaling, task = _task(examples, options)

    def trained(rank: int, found: FoundDetector) -> Trained:
        machine, delay = machine_of(found, task)
        return Trained(
            scaling=scaling,
            stages=(machine, EventClassifier(delay_samples=delay)),
            form="fixed",
            learning=Learning(method="evolution", curve=(), stopped_at=0),
            merit=Merit(found.f1, 0.0, F1, 0.0, 0.0, "the training part"),
            is_favourite=True,
            rank=rank,
        )

    best, *others = starmap(trained, enumerate(detectors(task, jobs=options.jobs)))
    return replace(best, alternatives=tuple(others))


def features(examples: Examples, options: StreamFamily) -> Inputs:
    raise InputError("--model: on beats, a stream brings its own classifier")


def _task(examples: Examples, options: StreamFamily) -> tuple[Scaling, EventTask]:
    data = examples.data
    if options.paper:
        raise InputError("--paper: the stream search is our own, and has no published form")
    runs = runs_of(data)
    every, scaling = annotations_of(data, runs), scaling_of(examples, options)
    assert data.rate_hz and runs.covered is not None
    names, firsts = np.unique(data.required_labels(), return_index=True)
    classes = {
        label_key(name): examples.y[row] for name, row in zip(names.tolist(), firsts, strict=True)
    }
    subjects = (
        np.zeros(len(every), int)
        if runs.subjects is None
        else np.unique(runs.subjects, return_inverse=True)[1]
    )
    kind, passages = np.int16 if scaling.word.bits < 16 else np.int64, list[Passage]()
    for samples, (places, labels), spans, subject in zip(
        runs.samples, every, runs.covered, subjects, strict=True
    ):
        y = np.array([classes.get(label_key(n), UNLABELLED) for n in labels.tolist()], np.int64)
        whole = Passage(scaling.codes(samples).astype(kind), places, y, int(subject))
        passages += [whole.between(first, stop) for first, stop in spans]
    return scaling, EventTask(
        passages=passages,
        word=scaling.word,
        classes=examples.classes,
        rate_hz=data.rate_hz,
        table=options.energy_table(),
        budget=budget_of(options, data.decisions_hz, 1.0),
        generations=options.generations or GENERATIONS,
        seed=options.seed,
    )
