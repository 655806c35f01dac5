"""What a fit optimises, and that every score leads with it."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score

import evolith
from evolith.data.objective import Measure, default_weights
from evolith.report.baseline import logistic_regression

FAMILIES = {
    "tally": {"size": 24, "generations": 40},
    "fur": {"rows": 3, "generations": 600},
    "boost": {"trees": 6},
    "svm": {"kernel": "linear"},
    "cgp": {"budgets": 2, "restarts": 2, "generations": 200},
}


def overlapping(count, seed):
    """One in twenty is ill, and looks only a little different."""
    rng = np.random.default_rng(seed)
    y = (rng.random(count) < 0.05).astype(int)
    return rng.normal(size=(count, 2)) + y[:, None] * [1.2, 0], y


@pytest.mark.parametrize(
    ("sizes", "weights"),
    [
        ([500, 268], [1, 1]),
        ([9000, 1000], [1, 4.5]),
        ([995, 4], [1, 4]),
        ([1200, 900, 600, 100, 100, 9, 1], [1, 1, 1, 1, 1, 9, 1]),
    ],
)
def test_a_class_is_lifted_only_as_far_as_its_evidence(sizes, weights):
    y = np.repeat(np.arange(len(sizes)), sizes)
    assert Measure.of(y, len(sizes)).weights == pytest.approx(weights)


def test_a_few_rows_weigh_more_if_they_stand_out():
    x, y = np.random.default_rng(0).normal(size=(1000, 3)), 1 * (np.arange(1000) < 4)
    assert default_weights(y, 2, x) == (1, 2)
    x[:4, 1] = -9
    assert default_weights(y, 2, x) == (1, 16)


@pytest.mark.parametrize("model", FAMILIES)
def test_each_objective_wins_by_its_own_measure(model):
    new = overlapping(4000, 1)
    plain, balanced = (
        evolith.score(
            evolith.fit(*overlapping(800, 0), model=model, objective=each, **FAMILIES[model]), *new
        )
        for each in ("accuracy", "balanced")
    )
    assert (plain.measure, balanced.measure) == ("accuracy", "balanced accuracy")
    assert plain.figure == plain.accuracy > max(balanced.accuracy, 0.92)
    assert balanced.figure == pytest.approx(balanced.balanced_accuracy)
    assert balanced.figure > max(plain.balanced_accuracy, 0.62)
    assert balanced.trivial == pytest.approx(0.5)


@pytest.mark.parametrize("model", ["tally", "fur", "boost"])
@pytest.mark.parametrize("others", [1, 2])
def test_a_flag_set_in_one_row_of_200_is_found(model, others):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(4000, 3)), np.arange(4000) % 200 == 0])
    y = np.where(x[:, 3], 2, x[:, 0] > 0 if others == 2 else 0)
    options = {"tally": {"size": 48}, "fur": FAMILIES["fur"], "boost": {}}[model]
    design = evolith.fit(x[:2000], y[:2000], model=model, **options)
    result = evolith.score(design, x[2000:], y[2000:])
    assert result.sensitivity == 1 and result.specificity > 0.999


def test_the_score_leads_with_the_fits_measure_beside_a_trivial_circuit(run):
    x, y = overlapping(800, 0)
    np.savetxt("t.csv", np.column_stack([x, y]), delimiter=",")
    run("fit", "t.csv", "-o", "d.json", "--model", "boost", "--holdout", 0, "--jobs", 1)
    result = run("score", "d.json", "t.csv", "--json").json()
    decided = np.array(run("predict", "d.json", "t.csv", "--json").json()["classes"])
    weights, constant = np.take(result["class_weights"], y), DummyClassifier().fit(x, y).predict(x)
    assert result["figure"] == pytest.approx(accuracy_score(y, decided, sample_weight=weights))
    assert result["trivial"] == pytest.approx(accuracy_score(y, constant, sample_weight=weights))
    assert result["trivial_accuracy"] == accuracy_score(y, constant)
    assert result["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(y, decided))
    first, second = run("score", "d.json", "t.csv").out.splitlines()[1:3]
    assert "weighted accuracy" in first and f"{100 * result['trivial']:.1f} %" in first
    assert f"{100 * result['trivial_accuracy']:.1f} %" in second


def test_the_baseline_hears_a_rhythm_of_any_phase():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    waves = np.sin(np.outer(0.5 + y, np.arange(64)) + rng.uniform(0, 2 * np.pi, (200, 1)))
    data = evolith.Dataset.from_arrays((waves + rng.normal(size=waves.shape))[:, None], y)
    design = evolith.fit(data, model="svm", kernel="linear", features="dwt-pca", components=2)
    halves = data.subset(np.arange(100)), data.subset(np.arange(100, 200))
    assert logistic_regression(design, *halves).auc > 0.95


def test_white_wine_beats_its_commonest_class(real_data):
    design = evolith.fit(real_data / "white-wine/train.csv", model="tally", size=80)
    assert evolith.score(design, real_data / "white-wine/test.csv").accuracy >= 0.52
