"""The streaming search finds small circuits, and what it measured is what they do."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from evolith.errors import InputError
from evolith.evo.stream.formulas import FILTERS, FUNCTIONS, applied, channel, scaled
from evolith.evo.stream.lowering import machine_of
from evolith.evo.stream.rounding import LeakySum
from evolith.evo.stream.search import recommended, search
from evolith.evo.stream.task import StreamBudget, StreamTask
from evolith.evo.stream.ticks import Ticks, TickTiming
from evolith.flows.energy import size
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.model.port import Word
from evolith.model.quantity import Quantity
from evolith.synth.energy_tables import energy_table
from evolith.tools import interrupt
from tests.support import design_of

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


def best(results):
    return min(results, key=lambda result: result.validation_loss)


def quick(task, **changes):
    return search(replace(task, **{"budget": StreamBudget(gates=150), "generations": 2} | changes))


@pytest.mark.parametrize("classes", [2, 3])
def test_it_tells_pitches_apart_in_new_subjects(classes):
    result, task = best(front(classes)), tones(classes)
    assert accuracy(result, tones(classes, seed=1)) > 0.95
    assert result.curve[-1].training == accuracy(result, task)
    assert (
        result.curve[-1].validation == np.mean(result.validation_scores.argmax(1) == task.y) > 0.9
    )


def test_two_classes_are_ranked_finely_around_the_same_threshold():
    result = best(front(2))
    own, held_out = scores(result, tones()), result.validation_scores
    assert len(np.unique(own[:, 1])) > 16
    assert np.array_equal(own[:, 0], held_out[:, 0])
    assert np.corrcoef(own[:, 1], held_out[:, 1])[0, 1] > 0.9


def test_the_estimate_is_near_synthesis_and_the_design_survives_saving():
    result = front(3)[-1]
    design = design_of(result.machine, result.classifier)
    gates, flip_flops = size(emit(design))
    assert gates == pytest.approx(result.gates, rel=0.2)
    assert flip_flops == pytest.approx(result.flip_flops, abs=2)
    assert Design.from_json(design.to_json()) == design


def test_it_explains_itself_in_names_and_hertz():
    inputs = [Quantity(name="idle"), Quantity(name="wrist")]
    text = "\n".join(best(front(2)).machine.explain(inputs, ["hum", "buzz"]))
    assert all(words in text for words in (" Hz", "wrist", "high for buzz, and low for hum"))


def test_a_smaller_design_is_recommended_only_on_evidence():
    def design(gates, *losses):
        changes = {"validation_loss": sum(losses), "subject_losses": np.array(losses)}
        return front(2)[0]._replace(gates=gates, **changes)

    largest, lucky = design(900, 0.1, 0.1, 0.4), design(100, 0.2, 0.2, 0.1)
    assert recommended([lucky, largest]) is largest
    assert recommended([lucky, design(400, 0.09, 0.09, 0.39), largest]).gates == 400


def test_the_features_alone_separate_the_classes():
    task, features = tones(seed=1), best(front(2)).features
    own = task.run_of == 0
    x = features.read(task.runs[0], task.end_of[own])
    assert (
        max(abs(np.corrcoef(column, task.y[own])[0, 1]) for column in x.T if np.ptp(column)) > 0.8
    )


@pytest.mark.parametrize("word", [Word(bits=12, signed=True), Word(bits=10), Word(bits=3)], ids=str)
def test_the_kernel_equals_the_stage_for_every_function(word):
    rng, task = np.random.default_rng(word.bits), replace(tones(), word=word)
    runs = [task.port.random(400, rng) >> rng.integers(6, size=(400, 1)) for _ in range(2)]
    runs[0][100:300] = np.repeat(task.port.extremes(), 100, axis=0)
    ends = np.tile(np.arange(0, 400, 7), 2)
    run_of = np.arange(len(ends)) * 2 // len(ends)
    task = replace(task, runs=runs, run_of=run_of, end_of=ends, y=run_of, subjects=None)
    signals = [scaled(channel(n, word), n, word.bits - 2, 96 * n) for n in range(2)]
    for function in FUNCTIONS * 12:
        a, b = (signals[n] for n in rng.integers(len(signals), size=2))
        parameters = (rng.integers(4), rng.integers(10), rng.integers(-40, 40))
        first = (1 + parameters[0],) if function in FILTERS else ()
        signals.append(applied(function, a, b, tuple(map(int, first + parameters))))
    assert {signal.function for signal in signals} == set(FUNCTIONS)
    sums = [LeakySum((s, signals[0]), (int(rng.choice([-3, 2])), 1), 2, 1, 0, 1) for s in signals]
    machine, ticks = machine_of(sums, [], task, 2), Ticks(task, TickTiming(2, 2))
    expected = np.concatenate([machine.read(run, ends[run_of == 0]) for run in runs])
    assert np.array_equal(np.transpose([each.margins(ticks) for each in sums]), expected)
    assert len(machine.explain([Quantity(name="a"), Quantity(name="b")], [])) > len(sums)


def test_held_out_scores_show_that_noise_teaches_nothing():
    task, rng = tones(subjects=8), np.random.default_rng(0)
    runs = [rng.integers(-500, 500, (WINDOW, 2)) for _ in task.y]
    short = {"run_of": np.arange(len(runs)), "end_of": np.full(len(runs), WINDOW - 1)}
    budget = StreamBudget(gates=300)
    last = quick(task, runs=runs, subjects=None, budget=budget, **short)[-1].curve[-1]
    assert last.training > 0.58 > last.validation


def test_each_window_may_be_a_run_of_its_own_in_an_unsigned_word():
    def windows(task):
        ends = zip(task.run_of, task.end_of + 1, strict=True)
        runs = [task.runs[run][end - WINDOW : end] + 30_000 for run, end in ends]
        short = {"run_of": np.arange(len(runs)), "end_of": np.full(len(runs), WINDOW - 1)}
        return replace(task, runs=runs, word=Word(bits=16), subjects=None, rate_hz=None, **short)

    assert accuracy(best(quick(windows(tones()))), windows(tones(seed=1))) > 0.9


def test_flat_signals_give_the_commonest_class():
    task = tones()
    task = replace(
        task, runs=[0 * run for run in task.runs], y=(np.arange(len(task.y)) % 5 > 0) * 1
    )
    assert accuracy(quick(task)[0], task) == pytest.approx(0.8, abs=0.01)


def test_classes_may_be_absent_or_belong_to_one_subject():
    task = tones()
    y = task.y.copy()
    y[:2] = 3, 4
    task = replace(task, y=y, classes=5)
    assert accuracy(best(quick(task, budget=StreamBudget(gates=300))), task) > 0.9


def test_a_budget_of_power_or_area_bounds_the_front():
    largest = front(3)[-1]
    for name in ("power_nw", "area_um2"):
        limit = 0.6 * getattr(largest, name)
        found = quick(tones(3), budget=StreamBudget(**{name: limit}), generations=0)
        assert 0.6 * limit < getattr(found[-1], name) < 1.2 * limit


def test_one_seed_gives_the_same_whatever_the_jobs():
    for one, two in zip(front(2), search(tones(), jobs=2), strict=True):
        assert (one.machine, one.classifier) == (two.machine, two.classifier)
        assert np.array_equal(one.validation_scores, two.validation_scores)


def test_ctrl_c_leaves_a_design(monkeypatch):
    monkeypatch.setattr(interrupt, "requested", lambda: True)
    assert accuracy(best(search(replace(tones(), generations=10**9))), tones()) > 0.8


def test_subjects_weigh_alike_and_thinning_keeps_each_class_its_weight():
    task = tones(subjects=8)
    task = task.subset(np.flatnonzero((task.subjects > 0) | (task.end_of % 32 == 15)))
    task = replace(task, class_weights=[1, 3])
    by_subject = np.bincount(task.subjects, task.weights())
    assert by_subject[0] > 0.65 * by_subject[1]  # with half the examples
    assert all(len(set(task.folds()[task.subjects == subject])) == 1 for subject in range(8))
    fewer = task.thinned(120)
    assert 100 < len(fewer.y) < 140
    assert np.bincount(fewer.y, fewer.weights()) == pytest.approx([0.25, 0.75])


def test_bad_tasks_are_refused():
    with pytest.raises(InputError, match="outside its run"):
        replace(tones(), end_of=tones().end_of + 1)
    with pytest.raises(InputError, match="needs the sample rate"):
        replace(tones(), rate_hz=None, budget=StreamBudget(power_nw=5))
