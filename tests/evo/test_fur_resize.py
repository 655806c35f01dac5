from itertools import combinations, product

import numpy as np
import pytest

from evolith.evo.fur.paper import paper_toolbox
from evolith.evo.fur.problem import Ladders, Problem
from evolith.evo.fur.resize import SCHEMES, penalties, resized
from evolith.model.port import Word
from evolith.model.stages.fur import Fur
from tests.conformance.cases.fur import random_fur

WORD = Word(bits=4)
X = np.arange(16)[:, None]
Y = (X[:, 0] > 7).astype(np.int64)
# In each class: a row that errs twice, a perfect one, and one that errs four times.
ARRAY = Fur(
    inputs=1,
    word=WORD,
    categories=[
        [[(0, 9, False)], [(0, 7, False)], [(0, 11, False)]],
        [[(0, 9, True)], [(0, 7, True)], [(0, 3, True)]],
    ],
)


def constants(rows, scheme):
    fur = resized(ARRAY, rows, scheme, X, Y, np.random.default_rng(0))
    return [[unit.constant for (unit,) in own] for own in fur.categories]


def test_a_wrong_row_is_charged_for_every_wrong_row_of_its_class():
    # Class 0's rows err together on 8 and 9, and class 1's never do.
    assert penalties(ARRAY.fired(X), Y).tolist() == [[4, 0, 6], [2, 0, 4]]


def test_the_papers_schemes_remove_and_duplicate_by_penalty():
    assert constants(2, "worst") == [[9, 7], [9, 7]]
    assert constants(2, "best") == [[9, 11], [9, 3]]
    assert constants(5, "best") == [[9, 7, 11, 7, 7], [9, 7, 3, 7, 7]]
    assert constants(4, "worst") == [[9, 7, 11, 11], [9, 7, 3, 3]]


def test_the_random_scheme_adds_fresh_rows_and_removes_any():
    grown = constants(60, "random")[0]
    assert grown[:3] == [9, 7, 11] and len(set(grown)) > 12
    draws = (resized(ARRAY, 1, "random", X, Y, np.random.default_rng(n)) for n in range(20))
    assert {fur.categories[0][0] for fur in draws} == set(ARRAY.categories[0])


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_same_size_changes_nothing(scheme):
    assert resized(ARRAY, 3, scheme, X, Y, np.random.default_rng(0)) == ARRAY


@pytest.mark.parametrize("seed", range(4))
def test_the_joint_scheme_finds_what_an_exhaustive_search_does(seed):
    rng = np.random.default_rng(seed)
    fur = random_fur(3, 4, 2, 4, WORD, seed)
    x = fur.takes.random(200, rng)
    y = fur.run(x)[:, 0]

    def right(array):
        return np.sum(array.run(x)[:, 0] == y)

    choices = product(*(combinations(own, 2) for own in fur.categories))
    most = max(right(fur.replace(categories=choice)) for choice in choices)
    assert right(resized(fur, 2, "joint", x, y, rng)) == most
    assert np.array_equal(resized(fur, 9, "joint", x, y, rng).scores(x), fur.scores(x))


@pytest.mark.parametrize("word", [Word(bits=8), Word(bits=14, signed=True)])
def test_an_array_becomes_genes_without_loss(word):
    fur = random_fur(2, 6, 3, 5, word)
    ladders = Ladders.of(fur.takes.random(300, np.random.default_rng(0)), word, fur)
    assert ladders.stage(ladders.genes(fur)) == fur


def test_evolving_rise_by_rise_is_the_same_search():
    problem = Problem.of(X, Y, 2, Ladders.of(X, WORD))
    whole, stepped = (paper_toolbox(problem, 3, 2, seed=1) for _ in range(2))
    first, second = whole.individual().genes, stepped.individual().genes
    whole.evolve(first, 200)
    done, seen = 0, [stepped.evolve(second, 0)]
    while done < 200:
        done += stepped.improve(second, 200 - done)
        seen.append(stepped.evolve(second, 0))
    assert np.array_equal(first, second)
    assert len(seen) > 2 and np.all(np.diff(seen)[:-1] > 0)
