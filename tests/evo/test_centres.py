from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer
from sklearn.svm import SVC

from evolith.evo.centres import centres_for, neighbourhoods
from evolith.evo.svm import Task, train_svm
from evolith.model.port import Word

WORD = Word(bits=12, signed=True)
RNG = np.random.default_rng(0)
SPREAD = RNG.integers(0, 200, (400, 6))
FLAGS = RNG.integers(0, 2, (300, 10))
TABLES = {
    "plain": (SPREAD, SPREAD[:, 0] > SPREAD[:, 1]),
    "tiny": (SPREAD[:4], [0, 0, 1, 1]),
    "a class of one": (SPREAD[:60], np.arange(60) == 7),
    "repeated rows": (SPREAD[:30].repeat(8, axis=0), np.arange(240) < 120),
    "near twins": (
        8 * SPREAD[:30].repeat(5, axis=0) + RNG.integers(0, 12, (150, 6)),
        np.arange(150) < 75,
    ),
    "flags": (FLAGS, FLAGS[:, 0] ^ FLAGS[:, 1]),
}


def trained(x, y, **options):
    return train_svm(Task(x=x, y=np.array(y, np.int64), classes=2, word=WORD, **options))


@pytest.mark.parametrize("budget", [8, 4096])
@pytest.mark.parametrize("table", TABLES)
def test_no_stored_vector_decodes_to_a_training_row(table, budget):
    x, y = TABLES[table]
    stage = trained(x, y, support_vectors=budget)
    assert cdist(stage.vectors, stage.operands(x), "chebyshev").min() > 2
    decoded = stage.vectors * 2.0 ** np.array(stage.operands.shifts) + stage.operands.offsets
    assert cdist(np.rint(decoded).clip(x.min(axis=0), x.max(axis=0)), x).min() > 0


@pytest.mark.parametrize("count", [4, 5, 9, 10, 53])
def test_groups_have_five_rows_or_more_and_share_none(count):
    groups = neighbourhoods(SPREAD[:count])
    members = [tuple(row) for group in groups for row in group]
    assert len(groups) == count // 5
    assert all(len(group) >= 5 for group in groups)
    assert len(set(members)) == len(members) == count * (count >= 5)


def test_a_repeated_row_counts_once_in_a_mean():
    rows = SPREAD[[0] * 50 + [1, 2, 3, 4]]
    centres = centres_for(rows, np.zeros(54, int), np.arange(54), WORD, 1, 0)
    assert centres.tolist() == [np.rint(SPREAD[:5].mean(axis=0)).tolist()]


def test_rows_that_fill_their_space_are_still_learnt():
    x = np.array(list(product([0, 1], repeat=3)) * 20)
    y = x[:, 0] ^ x[:, 1]
    stage = trained(x, y)
    assert np.array_equal(stage.run(x)[:, 0], y)
    assert cdist(stage.vectors, stage.operands(x)).min() > 0


def test_centres_cost_under_half_a_point_against_the_support_vectors():
    x, y = load_breast_cancer(return_X_y=True)
    x, losses = np.rint(x / x.max(axis=0) * 255).astype(np.int64), []
    for seed in range(10):
        seen, unseen = np.split(np.random.default_rng(seed).permutation(len(y)), [400])
        stage = trained(x[seen], y[seen])
        z = stage.operands(x)
        full = SVC(C=10, gamma=1 / z[seen].var(axis=0).sum()).fit(z[seen], y[seen])
        ours = np.mean(stage.run(x[unseen])[:, 0] == y[unseen])
        losses.append(full.score(z[unseen], y[unseen]) - ours)
    assert np.mean(losses) < 0.005
