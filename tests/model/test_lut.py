import numpy as np
import pytest
from pydantic import ValidationError

from evolith.model.port import Word
from evolith.model.quantity import Quantity
from evolith.model.scaling import Column
from evolith.model.stages import lut
from evolith.model.stages.lut import InputBit, Lut, LutNetwork, VoteCounter
from tests.conformance.cases.lut import random_network

ONE_OF_TWO = LutNetwork(
    inputs=2,
    word=Word(bits=4),
    bits=[InputBit(0, "bit", 3), InputBit(1, "above", 5), InputBit(1, "bit", 1)],
    luts=[Lut((0, 1), "0110"), Lut((2, 3), "0010")],
    counters=[VoteCounter((), 1), VoteCounter((3, 4))],
)


def test_it_scores_as_its_tables_say(monkeypatch):
    monkeypatch.setattr(lut, "ROWS_AT_ONCE", 24)
    x = np.indices((16, 16)).reshape(2, -1).T[3:]
    differ = (x[:, 0] >= 8) != (x[:, 1] > 5)
    second = 1 * differ + (differ & (x[:, 1] % 4 < 2))
    assert ONE_OF_TWO.scores(x).tolist() == [[1, score] for score in second]
    assert ONE_OF_TWO.scores(x[:0]).shape == (0, 2)


@pytest.mark.parametrize(("offset", "signed"), [(0, False), (-1, False), (3, True), (8, True)])
def test_the_lowest_bit_of_an_integer_is_its_parity(offset, signed):
    bit, word = InputBit(0, "bit", 0), Word(bits=4, signed=signed)
    words = bit.in_words(Column(name="flag", offset=offset), word)
    is_set_by_1 = bit.of(np.array([[1 - offset]]), word)[0]
    assert words == f"flag is {'odd, such as 1' if is_set_by_1 else 'even, such as 0'}"


def test_it_explains_itself_in_the_users_units():
    columns = [Quantity(name="age", gain=0.5), Quantity(name="mass")]
    assert ONE_OF_TWO.explain(columns, ["well", "ill"])[1:-1] == [
        "well scores 1",
        "ill scores 0, plus 1 for each of t0, t1",
        "the highest score wins; ties go in the order well, ill",
        "b0 is 1 if age ≥ 15",
        "b1 is 1 if mass ≥ 5.5",
        "b2 is 1 if mass is an odd number of whole steps of 2 above -0.5 (its bit 1)",
        "t0 looks up (b0, b1) in 0110",
        "t1 looks up (b2, t0) in 0010",
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bits": [(2, "bit", 0)] * 3}, "net 0 needs a column from 0 to 1"),
        ({"bits": [(0, "bit", 4)] * 3}, "a value from 0 to 3"),
        ({"bits": [(0, "above", 15)] * 3}, "a value from 0 to 14"),
        ({"luts": [((0, 3), "0110")] * 2}, "net 3 must read 1 to 6 earlier nets"),
        ({"luts": [((0,) * 7, "0" * 128)] * 2}, "must read 1 to 6"),
        ({"luts": [((0, 1), "011")] * 2}, "needs 4 entries"),
        ({"luts": [((0, 1), "0120")] * 2}, "each 0 or 1"),
        ({"counters": [((), 0), ((2,), 0)]}, "which are the nets 3 to 4"),
        ({"counters": [((), 4), ((3,), 0)]}, "class 0 must start at 0 to 3"),
        ({"counters": [((), 0), ((), 0)]}, "some class must count a table"),
    ],
)
def test_bad_data_is_refused_with_its_limit(change, message):
    with pytest.raises(ValidationError, match=message):
        ONE_OF_TWO.replace(**change)


def test_its_starts_take_a_threshold_as_far_as_they_reach():
    x = ONE_OF_TWO.takes.random(50, np.random.default_rng(0))
    for by in range(-4, 3):
        assert np.array_equal(ONE_OF_TWO.raised(by).margins(x), ONE_OF_TWO.margins(x) - by)
    assert ONE_OF_TWO.raised(3) is ONE_OF_TWO.raised(-5) is None


def test_any_register_values_make_a_network_that_holds_them():
    network, rng = random_network([2, 3], 6, Word(bits=4)), np.random.default_rng(0)
    values = [int(rng.integers(1 << register.bits)) for register in network.registers()]
    assert [register.value for register in network.configured(values).registers()] == values
