"""XGBoost and LightGBM, each against its own predictions."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evolith
from evolith.errors import InputError
from tests.c_programs import compiled

xgb, lgb = pytest.importorskip("xgboost"), pytest.importorskip("lightgbm")

RNG = np.random.default_rng(0)
GRID = np.stack(np.meshgrid(*[[np.nan, *range(8)]] * 3), axis=-1).reshape(-1, 3)  # every row
ROWS = GRID[RNG.integers(len(GRID), size=500)]
WHOLE = np.where(np.isnan(ROWS), 4, ROWS)
RULE = np.isin(ROWS[:, 0], [0, 3, 6]) + 1 * (ROWS[:, 1] > 4) * ~(ROWS[:, 2] > 2)
NOISY = np.where(RNG.random(500) < 0.15, 0, RULE)


def xgboost(kind=xgb.XGBClassifier, **options):
    return kind(**{"n_estimators": 4, "max_depth": 3, "n_jobs": 1} | options)


def lightgbm(kind=lgb.LGBMClassifier, **options):
    usual = {"n_estimators": 4, "num_leaves": 6, "learning_rate": 0.4, "n_jobs": 1, "verbose": -1}
    return kind(**usual | options)


MODELS = {
    "xgboost": xgboost(),
    "exact": xgboost(tree_method="exact", gamma=2),
    "a base score": xgboost(base_score=0.2),
    "xgboost's dart": xgboost(booster="dart", rate_drop=0.5),
    "xgboost's forest": xgboost(xgb.XGBRFClassifier),
    "rounds of forests": xgboost(num_parallel_tree=2, subsample=0.7),
    "a sentinel": xgboost(missing=3),
    "xgboost's categories": xgboost(feature_types=list("cqq"), enable_categorical=True),
    "lightgbm": lightgbm(),
    "lightgbm's dart": lightgbm(boosting_type="dart", drop_rate=0.5, skip_drop=0),
    "lightgbm's forest": lightgbm(boosting_type="rf", subsample=0.7, subsample_freq=1),
    "zero as missing": lightgbm(zero_as_missing=True),
    "missing as zero": lightgbm(use_missing=False),
    "lightgbm's categories": lightgbm(cat_column=[0], min_data_per_group=5, cat_smooth=1),
}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def classes_on(conversion, x):
    return np.array(evolith.predict(conversion.design, x, with_codes=False).classes)


def assert_same_margins(conversion, x, margins):
    """Stronger than the same classes: a wrong branch in any tree shows."""
    scores = np.array(evolith.predict(conversion.design, x, with_codes=False).scores, float)
    ours = np.diff(scores).ravel()
    theirs = (np.diff(margins) if margins.ndim == 2 else margins).ravel()
    assert ours * (ours @ theirs) / (ours @ ours) == pytest.approx(theirs, abs=1e-4)


def margins_of(model, x):
    is_xgboost = isinstance(model, xgb.XGBModel)
    return model.predict(x, **{"output_margin" if is_xgboost else "raw_score": True})


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", MODELS)
def test_every_row_of_whole_numbers_and_gaps_is_scored_alike(name, classes):
    shift = -3 * ("categories" not in name and classes == 3)  # puts zero amid the values
    x = (WHOLE if name == "a sentinel" else ROWS) + shift
    model = MODELS[name].fit(x, NOISY % classes)
    conversion = evolith.from_sklearn(model, x, missing=True, weight_bits=24)
    assert conversion.changed == 0 and conversion.design.scaling.word.bits == 8
    assert_same_margins(conversion, GRID + shift, margins_of(model, GRID + shift))
    assert np.array_equal(classes_on(conversion, GRID + shift), model.predict(GRID + shift))


@pytest.mark.parametrize("model", [xgboost(), lightgbm()], ids=["xgboost", "lightgbm"])
@pytest.mark.parametrize("offset", [0, -0.4, 2**24], ids=str)
def test_values_at_and_beside_a_threshold(model, offset):
    """XGBoost's thresholds are values of the data, rounded to single precision, and go right."""
    x = WHOLE * (1 if offset > 1 else 0.1) + offset
    model.fit(x, NOISY % 2)
    conversion = evolith.from_sklearn(model, x, weight_bits=24)
    assert_same_margins(conversion, x, margins_of(model, x))


def test_a_scaler_in_single_precision_moves_no_value_across_its_own_threshold():
    x = (WHOLE * [0.37, 1.1, 0.013] + [5, -40, 0.7]).astype(np.float32)
    model = make_pipeline(StandardScaler(), xgboost()).fit(x, NOISY)
    conversion = evolith.from_sklearn(model, x, weight_bits=24)
    assert_same_margins(conversion, x, model.predict(x, output_margin=True))


@pytest.mark.parametrize("classes", [2, 3])
def test_native_boosters_with_their_names(classes):
    y, names, labels = NOISY % classes, ["a", "b", "c"], ["z", "y", "x"][:classes]
    options = {"num_class": classes, "nthread": 1} if classes > 2 else {"nthread": 1}
    objective = "multi:softmax" if classes > 2 else "binary:logistic"
    one = xgb.train(options | {"objective": objective}, xgb.DMatrix(ROWS, y, feature_names=names))
    objective = "multiclassova" if classes > 2 else "binary"
    options |= {"objective": objective, "verbose": -1}
    other = lgb.train(options, lgb.Dataset(ROWS, y, feature_name=names), 5)
    for booster, margins in (
        (one, one.predict(xgb.DMatrix(GRID, feature_names=names), output_margin=True)),
        (other, other.predict(GRID, raw_score=True)),
    ):
        conversion = evolith.from_sklearn(booster, ROWS, labels=labels, weight_bits=24)
        assert conversion.design.labels == tuple(labels)
        assert_same_margins(conversion, pd.DataFrame(GRID[:, ::-1], columns=names[::-1]), margins)
        with pytest.raises(InputError, match="'c' where the model has 'a'"):
            evolith.from_sklearn(booster, pd.DataFrame(ROWS, columns=names[::-1]))


def test_early_stopping_ends_at_the_best_iteration():
    x, y, watched = ROWS[:200], NOISY[:200], [(ROWS[200:], NOISY[200:])]
    eager = {"n_estimators": 50, "learning_rate": 1}
    one = xgboost(**eager, early_stopping_rounds=3).fit(x, y, eval_set=watched, verbose=False)
    assert one.best_iteration + 1 < one.get_booster().num_boosted_rounds()
    other = lightgbm(**eager, early_stopping_round=3).fit(x, y, eval_set=watched)
    for model in (one, other):
        conversion = evolith.from_sklearn(model, x, weight_bits=24)
        assert_same_margins(conversion, GRID, margins_of(model, GRID))


def test_a_pipeline_keeps_the_wrappers_labels():
    y = np.array(["low", "high", "10"])[NOISY]
    model = make_pipeline(StandardScaler(), lightgbm()).fit(ROWS, y)
    design = evolith.from_sklearn(model, ROWS, weight_bits=24).design
    assert evolith.predict(design, GRID).labels == model.predict(GRID).tolist()


def test_gaps_reach_the_simulator_files_and_c(run, tmp_path):
    x, grid, y = ROWS * 0.5 - 1, GRID * 0.5 - 1, NOISY % 2
    model = xgboost().fit(x, y)
    design = evolith.from_sklearn(model, x, weight_bits=16).design
    assert evolith.verify(design, grid).passed

    evolith.save(design, "d.json")
    pd.DataFrame(np.c_[x, y]).to_csv("t.csv", header=False, index=False)
    np.savez("t.npz", X=x, y=y)
    for file in ("t.csv", "t.npz"):
        score = run("score", "d.json", file, "--json").json()
        assert score["accuracy"] == pytest.approx(model.score(x, y))

    evolith.export(design, tmp_path / "out", c=True)
    inputs = json.loads((tmp_path / "out/classifier_interface.json").read_text())["inputs"]
    fixed = np.ldexp(grid, [each["fixed_point"]["fraction_bits"] for each in inputs])
    (tmp_path / "out/main.c").write_text("""
#include <stdio.h>
#include "classifier_scaling.h"
#include "classifier.c"
int main(void) {
    double v[3];
    classifier_input_t x[3];
    while (fread(v, sizeof v, 1, stdin)) {
        for (int n = 0; n < 3; n++)
            x[n] = v[n] != v[n] ? CLASSIFIER_MISSING_CODE : classifier_code(n, (int32_t)v[n]);
        printf("%d\\n", classifier_classify(x));
    }
    return 0;
}
""")
    program = compiled(tmp_path / "out", "main.c")
    done = subprocess.run(program, input=fixed.tobytes(), capture_output=True, check=True)
    assert list(map(int, done.stdout.split())) == model.predict(grid).tolist()


def test_without_gaps_in_training_a_later_one_is_refused():
    design = evolith.from_sklearn(xgboost().fit(WHOLE, NOISY), WHOLE).design
    with pytest.raises(InputError, match="nan is not a usable number"):
        evolith.predict(design, GRID)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (xgboost(xgb.XGBRegressor), "not XGBRegressor"),
        (xgboost(booster="gblinear"), "gblinear"),
        (xgboost(multi_strategy="multi_output_tree"), "a vector in each leaf"),
        (lightgbm(lgb.LGBMRegressor), "not LGBMRegressor"),
        (lightgbm(linear_tree=True), "linear_tree"),
    ],
    ids=range(5),
)
def test_what_cannot_be_converted_is_refused(model, cause):
    with pytest.raises(InputError, match=cause):
        evolith.from_sklearn(model.fit(WHOLE, NOISY), WHOLE)


@pytest.mark.parametrize("make", [xgboost, lightgbm])
def test_bad_input_is_refused(make):
    with pytest.raises(InputError, match="not fitted"):
        evolith.from_sklearn(make(), WHOLE)
    frame = pd.DataFrame(WHOLE.astype(int), columns=list("abc")).astype({"a": "category"})
    model = make(**{"enable_categorical": True} if make is xgboost else {}).fit(frame, NOISY)
    with pytest.raises(InputError, match="'a' is a pandas category"):
        evolith.from_sklearn(model, frame)
    codes = frame.assign(a=frame["a"].cat.codes)
    assert np.array_equal(
        classes_on(evolith.from_sklearn(model, codes), codes), model.predict(frame)
    )
    with pytest.raises(InputError, match="2 columns, but the model takes 3"):
        evolith.from_sklearn(model, WHOLE[:, :2])
    with pytest.raises(InputError, match="3 different names"):
        evolith.from_sklearn(model, WHOLE, labels=["a", "b"])


def test_a_backslash_in_a_name_does_not_spoil_lightgbms_dump():
    table = pd.DataFrame(ROWS, columns=["in\\s", "out\\n", "c"])
    conversion = evolith.from_sklearn(lightgbm().fit(table, NOISY), table)
    assert conversion.changed == 0
    assert [column.name for column in conversion.design.scaling.columns] == list(table)
