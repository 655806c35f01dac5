import numpy as np
import pytest
from sklearn.datasets import make_classification

import evolith
from benchmarks.fur_plain import plain_search
from evolith.evo.fur.paper import _mutate, paper_toolbox
from evolith.evo.fur.problem import Ladders, Problem
from evolith.evo.fur.smooth import Loss, smooth_toolbox
from evolith.model.port import Port, Word

BYTE = Word(bits=8)


def examples(classes, inputs, word=BYTE):
    rng = np.random.default_rng(0)
    x = Port(words=[word] * inputs).random(301, rng)
    y = ((x[:, 0] - word.low) * classes >> word.bits) ^ (rng.random(len(x)) < 0.1)
    return x, y % classes


@pytest.mark.parametrize(("classes", "inputs", "rows", "units"), [(2, 8, 10, 4), (3, 5, 7, 1)])
def test_the_paper_kernel_follows_plain_deap_generation_by_generation(classes, inputs, rows, units):
    x, y = examples(classes, inputs)
    expected, history = plain_search(x, y, rows, units, generations=150, seed=4)
    ladders = Ladders.of(x, BYTE)
    toolbox = paper_toolbox(Problem.of(x, y, classes, ladders), rows, units, seed=4)
    genes = toolbox.individual().genes
    assert [toolbox.evolve(genes, n) for n in (0, 1, 49, 100)] == [
        history[n] for n in (0, 1, 50, 150)
    ]
    assert np.array_equal(genes, expected.genes)
    assert np.mean(ladders.stage(genes).run(x)[:, 0] == y) == history[-1] > history[0]


def test_the_papers_mutation_changes_three_genes_in_every_row():
    parent, child = np.zeros((2, 500 * 12), np.int32)
    draws = np.random.default_rng(0).bit_generator.random_raw((500, 3))
    _mutate(parent, child, draws, np.array([8, 256, 2]))
    changed = child.reshape(500, 12) != 0
    assert set(changed.sum(axis=1)) == {3}
    assert changed.mean(axis=0) == pytest.approx(0.25, abs=0.07)


@pytest.mark.parametrize("word", [BYTE, Word(bits=3), Word(bits=12, signed=True)], ids=str)
def test_the_smooth_kernels_running_loss_is_the_models(word):
    x, y = examples(3, 5, word)
    ladders, loss = Ladders.of(x, word), Loss(np.array([1.0, 2.0, 0.5]), 0.8, 0.0)
    toolbox = smooth_toolbox(Problem.of(x, y, 3, ladders), 4, 3, loss, seed=0)
    genes = toolbox.individual().genes
    fitness = [toolbox.evolve(genes, generations) for generations in (0, 30, 300, 1000)]
    assert fitness == sorted(set(fitness))
    assert -fitness[-1] == pytest.approx(loss.mean(ladders.stage(genes).scores(x), y), abs=1e-5)


def test_the_default_does_not_settle_for_the_majority():
    x, y = make_classification(3000, 6, weights=[0.96], class_sep=0.6, flip_y=0.02, random_state=1)
    result = evolith.score(evolith.fit(x, y, model="fur", generations=3000), x, y)
    assert result.sensitivity > 0.4
    assert result.balanced_accuracy > 0.68
