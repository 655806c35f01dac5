"""What the report draws and says of recordings."""

import base64
import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score, roc_curve

import evolith
from evolith.data.dataset import Dataset
from evolith.data.decisions import scores_on
from evolith.data.inputs import training_data
from evolith.data.split import Split
from evolith.data.unseen import Novelty
from evolith.model.graph_builder import Builder
from evolith.model.operating_point import AlarmCount, HysteresisTrial, OperatingPoint
from evolith.model.stages.alarm import Alarm
from evolith.model.stages.stream_outline import Outline
from evolith.report import along_time, front, roc, sections, sketch
from evolith.report.plot import drawn
from evolith.report.stretches import stretches
from tests.conformance.cases import stream
from tests.flows.test_streaming import RATE_HZ, recording
from tests.support import design_of

CHANNEL, TREMOR = "_$a^$<b>脳", "_$t^$</p>"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    for seed in range(4):
        rows = (f"{x},{y},{TREMOR if on else 'calm'}" for (x, y), on in zip(*recording(seed)))  # noqa: B905
        (folder / f"${seed}^$.csv").write_text("\n".join([f"{CHANNEL},y,label", *rows]))
    evolith.write_windows(folder, folder / "set.npz", rate_hz=RATE_HZ, window="1s", hop="0.25s")
    return folder / "set.npz"


@pytest.fixture(scope="module")
def data(path):
    return training_data(path).dataset


@pytest.fixture(scope="module")
def design(data):
    return evolith.fit(data, features="stream", generations=2, holdout=0.5, folds=2)


def texts_of(svg):
    return ["".join(each.itertext()) for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def plots_of(page):
    found = re.findall(r'alt="([^"]*)" src="data:image/svg\+xml;base64,([^"]*)"', page)
    return {name: " ".join(texts_of(base64.b64decode(image))) for name, image in found}


def test_a_page_leads_with_the_footprint_and_keeps_names_as_text(run, design, path):
    evolith.save(design, "d.json")
    result = run("report", "d.json", path, "--json").json()
    page, cost = Path("report.html").read_text(), result["energy"]
    gates, flip_flops, power = re.findall("<b>(.*?)</b>", page)[:3]
    assert (gates, flip_flops) == (f"{cost['total_gates']:,}", str(cost["total_flip_flops"]))
    assert power.endswith("W") and "<b>脳" not in page and "^$</p>" not in page
    assert f"at {result['score']['unsettled']} of the decisions" in page
    assert result["baseline"]["accuracy"] > 0.9 and "Cross-validation" in page
    plots = plots_of(page)
    for name in ("A block diagram", "Signal, score and decisions"):
        assert CHANNEL in plots[name] and TREMOR in plots[name]
    assert f"AUC {result['score']['auc']:.3f}" in plots["The ROC curve"]
    assert TREMOR in plots["The ROC curve"] and "each subject" in plots["The ROC curve"]
    assert {row[1] for row in front.rows(design)[1:]} == {"always-on filters (stream)"}


def test_explain_saves_the_diagram(run, design):
    evolith.save(design, "d.json")
    assert run("explain", "d.json", "--plot", "d.svg").out == run("explain", "d.json").out
    assert CHANNEL in texts_of(Path("d.svg").read_bytes())
    assert "lacks some letters" in run("explain", "d.json", "--plot", "d.png").err
    assert ".png or .svg" in run("explain", "d.json", "--plot", "d.txt").refusal()
    evolith.save(stream.CASES["stream"], "bare.json")  # it has no outline
    assert run("explain", "bare.json", "--plot", "d.svg").status == 0
    assert "state machine" in " ".join(texts_of(Path("d.svg").read_bytes()))


@pytest.mark.parametrize("positive", [0, 1])
def test_roc_curves_are_those_of_scikit_learn(design, data, positive):
    noise = np.random.default_rng(0).random(len(data)) < 0.2
    data = replace(data, labels=np.where(noise, data.labels[::-1], data.labels))
    design = design.replace(positive=design.labels[positive])
    scores, truth = scores_on(design, data), data.labels == design.positive
    margin = scores[:, positive] - scores[:, 1 - positive]
    whole, subjects = roc.curves(design, data)
    assert len(subjects) == 4
    for curve, rows in [(whole, ...), *((c, data.groups == n) for n, c in subjects.items())]:
        false, true, _ = roc_curve(truth[rows], margin[rows], drop_intermediate=False)
        np.testing.assert_allclose(curve[:2], [false, true])
        assert curve.auc == pytest.approx(roc_auc_score(truth[rows], margin[rows]))
        assert curve.operating in zip(*curve[:2], strict=True)
    score = evolith.score(design, data)
    assert whole.operating == pytest.approx((1 - score.specificity, score.sensitivity))
    assert roc.curves(design, data.subset(truth)) == (None, {})


def test_false_alarms_are_given_without_and_with_hysteresis(design, data):
    held = Novelty.of(design, data).for_scoring
    margins = np.diff(scores_on(design, held))
    level = int(np.median(margins))  # within the noise of the commoner class
    plain, steady = (
        design.replace(stages=(design.stages[0], Alarm(scorer=design.classifier, **levels)))
        for levels in ({"threshold": level}, {"threshold": level + 10, "hysteresis": 20})
    )
    count = AlarmCount(events=3, detected=2, false_alarms_per_hour=7)
    trial = HysteresisTrial(plain_level=level, before=count, after=count)
    point = OperatingPoint(sensitivity=1, specificity=1, basis="validation", hysteresis=trial)
    steady = steady.replace(training=design.training.replace(operating_point=point))
    rates = [evolith.score(each, data).events.false_alarms_per_hour for each in (plain, steady)]
    assert rates[0] != rates[1]
    for given in (data, held):
        table = sections.operating_point(steady, given).blocks[-1].rows
        assert [row[1] for row in table[1:]] == [f"{rate:.2f}" for rate in (7, 7, *rates)]


def test_a_stretch_is_held_out_and_shows_each_samples_output(design, data):
    scored = Novelty.of(design, data)
    (stretch,) = stretches(design, scored)
    assert stretch.name in scored.for_scoring.recordings
    samples, shakes = recording(int(stretch.name[1]))
    at = np.rint(stretch.times * RATE_HZ).astype(int)
    assert np.array_equal(stretch.samples, samples[at])
    outputs = design.classify(design.scaling.codes(samples))
    labels = np.where(shakes, *map(design.labels.index, (TREMOR, "calm")))
    for spells, expected in ((stretch.decisions, outputs), (stretch.truth, labels)):
        shown = np.full(len(samples), -1)
        for start, stop, label in spells:
            shown[round(start * RATE_HZ) : round(stop * RATE_HZ)] = label
        assert np.array_equal(shown[at], expected[at]) and len(set(shown[at])) == 2


def test_a_stretch_never_spans_training_windows(design, data):
    data = data.subset(data.groups == data.groups[0])
    held = (data.times_s < 15) | (data.times_s > 28)
    split = Split(np.flatnonzero(~held), np.flatnonzero(held), "by hand")
    (stretch,) = stretches(design, Novelty(data, "held-out", split))
    assert stretch.times[0] > 28


def test_a_framed_design_is_shown_at_its_windows_ends(data):
    framed = evolith.fit(data, features="bands", model="svm", kernel="linear")
    scored = Novelty.of(framed, data)
    (stretch,), held = stretches(framed, scored), scored.for_scoring
    rows = np.isin(held.times_s + 1 - 1 / RATE_HZ, stretch.decided_at)
    assert np.array_equal(stretch.scores, scores_on(framed, held)[rows])
    assert along_time.section(framed, scored)
    assert stretches(framed, Novelty(replace(held, runs=None, times_s=None), "new")) == []


def test_a_long_run_makes_a_light_plot_that_keeps_its_peak():
    design, rng = stream.CASES["stream"], np.random.default_rng(0)
    x = rng.integers(-20, 20, (3, 2, 60_000)).astype(float)
    x[0, 0, 12_345] = 3000
    data = Dataset.from_arrays(x, design.labels)
    shown = stretches(design, Novelty(data, "new"))
    image = drawn(along_time.drawing(design, data, shown))
    assert len(shown) == 3 and len(image) < 600_000
    assert any(text.isdigit() and 2000 <= int(text) <= 3000 for text in texts_of(image))


def outlined(sums, terms, classifier):
    """Random signals of every shape. Nothing that is drawn depends on the machine's graphs."""
    rng = np.random.default_rng(0)
    signals = [("channel", (), (n,), 0) for n in range(2)]
    signals += [("scaled", (n,), (1, 5, 0), 1) for n in range(2)]
    shapes = [("highpass", 1, (3,)), ("magnitude", 1, (1, 4)), ("above", 1, (4,))]
    shapes += [("difference", 1, (2,)), ("sub", 2, ()), ("gate", 2, ())]
    for function, count, parameters in shapes * 4:
        arguments = rng.integers(2, len(signals), count).tolist()
        signals.append((function, arguments, parameters, 1))
    picks = [rng.integers(2, len(signals), terms).tolist() for _ in range(sums)]
    outline = Outline(decimation=2, signals=signals, sums=[(p, p, 4) for p in picks])
    machine = stream.machine()
    readout = machine.readout.replace(outputs=machine.readout.outputs[:1] * sums)
    machine = machine.replace(readout=readout, outline=outline)
    return design_of(machine, classifier(Builder(machine.gives)))


def highest_wins(b):
    return b.classifier([*b.all_inputs(), b.constant(9)])


def with_hysteresis(b):
    return Alarm(scorer=b.classifier([b.constant(0), b.input(0)]), threshold=20, hysteresis=6)


@pytest.mark.parametrize(
    ("sums", "terms", "classifier", "words"),
    [
        (1, 2, with_hysteresis, ["above 20: class 1", "14 or less: class 0"]),
        (5, 12, highest_wins, []),
    ],
)
def test_nothing_in_a_diagram_overlaps(sums, terms, classifier, words):
    design, figure = outlined(sums, terms, classifier), Figure()
    assert sketch.can_draw(design)
    sketch.draw(design, axes := figure.add_subplot())
    renderer = FigureCanvasAgg(figure).get_renderer()
    for artists in (axes.texts, axes.patches):
        boxes = [each.get_window_extent(renderer) for each in artists]
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    said = [each.get_text() for each in axes.texts]
    assert sum(text.startswith("×") for text in said) == sums * terms
    assert all(word in "".join(said) for word in [*words, "at 25 Hz", "over 640 ms"])
