"""From a set's runs and their annotated beats to circuits that find and classify those."""

from dataclasses import dataclass, replace

import numpy as np

from evolith.data.beat_metrics import BeatMetrics
from evolith.data.dataset import Dataset, numbered_columns
from evolith.data.labels import label_key
from evolith.data.runs import annotations_of, runs_of
from evolith.errors import InputError
from evolith.evo.events.classification import FoundClassifier
from evolith.evo.events.decisions import WeightedSum
from evolith.evo.events.detection import FoundDetector, detectors
from evolith.evo.events.lowering import machine_of
from evolith.evo.events.observed import ObservedEvents
from evolith.evo.events.search import search
from evolith.evo.events.task import UNLABELLED, EventTask, Passage
from evolith.evo.stream.lowering import classifier_of
from evolith.evo.stream.task import GENERATIONS
from evolith.families.examples import Examples, Inputs, Merit, Trained
from evolith.families.stream import StreamFamily
from evolith.families.training.stream import budget_of, scaling_of
from evolith.flows.measure import F1, MEAN_F1
from evolith.model.port import Integers, Port
from evolith.model.scaling import Scaling
from evolith.model.stages.events import EventClassifier
from evolith.model.stages.stream import StateMachine
from evolith.model.training import Checkpoint, Learning

_FEATURES_SHARE = 0.75  # of a budget, where another family's classifier follows
_MOST_OF_A_CLASS = 8000  # events, for that family to train on


def detector(examples: Examples, options: StreamFamily) -> tuple[Scaling, StateMachine, int]:
    """The best within the budget. It gives one bit, which is 1 so many samples after an event."""
    scaling, task = _task(examples, options)
    return scaling, *machine_of(detectors(task, 1.0, options.jobs)[0][0], task)


def finished(examples: Examples, options: StreamFamily) -> Trained:
    """Circuits of several sizes. Those for one class are bare detectors."""
    if options.form == "programmable":
        raise InputError("--form: a stream's own classifier is fixed; add --model fur or boost")
    scaling, task = _task(examples, options)
    if examples.classes == 1:
        every = [_bare(each, scaling, task) for each in detectors(task, 1.0, options.jobs)[0]]
    else:
        front = search(task, options.jobs)
        every = [_classifying(front[n:], scaling, task, examples) for n in range(len(front))]
    best, *others = (replace(each, is_favourite=True, rank=n) for n, each in enumerate(every))
    return replace(best, alternatives=tuple(others))


def _bare(found: FoundDetector, scaling: Scaling, task: EventTask) -> Trained:
    machine, delay = machine_of(found, task)
    gates = found.detector.size.gates
    curve = (Checkpoint(step=gates, training=found.f1),)
    return Trained(
        scaling=scaling,
        stages=(machine, EventClassifier(delay_samples=delay)),
        form="fixed",
        learning=Learning(
            method="evolution of a detector",
            step="gate count",
            measure=F1,
            curve=curve,
            stopped_at=gates,
        ),
        merit=Merit(found.f1, 0.0, F1, 0.0, 0.0, "here the training beats themselves"),
    )


def _classifying(
    front: list[FoundClassifier], scaling: Scaling, task: EventTask, examples: Examples
) -> Trained:
    """The first of a front. The smaller ones after it make its learning curve."""
    found, names = front[0], [str(number) for number in range(task.classes)]
    measure = examples.measure.name if task.class_weights else F1 if task.classes == 2 else MEAN_F1

    def figure(confusion: Integers) -> float:
        if task.class_weights:
            return task.figure(confusion)
        return BeatMetrics.of(confusion, names).f1(names[task.positive]) or 0.0

    trivial = max(figure(_all_as(n, found.validation)) for n in range(task.classes))
    curve = [
        Checkpoint(
            step=each.size.gates, training=figure(each.training), validation=figure(each.validation)
        )
        for each in reversed(front)
    ]
    machine, delay = machine_of(found.detector, task, found.sums, found.forks)
    sums = Port(words=machine.gives.words[1:])
    scorer = classifier_of(found.sums, found.forks, sums, task.classes)
    units = "subjects" if task.subjects > 1 else "stretches of time"
    return Trained(
        scaling=scaling,
        stages=(machine, EventClassifier(scorer=scorer, delay_samples=delay)),
        form="fixed",
        learning=Learning(
            method="evolution of a detector, and then of terms of its events",
            step="gate count",
            measure=measure,
            curve=tuple(curve),
            stopped_at=found.size.gates,
        ),
        merit=Merit(
            figure(found.validation),
            0.0,
            measure,
            trivial,
            trivial,
            f"{units} left out of the weights in turn",
        ),
    )


def _all_as(label: int, confusion: Integers) -> Integers:
    """The confusion if the same events were found, and all given one class."""
    same = np.zeros_like(confusion)
    same[:, 0], same[:, 1 + label] = confusion[:, 0], confusion[:, 1:].sum(axis=1)
    return same


@dataclass(frozen=True, kw_only=True)
class _EventTerms(Inputs):
    """A classifier trains on `events`, a table of the terms at the detector's real triggers."""

    events: Examples
    delay_samples: int

    def training_sets(self, examples: Examples) -> list[Examples]:
        return [self.events]

    def joined(self, classifiers: list[Trained]) -> Trained:
        def behind(trained: Trained) -> Trained:
            last = EventClassifier(scorer=trained.stages[-1], delay_samples=self.delay_samples)
            others = tuple(map(behind, trained.alternatives))
            return replace(
                trained, scaling=self.scaling, stages=(*self.stages, last), alternatives=others
            )

        return behind(classifiers[0])


def features(examples: Examples, options: StreamFamily) -> Inputs:
    """The terms of the best circuit, for the user's own `--model`."""
    if examples.classes == 1:
        raise InputError("--model: a bare detector has no classifier; omit it, or raise the budget")
    scaling, task = _task(examples, options, _FEATURES_SHARE)
    found = search(task, options.jobs)[0]
    terms = dict.fromkeys(term for each in found.sums for term in each.terms)
    machine, delay = machine_of(found.detector, task, [WeightedSum((t,), (1,), 0) for t in terms])
    observed, rng = ObservedEvents(task, found.detector), np.random.default_rng(task.seed)
    members = [np.flatnonzero(observed.y == label) for label in range(task.classes)]
    rows = np.sort(np.concatenate([rng.permutation(each)[:_MOST_OF_A_CLASS] for each in members]))
    x, y = np.column_stack([observed.total([term], [1])[rows] for term in terms]), observed.y[rows]
    table = Dataset(
        x=x.astype(np.float64),
        labels=y.astype(str),
        columns=numbered_columns(len(terms)),
        groups=observed.subjects[rows].astype(str) if task.subjects > 1 else None,
        source=examples.data.source,
    )
    thinning = [max(len(each) / _MOST_OF_A_CLASS, 1.0) for each in members]
    weights = tuple(np.multiply(thinning, task.class_weights or 1.0).tolist())
    events = replace(examples, data=table, y=y, objective=weights, among=None)
    word = max(machine.gives.words[1:], key=lambda each: each.bits)
    return _EventTerms(
        scaling, (machine,), events=events.with_features(x, word), delay_samples=delay
    )


def _task(
    examples: Examples, options: StreamFamily, share: float = 1.0
) -> tuple[Scaling, EventTask]:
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
        positive=examples.positive,
        class_weights=examples.measure.weights if options.optimised else None,
        rate_hz=data.rate_hz,
        table=options.energy_table(),
        budget=budget_of(options, data.decisions_hz, share),
        generations=options.generations or GENERATIONS,
        seed=options.seed,
    )
