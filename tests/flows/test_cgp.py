import numpy as np
import pytest
from sklearn.datasets import load_wine

import evolith
from evolith.data.dataset import Dataset
from evolith.data.inputs import training_data
from evolith.data.split import hold_out
from evolith.data.unseen import training_split
from evolith.families.training.cgp import threshold_rows
from evolith.flows.front import design_at
from evolith.synth.energy_tables import energy_table

QUICK = {"budgets": 3, "restarts": 2, "generations": 1200}
FLAGS = [word for name, value in QUICK.items() for word in (f"--{name}", value)]


def tremors(classes=2):
    """Six subjects, each with an offset of their own. Class k shakes on channel k - 1."""
    rng, count = np.random.default_rng(0), 360
    y, groups = np.arange(count) % classes, np.arange(count) // 60
    X = rng.normal(0, 1, (count, 2, 24)) + rng.normal(0, 0.3, (6, 2, 1))[groups]
    for label in range(1, classes):
        X[y == label, label - 1] += 1.2 * (-1) ** np.arange(24)
    return {"X": X, "y": y, "groups": groups, "rate": 48.0}


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    path = tmp_path_factory.mktemp("cgp") / "tremors.npz"
    np.savez(path, **tremors())
    return path


@pytest.fixture(scope="module")
def design(windows):
    return evolith.fit(windows, model="cgp", **QUICK)


def test_it_learns_recordings_and_streams(design, windows):
    kinds = ["graph", "sliding_window", "graph", "accumulate", "graph_classifier"]
    assert [stage.kind for stage in design.stages] == kinds
    assert evolith.score(design, windows).accuracy > 0.9
    assert evolith.verify(design, windows, effort=0).mismatches == 0
    cost = evolith.energy(design, windows)
    assert cost.cycles == 24  # a sample a clock, with no pause between windows
    assert design.training.front.points[-1].energy_pj == pytest.approx(
        cost.table_energy_pj, rel=0.05
    )


def test_faults_work_on_an_accelerator(run, design, windows):
    evolith.save(design_at(design, 2), "d.json")
    campaign = run("faults", "d.json", windows, "--rates", "0,20%", "--instances", 3, "--json")
    sound, broken = campaign.json()["rates"]
    assert sound["unaware"] == [run("score", "d.json", windows, "--json").json()["accuracy"]] * 3
    assert np.mean(broken["unaware"]) < sound["unaware"][0]


def test_the_front_rises_and_each_point_is_a_design_with_those_scores(design, windows):
    front = design.training.front
    assert len(front.points) > 1
    assert "whole groups" in front.split
    assert np.all(np.diff([point.energy_pj for point in front.points]) > 0)
    assert np.all(np.diff([point.validation for point in front.points]) >= 0)
    for number, point in enumerate(front.points, 1):
        scored = evolith.score(design_at(design, number), windows)
        assert scored.auc == point.held_out_auc
        assert scored.accuracy_interval == point.held_out_interval
    assert design.stages == front.points[-1].stages


def test_the_held_out_part_plays_no_part_in_any_choice(design, windows):

    arrays = tremors()
    arrays["X"][training_split(design, training_data(windows)[0]).test] *= -3
    np.savez(other := windows.with_name("other.npz"), **arrays)
    again = evolith.fit(other, model="cgp", **QUICK).training.front.points
    assert [p.stages for p in again] == [p.stages for p in design.training.front.points]


def test_jobs_change_nothing(design, windows):
    assert evolith.fit(windows, model="cgp", jobs=2, **QUICK).to_json() == design.to_json()


def test_more_classes_on_recordings_and_on_tables(tmp_path):
    np.savez(tmp_path / "three.npz", **tremors(3))
    for data in (tmp_path / "three.npz", evolith.Dataset.from_arrays(*load_wine(return_X_y=True))):
        design = evolith.fit(data, model="cgp", **QUICK)
        assert evolith.score(design, data).accuracy > 0.8
        assert evolith.Design.from_json(design.to_json()) == design


@pytest.mark.parametrize("positive", ["0", "1"])
def test_whole_numbers_go_in_unchanged(positive):
    X = np.random.default_rng(0).integers(16, size=(400, 4))
    data = evolith.Dataset.from_arrays(X, 1 * (X[:, 0] > X[:, 2]))
    design = evolith.fit(data, model="cgp", input_bits=4, positive=positive, **QUICK)
    assert np.array_equal(design.scaling.codes(data.x), X)
    assert evolith.score(design, data).accuracy > 0.95


@pytest.mark.parametrize("shape", [(6, 2), (12, 1, 1), (12, 2, 2), (12, 1, 3)])
@pytest.mark.parametrize("spread", [0, 1])
def test_tiny_and_constant_data_give_a_design(shape, spread):
    X, y = spread * np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 2
    design = evolith.fit(X, y, model="cgp", holdout=0, budgets=2, restarts=2, generations=20)
    assert len(evolith.predict(design, X).labels) == len(y)


def test_the_published_method_has_one_extractor_on_the_samples_themselves(windows):
    design = evolith.fit(windows, model="cgp", paper=True, **QUICK)
    for point in design.training.front.points:
        extractor = point.stages[0]
        assert (len(extractor.outputs), extractor.is_clocked) == (1, False)
    assert evolith.score(design, windows).auc > 0.9


@pytest.mark.parametrize("model", ["fur", "boost", "cgp"])
def test_its_features_feed_any_classifier(windows, model):
    design = evolith.fit(windows, features="cgp", model=model, feature_count=3, **QUICK)
    assert design.stages[4].gives.shape == (3,)
    assert evolith.score(design, windows).accuracy > 0.9


def test_an_energy_budget_is_a_promise_about_the_energy_command(run, design, windows):
    points = design.training.front.points
    most_pj = round((points[0].energy_pj + points[-1].energy_pj) / 2)
    budget = ("--max-energy", f"{most_pj}pJ")
    fitted = run("fit", windows, "-o", "d.json", "--model", "cgp", *FLAGS, *budget, "--json").json()
    measured = run("energy", "d.json", windows, "--json").json()
    assert fitted["confirmed"]["energy_pj"] == measured["energy_pj"] <= most_pj
    assert [point["chosen"] for point in fitted["front"]].count(True) == 1


def test_a_table_that_flatters_does_not_break_the_promise(run, windows, tmp_path):
    rows = [
        f"{name},{bits},1e-9,1,1" for name, sizes in energy_table().rows.items() for bits in sizes
    ]
    (tmp_path / "free.csv").write_text(
        "\n".join(["component,bits,energy_pj,area_um2,delay_ns", *rows])
    )
    options = ("--budgets", 1, "--restarts", 1, "--generations", 50, "--table", "free.csv")
    failed = run("fit", windows, "-o", "d.json", "--model", "cgp", *options, "--max-energy", "1pJ")
    assert (failed.status, failed.out) == (1, "")
    assert "no design fits the budget of 1 pJ a decision: the nearest takes" in failed.err
    assert not (tmp_path / "d.json").exists()


def test_a_family_that_cannot_search_under_a_budget_keeps_it_too(run, cancer_table, tmp_path):
    fit = ("fit", cancer_table, "--model", "fur", "--rows", 2, "--generations", 50)
    gates = run(*fit, "-o", "a.json", "--max-gates", 9999, "--json").json()["confirmed"]["gates"]
    assert run(*fit, "-o", "b.json", "--max-gates", gates).status == 0
    for budget in (("--max-gates", gates - 1), ("--max-energy", "1fJ")):
        assert run(*fit, "-o", "c.json", *budget).status == 1
        assert not (tmp_path / "c.json").exists()


def test_the_front_command_shows_draws_and_saves(run, design, windows, tmp_path):
    evolith.save(design, "d.json")
    shown = run("front", "d.json", "--plot", "front.png")
    assert "a sample" in shown.out
    assert f"{len(design.training.front.points)} *" in shown.out
    assert (tmp_path / "front.png").read_bytes().startswith(b"\x89PNG")
    first = run("front", "d.json", "--point", 1, "-o", "cheap.json", "--json").json()["front"][0]
    assert first["chosen"]
    assert run("score", "cheap.json", windows, "--json").json()["auc"] == first["held_out_auc"]


def test_bad_requests_name_their_cause(run, design, cancer_design, windows):
    evolith.save(design, "d.json")
    evolith.save(cancer_design, "fur.json")
    fit = ("fit", windows, "-o", "x.json", "--model", "cgp")
    for arguments, cause in [
        (("front", "fur.json"), "no Pareto front"),
        (("front", "d.json", "--point", 0, "-o", "x.json"), "points 1 to"),
        (("front", "d.json", "--point", 1), "go together"),
        (("front", "d.json", "--plot", "x.txt"), ".png or .svg"),
        ((*fit, "--max-energy", "5"), "such as 5pJ"),
        ((*fit, "--max-energy", "0pJ"), "--max-energy: "),
        ((*fit, "--window-registers", 33), "--window-registers: "),
        ((*fit, "--form", "programmable"), "only the fixed form"),
        ((*fit, "--rows", 3), "does not apply"),
    ]:
        assert cause in run(*arguments).refusal()


def test_one_validating_subject_does_not_set_the_threshold_alone():
    """Whichever validates, its own best threshold would miss a class of the other extreme."""
    y, groups = np.arange(600) % 2, np.arange(600) // 150
    x = (20 * y + np.array([0, 0, 15, 15])[groups])[:, None]
    design = evolith.fit(Dataset.from_arrays(x, y, groups), model="cgp", holdout=0, **QUICK)
    assert evolith.score(design, x, y).accuracy == 1


@pytest.mark.parametrize(("subjects", "alone"), [(1, True), (20, False), (25, True)])
def test_the_threshold_rests_on_validation_alone_if_that_has_enough_subjects(subjects, alone):
    data = Dataset.from_arrays(np.eye(100), np.arange(100) % 2, np.arange(100) * subjects // 100)
    split = hold_out(data, 0.2, 0)
    assert threshold_rows(data, split).tolist() == list(split.test if alone else range(100))
