"""Every operator in C equals its definition, at widths on both sides of each C type's limit."""

import numpy as np
import pytest

from evolith.boards.msp430.profile import profile
from evolith.model.graph.operators import OPERATORS
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.stages.cgp import Accumulate
from tests.c_programs import check_on_host, require_msp430
from tests.support import design_of

SIGNED, UNSIGNED = (8, 16, 31, 32, 61), (1, 8, 16, 40)
WORDS = [*(Word(bits=n, signed=True) for n in SIGNED), *(Word(bits=n) for n in UNSIGNED)]
SETTINGS = {
    "value": [(5,)],
    "bits": [(2,), (8,), (16,), (32,)],
    "point fraction": [(0, 3), (-40, 0), (40, 20), (3, 12)],
    "point fraction bits": [(4, 3, 11), (0, -40, 1), (20, 40, 32), (9, 0, 15), (0, 0, 14)],
    "factor": [(-1,), (3,), (-32768,), (100_000,)],
    "left": [(-62,), (-16,), (-3,), (1,), (15,), (30,)],
    "right": [(1,), (7,), (16,), (32,)],
    "low high": [(-3, 100), (0, 40_000), (-(2**40), 2**40 - 1)],
    "": [()],
}


def every_operator(word):
    builder = Builder(Port(words=(word,) * 3))
    inputs = [builder.input(index) for index in range(3)]
    mixed = [inputs[0], builder.apply("clip", inputs[1], -2, 90), builder.constant(-32768)]
    outputs = set()
    for name, operator in OPERATORS.items():
        for parameters in SETTINGS[" ".join(operator.parameters)]:
            for arguments in (inputs, mixed[::-1]) if operator.arity > 1 else (inputs,):
                try:
                    outputs.add(builder.apply(name, *arguments[: operator.arity], *parameters))
                except ValueError:  # too wide for this operator, or it needs a stream
                    continue
    graph = builder.graph(sorted(outputs))
    last = Builder(graph.gives)
    design = design_of(graph, last.classifier([last.input(0), last.input(len(outputs) - 1)]))
    rng = np.random.default_rng(0)
    faint = graph.takes.random(150, rng) >> rng.integers(word.bits, size=(150, 3))
    return design, np.concatenate([graph.boundary_inputs(faint, rng)[:100], faint])


def test_the_designs_use_every_operator():
    used = {node.operator for node in every_operator(WORDS[0])[0].stages[0].nodes}
    assert used >= set(OPERATORS) - {"register"}


@pytest.mark.parametrize("word", WORDS, ids=str)
def test_on_the_host(word, tmp_path):
    check_on_host(*every_operator(word), tmp_path)


@pytest.mark.parametrize("word", WORDS, ids=str)
def test_on_the_msp430(word):
    require_msp430()
    assert profile(*every_operator(word)).cycles.min() > 0  # it raises at a difference


def test_a_register_starts_each_window_at_zero(tmp_path):
    builder = Builder(Port(words=(WORDS[0],), samples=5))
    once = builder.apply("register", builder.input(0))
    graph = builder.graph([once, builder.apply("register", once)])
    sums = Accumulate(inputs=graph.gives)
    last = Builder(sums.gives)
    design = design_of(graph, sums, last.classifier([last.input(0), last.input(1)]))
    check_on_host(design, design.takes.random(20, np.random.default_rng(0)), tmp_path)
