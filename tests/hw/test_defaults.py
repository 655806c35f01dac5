"""A stage that has nothing but its graph."""

from typing import Literal

import numpy as np
import pytest

import evolith
from evolith.boards.c.source import CSource
from evolith.errors import InputError
from evolith.hw.circuits import circuit_of
from evolith.model.port import Port, Word
from evolith.model.stage import Register, Stage
from tests.c_programs import check_on_host
from tests.conformance.cases.fur import random_fur
from tests.support import design_of, icarus

WORD, WIDE = Word(bits=4, signed=True), Word(bits=7, signed=True)
VOTE = random_fur(3, 3, 2, 2, WIDE, seed=1)


class Spread(Stage):
    """It gives wider words than its graph needs."""

    kind: Literal["spread"] = "spread"
    inputs: Port = Port(words=(WORD,) * 2)
    clocks: int = 0
    settings: tuple[Register, ...] = ()

    @property
    def takes(self):
        return self.inputs

    @property
    def gives(self):
        return Port(words=(WIDE,) * 2)

    def lower(self, builder, inputs):
        return [builder.apply("sub", *inputs[:2]), builder.weighted(inputs[:2], [5, -3])]

    def latency(self, form):
        return self.clocks

    def registers(self):
        return list(self.settings)

    def summary(self):
        return "spread"


def test_the_model_is_the_graph():
    assert Spread().run(np.array([[7, -8], [1, 2]])).tolist() == [[15, 59], [-1, -1]]


@pytest.mark.parametrize("clocks", [0, 2])
def test_the_circuit_and_the_c_are_the_graph(clocks, tmp_path):
    design = design_of(Spread(clocks=clocks), VOTE)
    x = design.takes.random(200, np.random.default_rng(0))
    assert len(set(design.classify(x))) > 1
    check_on_host(design, x, tmp_path)
    evolith.export(design, tmp_path / "out")
    assert icarus(tmp_path / "out", "classifier_tb.v", "classifier.v").startswith("PASS")


@pytest.mark.parametrize(
    "back_end", [lambda design: circuit_of(design.stages[0], "fixed"), CSource]
)
def test_frames_need_their_own(back_end):
    stage = Spread(inputs=Port(words=(WORD,), samples=2))
    with pytest.raises(InputError, match="'spread' works on frames, so it needs its own"):
        back_end(design_of(stage, VOTE))


def test_registers_need_their_own_circuit():
    stage = Spread(settings=[Register("gain", 2, 1)])
    with pytest.raises(InputError, match="'spread' has registers, but no programmable circuit"):
        circuit_of(stage, "programmable")
