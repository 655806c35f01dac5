import numpy as np
from sklearn.datasets import load_wine

import evolith
from evolith.evo.logic.search import EvolvingNetlist, shrink, trim
from evolith.families.training.rewiring import as_logic
from evolith.model.port import Word
from tests.conformance.cases.logic import random_logic
from tests.conformance.cases.tally import CASES


def test_synthesized_gates_decide_as_the_stage_does():
    design = CASES["tally-signed"]
    x = design.takes.random(2000, np.random.default_rng(0))
    logic = as_logic(design.classifier, design.scaling)
    assert np.array_equal(logic.run(x), design.classifier.run(x))


def test_the_search_learns_and_its_own_count_of_errors_is_the_models():
    rng, stage = np.random.default_rng(0), random_logic(4, Word(bits=3), 60, seed=1)
    x = stage.takes.random(4096, rng)
    y = (x[:, 0] > 3) + 2 * (x[:, 1] + x[:, 2] > 7)
    circuit = EvolvingNetlist(stage, x, y)
    before = circuit.errors()
    list(shrink(circuit, 20, 30, rng))
    assert circuit.errors() == np.sum(circuit.logic().run(x)[:, 0] != y) < before / 2
    trim(circuit, 1, rng)
    assert len(circuit.logic().gates) <= 1
    assert circuit.errors() == np.sum(circuit.logic().run(x)[:, 0] != y)


def test_a_tally_of_several_classes_is_shrunk_into_its_budget():
    x, y = load_wine(return_X_y=True)
    design = evolith.fit(x, y, model="tally", max_gates=40, input_bits=4, generations=60)
    assert design.classifier.kind == "logic"
    assert 25 < design.training.confirmed.gates <= 40
    assert evolith.score(design, x, y).accuracy > 0.85
