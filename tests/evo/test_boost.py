from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.ensemble import AdaBoostClassifier

import evolith
from evolith.evo.boost import search
from evolith.evo.boost.committee import Committee
from evolith.evo.boost.low_memory import CANDIDATES, guarded_error, ranked_columns, thinned
from evolith.evo.boost.paper import LARGEST_ALPHA, adaboost, sample_weights
from evolith.evo.boost.task import BoostTask, blank_array
from evolith.evo.boost.trees import Residual
from evolith.model.port import Word


def task_of(x, y, trees, nodes, word=None, weight_bits=8):
    shape = x.shape[1], word or Word(bits=8), y.max() + 1, trees, nodes, weight_bits
    return BoostTask(array=blank_array(*shape), x=x, y=y, seed=0)


@pytest.fixture(scope="module")
def cancer():
    x, y = load_breast_cancer(return_X_y=True)
    return np.rint(255 * (x - x.min(0)) / np.ptp(x, axis=0)).astype(np.int64), y


def test_the_published_trainer_repeats_scikit_learns_adaboost(cancer):
    ours = adaboost(task_of(*cancer, trees=8, nodes=1, weight_bits=16))
    theirs = AdaBoostClassifier(n_estimators=8, random_state=0).fit(*cancer)
    alphas = [tree.weights[0] * LARGEST_ALPHA / ours.weight_word.high for tree in ours.trees]
    assert alphas == pytest.approx(theirs.estimator_weights_ / 2, abs=2e-3)
    assert np.array_equal(ours.run(cancer[0])[:, 0], theirs.predict(cancer[0]))


def test_inverted_trees_get_the_opposite_weights(cancer):
    task = task_of(*cancer, trees=5, nodes=3)
    inverted = adaboost(task, lambda slot, tree: ~tree.votes(task.x))
    assert [-t.weights[0] for t in inverted.trees] == [t.weights[0] for t in adaboost(task).trees]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["perfect", "perfectly wrong", "constant"])
def test_degenerate_trees_do_not_break_the_arithmetic(cancer, kind):
    task, truth = task_of(*cancer, trees=300, nodes=1), cancer[1] == 1
    votes = {"perfect": truth, "perfectly wrong": ~truth, "constant": truth & False}[kind]
    committee = Committee(task, np.ones(len(truth)), 2.0)
    for slot in range(20):
        committee.seat(slot, task.blank.trees[0], votes)
    for array in (adaboost(task, lambda slot, tree: votes), committee.stage()):
        classes = array.tally(np.tile(votes[:, None], 300)).argmax(axis=1)
        assert np.mean(classes == truth) == (truth.mean() if kind == "constant" else 1)


def test_three_classes_on_wide_signed_words():
    x, y = load_wine(return_X_y=True)
    x = np.rint((x - x.mean(0)) / x.std(0) * 2**36).astype(np.int64)
    task = task_of(x, y, trees=9, nodes=2, word=Word(bits=40, signed=True))
    taught = replace(task, x=x[::2], y=y[::2])
    for array in (adaboost(taught), search.train(taught, search.RECIPES[1])):
        assert np.mean(array.run(x[1::2])[:, 0] == y[1::2]) > 0.85


def test_columns_rank_by_use(cancer):
    array = task_of(*cancer, trees=1, nodes=2).blank
    trees = [array.trees[0]._replace(selects=s, weights=(1,)) for s in [(7, 3), (7, 9), (9, 7)]]
    assert ranked_columns(array.replace(trees=trees))[:3] == [7, 9, 3]


def test_a_fit_is_accurate_programmable_and_repeatable(cancer_table):
    design = evolith.fit(cancer_table, model="boost", trees=8)
    assert design.form == "programmable"
    assert evolith.score(design, cancer_table).accuracy > 0.92
    assert design == evolith.fit(cancer_table, model="boost", trees=8)


def test_a_thinned_batch_keeps_every_examples_weight_on_average():
    rng = np.random.default_rng(0)
    pull = rng.normal(size=2 * CANDIDATES) ** 3
    pull[0] = 0
    draws = 20_000
    drawn, batch = thinned(Residual(np.tile(pull, draws), np.tile(abs(pull), draws)), rng)
    assert (drawn // CANDIDATES == np.arange(2 * draws)).all()
    means = np.bincount(drawn % len(pull), batch.pull, len(pull)) / draws
    assert means[0] == 0
    assert means == pytest.approx(pull, abs=0.01 * abs(pull).sum())


def test_one_heavy_example_cannot_make_a_useless_tree_look_perfect():
    mass = np.array([1000.0, 1, 1, 1, 1])
    votes = np.array([True, True, False, True, False])
    assert guarded_error(Residual(mass, mass), votes) == pytest.approx(1002 / 3004)


def test_a_capped_weight_stops_at_a_ties(cancer):
    array = task_of(*cancer, trees=1, nodes=1).blank
    scores, y = np.array([[0, -127], [0, 0], [0, 127]]), np.ones(3, np.int64)
    mass = sample_weights(array, scores, y, np.ones(3), 1, capped=True).mass
    assert mass == pytest.approx([1, 1, np.exp(-LARGEST_ALPHA)])


def test_a_large_array_is_refitted_seldom_and_ends_as_well_fitted(monkeypatch):
    x, y = load_digits(return_X_y=True)
    task = task_of(x[:400].astype(np.int64), y[:400], trees=60, nodes=2, word=Word(bits=5))
    refits, refit = [], Committee.refit
    monkeypatch.setattr(Committee, "refit", lambda self: refits.append(refit(self)))
    *_, seldom = search.rounds(task, search.RECIPES[0])
    assert len(refits) < 20
    monkeypatch.setattr("evolith.evo.boost.committee._FEW_WEIGHTS", np.inf)
    *_, always = search.rounds(task, search.RECIPES[0])
    assert seldom.loss() < 1.05 * always.loss()
