"""The streaming search finds small circuits, and what it measured is what they do."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from evolith.errors import InputError
from evolith.evo.stream.search import search
from evolith.evo.stream.task import StreamBudget, StreamTask
from evolith.model.port import Word
from evolith.synth.energy_tables import energy_table

WINDOW, STRETCH = 32, 256


def tones(classes=2, subjects=3, seed=0):
    """Each class is a pitch on the second channel. Each subject has an offset of its own."""
    rng, runs, examples = np.random.default_rng(seed), [], []
    for subject in range(subjects):
        labels = np.repeat(np.tile(rng.permutation(classes), 2), STRETCH)
        wave = 300 * np.sin(np.cumsum(np.array([0.25, 1.6, 0.7])[labels]))
        x = np.column_stack([0 * wave, wave]) + rng.normal(0, 40, (len(wave), 2))
        runs.append(np.rint(x + rng.uniform(-200, 200, 2)).astype(np.int16))
        ends = [end for end in range(15, len(x), 16) if end % STRETCH >= 2 * WINDOW]
        examples += [(subject, end, labels[end]) for end in ends]
    run_of, end_of, y = np.array(examples).T
    return StreamTask(
        runs=runs,
        word=Word(bits=12, signed=True),
        run_of=run_of,
        end_of=end_of,
        y=y,
        classes=classes,
        subjects=run_of,
        window=WINDOW,
        rate_hz=100,
        table=energy_table(),
        budget=StreamBudget(gates=200 * classes),
        generations=5,
    )


def scores(result, task):
    found = np.zeros((len(task.y), task.classes), int)
    for run in np.unique(task.run_of):
        own = task.run_of == run
        found[own] = result.classifier.scores(result.machine.read(task.runs[run], task.end_of[own]))
    return found


def accuracy(result, task):
    return np.mean(scores(result, task).argmax(axis=1) == task.y)


@cache
def front(classes):
    return search(tones(classes))


@pytest.mark.parametrize("classes", [2, 3])
def test_it_tells_pitches_apart_in_new_subjects(classes):
    best = min(front(classes), key=lambda result: result.validation_loss)
    assert accuracy(best, tones(classes, seed=1)) > 0.95
    assert np.mean(best.validation_scores.argmax(axis=1) == tones(classes).y) > 0.9


def test_bad_tasks_are_refused():
    with pytest.raises(InputError, match="outside its run"):
        replace(tones(), end_of=tones().end_of + 1)
    with pytest.raises(InputError, match="needs the sample rate"):
        replace(tones(), rate_hz=None, budget=StreamBudget(power_nw=5))
