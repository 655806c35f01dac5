"""`faults` on streaming designs."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.data.decisions import CodedRuns
from evolith.data.inputs import data_for
from evolith.evo.boost.paper import adaboost
from evolith.evo.boost.task import BoostTask, blank_array
from evolith.families.adaptation import FeatureAdaptation
from evolith.flows.coded_examples import CodedExamples
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.port import Word
from evolith.model.stages.alarm import Alarm
from tests.conformance.cases import alarm, stream
from tests.support import design_of

MACHINE, DETECTOR = stream.machine(), alarm.CASES["alarm-hysteresis"]
WINDOW, HOP = 16, 8


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """A run for each of eight subjects. In class 1 the second channel lies higher."""
    rng, lengths = np.random.default_rng(0), 480 + 48 * np.arange(8)
    truth = [np.arange(length) // 48 % 2 for length in lengths]
    runs = [rng.integers(-12, 12, (len(y), 2)) + np.outer(20 * y - 10, [0, 1]) for y in truth]
    ends = [(run, at) for run, n in enumerate(lengths) for at in range(WINDOW - 1, n, HOP)]
    run, last = np.array(ends).T
    path = tmp_path_factory.mktemp("stream") / "set.npz"
    np.savez(
        path,
        X=[runs[run][at + 1 - WINDOW : at + 1].T for run, at in ends],
        y=[f"class {truth[run][at]}" for run, at in ends],
        groups=run,
        rate=50,
        channels=DETECTOR.columns,
        run_samples=np.concatenate(runs),
        run_lengths=lengths,
        window_runs=run,
        window_lasts=last,
    )
    return path


@pytest.fixture(scope="module")
def detector(recordings):
    evolith.save(DETECTOR, path := recordings.with_name("detector.json"))
    return path


@pytest.fixture(scope="module")
def trees(recordings):
    data = data_for(DETECTOR, recordings, labelled=True)
    x = CodedRuns.of(DETECTOR.scaling, data).read(MACHINE.run)
    array, y = (
        blank_array(3, Word(bits=9, signed=True), 2, 2, 1, 4),
        data.class_indices(DETECTOR.labels),
    )
    return adaboost(BoostTask(array=array, x=x, y=y, seed=0))


def test_a_campaign_starts_from_the_figures_of_score(run, detector, recordings):
    arguments = "faults", detector, recordings, "--rates", "0,3%", "--jobs", 1
    said = run(*arguments, "-o", "out").out
    assert "5,184 samples in 8 runs" in said
    assert "No model family can train" in said
    result, score = (
        json.loads(Path("out/results.json").read_text()),
        evolith.score(DETECTOR, recordings),
    )
    sound, broken = result["rates"]
    assert sound["unaware"] == result["redundancy"]["rates"][0]["accuracy"] == [score.accuracy] * 5
    assert sound["figure"] == {"unaware": [score.figure] * 5}
    assert np.mean(broken["unaware"]) < score.accuracy - 0.05

    _, *faults = csv.reader(Path("out/rate-0.03/instance-3.faults.csv").read_text().splitlines())
    assert {net for net, _ in faults} < {*run(*arguments[:3], "--list-nets").out.split()}
    for simulator in ("gates", "verilator"):
        stuck = "--stuck", ",".join(map("=".join, faults)), "--simulator", simulator
        again = run(*arguments[:3], *stuck, "--json").json()
        assert again["rates"][0]["unaware"] == broken["unaware"][3:4]


def test_each_single_fault_has_the_figure_of_a_chip_with_only_that(recordings):
    ranking, circuit = evolith.single_faults(DETECTOR, recordings), CircuitUnderTest.of(DETECTOR)
    assert len(ranking.ranked) == 2 * ranking.conditions.exposed_nets
    examples = CodedExamples.of(DETECTOR, data_for(DETECTOR, recordings, labelled=True))
    with circuit.device() as device:
        for harm in ranking.ranked[::17]:
            (site,) = circuit.netlist.sites_named([harm.net])
            device.inject({site: harm.fault == "stuck at 1"})
            assert harm.accuracy == np.mean(examples.classes_on(device) == examples.y)


def test_upsets_say_how_many_decisions_change_and_for_how_long(run, detector, recordings):
    arguments = "faults", detector, recordings, "--upsets", "--jobs", 1
    ranked = run(*arguments, "--json").json()["ranked"]
    worst, by_net = ranked[0], {harm["net"]: harm for harm in ranked}
    assert worst["upsets"] == 32
    assert 0 < worst["decisions_changed"] <= worst["most_decisions_changed"]
    assert worst["changed"] == pytest.approx(worst["decisions_changed"] * 8 / 640)
    assert 1 < worst["recovery_samples"] <= worst["longest_recovery_samples"]
    assert by_net["state_machine0.o__valid"]["longest_recovery_samples"] < 10
    assert "never (never)" not in (said := run(*arguments, "-o", "out").out).splitlines()[5]
    assert f"{worst['recovery_samples'] / 50:.3g} s (" in said
    first, *_ = csv.DictReader(Path("out/ranking.csv").read_text().splitlines())
    assert int(first["recovery_samples"]) == worst["recovery_samples"]


def test_an_upset_in_the_configuration_stays(trees, recordings):
    design = design_of(MACHINE, trees, form="programmable")
    held = [harm for harm in evolith.upsets(design, recordings).ranked if ".registers." in harm.net]
    assert len(held) > 20
    assert {(harm.upsets, harm.unrecovered, harm.recovery_samples) for harm in held} == {
        (8, 8, None)
    }
    assert held[0].changed > 0.3


@pytest.mark.parametrize("kind", ["fixed", "programmable", "alarm"])
def test_a_classifier_retrains_on_the_features_of_a_faulty_chip(kind, trees, recordings):
    classifier = Alarm(scorer=trees, hysteresis=1) if kind == "alarm" else trees
    design = design_of(
        MACHINE, classifier, form="programmable" if kind == "programmable" else "fixed"
    )
    sign = f"state_machine0.integrator1[{MACHINE.gives.words[1].bits - 1}]"
    result = evolith.faults(design, recordings, stuck={sign: 1})
    figures = {name: figure for name, (figure,) in result.rates[0].figures().items()}
    assert result.retrained_off_chip == (kind != "programmable")
    assert min(figures["paper"], figures["adaptive"]) > figures["unaware"] + 0.1


def test_a_protected_classifier_with_state_sees_every_sample(recordings):
    examples = CodedExamples.of(DETECTOR, data_for(DETECTOR, recordings, labelled=True))
    with CircuitUnderTest.of(DETECTOR).device() as device:
        classes = FeatureAdaptation(DETECTOR).decisions(device, DETECTOR, examples)
    assert np.array_equal(classes, examples.rows_of(DETECTOR.classify))


def test_the_multiplexers_are_on_the_nets_of_a_campaign(run, detector, recordings):
    assert run("export", detector, "-o", "rtl", "--fault-muxes").status == 0
    rows = csv.DictReader(Path("rtl/classifier_faults.csv").read_text().splitlines())
    nets = run("faults", detector, recordings, "--list-nets").out.split()
    assert sorted(row["net"] for row in rows if row["exposed"] == "1") == nets
