"""The search for events finds them in a signal unlike an ECG, and measures what its circuits do."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import evolith
from benchmarks.footsteps import KINDS, footsteps, walk
from benchmarks.recovery import MISHAPS, counts_after
from evolith.data.detections import Detections
from evolith.errors import InputError
from evolith.evo.events.decisions import WeightedSum
from evolith.evo.events.detection import FoundDetector
from evolith.evo.events.detector import EnvelopeDetector
from evolith.evo.events.lowering import machine_of
from evolith.evo.events.observed import ObservedEvents
from evolith.evo.events.search import search
from evolith.evo.events.task import EventTask, Passage
from evolith.evo.events.terms import TermCode
from evolith.evo.stream.formulas import channel, filtered, in_order, rectified, scaled
from evolith.evo.stream.task import StreamBudget
from evolith.families.training import events
from evolith.model.port import Word
from evolith.synth.energy_tables import energy_table
from evolith.tools import interrupt

WORD = Word(bits=13, signed=True)


def fitted(data, **options):
    return evolith.fit(data, **{"features": "stream", "holdout": 0, "generations": 45} | options)


@cache
def design():
    return fitted(footsteps(4, 130, seed=0), max_gates=1000)


def small_task(**changes):
    rng, passages = np.random.default_rng(0), []
    for subject in range(2):
        samples, (places, kinds) = walk(60, rng)
        y = np.array([list(KINDS).index(kind) for kind in kinds])
        passages.append(Passage(samples.astype(np.int16), places, y, subject))
    fields = {"word": WORD, "classes": 3, "rate_hz": 100, "table": energy_table(), "generations": 2}
    return EventTask(passages=passages, **fields | changes)


def test_it_finds_and_classifies_the_steps_of_new_wearers():
    beats = evolith.score(design(), footsteps(4, 130, seed=1)).beats
    assert min(beats.detector.sensitivity, beats.detector.predictivity) > 0.98
    assert min(each.f1 for each in beats.classes.values()) > 0.8
    assert design().training.confirmed.gates <= 1000


def test_the_delay_is_that_of_the_annotations():
    samples, beats = walk(40, np.random.default_rng(2))
    places = Detections.of(design(), design().scaling.codes(samples)).places
    assert np.abs(places[-30:] - beats.places[-30:]).max() <= 4


def test_it_is_explained_in_the_users_units():
    words = "\n".join(design().stages[0].explain(design().quantities()[0], design().labels))
    for phrase in ("heel", "it triggers where", "ms after the trigger", "is high for stumble"):
        assert phrase in words


@pytest.mark.parametrize("mishap", MISHAPS)
def test_the_detector_recovers_within_ten_seconds(mishap):
    samples, beats = walk(110, np.random.default_rng(3))
    matched, annotated, detected = counts_after(design(), samples, beats.places, mishap)
    assert matched >= max(annotated, detected) - 1 > 20


def test_no_upset_locks_it_up():
    machine, rng = design().stages[0], np.random.default_rng(4)
    samples, beats = walk(400, rng)
    codes = design().scaling.codes(samples)

    def last_outputs(start):
        rows = machine.readout.run(machine.states_after(codes, start=start)[beats.places[-50] :])
        return design().classifier.run(rows[rows[:, 0] > 0])[-45:]

    usual = last_outputs(None)
    for start in rng.integers(
        *machine.readout.inputs.extremes(), (6, len(machine.states)), endpoint=True
    ):
        assert np.mean(last_outputs(start) == usual) > 0.9


@pytest.mark.parametrize(("decimation", "gain", "floor"), [(1, 1, 0), (2, 0, 2)])
def test_every_term_is_in_the_circuit_what_it_was_in_the_search(decimation, gain, floor):
    task, rng = small_task(), np.random.default_rng(decimation)
    band = filtered("difference", scaled(channel(2, WORD), 2, 10, 3072), 2)
    detector = EnvelopeDetector(
        decimation, rectified("magnitude", band, 2, 10), 3, 4, gain, floor, 20
    )
    found = FoundDetector(detector, lag=0, loss=0, f1=0)
    observed = ObservedEvents(task, found)
    code = TermCode(observed, rng)
    terms = [code.decoded(code.mutated(code.mutated(genes))) for genes in code.pool(16)]
    functions = {each.function for each in in_order(terms)}
    assert functions >= {"stretch", "interval", "deviation", "previous", "usual", "above"}
    machine, _ = machine_of(found, task, [WeightedSum((term,), (-3,), 0) for term in terms])
    circuit = np.vstack([machine.where_raised(each.codes)[1] for each in task.passages])
    searched = np.column_stack([observed.total([term], [-3]) for term in terms])
    assert len(circuit) > 100 and np.array_equal(circuit[:, 1:], searched)


def test_one_seed_gives_one_result_whatever_the_jobs():
    task = small_task(budget=StreamBudget(gates=900))
    one, two = ([(each.detector, each.sums) for each in search(task, jobs)] for jobs in (1, 2))
    assert one == two


def test_ctrl_c_leaves_a_design(monkeypatch):
    monkeypatch.setattr(interrupt, "requested", lambda: True)
    assert search(small_task(generations=10**9))[0].training.trace() > 80


def test_a_budget_without_room_for_a_classifier_gives_a_detector():
    bare = fitted(data := footsteps(2, 60, seed=0), max_gates=330, generations=8)
    assert len(bare.labels) == 1 and bare.training.confirmed.gates <= 330
    assert evolith.score(bare, data).beats.detector.f1 > 0.97


def test_another_family_can_classify_the_terms():
    boosted = fitted(footsteps(3, 100, seed=0), model="boost", generations=10)
    assert boosted.events.scorer.kind != "graph_classifier"
    assert evolith.score(boosted, footsteps(2, 100, seed=1)).beats.accuracy_detected > 0.88


def test_a_split_in_time_keeps_the_held_out_samples_from_the_search(monkeypatch):
    def stop(task, jobs):
        raise KeyError(task)

    monkeypatch.setattr(events, "search", stop)
    data = replace(footsteps(1, 200, seed=0), groups=None)
    data = replace(data, times_s=data.runs.ends / data.rate_hz)
    with pytest.raises(KeyError) as stopped:
        fitted(data, holdout=0.5)
    passages = stopped.value.args[0].passages
    assert 80 < sum(len(each.places) for each in passages) <= 100
    assert sum(len(each.codes) for each in passages) < 0.55 * len(data.runs.samples)


def test_too_few_events_are_refused():
    with pytest.raises(InputError, match="needs more than 8"):
        fitted(footsteps(1, 6, seed=5))
