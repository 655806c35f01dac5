import threading
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from evolith.data.dataset import Dataset
from evolith.data.split import validation_splits
from evolith.errors import InputError
from evolith.evo.reduced_set import most_useful
from evolith.evo.svm import Task, train_svm, tune_svm
from evolith.families.examples import Examples
from evolith.families.svm import SvmFamily
from evolith.hw.verilog import emit
from evolith.model.port import Word
from evolith.tools import interrupt
from tests.support import design_of

WORD = Word(bits=12, signed=True)


def moons(count, seed, **options):
    x, y = make_moons(count, noise=0.15, random_state=seed)
    return Task(x=np.rint(x * 400).astype(np.int64), y=y, classes=2, word=WORD, **options)


def accuracy(stage, task):
    return np.mean(stage.run(task.x)[:, 0] == task.y)


@pytest.mark.parametrize(
    ("kernel", "theirs"), [("poly", {"degree": 2, "coef0": 1}), ("rbf", {}), ("linear", {})]
)
def test_integer_scores_follow_scikit_learns(kernel, theirs):
    train, test = moons(400, 0, kernel=kernel, penalty=1), moons(400, 1)
    stage = train_svm(train)
    seen, unseen = (stage.operands(task.x) / 32 for task in (train, test))
    exact = SVC(kernel=kernel, gamma=1 / seen.var(axis=0).sum(), **theirs).fit(seen, train.y)
    agreement = np.corrcoef(stage.scores(test.x)[:, 1], exact.decision_function(unseen))[0, 1]
    assert agreement > (0.999 if kernel == "poly" else 0.98)  # the others square the hinge
    assert np.mean(stage.run(test.x)[:, 0] == exact.predict(unseen)) > 0.97


def test_a_budget_is_kept_and_costs_little():
    stage = train_svm(moons(400, 0, support_vectors=8))
    assert len(stage.vectors) == 8
    assert accuracy(stage, moons(400, 1)) > 0.97


def test_the_kernel_table_is_within_a_hundredth_of_the_exponential():
    task = moons(200, 0, support_vectors=8)
    stage = train_svm(task)
    operands = stage.operands(task.x)
    exact = rbf_kernel(operands, stage.vectors, gamma=1 / operands.var(axis=0).sum())
    assert np.abs(stage.similarities(operands) / 255 - exact).max() < 0.01


def test_the_reduced_set_finds_the_columns_that_made_the_target():
    columns = np.random.default_rng(0).integers(0, 256, (100, 30))
    assert most_useful(columns, columns[:, [4, 9, 20]] @ [[3.0], [-2], [1]], 3) == [4, 9, 20]


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_columns_of_any_scale_and_three_classes(kernel):
    x, y = load_wine(return_X_y=True)
    wide = np.column_stack([np.rint(x * 100), np.full(len(x), 7)]).astype(np.int64)
    task = Task(x=wide, y=y, classes=3, word=Word(bits=18), kernel=kernel)
    stage = train_svm(task.subset(np.arange(0, len(y), 2)))
    assert accuracy(stage, task.subset(np.arange(1, len(y), 2))) > 0.93


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_features_that_say_nothing_give_the_commoner_class(kernel):
    y = np.arange(30) % 3 > 0
    task = Task(x=np.full((30, 2), 5), y=1 * y, classes=2, word=WORD, kernel=kernel)
    stage = train_svm(task)
    assert stage.run(task.x).all()
    assert emit(design_of(stage)).latency == stage.steps + 2  # no zero weight breaks the circuit


def test_tuning_picks_the_best_validated_penalty_whatever_the_jobs():
    task = moons(200, 0, support_vectors=8)
    splits = validation_splits(Dataset.from_arrays(task.x, task.y), 2, 0)
    tuned = tune_svm(task, splits)
    assert tuned.curve[tuned.chosen - 1].validation == max(p.validation for p in tuned.curve)
    assert tuned.stage == train_svm(replace(task, penalty=tuned.penalty))
    assert tune_svm(task, splits, jobs=2) == tuned


def test_the_matrix_form_refuses_too_many_inputs():
    task = Task(x=np.eye(200, dtype=int), y=np.arange(200) % 2, classes=2, word=WORD, kernel="poly")
    with pytest.raises(InputError, match="up to 128 inputs, not 200"):
        train_svm(task)


@pytest.mark.parametrize("kernel", ["poly", "rbf"])
def test_ctrl_c_does_not_wait_for_the_solver(kernel, monkeypatch):
    pressed, released, sizes, solve = threading.Event(), threading.Event(), [], SVC.fit

    def endless_at_first(machine, x, *rest, **weights):
        sizes.append(len(x))
        if not pressed.is_set():
            pressed.set()
            return released.wait()
        return solve(machine, x, *rest, **weights)

    monkeypatch.setattr(SVC, "fit", endless_at_first)
    monkeypatch.setattr(interrupt, "requested", pressed.is_set)
    task = moons(2000, 0, kernel=kernel)
    tuned = tune_svm(task, validation_splits(Dataset.from_arrays(task.x, task.y), 3, 0))
    released.set()
    assert sizes[0] == 1600 and len(sizes) == 3 and max(sizes[1:]) <= 502
    assert len(tuned.curve) == 1 and accuracy(tuned.stage, moons(400, 1)) > 0.8


def test_a_part_of_a_task_is_scored_with_the_weights_of_the_whole():
    y = 1 * (np.arange(400) < 40)
    task = Task(x=np.zeros((400, 1), int), y=y, classes=2, word=WORD, kernel="linear")
    one_of_each = task.subset(np.array([0, 399]))  # the stage says 0, and a 1 weighs 4.5
    assert one_of_each.score(train_svm(task)) == pytest.approx(1 / 5.5)


@pytest.mark.parametrize(
    ("objective", "name", "trivial"),
    [
        (None, "weighted accuracy", 2 / 3),
        ("accuracy", "accuracy", 0.9),
        ("balanced", "balanced accuracy", 0.5),
    ],
)
def test_the_curve_is_named_for_what_it_plots(objective, name, trivial):
    y = 1 * (np.arange(400) < 40)
    data = Dataset.from_arrays(np.zeros((400, 1)), y)
    examples = Examples(data=data, y=y, classes=2, positive=1, objective=objective)
    learning = SvmFamily(kernel="linear", penalty=1).train(examples).learning
    assert (learning.measure, learning.curve[0].training) == (name, pytest.approx(trivial))
