"""What keeps boosted trees working on a badly broken chip: centred codes, and backfitting."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.tree import DecisionTreeClassifier

import evolith
from evolith.evo.boost import adaptive, search
from evolith.evo.boost.centring import centring_shifts, shifted
from evolith.evo.boost.committee import Committee
from evolith.evo.boost.task import BoostTask, blank_array
from evolith.evo.chip import Chip
from evolith.model.device import DeviceOutputs
from evolith.model.port import Word
from tests.support import design_of

BYTE, SHARP = Word(bits=8), search.RECIPES[0]


def trained_task(x, y, trees, nodes, word=BYTE):
    blank = blank_array(x.shape[1], word, y.max() + 1, trees, nodes, 8)
    array = search.train(BoostTask(array=blank, x=x, y=y, seed=0), SHARP)
    return BoostTask(array=array, x=x, y=y, seed=0)


def test_a_fit_puts_each_columns_best_split_on_the_top_bit():
    x, y = load_breast_cancer(return_X_y=True)
    x = np.column_stack([x[:, [20, 23, 27]], np.rint(x[:, 21])])
    design = evolith.fit(evolith.Dataset.from_arrays(x, y), model="boost", trees=3, jobs=1)
    codes = design.scaling.codes(x)
    assert np.array_equal(codes[:, 3], x[:, 3])  # whole numbers still go in unchanged
    for column in range(3):
        stump = DecisionTreeClassifier(max_depth=1).fit(x[:, [column]], y)
        assert np.mean((codes[:, column] < 128) == stump.predict(x[:, [column]])) > 0.95
    assert np.mean(design.classify(codes) == y) > 0.94


@pytest.mark.parametrize("word", [BYTE, Word(bits=8, signed=True)])
def test_a_shift_stops_short_of_clipping_a_threshold_that_matters(word):
    x = np.arange(256)[:, None]
    y = np.digitize(x[:, 0], [60, 245]) % 2  # the best split is at 59, and wants a shift of 68
    task = trained_task(x + word.low, y, trees=4, nodes=1, word=word)
    (shift,) = shifts = centring_shifts(task, np.array([True]))
    assert shift == 254 - 244
    codes = (task.x + shift).clip(word.low, word.high)
    assert np.array_equal(shifted(task.array, shifts).run(codes)[:, 0], y)


class ScrambledChip:
    """Each comparator reads its threshold with some bits inverted, so no route works as asked."""

    def __init__(self, array, mask):
        self.array, self.mask, self.runs = array, mask, 0

    def program(self, configuration):
        array = self.array.configured(configuration)
        trees = [
            tree._replace(thresholds=tuple(own ^ self.mask for own in tree.thresholds))
            for tree in array.trees
        ]
        self.array = array.replace(trees=trees)

    def run(self, codes):
        self.runs += 1
        return DeviceOutputs(self.array.run(codes)[:, 0], self.array.votes(codes), codes[:, :0])


def adapted(task, mask):
    """The accuracy on such a chip, and the runs that it took."""
    device = ScrambledChip(task.array, mask)
    chip = Chip(device, design_of(task.array, form="programmable"))
    array = adaptive.adapt(chip, task, task.x, SHARP)
    device.program([register.value for register in array.registers()])
    return np.mean(device.run(task.x).classes == task.y), device.runs


def test_backfitting_finds_thresholds_that_boosting_cannot_and_rests_if_not_needed(monkeypatch):
    x = np.random.default_rng(0).integers(256, size=(400, 6))
    task = trained_task(x, ((x[:, :3] > (70, 150, 100)).sum(axis=1) >= 2) * 1, trees=3, nodes=1)
    sound, (accuracy, runs) = adapted(task, 0), adapted(task, 0b1010101)
    assert accuracy > 0.98
    assert adapted(task, 0b1010101) == (accuracy, runs)
    monkeypatch.setattr(adaptive, "_PASSES", 0)
    assert adapted(task, 0b1010101)[0] < 0.95
    assert adapted(task, 0) == sound


def test_a_swapped_committee_is_the_one_that_was_seated_so():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=300)
    task = trained_task(rng.integers(256, size=(300, 2)), y, trees=2, nodes=1)
    first, second, other = (y == np.array([[0], [1], [2]])) ^ (rng.random((3, 300)) < 0.2)
    swapped, seated = (Committee(task, np.ones(300), 2.0) for _ in range(2))
    tree = task.array.trees[0]
    for committee, votes in ((swapped, other), (seated, second)):
        committee.seat(0, tree, first)
        committee.seat(1, tree, votes)
    swapped.swap(1, tree, second)
    for _ in range(10):
        swapped.refit()
        seated.refit()
    assert swapped.loss() == pytest.approx(seated.loss())
    logits = swapped.weights.T @ np.where(swapped.votes, 1, -1)
    assert np.log(swapped.odds) == pytest.approx(logits)
