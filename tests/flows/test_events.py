"""Designs that find events, on records whose every hit, miss and false beat is known."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import wfdb
from wfdb.processing import compare_annotations

import evolith
from evolith.data.inputs import training_data
from evolith.data.runs import runs_of
from evolith.data.split import hold_out
from evolith.data.unseen import training_record
from evolith.errors import BudgetError, InputError
from evolith.flows.front import place_of
from evolith.flows.vectors import bench_vectors
from evolith.model.design import Design
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.scaling import Column, Scaling
from evolith.model.stages.events import EventClassifier
from evolith.model.stream_builder import MachineBuilder
from evolith.model.training import Framing, Learning
from evolith.report.beats import matching
from evolith.report.folds import rows

RATE, DELAY, LENGTH = 100, 20, 6000  # the delay is longer than the 150 ms of a match
CUT = {"beats": True, "window": "40samples", "map": {"N": "N", "V": "V"}, "ignore": ["Q"]}


def hand_built():
    """It finds each value above 40, and calls it V if that is above 90."""
    word = Word(bits=8)
    b = MachineBuilder(Port(words=(word,)))
    timer, height = b.state(0, 31, start=31), b.state(0, 255)
    starts = b.every([b.compared(b.input(0), 40), b.compared(timer, DELAY)])
    b.update(timer, b.apply("mux", starts, b.constant(0), b.plus(timer, 1)))
    b.update(height, b.input(0), starts)
    fired = b.every([b.compared(timer, DELAY - 1), b.compared(timer, DELAY, greater=False)])
    scores = Builder(Port(words=(word,)))
    scorer = scores.classifier([scores.constant(90), scores.input(0)])
    return Design(
        labels=("N", "V"),
        positive="V",
        scaling=Scaling(columns=(Column(name="II"),), word=word),
        stages=(b.machine([fired, height]), EventClassifier(scorer=scorer, delay_samples=DELAY)),
        framing=Framing(rate_hz=RATE, window=40, hop=100, beat_at=20),
    )


DESIGN = hand_built()


def write_record(folder, name, seed):
    """Beats of which some are too faint to find or of the wrong height, and spikes between them.
    The first has no window. It returns the annotations and the spikes."""
    rng, signal = np.random.default_rng(seed), np.zeros(LENGTH, np.int64)
    at = np.arange(5, LENGTH - 50, 100)
    symbols = rng.choice(list("NVQ"), len(at), p=[0.6, 0.3, 0.1])
    symbols[0] = "V"
    heights = np.where(symbols == "V", 105, 75) + rng.integers(-20, 21, len(at))
    signal[at + rng.integers(-3, 4, len(at))] = np.where(rng.random(len(at)) < 0.1, 30, heights)
    signal[rng.choice(at[:-1], 8, replace=False) + rng.integers(30, 70, 8)] = [60, 120] * 4
    signal[signal == 0] = rng.integers(8, size=np.count_nonzero(signal == 0))
    format_ = {"fmt": ["16"], "adc_gain": [1], "baseline": [0], "write_dir": str(folder)}
    wfdb.wrsamp(name, RATE, ["mV"], ["II"], d_signal=signal[:, None], **format_)
    marks = np.insert(at, 1, 60), [symbols[0], "~", *symbols[1:]]  # noise is no beat
    wfdb.wrann(name, "atr", *marks, write_dir=str(folder))
    spikes = np.flatnonzero(signal > 40)
    return (at, symbols), (spikes, np.where(signal[spikes] > 90, "V", "N"))


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    return folder, {name: write_record(folder, name, seed) for seed, name in enumerate("ab")}


@pytest.fixture(scope="module")
def data(records):
    return evolith.windows(records[0], **CUT)


def by_wfdb(annotated, detected):
    """How often each annotated and detected label go together. A blank is no beat."""
    found = compare_annotations(annotated[0], detected[0], 16)
    given = [detected[1][n] if n >= 0 else "" for n in found.matching_sample_nums]
    false = [("", label) for label in detected[1][found.unmatched_test_inds]]
    pairs = Counter([*zip(annotated[1], given, strict=True), *false])
    return np.array([[pairs[row, column] for column in ("", *"NV")] for row in ("", *"NV")])


def test_the_figures_follow_from_wfdbs_matching(records, data):
    score, each = evolith.score(DESIGN, data), {n: by_wfdb(*r) for n, r in records[1].items()}
    assert {n: r.confusion for n, r in score.records.items()} == {
        n: confusion.tolist() for n, confusion in each.items()
    }
    (_, false_n, false_v), (missed_n, nn, nv), (missed_v, vn, vv) = total = sum(each.values())
    assert total.ravel()[1:].all()
    found, beats = nn + nv + vn + vv, score.beats
    assert beats.detector.sensitivity == found / (found + missed_n + missed_v)
    assert beats.detector.predictivity == found / (found + false_n + false_v)
    assert beats.classes["V"].sensitivity == score.sensitivity == vv / (missed_v + vn + vv)
    assert beats.classes["V"].predictivity == vv / (false_v + nv + vv)
    assert score.figure == 2 * vv / (2 * vv + missed_v + vn + false_v + nv)
    assert beats.accuracy_detected == (nn + vv) / found
    assert score.accuracy == pytest.approx((nn + vv) / total.sum())
    assert score.examples == len(data) + 2


def test_thinning_and_shuffling_change_nothing(records, data):
    thinned = evolith.windows(records[0], **CUT, thin={"N": 5})
    shuffled = data.subset(np.random.default_rng(0).permutation(len(data)))
    beats = [evolith.score(DESIGN, each).beats for each in (data, thinned, shuffled)]
    assert len(thinned) < len(data) and beats[0] == beats[1] == beats[2]


@pytest.mark.parametrize("thin", [{}, {"N": 3}])
def test_parts_share_no_beat_and_lose_none(records, thin):
    data = evolith.windows(records[0], **CUT, thin=thin)
    first = np.random.default_rng(0).random(len(data)) < 0.5
    whole, *parts = (
        np.array(evolith.score(DESIGN, each).beats.confusion)
        for each in (data, data.subset(first), data.subset(~first))
    )
    assert np.array_equal(sum(parts), whole) and min(map(np.sum, parts)) > 30


def test_windows_taken_out_with_numpy_take_their_beats_along(records, tmp_path):
    evolith.write_windows(records[0] / "a", tmp_path / "all.npz", **CUT)
    arrays = dict(np.load(tmp_path / "all.npz"))
    for name in ("X", "y", "groups", "recordings", "times", "window_runs", "window_lasts"):
        arrays[name] = arrays[name][-10:]
    np.savez(tmp_path / "end.npz", **arrays)
    assert evolith.score(DESIGN, tmp_path / "end.npz").examples == 10


def test_a_numpy_sets_beats_show_their_place_and_pace(records, tmp_path):
    evolith.write_windows(records[0], tmp_path / "all.npz", **CUT, before="7samples")
    arrays = dict(np.load(tmp_path / "all.npz"))
    del arrays["beat_at"], arrays["hop"]
    np.savez(tmp_path / "own.npz", **arrays)
    own = training_data(tmp_path / "own.npz").dataset
    assert (own.beat_at, own.hop) == (7, 100)
    arrays["beat_places"][3] += 1
    np.savez(tmp_path / "own.npz", **arrays)
    assert training_data(tmp_path / "own.npz").dataset.beat_at is None


def test_a_score_says_when_any_moment_would_match(data):
    fast = DESIGN.replace(framing=DESIGN.framing.replace(rate_hz=400))
    assert "250 ms apart" in matching(evolith.score(fast, replace(data, rate_hz=400)))
    assert "apart" not in matching(evolith.score(DESIGN, data))


def test_a_split_by_time_hides_each_side_from_the_other(records):
    data = evolith.windows(records[0] / "a", **CUT)
    split = hold_out(data, 0.3, 0)
    record = training_record(data, split, Learning(method="none", curve=(), stopped_at=0), 0)
    score = evolith.score(DESIGN.replace(training=record), data)
    assert (score.part, score.examples) == ("held-out", len(split.test))
    ((places, labels),) = runs_of(data.subset(split.train)).beats
    held = np.rint(data.times_s[split.test] * RATE) + data.beat_at
    assert set(labels[np.isin(places, held)]) == {""} and np.sum(labels != "") >= len(split.train)


def test_beats_follow_their_windows_new_labels(data):
    swapped = replace(data, labels=np.where(data.labels == "V", "N", "V"))
    before, after = (np.array(evolith.score(DESIGN, d).beats.confusion) for d in (data, swapped))
    assert np.array_equal(after, before[[0, 2, 1]])


def test_a_bare_detector_takes_beats_of_any_class(data):
    machine = DESIGN.stages[0]
    readout = machine.readout.replace(outputs=machine.readout.outputs[:1])
    stages = machine.replace(readout=readout), EventClassifier(delay_samples=DELAY)
    bare = DESIGN.replace(labels=("beat",), positive="beat", stages=stages)
    assert evolith.score(bare, data).beats.detector == evolith.score(DESIGN, data).beats.detector
    with pytest.raises(InputError, match="only finds events"):
        evolith.threshold(bare, data, sensitivity=0.9)


def test_a_prediction_has_events_samples_and_windows(records, data):
    found = evolith.predict(DESIGN, data)
    for number, (name, (_, (spikes, labels))) in enumerate(records[1].items()):
        own = [(e.sample, e.time_s, e.label) for e in found.events if e.recording == name]
        assert own == [
            (at, pytest.approx(at / RATE), n) for at, n in zip(spikes, labels, strict=True)
        ]
        codes = np.array([[int(code, 16)] for code in found.runs[number].codes])
        assert found.runs[number].outputs == DESIGN.classify(codes).tolist()
        assert np.array_equal(np.flatnonzero(found.runs[number].outputs), spikes + DELAY)
    beats = np.rint(data.times_s * RATE) + data.beat_at
    for name, at, label in zip(data.recordings, beats, found.labels, strict=True):
        spikes, labels = records[1][name][1]
        assert label == next(iter(labels[abs(spikes - at) <= 15]), "(missed)")
    assert "(missed)" in found.labels and len(found.codes) == len(found.scores) == len(data)


def test_it_predicts_on_a_signal_without_annotations(records, run, tmp_path):
    spikes, labels = records[1]["a"][1]
    signal = wfdb.rdrecord(str(records[0] / "a")).p_signal[:, 0]
    assert [each.sample for each in evolith.predict(DESIGN, signal).events] == spikes.tolist()
    evolith.save(DESIGN, "d.json")
    for end in ("hea", "dat"):
        (tmp_path / f"a.{end}").write_bytes((records[0] / f"a.{end}").read_bytes())
    lines = [f"a\t{at / RATE:.3f}\t{label}" for at, label in zip(spikes, labels, strict=True)]
    assert run("predict", "d.json", "a.hea").out.splitlines() == lines
    assert run("predict", "d.json", "a.hea", "--json").json()["labels"] == []
    signal[spikes[3] + 25] = np.nan  # a new run starts after it, and the clock goes on
    np.savetxt("a.csv", signal, header="II", comments="")
    assert run("predict", "d.json", "a.csv").out.splitlines() == lines
    assert "annotated beats" in run("score", "d.json", "a.hea").refusal()


def test_a_set_that_cannot_show_beats_is_refused(records, data):
    no_runs = evolith.windows(records[0], **CUT, runs=False)
    for work in (evolith.score, evolith.predict, lambda _, d: evolith.fit(d, features="stream")):
        with pytest.raises(InputError, match="needs the continuous signal"):
            work(DESIGN, no_runs)
    with pytest.raises(InputError, match="needs the continuous signal"):
        evolith.predict(DESIGN, data.x)
    assert evolith.predict(DESIGN, runs_of(data).samples[0].T[None]).events  # one long window
    with pytest.raises(InputError, match="no annotated beats"):
        evolith.score(DESIGN, replace(data, runs=replace(data.runs, beats=None)))
    with pytest.raises(InputError, match="no channel 'II'"):
        evolith.score(DESIGN, replace(data, columns=("V5",)))
    with pytest.raises(InputError, match="evolith threshold"):
        evolith.fit(data, features="stream", sensitivity=0.9)


@pytest.mark.parametrize("goal", [{"sensitivity": 0.85}, {"specificity": 0.88}])
def test_the_threshold_moves_as_score_counts(data, goal):
    ((name, share),) = goal.items()
    moved = evolith.threshold(DESIGN, data, **goal)
    reached = getattr(evolith.score(moved.design, data), name)
    assert getattr(evolith.score(DESIGN, data), name) < share <= reached < 1
    assert getattr(moved.operating_point, name) == pytest.approx(reached)
    with pytest.raises(InputError, match="the detector finds only"):
        evolith.threshold(DESIGN, data, sensitivity=1)


def test_the_export_says_the_coding_and_its_bench_fires(tmp_path):
    evolith.export(DESIGN, tmp_path, c=True)
    described = json.loads((tmp_path / "classifier_interface.json").read_text())
    assert (described["delay_samples"], described["alarm"]["value"]) == (DELAY, 2)
    assert "| 0 | No event |\n| 1 | N |\n| 2 | V |" in (tmp_path / "classifier.md").read_text()
    assert '2: "V"' in (tmp_path / "classifier.h").read_text()
    outputs = DESIGN.classify(bench_vectors(DESIGN, np.random.default_rng(0)))
    assert np.bincount(outputs, minlength=3).min() > 10


def test_faults_are_judged_by_matched_beats(data):
    ranking = evolith.single_faults(DESIGN, data)
    beats = evolith.score(DESIGN, data).beats
    right, false = np.trace(beats.confusion), sum(beats.confusion[0])
    assert right - false <= round(ranking.fault_free_accuracy * beats.detector.annotated) < right
    # Nearly every sample's output is 0, so a silent chip would pass for a good one.
    assert ranking.ranked[0].accuracy == 0 and ranking.harmless < len(ranking.ranked) / 2


def test_the_commands_show_it(records, run):
    evolith.save(DESIGN, "d.json")
    run(
        "windows",
        records[0],
        "--beats",
        "--window=40samples",
        "--map=aami",
        "--ignore=Q",
        "-o",
        "s.npz",
    )
    text = run("score", "d.json", "s.npz").out
    assert all(words in text for words in ("finding beats", "F1 of 'V'", "By record"))
    assert set(run("score", "d.json", "s.npz", "--json").json()["records"]) == {"a", "b"}
    assert "2 for V" in run("explain", "d.json").out
    evolith.write_report(DESIGN, "s.npz", "r.html", hardware=False)
    assert "Signal and beats" in Path("r.html").read_text()


def test_a_fit_and_its_folds_score_only_what_they_never_saw(data):
    design = evolith.fit(data, features="stream", generations=1, folds="subjects")
    score, found = evolith.score(design, data), evolith.cross_validation(design, data)
    assert score.part == "held-out" and len(score.records) == 1
    assert design.training.front.points[place_of(design) - 1].held_out == score.figure
    whole = evolith.score(DESIGN, data).records
    assert [fold.examples for fold in found.folds] == [whole[n].detector.annotated for n in "ab"]
    assert found.pooled["accuracy"] > 0.3 and "all together" in rows(found)[-1]


def test_a_budget_without_room_for_a_classifier_gives_a_bare_detector(data, monkeypatch):
    def without_room(*_):
        raise BudgetError("no classifier fits")

    monkeypatch.setattr("evolith.families.training.events.search", without_room)
    design = evolith.fit(data, features="stream", generations=1, positive="V")
    assert design.labels == ("beat",) and design.events.scorer is None
    assert evolith.score(design, data).part == "held-out"
