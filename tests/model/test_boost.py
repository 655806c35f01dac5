import numpy as np
import pytest
from amaranth.sim import Simulator
from pydantic import ValidationError

from evolith.hw.boost import TreeArray
from evolith.model.port import Word
from evolith.model.stages.boost import Boost, Tree

WORD = Word(bits=4, signed=True)
EXCLUSIVE_OR = Tree(thresholds=(0, 7, -3), selects=(0, 2), table="0110", weights=(5, -2))
PAST_THE_END = Tree(thresholds=(0, 0, 0), selects=(3, 1), table="0011", weights=(-1, 4))
ARRAY = Boost(inputs=3, word=WORD, weight_bits=4, trees=[EXCLUSIVE_OR, PAST_THE_END], biases=(1, 0))
X = np.array([[1, 0, -3], [1, 1, -2], [0, 1, -2], [-8, -8, -8]])


def test_scores_worked_out_by_hand():
    assert ARRAY.votes(X).tolist() == [[1, 0], [0, 1], [1, 1], [0, 0]]
    assert ARRAY.scores(X).tolist() == [[0, 7, -6], [0, -5, 6], [0, 5, 2], [0, -3, -2]]


def test_parts_also_run_in_amaranths_simulator():
    circuit, classes = TreeArray(ARRAY, "programmable"), []

    async def bench(context):
        for (beat,) in ARRAY.takes.to_hex(X):
            context.set(circuit.x, int(beat, 16))
            classes.append(context.get(circuit.y))

    simulator = Simulator(circuit)
    simulator.add_testbench(bench)
    simulator.run()
    assert classes == [1, 2, 1, 0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"table": "011"}, "a table of 4 bits"),
        ({"table": "01x0"}, "a table of 4 bits"),
        ({"weights": (8, 0)}, "weight 8 does not fit"),
        ({"selects": (0, 4)}, "select 4 does not fit"),
        ({"thresholds": (0, 0, -9)}, "threshold -9 does not fit"),
    ],
)
def test_a_tree_that_the_registers_cannot_hold_is_refused(change, cause):
    with pytest.raises(ValidationError, match=cause):
        ARRAY.replace(trees=[EXCLUSIVE_OR._replace(**change)])
