from dataclasses import replace

import numpy as np
import pytest

import evolith
from evolith.cli import run
from evolith.data.triggers import at_triggers
from evolith.errors import InputError
from evolith.flows.energy import size
from evolith.flows.triggered import join, triggered
from evolith.hw.verilog import emit
from evolith.model.port import Port, Word
from evolith.model.stages.events import EventClassifier
from evolith.model.stream_builder import MachineBuilder
from evolith.model.training import Framing
from evolith.model.triggered import Triggered
from evolith.search import triggers
from tests.support import design_of

RATE_HZ, APART, BEATS, WINDOW, BEFORE = 100, 50, 80, 16, 4
PLACES = APART * np.arange(1, BEATS + 1)
WIDE = np.arange(BEATS) % 4 == 1
MISSED, FALSE = [10, 70], [PLACES[20] + 22, PLACES[73] - 20]
LATE = np.arange(BEATS) % 3  # samples by which each pulse follows its annotation


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Pulses of two widths. Two are too low to be found, and two are not annotated."""
    folder = tmp_path_factory.mktemp("pulses")
    signal = np.random.default_rng(0).integers(20, 30, APART * (BEATS + 1))
    for number, start in enumerate(PLACES + LATE):
        signal[start : start + (8 if WIDE[number] else 2)] += 60 if number in MISSED else 180
    signal[FALSE] += 180
    wfdb = pytest.importorskip("wfdb")
    wfdb.wrsamp(
        "pulses",
        RATE_HZ,
        ["mV"],
        ["x0"],
        d_signal=signal[:, None],
        fmt=["16"],
        adc_gain=[1],
        baseline=[0],
        write_dir=str(folder),
    )
    wfdb.wrann("pulses", "atr", PLACES, np.where(WIDE, "V", "N").tolist(), write_dir=str(folder))
    return folder


@pytest.fixture(scope="module")
def beats(folder):
    lengths = {"window": f"{WINDOW}samples", "before": f"{BEFORE}samples"}
    return evolith.windows(folder / "pulses", beats=True, **lengths)


@pytest.fixture(scope="module")
def edges():
    """A design that finds rising edges, a sample late."""
    b = MachineBuilder(Port(words=(Word(bits=9),)))
    high = b.delayed(b.compared(b.input(0), 150))
    before = b.delayed(high)
    machine = b.machine([b.apply("greater", before, b.delayed(before))])
    design = design_of(machine, EventClassifier(delay_samples=1))
    return design.replace(framing=Framing(rate_hz=RATE_HZ, window=1))


@pytest.fixture(scope="module")
def alone(beats):
    return evolith.fit(beats, features="dwt-pca", components=2, model="tally", holdout=0)


@pytest.fixture(scope="module")
def design(alone, edges):
    return join(alone, edges)


def test_windows_move_to_the_triggers_and_false_ones_get_the_usual_label(beats, design):
    moved = at_triggers(beats, design.detector, "N")
    found = np.delete(PLACES + LATE, MISSED)
    assert np.allclose(moved.times_s * RATE_HZ + BEFORE, np.sort([*found, *FALSE]))
    assert np.all((moved.x[:, 0, BEFORE] > 150) & (moved.x[:, 0, BEFORE - 1] < 150))
    assert np.array_equal(moved.labels == "V", moved.x[:, 0, BEFORE + 5] > 150)


def test_a_part_of_a_set_gives_only_its_own_triggers(beats, design):
    moved = at_triggers(beats.subset(np.arange(40)), design.detector, "N")
    assert len(moved) == 40 and moved.times_s.max() * RATE_HZ < PLACES[39]


def test_a_fit_trains_on_the_triggers_of_its_training_part(beats, design, monkeypatch):
    searched, trained = [], []
    monkeypatch.setattr(
        triggers, "detector_for", lambda _, examples: searched.append(examples) or design.detector
    )

    def reference(x):
        trained.append(x)
        return x.sum(axis=2)

    options = {"fitness": "rmse", "generations": 2, "kernel": "linear", "penalty": 1}
    fitted = evolith.fit(beats, features="gp", detector=True, reference=reference, **options)
    assert fitted.detector == design.detector
    assert len(searched[0].data) < 0.8 * BEATS > len(trained[0])
    assert np.all(trained[0][:, 0, BEFORE] > 150)
    assert evolith.score(fitted, beats).beats.detector.annotated == BEATS / 4


def test_a_score_counts_missed_and_false_beats(beats, design):
    score = evolith.score(design, beats)
    found = score.beats.detector
    assert (found.annotated, found.detected, found.matched) == (BEATS, BEATS, BEATS - 2)
    assert score.beats.classes["V"].f1 == 1


def test_a_raw_recording_gives_the_beats_and_every_sample_of_the_circuit(folder, design):
    prediction = evolith.predict(design, folder / "pulses")
    found = np.sort([*np.delete(PLACES + LATE, MISSED), *FALSE])
    assert [event.sample for event in prediction.events] == found.tolist()
    assert np.array_equal(np.flatnonzero(prediction.runs[0].outputs), found + WINDOW - 1 - BEFORE)


def test_verify_compares_every_sample_of_the_runs(beats, design, tmp_path, monkeypatch):
    evolith.export(design, tmp_path)
    right, samples = Triggered.classify, APART * (BEATS + 1)

    def wrong_once(model, codes):
        return right(model, codes) + (np.arange(len(codes)) == samples - 1)

    monkeypatch.setattr(Triggered, "classify", wrong_once)
    check = evolith.verify(design, beats, rtl=tmp_path)
    assert check.mismatches == 1 and check.vectors_by_kind["raw samples"] > samples
    assert check.first_mismatch.startswith(f"classifier_triggered, data run 1, sample {samples:,}")


def test_energy_counts_all_of_the_wrapper(beats, design):
    cost, rtl = evolith.energy(design, beats, glitches=False), emit(design)
    wrapper = triggered(design, rtl)
    whole = size(replace(rtl, name=wrapper.name, verilog=rtl.verilog + wrapper.verilog()))
    assert cost.total_gates == pytest.approx(whole.gates, rel=0.1)
    assert cost.total_flip_flops == pytest.approx(whole.flip_flops, rel=0.1)
    parts = cost.power_uw * 1e3, cost.detector.power_nw, cost.buffer.power_nw
    assert min(parts) > 0 and cost.power_nw == pytest.approx(sum(parts))
    assert cost.clock_hz == pytest.approx(wrapper.description()["least_clock_hz"], rel=0.01)


def test_the_command_joins_two_files(alone, edges, design, tmp_path, capsys):
    paths = [str(tmp_path / name) for name in ("framed.json", "events.json", "joined.json")]
    evolith.save(alone, paths[0])
    evolith.save(edges, paths[1])
    assert run(["join", *paths[:2], "-o", paths[2]]) == 0
    assert evolith.load(paths[2]) == design
    assert "not trained at this detector's triggers" in capsys.readouterr().err


def test_joining_drops_the_figures_of_an_operating_point(alone, edges, beats):
    moved = evolith.threshold(alone, beats, sensitivity=0.9).design
    assert moved.training.operating_point and not join(moved, edges).training.operating_point


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({"beat_at": None}, {}, "has no beats"),
        ({"runs": None}, {}, "needs the continuous signal"),
        ({}, {"features": "stream"}, "finds the beats itself"),
    ],
)
def test_a_fit_that_cannot_have_a_detector_is_refused(beats, change, options, cause):
    with pytest.raises(InputError, match=cause):
        evolith.fit(replace(beats, **change), detector=True, **options)
