import numpy as np
import pytest

from evolith.model.port import Word
from evolith.model.quantity import Quantity
from evolith.model.stages.fur import Fur
from tests.conformance.cases.fur import random_fur

BYTE = Word(bits=8)


@pytest.mark.parametrize(("classes", "inputs", "bits"), [(2, 8, 960), (3, 21, 1680)])
def test_the_genotype_has_the_papers_length(classes, inputs, bits):
    registers = random_fur(classes, 10, 4, inputs, BYTE).registers()
    assert sum(register.bits for register in registers) == bits


def test_units_rows_and_the_vote():
    low, high = [(0, 10, False), (1, 5, True)], [(0, 10, True), (1, 255, False)]
    fur = Fur(inputs=2, word=BYTE, categories=[[low], [high], [high]])
    x = np.array([[10, 6], [10, 5], [11, 6]])
    assert fur.scores(x).tolist() == [[1, 0, 0], [0, 0, 0], [0, 1, 1]]
    assert fur.run(x)[:, 0].tolist() == [0, 0, 1]


def test_a_select_past_the_last_input_reads_zero():
    fur = Fur(inputs=3, word=BYTE, categories=[[[(3, 0, True)]], [[(3, 0, False)]]])
    assert fur.scores(np.full((1, 3), 200)).tolist() == [[0, 1]]


@pytest.mark.parametrize("signed", [False, True])
def test_simplified_rows_fire_on_the_same_inputs(signed):
    word = Word(bits=2, signed=signed)
    fur = random_fur(2, 60, 3, 3, word)
    x = np.stack(np.meshgrid(*[range(word.low, word.high + 1)] * 3), -1).reshape(-1, 3)
    for row, fired in zip(fur.categories[0], fur.fired(x)[:, 0].T, strict=True):
        needed = fur.conditions(row)
        holds = [(x[:, select] > constant) == greater for select, constant, greater in needed or []]
        assert np.array_equal(fired, np.all([np.full(len(x), needed is not None), *holds], axis=0))


def test_rules_are_in_the_users_units():
    fur = Fur(inputs=1, word=BYTE, categories=[[[(0, 255, True)]], [[(0, 99, True)]]])
    lines = fur.explain([Quantity(name="glucose", offset=1000, gain=2)], ["no", "yes"])
    assert lines[0] == "a vote for yes if glucose ≥ 1049.75"
