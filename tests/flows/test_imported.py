import numpy as np
import pytest
from sklearn import ensemble
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    PowerTransformer,
    StandardScaler,
)
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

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


@pytest.mark.parametrize(("classes", "lowest"), [(2, 0), (3, 0), (2, -7), (3, 1990)])
@pytest.mark.parametrize(
    "model", [*TREES, make_pipeline(MinMaxScaler(), clone(TREES[0]))], ids=named
)
def test_trees_decide_alike_on_integers_even_at_their_thresholds(model, classes, lowest):
    rng = np.random.default_rng(0)
    x = 2 * rng.integers(8, size=(200, 3))  # so that every threshold is a whole number
    y = np.array(["b", "a", "10"])[
        (x[:, 0] + rng.integers(12, size=200)) // 16 % 2 + (x[:, 1] > 9) * (classes - 2)
    ]
    x, unseen = x + lowest, rng.integers(16, size=(500, 3)) + lowest
    conversion = evolith.from_sklearn(model.fit(x, y), x, weight_bits=20)
    assert conversion.changed == 0
    assert np.array_equal(decisions(conversion, unseen), model.predict(unseen))


def test_a_threshold_that_is_one_of_the_values_survives_a_scaler():
    x = np.repeat(np.arange(0.0, 120), 7)[:, None] * np.ones(6) + 37 * np.arange(6)
    x = np.random.default_rng(0).permuted(x, axis=0)
    boosting = ensemble.HistGradientBoostingClassifier(max_iter=5, max_bins=16)
    model = make_pipeline(StandardScaler(), boosting).fit(x, x.sum(axis=1) % 2)
    assert evolith.from_sklearn(model, x, input_bits=9, weight_bits=20).changed == 0


def test_values_beyond_single_precision_round_as_in_the_model():
    x = 2.0**24 + np.arange(40)[:, None]  # every other one lies midway between two floats
    model = DecisionTreeClassifier().fit(x, x[:, 0].astype(np.float32) // 2 % 2)
    assert evolith.from_sklearn(model, x).changed == 0


@pytest.mark.parametrize("bits", [{}, {"input_bits": 16, "weight_bits": 24}], ids=str)
def test_columns_of_0_and_1_leave_the_other_weights_their_precision(bits):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(1000, 3)), rng.integers(2, size=(1000, 150))])
    y = x[:, :5] @ [1, 0.7, -0.4, 3, -2] + rng.normal(size=1000) > 0.5
    model = LogisticRegression().fit(x, y)
    assert evolith.from_sklearn(model, x, **bits).changed <= (0 if bits else 5)


def test_a_scaler_may_work_in_single_precision():
    x, y = load_wine(return_X_y=True)
    x = (x + 300).astype(np.float32)
    assert evolith.from_sklearn(LINEAR[1].fit(x, y), x).changed <= 1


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


@pytest.mark.parametrize(
    "counts", [(1, 3), (2, 2), (7, 23), (23, 7), (7, 15, 8), (9, 9, 9)], ids=str
)
@pytest.mark.parametrize("model", [TREES[0], TREES[4], TREES[5]], ids=named)
def test_a_single_leaf_decides_as_the_model_does(model, counts):
    x, y = np.ones((sum(counts), 1)), np.repeat(range(len(counts)), counts)
    assert evolith.from_sklearn(model.fit(x, y), x).changed == 0


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_relu_network_keeps_its_scores_on_rows_that_it_was_not_shown(load):
    x, y = load(return_X_y=True)
    network = MLPClassifier((8, 5), solver="lbfgs", alpha=1, max_iter=40, random_state=0)
    model = make_pipeline(StandardScaler(), network).fit(x, y)
    conversion = evolith.from_sklearn(model, x[::2])
    unseen = x[1::2].clip(x[::2].min(axis=0), x[::2].max(axis=0))
    scores = np.array(evolith.predict(conversion.design, unseen).scores)
    chances = model.predict_proba(unseen)
    odds = np.log(chances[:, 1] / chances[:, 0])
    assert np.corrcoef(scores[:, 1] - scores[:, 0], odds)[0, 1] > 0.999
    assert np.mean(scores.argmax(axis=1) == model.predict(unseen)) > 0.985


@pytest.mark.parametrize("final", [TREES[1], LogisticRegression()], ids=named)
def test_a_search_over_nested_pipelines_that_pick_and_scale_columns(final):
    x, y = load_wine(return_X_y=True, as_frame=True)
    x = x.assign(note="text", twin=x["hue"], unused=np.nan)
    scaled = make_pipeline(StandardScaler(), MinMaxScaler())
    picks = ColumnTransformer([("a", scaled, ["proline", "ash"]), ("b", "passthrough", ["twin"])])
    nested = make_pipeline(make_pipeline(picks, "passthrough"), make_pipeline(clone(final)))
    search = GridSearchCV(nested, {}, cv=2).fit(x, y)
    conversion = evolith.from_sklearn(search, x, input_bits=16, weight_bits=20)
    assert conversion.design.columns == ("ash", "proline", "twin")
    later = x.assign(twin=x["twin"].to_numpy()[::-1])
    assert np.mean(decisions(conversion, later) == search.predict(later).astype(str)) > 0.99


@pytest.mark.parametrize("model", [TREES[0], TREES[1], TREES[5]], ids=named)
def test_a_missing_value_goes_the_way_that_each_split_learnt(model):
    rng = np.random.default_rng(0)
    x = np.where(rng.random((900, 3)) < 0.2, np.nan, rng.integers(9, size=(900, 3)))
    y = np.isnan(x[:, 0]) ^ (x[:, 1] > 3) ^ ~(x[:, 2] > 5)
    model = make_pipeline(MinMaxScaler(), clone(model)).fit(x[:400], y[:400])
    conversion = evolith.from_sklearn(model, x[:400], weight_bits=20)
    assert np.array_equal(decisions(conversion, x), model.predict(x).astype(str))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (RidgeClassifier(), "only trees have a direction"),
        (TREES[3], "no direction"),
        (make_pipeline(SimpleImputer(), clone(TREES[0])), "SimpleImputer fills"),
    ],
    ids=range(3),
)
def test_missing_values_are_refused_where_the_model_has_no_direction(model, cause):
    x, y = load_wine(return_X_y=True)
    with pytest.raises(InputError, match=cause):
        evolith.from_sklearn(model.fit(x, y), x, missing=True)


def test_a_converted_model_passes_verify():
    x, y = load_wine(return_X_y=True)
    model = make_pipeline(StandardScaler(), ensemble.GradientBoostingClassifier(n_estimators=2))
    conversion = evolith.from_sklearn(model.fit(x, y), x)
    assert conversion.changed <= 2
    assert evolith.verify(conversion.design, x).passed


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (KNeighborsClassifier(), "KNeighborsClassifier cannot be converted"),
        (SVC(kernel="linear", max_iter=10**5), "pairs of classes"),
        (make_pipeline(Normalizer(), RidgeClassifier()), "scale and shift"),
        (make_pipeline(OneHotEncoder(), RidgeClassifier()), "scale and shift"),
        (ensemble.GradientBoostingClassifier(n_estimators=1, init=TREES[0]), "a constant"),
        (StandardScaler(), "must be a scikit-learn classifier"),
        (DecisionTreeRegressor(), "only a classifier"),
        (make_pipeline(PCA(), RidgeClassifier()), "this PCA does more"),
        (make_pipeline(PowerTransformer(), RidgeClassifier()), "this PowerTransformer does more"),
        (MLPClassifier((2,), "tanh", tol=1, n_iter_no_change=1), "activation='relu'"),
        (GridSearchCV(RidgeClassifier(), {"alpha": [1]}, cv=2, refit=False), "refit=False"),
    ],
    ids=range(11),
)
def test_what_cannot_be_converted_is_refused(model, cause):
    x, y = load_wine(return_X_y=True)
    x = x / x.max(axis=0) + np.random.default_rng(0).random(x.shape)
    with pytest.raises(InputError, match=cause):
        evolith.from_sklearn(model.fit(x, y), x)


def test_a_model_must_be_fitted_to_two_classes():
    x, model = [[0], [1]], DecisionTreeClassifier()
    with pytest.raises(InputError, match="not fitted"):
        evolith.from_sklearn(model, x)
    with pytest.raises(InputError, match="only one class"):
        evolith.from_sklearn(model.fit(x, [1, 1]), x)
