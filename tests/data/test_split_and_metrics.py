import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as reference

from evolith.data.dataset import Dataset
from evolith.data.metrics import measure
from evolith.data.split import hold_out
from evolith.errors import InputError

ROWS = np.arange(200.0)[:, None]


def test_a_split_keeps_each_class_in_proportion():
    y = np.arange(200) < 20
    split = hold_out(Dataset.from_arrays(ROWS, y), 0.25, seed=0)
    assert (len(split.test), y[split.test].sum()) == (50, 5)
    assert sorted([*split.train, *split.test]) == list(range(200))


def test_no_group_is_on_both_sides():
    groups = np.arange(200) // 20
    split = hold_out(Dataset.from_arrays(ROWS, groups % 3 == 0, groups), 0.25, seed=0)
    assert len(split.test)
    assert not set(groups[split.train]) & set(groups[split.test])


def test_a_split_that_would_lose_a_class_is_refused():
    groups = np.arange(200) // 20
    with pytest.raises(InputError, match="every class on both sides"):
        hold_out(Dataset.from_arrays(ROWS, groups == 0, groups), 0.25, seed=0)


def test_metrics_equal_scikit_learns():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    scores = rng.integers(4, size=(300, 2)) + np.eye(2, dtype=int)[y]
    predicted = scores.argmax(axis=1)
    ours = measure(y, predicted, scores, positive=0)
    assert ours.balanced_accuracy == pytest.approx(reference.balanced_accuracy_score(y, predicted))
    assert ours.auc == pytest.approx(reference.roc_auc_score(y, scores[:, 1] - scores[:, 0]))
    assert ours.sensitivity == pytest.approx(reference.recall_score(y, predicted, pos_label=0))
    assert ours.specificity == pytest.approx(reference.recall_score(y, predicted, pos_label=1))
    assert ours.confusion == reference.confusion_matrix(y, predicted).tolist()
    interval = binomtest(int((predicted == y).sum()), 300).proportion_ci(method="wilson")
    assert ours.accuracy_interval == pytest.approx(tuple(interval))


def test_what_one_class_cannot_tell_is_none():
    ours = measure(np.array([0, 0]), np.array([0, 1]), np.eye(2), positive=1)
    assert (ours.auc, ours.sensitivity, ours.specificity) == (None, None, 0.5)


def test_the_interval_covers_the_truth_although_subjects_differ():
    rng, y = np.random.default_rng(0), np.zeros(1200, int)
    data = Dataset.from_arrays(y[:, None], y, groups=np.arange(1200) // 100)
    covered = []
    for _ in range(300):
        predicted = 1 * (rng.random(1200) > rng.beta(8, 2, 12).repeat(100))
        intervals = (
            measure(y, predicted, np.eye(2)[predicted], 0, clusters).accuracy_interval
            for clusters in (data.clusters(), None)
        )
        covered.append([low < 0.8 < high for low, high in intervals])
    ours, as_if_independent = np.mean(covered, axis=0)
    assert 0.92 < ours < 0.98 and as_if_independent < 0.6


def test_windows_cluster_by_stretch_and_plain_rows_do_not():
    assert Dataset.from_arrays(np.zeros((20, 1))).clusters() is None
    assert np.bincount(Dataset.from_arrays(np.zeros((20, 1, 4))).clusters()).tolist() == [2] * 10
