import numpy as np
import pytest
from sklearn.datasets import load_digits

import evolith
from evolith.data.dataset import Dataset
from evolith.errors import BudgetError, InputError
from evolith.evo.lut import search
from evolith.families.examples import Examples
from evolith.families.lut import LutFamily
from evolith.families.settings import Race
from evolith.families.training import lut
from evolith.families.training.lut_size import planned
from evolith.search.fit import Interrupted
from evolith.tools import interrupt

X, Y = load_digits(return_X_y=True)
QUICK = {"model": "lut", "tables": 60, "generations": 20}


def examples_of(rows, columns, classes):
    y = np.arange(rows) % classes
    data = Dataset.from_arrays(np.zeros((rows, columns), np.uint8), y)
    return Examples(data=data, y=y, classes=classes, positive=0)


def test_it_fills_a_budget_that_synthesis_confirms():
    design = evolith.fit(X, Y, model="lut", max_luts=130, noise=0.5, generations=30)
    assert 115 <= design.training.confirmed.luts <= 130
    assert evolith.score(design, X, Y).accuracy > 0.88


def test_a_network_that_is_only_a_wire_fits_any_budget():
    x = np.random.default_rng(0).integers(256, size=(200, 1))
    design = evolith.fit(x, x[:, 0] // 128, model="lut", max_luts=1, noise=0, generations=5)
    assert evolith.score(design, x, x[:, 0] // 128).accuracy == 1


def test_images_of_any_scale_share_one_and_the_pipeline_is_kept():
    design = evolith.fit(X / 16 - 0.5, Y, image="8x8", pipeline=2, noise=0, **QUICK)
    assert len({(column.offset, column.gain) for column in design.scaling.columns}) == 1
    assert design.classifier.pipeline == 2 and len(design.classifier.luts) <= 60
    assert evolith.score(design, X / 16 - 0.5, Y).accuracy > 0.85


def test_two_classes_with_a_heavy_tail_a_flag_and_a_rare_class():
    rng = np.random.default_rng(0)
    x = np.column_stack(
        [rng.lognormal(0, 3, 2000), rng.random(2000) < 0.3, rng.random(2000) * 1e-9]
    )
    y = (x[:, 0] > 5) & (x[:, 1] > 0) & (x[:, 2] > 3e-10)
    design = evolith.fit(x, y, **QUICK | {"tables": 8, "noise": 0.02, "objective": "balanced"})
    assert evolith.score(design, x, y).balanced_accuracy > 0.95
    assert not design.classifier.counters[0].voters


def test_held_out_and_validation_rows_never_feed_the_augmentation(monkeypatch):
    monkeypatch.setattr(lut, "_PILOT_SWEEPS", 1)
    monkeypatch.setattr(lut, "_PILOT_EXAMPLES", 512)
    fed, real = [], search.supply_of
    monkeypatch.setattr(search, "supply_of", lambda x, *a: fed.append(x[:, 0]) or real(x, *a))
    scored, scores = [], search.LutNetwork.scores
    monkeypatch.setattr(
        search.LutNetwork, "scores", lambda n, x: scored.append((len(fed), x[:, 0])) or scores(n, x)
    )
    names = np.random.default_rng(0).permutation(240)  # each row's own number
    x, y = np.column_stack([names, X[:240, 20:23]]), Y[:240] % 2
    design = evolith.fit(x, y, model="lut", tables=4, generations=5)
    *pilots, final = map(set, fed)
    assert len(final) == 240 - len(design.training.held_out) == 180
    validated = [(pilots[n - 1], set(rows)) for n, rows in scored if n <= len(pilots)]
    assert validated and all(own | rows == final and not own & rows for own, rows in validated)


def test_ctrl_c_leaves_a_network_without_its_hidden_tables_votes(monkeypatch, hearing_ctrl_c):
    def press_and_sweep(*arguments, sweep=search.sweep):
        interrupt.flag.get().touch()
        sweep(*arguments)

    monkeypatch.setattr(search, "sweep", press_and_sweep)
    with pytest.raises(Interrupted) as stop:
        evolith.fit(X, Y, **QUICK | {"generations": 10**6, "noise": 0.3})
    assert evolith.score(stop.value.design, X, Y).accuracy > 0.6


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"image": "28x28"}, InputError, "28x28 is 784 pixels, but .* has 64 columns"),
        ({"image": "64"}, InputError, "'64' is not a height and width"),
        ({"image": (1, 64)}, InputError, "'1x64' is not a height and width"),
        ({"image": "8x8", "max_luts": 15}, BudgetError, r"15 is too few for 10 classes.* 2\d$"),
        ({"tables": 9}, BudgetError, "10 classes need 10, not 9"),
        ({"tables": 10**5}, InputError, "--tables: .* 8000"),
    ],
)
def test_refusals_give_the_numbers(options, error, message):
    with pytest.raises(error, match=message):
        evolith.fit(X, Y, **options)


@pytest.mark.parametrize("classes", [2, 10])
@pytest.mark.parametrize(("limit", "width"), [("max_luts", 6), ("max_gates", 3)])
def test_a_plan_spends_its_budget_on_tables_of_a_width_to_suit(classes, limit, width):
    plan = planned(examples_of(100, 1, classes), LutFamily(**{limit: 45 * classes}))
    assert plan.width == width and plan.cost == pytest.approx(45 * classes)


def test_it_enters_the_race_only_with_a_chance_and_alone_at_the_size_of_mnist():
    def entries(*shape, **budget):
        return [c.is_unrivalled for c in LutFamily.candidates(examples_of(*shape), Race(**budget))]

    assert entries(500, 30, 2, max_gates=40) == entries(7000, 16, 10, max_luts=15) == []
    assert entries(7000, 16, 10, max_luts=400) == [False]
    assert entries(20_000, 200, 10, max_luts=400) == [True]


@pytest.mark.parametrize(("tables", "labels"), [(1, Y == 0), (3, Y == 8), (4, np.minimum(Y, 2))])
def test_a_tiny_network_can_give_its_rare_classes(tables, labels):
    design = evolith.fit(X, labels, model="lut", tables=tables, generations=20, noise=0.25)
    assert evolith.score(design, X, labels).balanced_accuracy > 0.7
