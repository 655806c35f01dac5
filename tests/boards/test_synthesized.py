"""The whole top level after FPGA synthesis, in Yosys's models of the chip's cells."""

import numpy as np

import evolith
from evolith.boards.image import Image
from tests.boards.designs import STREAM, SWITCHED, examples
from tests.boards.virtual import VirtualBoard, simulator_of


def check(design, port):
    x, rng = examples(design, 30), np.random.default_rng(0)
    other = design.configured([int(rng.integers(1 << r.bits)) for r in design.registers()])
    assert len(set(design.classify(x))) > 1
    assert not np.array_equal(design.classify(x), other.classify(x))
    with evolith.open_board(port, design) as board:
        for model in (design, other):
            board.program([register.value for register in model.registers()])
            classes, _, features = board.run(x)
            assert np.array_equal(classes, model.classify(x))
            assert len(design.stages) == 1 or np.array_equal(features, model.features(x))


def test_the_ice40_netlist_equals_the_model():
    with VirtualBoard(simulator_of(Image(STREAM), "icebreaker", synthesized=True)) as virtual:
        check(STREAM, virtual.port)


def test_the_ecp5_netlist_equals_the_model(ecp5):
    check(SWITCHED, ecp5)
