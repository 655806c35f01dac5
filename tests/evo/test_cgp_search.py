from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks import cgp_plain
from evolith.evo.cgp import grid, kernel, machine
from evolith.evo.cgp.lowering import WeightedPair, lowered
from evolith.evo.cgp.predictors import Predictors
from evolith.evo.cgp.search import Run, coevolve
from evolith.evo.cgp.threshold import thresholded
from evolith.evo.cgp.views import Centring
from evolith.model.graph.operators import CGP_BITS, CGP_FUNCTIONS, OPERATORS
from evolith.model.port import Port, Word

# Whole numbers, so that sums do not depend on their order.
PRICES = kernel.Prices(
    node=np.outer(np.arange(18.0) % 5, np.arange(13.0)),
    input=np.outer([1.0, 2, 3], np.arange(13.0)),
    register=np.arange(13.0),
    output=np.arange(13.0),
)


def wobbles(examples=400, samples=24):
    """Noise, in which the positives' second channel also alternates."""
    rng = np.random.default_rng(0)
    is_positive = np.arange(examples) % 4 == 0
    x = rng.normal(0, 300, (examples, 3, samples))
    x[is_positive, 1] += 300 * (-1) ** np.arange(samples)
    return Run(
        x=x.clip(-2048, 2047).astype(np.int16),
        is_positive=is_positive,
        window=8 * (samples > 1),
        warm_up=8 * (samples > 1),
        prices=PRICES,
        budget_pj=np.inf,
        generations=1000,
        seed=(0,),
    )


def counts_of(inputs, window):
    return np.stack([grid.alleles(inputs), grid.alleles(window or inputs)])


@pytest.mark.parametrize("name", CGP_FUNCTIONS[1:])
def test_the_kernel_equals_each_operator_at_each_width(name):
    operator = OPERATORS[name]
    pair = np.zeros((2, grid.GENES), np.int64)
    pair[1, :3], pair[1, grid.OUTPUT] = (CGP_FUNCTIONS.index(name), 0, 1), 2
    for bits in CGP_BITS:
        every = np.arange(-(1 << bits - 1), 1 << bits - 1)
        some = every if bits <= 8 else np.r_[every[:3], every[::37], -1, 0, 1, every[-3:]]
        a, b = np.array(np.meshgrid(some, some)).reshape(2, -1)
        pair[1, grid.WIDTH] = bits - 3
        x = (np.stack([a, b])[:, None] << 12 - bits).astype(np.int16)
        expected = operator.function(*(a, b)[: operator.arity], *[bits] * len(operator.parameters))
        assert np.array_equal(kernel.scores(pair, kernel.Batch(x, 0, 0, 0)), expected)


@pytest.mark.parametrize(
    ("word", "samples", "differences"),
    [
        (Word(bits=8, signed=True), 70, False),
        (Word(bits=8, signed=True), 70, True),
        (Word(bits=14), 70, False),
        (Word(bits=4), None, False),
    ],
)
def test_the_stages_of_random_grids_give_the_kernels_scores(word, samples, differences):
    rng, port, window = np.random.default_rng(1), Port(words=(word,) * 3, samples=samples), 32
    window *= bool(samples)
    x = port.random(45, rng)
    view = Centring.of(
        port, x // 2, np.zeros(45, int), differences=differences
    )  # so that some clip
    batch = kernel.Batch(view.signal(x).transpose(1, 2, 0).copy(), 0, window, window)
    for _ in range(60):
        pairs = [rng.integers(counts_of(3, window)) for _ in range(2)]
        sums = x
        for stage in lowered([[WeightedPair(pair, view)] for pair in pairs], window, window):
            sums = stage.run(sums)
        assert np.array_equal(sums.T, [kernel.scores(pair, batch) for pair in pairs])


def test_unused_registers_and_nodes_are_left_out():
    port = Port(words=(Word(bits=8, signed=True),) * 3, samples=64)
    pair = np.random.default_rng(0).integers(counts_of(3, 32))
    pair[:, grid.OUTPUT], pair[:, grid.WIDTH] = (2, 32), (5, 1)
    pair[1, :3] = CGP_FUNCTIONS.index("max"), 1, 4
    extractor, window, classifier, _ = lowered(
        [[WeightedPair(pair, Centring(port, (0,) * 3, (8,) * 3))]], 32, 32
    )
    assert [node.operator for node in extractor.nodes] == ["input", "shift"]
    assert (window.depths, window.takes.data_bits, classifier.operations) == ([5], 4, 1)


@pytest.mark.parametrize("top", [5, 10**6])
def test_auc_is_scikit_learns(top):
    scores = np.random.default_rng(0).integers(-top, top, 300).astype(np.int32)
    assert machine.auc(scores, 70) == pytest.approx(roc_auc_score(np.arange(300) < 70, scores))


@pytest.mark.parametrize(("samples", "part"), [(24, 0), (24, 1), (1, 1)])
@pytest.mark.parametrize(("budget_pj", "either_sign"), [(np.inf, False), (60.0, True)])
def test_an_epoch_equals_the_plain_one(samples, part, budget_pj, either_sign):
    run = wobbles(60, samples)
    batch = run.batch(np.argsort(~run.is_positive))
    counts = counts_of(3, run.window)
    start = np.random.default_rng(3).integers(counts)
    results = []
    for evolve in (kernel.evolve, cgp_plain.evolve):
        pair, rng = start.copy(), np.random.default_rng(0)
        fitness = evolve(pair, part, counts[part], 60, batch, PRICES, budget_pj, either_sign, rng)
        results.append((fitness, pair.tolist()))
    assert results[0] == results[1]
    assert results[0][1][part] != start[part].tolist()


def test_a_run_learns_within_its_budget_and_evolves_widths():
    run, widths = replace(wobbles(), budget_pj=70.0), set()
    batch = run.batch(np.argsort(~run.is_positive))
    for seed in range(3):
        result = coevolve(replace(run, seed=(seed,)))
        area = machine.auc(kernel.scores(result.pair, batch), batch.positives)
        assert result.fitness == max(area, 1 - area) > 0.85
        assert kernel.energy_pj(result.pair, batch, PRICES) <= 70
        widths.add(tuple(result.pair[:, grid.WIDTH]))
    assert len(widths) > 1


def test_above_the_budget_fitness_is_minus_the_energy():
    run = replace(wobbles(), budget_pj=1.0)
    result = coevolve(run)
    assert result.fitness == -kernel.energy_pj(result.pair, run.batch(np.arange(4)), PRICES) > -20


def test_predictors_save_evaluations():
    run = wobbles(2000)
    helped, alone = coevolve(run), coevolve(replace(run, predictors=False))
    assert helped.evaluations < alone.evaluations / 5
    assert helped.fitness > alone.fitness - 0.05


def test_a_predictor_grows_when_it_misleads_and_shrinks_when_progress_stalls():
    predictors = Predictors(500, 3000, np.random.default_rng(0))
    sizes = [len(predictors.rows())]
    for gap, improved in [(0.2, True), (0.0, True), (0.0, False)]:
        for _ in range(8):
            predictors.adapt(gap=gap, improved=improved)
        sizes.append(len(predictors.rows()))
    assert sizes[0] < sizes[1] == sizes[2] > sizes[3]


def test_predictors_evolve_towards_the_true_auc():
    rng = np.random.default_rng(0)
    trainers = (rng.normal(0, 99, (8, 3000)) + 99 * (np.arange(3000) < 500)).astype(np.int32)
    truths = [machine.auc(scores, 500) for scores in trainers]
    predictors = Predictors(500, 3000, rng)

    def error():
        rows = predictors.rows()
        predicted = [machine.auc(scores[rows], len(rows) // 2) for scores in trainers]
        return np.abs(np.subtract(predicted, truths)).mean()

    before = error()
    for turn in range(40):
        predictors.evolve(trainers[turn % 8], truths[turn % 8])
    assert error() < before * 0.6


@pytest.mark.parametrize("positive", [0, 1])
def test_the_threshold_separates_neighbouring_sums(positive):
    sums = np.array([[-4], [-3], [-3], [-2], [5]])
    y = np.where(sums[:, 0] > -3, positive, 1 - positive)
    classifier = thresholded(Port(words=(Word(bits=4, signed=True),)), sums, y, positive)
    assert np.array_equal(classifier.run(sums)[:, 0], y)


def test_a_width_can_start_at_8_bits_and_stay_there():
    def widths(**options):
        runs = (replace(wobbles(100), generations=400, seed=(n,), **options) for n in range(4))
        return {grid.width(genes) for run in runs for genes in coevolve(run).pair}

    assert widths(start_bits=8, evolves_bits=False) == {8}
    assert len(widths(start_bits=8)) > 1
