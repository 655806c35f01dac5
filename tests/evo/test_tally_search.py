import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_wine

import evolith
from evolith.evo.tally.search import search
from evolith.evo.tally.teacher import DistillationSet, Teacher
from evolith.flows.energy import count_gates
from evolith.hw.verilog import emit
from evolith.model.port import Port, Word
from evolith.model.quantity import Quantity
from evolith.model.stages.fur import Unit
from evolith.model.stages.tally import Rule
from tests.support import design_of


@pytest.mark.parametrize("word", [Word(bits=4), Word(bits=11, signed=True)], ids=str)
def test_it_recovers_a_tally_that_it_can_express(word):
    x = Port(words=[word] * 6).random(3000, np.random.default_rng(0))
    top = x - word.low >> word.bits - 3
    score = top[:, 1] - top[:, 4] + 4 * ((top[:, 2] > 3) & (top[:, 5] < 2)) - 0.5
    chances = softmax(np.column_stack([0 * score, 0.5 * score]), axis=1)
    front = search(DistillationSet(x, chances), word, 44, sweeps=100, seed=0)
    assert np.mean(front[-1].stage.run(x)[:, 0] == (score > 0)) > 0.99
    assert [found.loss for found in front] == sorted({found.loss for found in front}, reverse=True)


def test_it_finds_a_rule_with_alternatives():
    word = Word(bits=3)
    x = Port(words=[word] * 6).random(3000, np.random.default_rng(0))
    holds = ((x[:, 0] > 3) | (x[:, 1] <= 3)) & ((x[:, 2] > 3) | (x[:, 3] > 3)) & (x[:, 4] > 1)
    distilled = DistillationSet(x, np.where(np.column_stack([~holds, holds]), 0.95, 0.05))
    stage = search(distilled, word, 5, sweeps=100, seed=0)[-1].stage
    assert np.array_equal(stage.run(x)[:, 0], holds)
    assert any(len(clause) > 1 for rule in stage.cards[1].rules for clause in rule.clauses)


def test_a_rule_in_words_brackets_its_alternatives():
    a, b, c = Unit(0, 3, True), Unit(1, 0, False), Unit(2, 5, True)
    columns = [Quantity(name=name) for name in "abc"]
    assert Rule(((a, b), (c,)), 1).in_words(columns) == "(a ≥ 3.5 or b < 0.5) and c ≥ 5.5"
    assert Rule(((a, b),), 1).in_words(columns) == "a ≥ 3.5 or b < 0.5"


def test_its_count_of_gates_is_near_that_of_synthesis():
    x, y = load_wine(return_X_y=True)
    word = Word(bits=4)
    codes = np.rint((x - x.min(axis=0)) / np.ptp(x, axis=0) * 15).astype(int)
    found = search(
        Teacher(codes, y, np.ones(3), word, 0).distillation_set(12_000),
        word,
        120,
        sweeps=20,
        seed=0,
    )[-1]
    assert count_gates(emit(design_of(found.stage))) == pytest.approx(found.gates, rel=0.2)


def test_a_budget_is_kept_and_well_used(cancer_table):
    design = evolith.fit(cancer_table, model="tally", max_gates=40, generations=60)
    assert 30 <= count_gates(emit(design)) <= 40
    assert evolith.score(design, cancer_table).accuracy > 0.92


def test_small_whole_numbers_go_in_unchanged_in_a_narrow_word():
    x = np.random.default_rng(0).integers(6, size=(60, 2))
    design = evolith.fit(x, x[:, 0] > 2, model="tally", size=8, generations=10)
    assert design.scaling.word == Word(bits=3)
    assert np.array_equal(design.scaling.codes(x), x)
    assert np.array_equal(design.classify(x), x[:, 0] > 2)


@pytest.mark.parametrize("sizes", [(30, 30), (31, 29), (29, 31), (20, 21, 19)])
def test_constant_columns_give_a_constant_class(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    x = np.ones((len(y), 3), int)
    design = evolith.fit(x, y, model="tally", generations=20, holdout=0)
    assert sizes[design.classify(x)[0]] == max(sizes)
