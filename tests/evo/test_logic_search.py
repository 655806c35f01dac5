from itertools import repeat

import numpy as np
import pytest
from sklearn.datasets import load_wine

import evolith
from evolith.evo.logic.netlist import gate_count, logic_of, netlist_of
from evolith.evo.logic.search import HOT, anneal, blocks_of
from evolith.evo.logic.stakes import BLOCK, error_rate
from evolith.evo.tally.teacher import DistillationSet
from evolith.families.examples import Examples
from evolith.families.tally import TallyFamily
from evolith.families.training.rewiring import as_logic
from evolith.families.training.tally import rewired
from evolith.model.port import Word
from tests.conformance.cases.logic import random_logic
from tests.conformance.cases.tally import CASES


def test_synthesized_gates_decide_as_the_stage_does():
    design = CASES["tally-signed"]
    x = design.takes.random(2000, np.random.default_rng(0))
    logic = as_logic(design.classifier, design.scaling)
    assert np.array_equal(logic.run(x), design.classifier.run(x))


@pytest.mark.parametrize("seed", range(4))
def test_any_inversions_become_real_gates_that_decide_alike(seed):
    rng, stage = np.random.default_rng(seed), random_logic(4, Word(bits=3), 60, seed=seed)
    x, netlist = stage.takes.random(BLOCK, rng), netlist_of(stage)
    assert np.array_equal(logic_of(netlist, stage).run(x), stage.run(x))

    netlist.gates[netlist.first :, 1] ^= rng.integers(2, size=len(netlist.gates) - netlist.first)
    logic = logic_of(netlist, stage)
    taught = DistillationSet(x, np.eye(stage.classes)[logic.run(x)[:, 0]])
    assert error_rate(netlist, blocks_of([taught], 1, stage.takes, rng)) == 0
    assert len(logic.gates) <= gate_count(netlist)


def test_the_search_learns_and_its_own_count_of_errors_is_the_models():
    rng, stage = np.random.default_rng(0), random_logic(4, Word(bits=3), 60, seed=1)
    x = stage.takes.random(BLOCK, rng)
    y = (x[:, 0] > 3) + 2 * (x[:, 1] + x[:, 2] > 7)
    blocks = blocks_of(repeat(DistillationSet(x, np.eye(4)[y])), 4, stage.takes, rng)
    for aim, most_errors in ((12, 0.04), (1, 0.4)):
        errors, netlist = anneal(netlist_of(stage), blocks, aim, sweeps=40, heat=HOT, rng=rng)
        logic = logic_of(netlist, stage)
        assert errors == np.mean(logic.run(x)[:, 0] != y) < most_errors
        assert len(logic.gates) <= aim


def test_an_error_counts_as_much_as_the_teacher_minds_it():
    rng, stage = np.random.default_rng(0), random_logic(4, Word(bits=3), 60, seed=1)
    chances = np.tile([0.4, 0.4, 0.2, 0], (BLOCK, 1))
    drawn = repeat(DistillationSet(stage.takes.random(BLOCK, rng), chances))
    wrong = np.bitwise_count(blocks_of(drawn, 2, stage.takes, rng).wrong).sum(axis=(0, 2))
    assert wrong / (2 * BLOCK) == pytest.approx([0, 0, 0.75, 1], abs=0.02)


def test_a_tally_of_several_classes_is_shrunk_into_its_budget():
    x, y = load_wine(return_X_y=True)
    design = evolith.fit(x, y, model="tally", max_gates=40, input_bits=4, generations=60)
    assert design.classifier.kind == "logic"
    assert 25 < design.training.confirmed.gates <= 40
    assert evolith.score(design, x, y).accuracy > 0.9


def test_two_classes_become_logic_unless_they_need_a_threshold():
    x = np.random.default_rng(0).integers(2, size=(400, 3))
    y, options = x.sum(axis=1) % 2, {"model": "tally", "max_gates": 4, "generations": 30}
    design = evolith.fit(x, y, **options)
    assert design.classifier.kind == "logic" and np.array_equal(design.classify(x), y)
    with pytest.raises(evolith.InputError, match="no score"):
        evolith.threshold(design, x, y, sensitivity=0.9)
    assert evolith.fit(x, y, sensitivity=0.5, **options).classifier.kind == "tally"


def test_a_winner_that_validated_above_the_teacher_is_not_rewired():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(400, 3))
    y = x.sum(axis=1) % 2 ^ (rng.random(400) < 0.1)
    data = evolith.Dataset(x=x, labels=y, columns=tuple("abc"))
    examples = Examples(data=data, y=y, classes=2, positive=1)
    tally = TallyFamily(size=4, generations=30, input_bits=1).train(examples)
    kinds = [
        rewired(tally, examples, TallyFamily(max_gates=4), 0.3, accuracy).stages[-1].kind
        for accuracy in (0.8, 0.97)
    ]
    assert kinds == ["logic", "tally"]
