import random as shared
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from deap import gp, tools
from sklearn.metrics import mutual_info_score

from benchmarks.gp_plain import output, unexplained
from evolith.errors import CheckError
from evolith.evo.gp.assembly import Frame, assembled, weighted
from evolith.evo.gp.chance import random
from evolith.evo.gp.energy import GpPrices, Meter
from evolith.evo.gp.goals import GpIndividual
from evolith.evo.gp.information import Information, uncertainty
from evolith.evo.gp.regression import Regression
from evolith.evo.gp.search import GeneTerm, GpTask, search, search_apart, tournaments
from evolith.evo.gp.store import Store, packed
from evolith.evo.gp.trees import Gene, Grammar, depth, subtree_end, token
from evolith.evo.gp.variation import Published, Streaming
from evolith.model.port import Port, Word
from evolith.model.stages.gp_datapath import datapath_of
from evolith.model.stages.gp_primitives import ARITY, PRIMITIVES, Arithmetic
from evolith.synth.energy_tables import energy_table

PORT = Port(words=(Word(bits=8, signed=True),), samples=24)
X = PORT.random(300, np.random.default_rng(0))
PRICES = GpPrices.of(energy_table(), PORT, 1)
ADD, SUB, SQRT, LOG, EXP = map(token, ("add", "sub", "sqrt", "log", "exp"))


def task(targets, **changes):
    settings = {"sample_bits": 8, "genes": 3, "population": 60, "generations": 30} | changes
    return GpTask(x=X, targets=np.reshape(targets, (len(X), -1)) * 1.0, **settings)


def errors_of(fitness, *trees):
    slots = tuple(fitness.store.slot(Gene(tree)) for tree in trees)
    fitness.meet(fitness.store.compute()[0])
    return fitness.errors(*packed([slots]), np.zeros(1))[0][0], slots


@pytest.mark.parametrize("bits", [3, 8, 16])
def test_the_kernel_gives_the_integers_of_the_stage(bits):
    random.seed(bits)
    port = Port(words=(Word(bits=bits, signed=True),) * 2, samples=5)
    x = np.concatenate(
        [port.extremes(), 0 * port.extremes(), port.random(50, np.random.default_rng(1))]
    )
    store, grammar = (
        Store(x.reshape(len(x), -1), Arithmetic(bits), 99),
        Grammar(PRIMITIVES, 2, 5, 5),
    )
    genes = [Gene(grammar.random_tree(5), n % 3, [None, 0, 1, 2][n % 4]) for n in range(80)]
    slots = [store.slot(gene) for gene in genes]
    store.compute()
    models = [[GeneTerm(*store.genes[s][:2], int(store.outputs.word_bits[s]))] for s in slots]
    stage = assembled(models, Frame.whole(port))
    values = stage.values(x)
    assert np.array_equal([values[v][:, 0] for (v,) in stage.genes], store.outputs.values[slots])


def test_the_fitness_is_that_of_plain_least_squares():
    random.seed(0)
    arithmetic, grammar = Arithmetic(8), Grammar(PRIMITIVES, 1, 24, 4)
    functions = {n: lambda *a, n=n: arithmetic.compute(n, *a) for n in PRIMITIVES}
    target = np.abs(X[:, 0, :9]).sum(axis=1) + X[:, 0, 3] * 1.0
    fitness = Regression(Store(X[:, 0], arithmetic, 400), target[:, None], 8)
    for _ in range(30):
        trees = [grammar.random_tree(4) for _ in range(8)]
        named = ([PRIMITIVES[~n] if n < 0 else n for n in tree] for tree in trees)
        plain = unexplained([output(tree, X[:, 0].T, functions) for tree in named], target)
        assert errors_of(fitness, *trees)[0] == pytest.approx(plain, abs=1e-4)


@pytest.mark.parametrize("kind", [Regression, Information])
@pytest.mark.parametrize(
    "trees",
    [
        [(EXP, EXP, EXP, EXP, 0), (EXP, EXP, EXP, 1)],
        [(LOG, SUB, 2, 2)],
        [(0,), (0,), (ADD, 0, 0), (1,), (SUB, 0, 1)],
    ],
    ids=["overflow", "log 0", "collinear"],
)
def test_no_gene_gives_a_nan_fitness(kind, trees):
    for target in (X[:, 0, 1] > 0, np.zeros(len(X))):
        fitness = kind(Store(X[:, 0], Arithmetic(8), 9), target[:, None] * 1.0, 5)
        assert 0 <= errors_of(fitness, *trees)[0] <= 1 + 1e-9


@pytest.mark.parametrize("kind", [Published, Streaming])
@pytest.mark.parametrize(("primitives", "most"), [(PRIMITIVES, 4), (["sqrt"], 3), (["mul"], 1)])
def test_variation_keeps_the_limits(kind, primitives, most):
    random.seed(0)
    store = Store(X[:, 0], Arithmetic(8), 3000)
    variation = kind(store, Grammar(primitives, 2, 12, most), 3)
    people = [variation.create() for _ in range(20)]
    for n in range(1500):
        parent = random.choice(people)
        people.append(variation.mate(parent, people[n]) if n % 2 else variation.mutate(parent))
    assert {len(genome.slots) for genome in people} == {1, 2, 3}
    trees = {store.genes[slot].tree for genome in people for slot in genome.slots}
    assert max(map(depth, trees)) == most
    assert all(subtree_end(tree, 0) == len(tree) for tree in trees)
    assert {n for tree in trees for n in tree} <= {*range(24), *map(token, primitives)}


@pytest.mark.parametrize("size", [2, 64, 100])
def test_tournaments_are_deaps(size):
    people = [GpIndividual(n * 7 % 13, (n,), 0, 0) for n in range(size)]
    random.seed(size)
    ours = tournaments(people, 50), random.random()
    shared.seed(size)
    assert ours == (tools.selTournament(people, 50, 10), shared.random())


def test_random_trees_are_deaps():
    names, theirs = ("add", "mul", "log"), gp.PrimitiveSet("gene", 1)
    for name in names:
        theirs.addPrimitive(None, ARITY[name], name)
    for seed in range(50):
        random.seed(seed)
        shared.seed(seed)
        nodes = gp.genHalfAndHalf(theirs, 0, 4)
        expected = tuple(token(n.name) if n.arity else shared.randrange(8) for n in nodes)
        assert Grammar(names, 2, 4, 5).random_tree(5) == expected


def test_searches_in_threads_do_not_disturb_each_other():
    def genes(_):
        return search(task(np.abs(X[:, 0, 0]), generations=8)).models

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(genes, range(3))) == [genes(0)] * 3


def test_the_published_search_stops_at_a_perfect_model():
    found = search(task(3 * X[:, 0, 4] - X[:, 0, 17], generations=200))
    assert found.error < 1e-8
    assert len(found.logbook) < 200


def test_a_seed_gives_one_result_and_the_callers_generator_is_left_alone():
    both, state = task(np.abs(X[:, 0, :2]), generations=3), shared.getstate()
    first, again, other = (
        [f.models for f in search_apart(replace(both, seed=s), j)]
        for s, j in ((0, 1), (0, 2), (1, 1))
    )
    assert first == again != other
    assert shared.getstate() == state


def test_features_share_genes_and_keep_to_a_budget():
    a, b = X[:, 0, 3], X[:, 0, 20]
    shared = task(np.column_stack([a + b, a - b, 2 * a + b, b]), prices=PRICES, generations=80)
    free = search(shared)
    assert free.error < 0.01
    assert len({gene for model in free.models for gene in model}) == 2
    tight = search(replace(shared, budget_pj=free.energy_pj - 8))
    assert tight.energy_pj <= free.energy_pj - 8
    with pytest.raises(CheckError, match="no genes fit"):
        search(replace(shared, budget_pj=PRICES.frame + 0.1, generations=2))


def test_the_search_counts_the_flip_flops_that_the_datapath_has():
    def step(n):
        return (SQRT, SUB, n, n + 1)

    trees = [(ADD, ADD, *step(0), *step(9), ADD, *step(4), *step(12)), (SUB, 2, 20), (7,)]
    store = Store(X[:, 0], Arithmetic(8), 9)
    only_bits = GpPrices(0.0, 1.0, 0.0, 0.0, 0 * PRICES.operations)
    meter = Meter(store, only_bits, samples=24, features=3)
    slots = tuple(store.slot(Gene(tree, 2, 0)) for tree in trees)
    meter.meet(*store.compute())
    models = [
        [GeneTerm(t, 2, int(store.outputs.word_bits[s]))] for t, s in zip(trees, slots, strict=True)
    ]
    stage = assembled(models, Frame.whole(PORT))
    stage = stage.replace(levels=[stage.active.replace(weights=[(1,)] * 3)])
    (counted,) = meter.energies_pj(*packed([slots]), np.zeros(1, np.int64))
    # A register is as wide as the widest value that takes a turn in it.
    assert counted <= datapath_of(stage).schedule.flip_flops <= 1.2 * counted


def test_integer_weights_lose_next_to_nothing():
    target = 0.31 * X[:, 0, 2] - 0.057 * X[:, 0, 5] + 11.3
    stage = assembled([[GeneTerm((2,), 0, 12), GeneTerm((5,), 0, 12)]], Frame.whole(PORT), [1])
    stage = weighted(stage, X, target[:, None])
    assert np.abs(stage.run(X)[:, 0] - target).max() < 1.5
    assert 3 < (stage.replace(level=0).run(X)[:, 0] - target).std() < 5


def test_uncertainty_is_what_mutual_information_leaves():
    table = np.array([[30, 2, 0], [5, 20, 1], [0, 0, 0], [4, 4, 9]])
    whole = mutual_info_score(None, None, contingency=np.diag(table.sum(axis=0)))
    shared = mutual_info_score(None, None, contingency=table)
    assert uncertainty(table * 1.0) == pytest.approx(1 - shared / whole)


def test_information_finds_what_no_single_sample_shows():
    y = (X[:, 0, 5] > 0) ^ (X[:, 0, 6] > 0)
    assert search(task(y, genes=2, prices=PRICES, generations=40), Information).error < 0.3
