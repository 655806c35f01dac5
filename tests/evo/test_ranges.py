import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeClassifier

import evolith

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
