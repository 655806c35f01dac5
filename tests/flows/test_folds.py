import csv
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

import evolith
from evolith.report.folds import headline

NAMES = np.array(["Ann", "Bo", "Cy", "Di"])
QUICK = "--model", "boost", "--trees", 4, "--jobs", 1


def ward():
    """Di is never ill, and only Cy has the class `odd`."""
    rng = np.random.default_rng(0)
    x, who = rng.normal(size=(240, 2)).round(4), NAMES[np.arange(240) % 4]
    x[who == "Di", 0] = -np.abs(x[who == "Di", 0])
    y = np.where(x[:, 0] + rng.normal(0, 0.3, 240) * (who != "Di") > 0.9, "ill", "well")
    y[(who == "Cy") & (x[:, 1] > 1)] = "odd"
    return x, y, who


@pytest.fixture
def table(run):
    rows = np.column_stack(ward())
    np.savetxt("t.csv", rows, "%s", ",", header="a,b,state,patient", comments="")
    return "t.csv", "--group", "patient", "--positive", "ill"


def test_each_subject_is_scored_once_by_a_fit_that_never_saw_them(run, table):
    result = run("fit", *table, *QUICK, "--folds", "subjects", "-o", "d.json", "--json").json()
    folds, (x, y, who) = result["folds"], ward()
    assert [fold["groups"] for fold in folds] == [[name] for name in NAMES]
    assert all(fold.keys() == result["holdout"].keys() for fold in folds)
    for fold, name in zip(folds, NAMES, strict=True):
        others = evolith.Dataset.from_arrays(x[who != name], y[who != name], who[who != name])
        design = evolith.fit(others, model="boost", trees=4, holdout=0)
        decided = evolith.predict(design, x[who == name]).labels
        assert fold["accuracy"] == np.mean(decided == y[who == name])
    accuracies = [fold["accuracy"] for fold in folds]
    assert result["folds_mean"]["accuracy"] == pytest.approx(np.mean(accuracies))
    assert result["folds_spread"]["accuracy"] == pytest.approx(np.std(accuracies, ddof=1))
    assert folds[3]["auc"] is None
    assert result["folds_mean"]["auc"] == pytest.approx(np.mean([f["auc"] for f in folds[:3]]))


def test_folds_of_one_class_each_are_judged_together():
    rng, who = np.random.default_rng(0), np.arange(200) // 20
    x, y = rng.normal(size=(10, 2))[who] + rng.normal(size=(200, 2)), who < 3
    data = evolith.Dataset.from_arrays(x, y, who)
    options = {"model": "boost", "trees": 2, "objective": "balanced"}
    design = evolith.fit(data, folds="subjects", **options)
    decided = []
    for name in range(10):
        other = evolith.fit(data.subset(who != name), holdout=0, **options)
        decided += [label == "True" for label in evolith.predict(other, x[who == name]).labels]
    found = evolith.cross_validation(design, data)
    assert found.pooled["figure"] == pytest.approx(balanced_accuracy_score(y, decided))
    assert found.pooled["trivial"] == pytest.approx(0.5) and found.mean["figure"] is None
    assert len({fold.trivial_label for fold in found.folds}) == 1
    assert headline(found)[0] == f"{100 * found.pooled['figure']:.1f} %"


def test_a_resized_array_does_not_inherit_the_folds():
    data = evolith.Dataset.from_arrays(*ward())
    design = evolith.fit(data, model="fur", rows=2, generations=50, folds=2)
    assert evolith.cross_validation(design, data)
    assert not evolith.cross_validation(evolith.resize(design, data, 1, generations=0).design, data)


def test_scores_name_the_subjects_and_the_design_does_not(run, table):
    fitted = run("fit", *table, *QUICK, "--folds", 2, "-o", "d.json").out
    assert not any(f'{name}"' in Path("d.json").read_text() for name in NAMES)
    (held,) = run("score", "d.json", "t.csv", "--json").json()["groups"]
    assert f"subjects scored: {held}" in fitted and "standard deviation" in fitted
    assert run("report", "d.json", "t.csv", "--no-hardware").status == 0
    page = Path("report.html").read_text()
    assert "Cross-validation" in page and all(name in page for name in NAMES)


def test_a_sweep_holds_out_each_subject_once(run, table):
    Path("s.toml").write_text(
        '[data]\npath = "t.csv"\ngroup = "patient"\n[fit]\nmodel = "boost"\n[sweep]\ntrees = [3]'
    )
    for out, settings in (("five", ()), ("all", ("--set", "repeats=3", "--set", "folds=subjects"))):
        assert run("study", "s.toml", "-o", out, "--jobs", 1, *settings).status == 0
        rows = csv.DictReader(Path(out, "results.csv").read_text().splitlines())
        assert sorted(row["groups"] for row in rows) == list(NAMES)
    assert "folds" not in json.loads(Path("five/study.json").read_text())  # as in older folders


@pytest.mark.parametrize("folds", ["1", "some", "2.5"])
def test_a_bad_count_is_refused(run, table, folds):
    assert "--folds: give a number" in run("fit", *table, "--folds", folds, "-o", "d").refusal()
