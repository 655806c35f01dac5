"""The pick, the front and the budget."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.data.inputs import training_data
from evolith.families.examples import Examples, Finalist, Merit
from evolith.families.family import Candidate
from evolith.families.fur import FurFamily
from evolith.families.references import BandsFamily
from evolith.families.settings import Race, Settings
from evolith.families.tally import TallyFamily
from evolith.flows.front import place_of
from evolith.search import budget, standings
from evolith.search.entrant import Entrant
from evolith.search.front import on_front, with_front
from tests.support import costing

RNG = np.random.default_rng(0)
X = RNG.integers(64, size=(300, 3))
DATA = evolith.Dataset.from_arrays(X, X[:, 0] + X[:, 1] > 60)


@pytest.fixture(scope="module")
def designs():
    return [evolith.fit(DATA, model="fur", rows=n, units=2, generations=300) for n in (1, 2, 3, 6)]


def candidates(designs, figures, favourite=None):
    return [
        Finalist(design, Merit(score, 0, "accuracy", 0.5, 0.55, "rows"), n == favourite, energy_pj)
        for n, (design, (energy_pj, score)) in enumerate(zip(designs, figures, strict=False))
    ]


@pytest.mark.parametrize(
    ("figures", "favourite", "front", "pick"),
    [
        ([(1, 0.7), (2, 0.9), (3, 0.8), (4, 0.95)], 2, [0, 1, 3], 1),
        ([(1, 0.9), (2, 0.9)], 1, [0], 0),
        ([(1, 0.5), (2, 0.54), (3, 0.8), (4, 0.81)], 2, [2, 3], 2),
        ([(1, 0.5), (2, 0.54), (3, 0.52)], None, [1], 1),
    ],
    ids=["dominated", "equalled", "chance", "all chance"],
)
def test_the_pick_is_on_a_front_that_beats_chance(designs, figures, favourite, front, pick):
    given = candidates(designs, figures, favourite)
    assert on_front(given) == [given[number] for number in front]
    design = with_front(given, DATA)
    assert design.stages == designs[pick].stages and place_of(design) == front.index(pick) + 1


def test_a_smaller_tally_displaces_the_pick_by_a_clear_lead_or_equal_decisions_only():
    def runner(size, wrong):
        right = np.ones(400)
        right[wrong] = 0
        return Entrant(
            Candidate(TallyFamily(), size=size), None, costing(size), right, np.ones(400)
        )

    large, weights = runner(64, slice(0, 80)), np.ones(400)
    lucky, same, better = (runner(32, slice(*ends)) for ends in ((20, 98), (0, 80), (0, 50)))
    options = Race(max_gates=64)
    assert standings.best_of([large, lucky], weights, options) is large
    assert standings._is_lucky(lucky, large, weights, options)
    assert not standings._is_lucky(same, large, weights, options)
    other = replace(lucky, candidate=Candidate(FurFamily()))
    assert standings._is_lucky(other, large, weights, options)
    assert not standings._is_lucky(
        other, large, weights, Race(max_gates=1000)
    )  # which it cannot fill
    assert standings.best_of([large, better], weights, options) is better


def test_a_wrong_estimate_neither_drops_a_design_nor_keeps_one(designs):
    costs = [evolith.energy(design, DATA).energy_pj for design in designs[::3]]
    small, large = candidates(designs[::3], [(4 * costs[0], 0.8), (costs[0] / 2, 0.9)])
    settings = Settings(max_energy_pj=np.mean(costs))
    (kept,) = budget.confirmed([small, replace(large, is_favourite=True)], DATA, settings)
    assert (kept.design.stages, kept.energy_pj) == (designs[0].stages, costs[0])


def test_a_clock_is_a_budget(run):
    np.savetxt("t.csv", np.column_stack([X, DATA.class_indices(["False", "True"])]), "%d", ",")
    fit = "fit", "t.csv", "-o", "d.json", "--rows", 2, "--generations", 100, "--jobs", 1
    missed = run(*fit, "--clock", "5GHz", "--max-energy", "1nJ")
    assert missed.status == 1 and "allows" in missed.err and not Path("d.json").exists()
    confirmed = run(*fit, "--clock", "12MHz", "--json").json()["confirmed"]
    cost = run("energy", "d.json", "t.csv", "--clock", "12MHz", "--json").json()
    assert confirmed.pop("power_nw") is None  # a table has no rate of its own
    assert confirmed == {name: cost[name] for name in confirmed} and confirmed["flip_flops"]


def test_an_edited_front_is_shown_or_refused(run, designs):
    design = with_front(candidates(designs, [(1, 0.7), (2, 0.9)]), DATA)
    fields = json.loads(design.to_json())
    front = fields["training"]["front"]
    for container in (front, front["points"][0]):
        for key, original in container.items():
            for container[key] in (None, 0, -1, 1e300, "$^$", [], [0.9, 0.1]):
                Path("d.json").write_text(json.dumps(fields))
                plot = ("--plot", "f.svg") * (container[key] in (None, 0, "$^$", [0.9, 0.1]))
                assert run("front", "d.json", *plot).status in (0, 2)
                assert run("front", "d.json", "--point", 1, "-o", "p.json").status in (0, 2)
            container[key] = original


def test_without_a_rate_the_race_still_has_bands(run):
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    waves = np.sin(np.outer(1 + y, np.arange(48)) + rng.uniform(0, 2 * np.pi, (120, 1)))
    np.savez("set.npz", X=(waves + rng.normal(0, 0.3, waves.shape))[:, None], y=y)
    fit = "fit", "set.npz", "-o", "d.json", "--jobs", 1, "--json", "--kernel", "linear"
    assert run(*fit, "--features", "bands", "--rate", "50Hz").json()["holdout"]["accuracy"] > 0.9
    assert evolith.load("d.json").framing.rate_hz == 50
    assert "--rate" in run(*fit, "--features", "dwt-pca", "--components", 2).err
    data = training_data("set.npz")[0]
    examples = Examples(data=data, y=y, classes=2, positive=1)
    design = BandsFamily.candidates(examples, Race())[1].train(examples).design()
    assert np.mean(design.classify(design.scaling.codes(data.x)) == y) > 0.9


def test_an_estimator_takes_a_rate():
    x, y = RNG.normal(size=(40, 1, 8)), np.arange(40) % 2
    model = evolith.CgpClassifier(rate_hz=16, budgets=1, restarts=2, generations=10).fit(x, y)
    assert model.design_.framing.rate_hz == 16
