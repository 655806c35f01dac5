import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeClassifier

import evolith
from evolith.evo.ranges import ordinary_windows

RNG = np.random.default_rng(1)
NORMAL, EVEN = RNG.normal(size=(2400, 3)), RNG.random((2400, 3))
SIGNED = RNG.standard_cauchy((2400, 3)) ** 3
TABLES = {
    "a low threshold": (np.exp(3 * NORMAL), NORMAL[:, 0] > -0.6),
    "a band": (np.exp(5 * NORMAL), np.abs(NORMAL[:, 1]) < 0.7),
    "both signs": (SIGNED, np.abs(SIGNED[:, 0]) < 0.5),
    "five decades": (10 ** (8 * EVEN), np.digitize(8 * EVEN[:, 2], [1.5, 3, 6.5])),
}
FAMILIES = {
    "tally": {"generations": 30},
    "fur": {"rows": 3, "generations": 1500},
    "boost": {"trees": 12},
}


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize("name", TABLES)
def test_heavy_tails_cost_under_two_points_against_a_tree(name, model):
    x, y = TABLES[name]
    ranks = rankdata(x, axis=0)  # scikit-learn cannot split values that are very close
    tree = DecisionTreeClassifier(max_depth=3).fit(ranks[:800], y[:800])
    design = evolith.fit(x[:800], y[:800], model=model, holdout=0, **FAMILIES[model])
    assert (
        evolith.score(design, x[800:], y[800:]).accuracy > tree.score(ranks[800:], y[800:]) - 0.02
    )


def test_bits_are_added_only_where_no_range_will_do_and_none_were_asked_for():
    def bits(name, **options):
        return evolith.fit(*TABLES[name], model="boost", trees=4, **options).scaling.word.bits

    assert bits("a band") == bits("five decades", input_bits=8) == 8 < bits("five decades")


def test_a_converted_tree_keeps_its_predictions():
    x, y = TABLES["five decades"]
    conversion = evolith.from_sklearn(DecisionTreeClassifier(max_depth=3).fit(x, y), x)
    assert conversion.changed <= 0.01 * len(y)


def rare(name, count, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, 4))
    if name == "the low end of a log-normal":
        return np.exp(3 * x), x[:, 0] < -2.5, x[:, 0] < -2.5
    if name == "both tails":
        return x, np.abs(x[:, 0]) > 2.75, np.abs(x[:, 0]) > 2.75
    spike = rng.random(count) < 0.005
    x[spike, 3] = rng.uniform(8, 9, spike.sum())
    return x, (x[:, 0] > 1.5) | spike, spike


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize("name", ["the low end of a log-normal", "both tails", "a spike"])
def test_a_rare_tail_is_found_without_false_alarms(name, model):
    (x, y, _), (new, truth, is_rare) = rare(name, 3000, 0), rare(name, 20_000, 1)
    design = evolith.fit(x, 1 * y, model=model, holdout=0, **FAMILIES[model])
    right = design.classify(design.scaling.codes(new)) == truth
    assert right.mean() > 0.99
    assert right[is_rare].mean() > 0.7


@pytest.mark.parametrize("gain", [30, 100])
def test_artefacts_set_no_range_and_no_shift(gain):
    rng, y = np.random.default_rng(0), np.arange(600) % 3 // 2
    x = rng.normal(size=(600, 2, 32))
    x[:, 0] += y[:, None] * 1.5 * np.sin(np.arange(32) * 1.2 + rng.uniform(0, 6, (600, 1)))
    spoilt = x * np.where(np.arange(600) % 31, 1, gain)[:, None, None]
    options = {"model": "svm", "kernel": "linear", "features": "bands", "rate_hz": 32, "holdout": 0}
    clean, design = (evolith.fit(each[:400], y[:400], **options) for each in (x, spoilt))
    gains = ([column.gain for column in each.scaling.columns] for each in (clean, design))
    assert next(gains) == pytest.approx(next(gains), rel=0.1)
    clean_score, score = (evolith.score(each, x[400:], y[400:]) for each in (clean, design))
    assert score.accuracy >= clean_score.accuracy - 0.02


def test_a_loud_class_is_no_artefact():
    x, y = np.random.default_rng(0).normal(size=(400, 1, 32)), 1 * (np.arange(400) < 12)
    x[:12] *= 50
    assert ordinary_windows(x, y).all()
