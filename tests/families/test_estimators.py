import pickle

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import evolith
from evolith import FurClassifier
from evolith.families.svm import SvmFamily
from evolith.search import race
from evolith.search.estimators import ESTIMATORS

X, Y = load_wine(return_X_y=True, as_frame=True)


QUICK = {
    "AutoClassifier": {},
    "TallyClassifier": {"size": 60, "generations": 10},
    "LutClassifier": {"tables": 20, "generations": 3, "noise": 0.1},
    "FurClassifier": {"rows": 3, "units": 2, "generations": 3000, "paper": True},
    "BoostClassifier": {"trees": 6, "nodes": 2},
    "SvmClassifier": {"kernel": "linear", "penalty": 1},
    "CgpClassifier": {"budgets": 1, "restarts": 2, "generations": 100},
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_it_keeps_scikit_learns_contract(name, monkeypatch):
    monkeypatch.setattr(race, "FAMILIES", [SvmFamily])  # a short race; the checks fit 50 times
    results = check_estimator(getattr(evolith, name)(**QUICK[name]), on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_it_works_in_pipelines_searches_and_cross_validation():
    pipeline = make_pipeline(StandardScaler(), FurClassifier(units=2, generations=200))
    assert cross_val_score(pipeline, X, Y, cv=2).mean() > 0.8
    search = GridSearchCV(pipeline, {"furclassifier__rows": np.array([1, 4])}, cv=2).fit(X, Y)
    assert search.best_estimator_[-1].design_.classifier.rows == 4


@pytest.mark.parametrize("labels", [[9, 2, 5], ["10", "9", "100"], ["a", "A", "None"]])
def test_it_predicts_as_its_design_does(labels):
    y = np.array(labels)[Y]
    model = FurClassifier(rows=3, generations=300).fit(X, y)
    assert model.score(X, y) > 0.85
    reordered = X[X.columns[::-1]]
    assert evolith.predict(model.design_, reordered).labels == list(map(str, model.predict(X)))


def test_it_takes_features_and_survives_pickling():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    x = np.sin(np.outer(1 + y, np.arange(48)) + rng.uniform(0, 6, (80, 1)))[:, None]
    options = {"features": "bands", "feature_options": {"bands": 6}, "rate_hz": 50}
    model = evolith.SvmClassifier(kernel="linear", **options).fit(x, y)
    assert len(model.design_.classifier.takes.words) == 6
    assert pickle.loads(pickle.dumps(model)).score(x, y) > 0.9
    with pytest.raises(TypeError, match="rows"):
        evolith.SvmClassifier(rows=3)
