import numpy as np
import pytest

import evolith
from evolith.families.examples import Examples
from evolith.families.family import Candidate
from evolith.families.settings import Race
from evolith.families.tally import TallyFamily
from evolith.search.choice import families_asked
from evolith.search.entrant import Entrant
from evolith.search.race import _candidates
from evolith.search.standings import best_of
from evolith.search.trials import race_splits
from tests.support import costing

RNG = np.random.default_rng(0)
X = RNG.integers(8, size=(150, 3))
Y = X[:, 0] + X[:, 1] > 7


def runner(energy_pj, wrong):
    right = np.ones(400)
    right[wrong] = 0
    return Entrant(Candidate(TallyFamily(), size=8), None, costing(energy_pj), right, np.ones(400))


def test_a_budget_is_kept_and_the_front_holds_the_pick(run):
    np.savetxt("t.csv", np.column_stack([X, Y]), fmt="%d", delimiter=",")
    result = run("fit", "t.csv", "-o", "d.json", "--max-gates", 14, "--jobs", 1, "--json").json()
    (pick,) = (point for point in result["front"] if point["chosen"])
    assert result["confirmed"]["gates"] == pick["gates"] <= 14
    assert run("energy", "d.json", "t.csv", "--json").json()["gates"] == pick["gates"]
    assert result["holdout"]["accuracy"] > 0.9
    assert all(point["confirmed"]["gates"] <= 14 for point in result["front"])
    saved = run("front", "d.json", "--point", 1, "-o", "small.json").out
    assert "Within the budget" in saved and "flip-flops" in saved


def test_a_budget_that_nothing_meets_is_an_error():
    with pytest.raises(evolith.CheckError, match="budget"):
        evolith.fit(X, Y, max_gates=2, form="programmable")


def test_under_a_budget_only_a_clear_lead_displaces_the_first_candidate():
    first, lucky, better = runner(3, range(20)), runner(2, range(10, 27)), runner(2, range(5))
    budget, weights = Race(max_gates=100), np.ones(400)
    assert best_of([first, lucky], weights, budget) is first
    assert best_of([first, lucky, better], weights, budget) is better


def test_without_a_budget_the_cheapest_that_is_about_as_accurate_wins():
    best, close, poor = runner(9, range(20)), runner(2, range(5, 26)), runner(1, range(40))
    assert best_of([best, close, poor], np.ones(400), Race()) is close


@pytest.mark.parametrize(
    ("features", "options", "recording", "model"),
    [
        (None, {"generations": 5, "rows": None}, False, "auto"),
        (None, {"rows": 3}, False, "fur"),
        (None, {"trees": 3}, False, "boost"),
        (None, {"paper": True}, False, "fur"),
        (None, {"paper": True}, True, "cgp"),
        ("bands", {"bands": 4}, True, "auto"),
        ("gp", {"genes": 4}, True, "svm"),
    ],
)
def test_options_can_name_the_model(features, options, recording, model):
    assert families_asked(options | {"features": features}, recording=recording)[0].name == model


def test_a_small_table_starts_no_workers(monkeypatch):
    monkeypatch.setattr("evolith.tools.parallel.Parallel", None)
    assert evolith.score(evolith.fit(X, Y, model="boost", jobs=2), X, Y).accuracy > 0.9


def test_many_classes_get_one_size_of_each_family_and_one_split():
    y = np.arange(400) % 20
    examples = Examples(
        data=evolith.Dataset.from_arrays(RNG.normal(size=(400, 3)), y), y=y, classes=20, positive=0
    )
    names = [each.classifier.name for each in _candidates(examples, Race())]
    assert sorted(names) == ["boost", "fur", "svm", "svm", "tally"]
    assert len(race_splits(examples, Race())) == 1
    assert len(race_splits(examples, Race(effort=3))) == 3
