import numpy as np
import pytest
from sklearn import ensemble
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import evolith
from evolith.errors import InputError

TREES = [
    DecisionTreeClassifier(random_state=0),
    ensemble.RandomForestClassifier(4, random_state=0),  # an even number, so votes tie
    ensemble.ExtraTreesClassifier(4, random_state=0),
    ensemble.AdaBoostClassifier(n_estimators=8, random_state=0),
    ensemble.GradientBoostingClassifier(n_estimators=5, random_state=0),
    ensemble.HistGradientBoostingClassifier(max_iter=5),
]
LINEAR = [
    make_pipeline(StandardScaler(), LogisticRegression()),
    make_pipeline(MinMaxScaler(), LinearSVC()),
    RidgeClassifier(),
]


def named(model):
    return type(model[-1] if hasattr(model, "steps") else model).__name__


def decisions(conversion, x):
    return np.array(evolith.predict(conversion.design, x).labels)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", TREES, ids=named)
def test_trees_decide_alike_on_integers_even_at_their_thresholds(model, classes):
    rng = np.random.default_rng(0)
    x = 2 * rng.integers(8, size=(200, 3))  # so that every threshold is a whole number
    y = np.array(["b", "a", "10"])[
        (x[:, 0] + rng.integers(12, size=200)) // 16 % 2 + (x[:, 1] > 9) * (classes - 2)
    ]
    conversion = evolith.from_sklearn(model.fit(x, y), x, weight_bits=20)
    unseen = rng.integers(16, size=(2000, 3))
    assert conversion.changed == 0
    assert np.array_equal(decisions(conversion, unseen), model.predict(unseen))


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
@pytest.mark.parametrize("model", TREES + LINEAR, ids=named)
def test_quantisation_changes_few_predictions_and_counts_them(model, load):
    x, y = load(return_X_y=True, as_frame=True)
    conversion = evolith.from_sklearn(model.fit(x, y), x)
    assert conversion.changed == np.sum(decisions(conversion, x) != model.predict(x).astype(str))
    assert conversion.changed <= 0.015 * len(x)


def test_coarse_inputs_change_more():
    x, y = load_breast_cancer(return_X_y=True)
    assert evolith.from_sklearn(LINEAR[0].fit(x, y), x, input_bits=1).changed > 20


def test_a_value_equal_to_a_scaled_threshold_goes_left():
    x = np.array([[0.25], [0.75]])
    conversion = evolith.from_sklearn(DecisionTreeClassifier().fit(x, [0, 1]), x)
    assert decisions(conversion, [[0.5], [0.5001]]).tolist() == ["0", "1"]


@pytest.mark.parametrize("y", [[0, 1, 1, 1], [0, 0, 1, 1]], ids=["majority", "tie"])
@pytest.mark.parametrize("model", [TREES[0], TREES[4], TREES[5]], ids=named)
def test_a_single_leaf_decides_as_the_model_does(model, y):
    x = np.ones((4, 1))
    assert evolith.from_sklearn(model.fit(x, y), x).changed == 0


def test_a_converted_model_passes_verify():
    x, y = load_wine(return_X_y=True)
    model = make_pipeline(StandardScaler(), ensemble.GradientBoostingClassifier(n_estimators=2))
    conversion = evolith.from_sklearn(model.fit(x, y), x)
    assert conversion.changed <= 2
    assert evolith.verify(conversion.design, x).passed


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (KNeighborsClassifier(), "neither a model of trees nor a linear one"),
        (SVC(kernel="linear", max_iter=10**5), "pairs of classes"),
        (make_pipeline(Normalizer(), RidgeClassifier()), "scale and shift"),
        (
            ensemble.GradientBoostingClassifier(n_estimators=1, init=KNeighborsClassifier()),
            "a constant",
        ),
    ],
    ids=range(4),
)
def test_what_cannot_be_converted_is_refused(model, cause):
    x, y = load_wine(return_X_y=True)
    x = x / x.max(axis=0) + np.random.default_rng(0).random(x.shape)
    with pytest.raises(InputError, match=cause):
        evolith.from_sklearn(model.fit(x, y), x)
