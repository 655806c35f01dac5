import numpy as np
import pytest

from evolith.model.port import Port, Word
from evolith.model.scaling import Scaling, typical_range

BYTE = Word(bits=8)


def spanning(x, word=BYTE):
    x = x.repeat(5, axis=0)  # five people have each value, so that none is rounded
    return Scaling.spanning(x, "abc", word, x.min(axis=0), x.max(axis=0), np.arange(len(x)))


def test_integers_that_fit_pass_unchanged_and_others_span_the_word():
    x = np.array([[3, 0.5, 700], [17, 1.0, 700], [200, 1.5, 700]])
    assert spanning(x).codes(x).tolist() == [[3, 0, 0], [17, 128, 0], [200, 255, 0]]
    assert spanning(x, Word(bits=4, signed=True)).codes(x)[:, 1].tolist() == [-8, 0, 7]


def test_far_values_clip_and_are_counted():
    scaling = spanning(np.array([[0.1, 0.1, 0.1], [1.1, 1.1, 1.1]]))
    far = np.array([[-10, 1.1, 1e150]])
    assert (scaling.codes(far).tolist(), scaling.clipped(far)) == ([[0, 255, 255]], 2)


def test_the_range_skips_outliers_but_not_a_rare_class():
    x = np.random.default_rng(0).normal(size=(1000, 2))
    y = np.arange(1000) < 5
    x[y, 0], x[500, 1] = 9, 1e6
    _, high = typical_range(x, y)
    assert high[0] == 9
    assert high[1] < 3


@pytest.mark.parametrize("count", [1, 4])
def test_the_range_covers_a_class_of_under_five_without_telling_where_it_is(count):
    x, y = np.random.default_rng(0).normal(size=(1000, 2)), np.arange(1000) < count
    ends = []
    for value in (8, 9):
        x[y] = value, -value
        ends.append(np.array(typical_range(x, y)))
    assert np.array_equal(*ends)
    assert ends[0][1, 0] >= 9 and ends[0][0, 1] <= -9


def test_the_first_word_has_the_lowest_bits_and_last_the_highest():
    port = Port(words=[Word(bits=4, signed=True), Word(bits=8)], samples=2)
    assert port.to_hex(np.array([[[-1, 2], [0xAB, 0xCD]]])) == [["0abf", "1cd2"]]
