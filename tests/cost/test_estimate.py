import numpy as np
import pytest

import evolith
from evolith.cost.cost import activity, occupancy
from evolith.cost.design import design_cost
from evolith.cost.energy_table import EnergyTable
from evolith.cost.graph import graph_cost, node_activities
from evolith.cost.stages import bits_read, stage_cost
from evolith.model.graph.bits import input_masks
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.stage import Classifier, Stage
from evolith.synth.energy_tables import energy_table
from tests.graphs import random_graph
from tests.support import design_of

PORT = Port(words=(Word(bits=8, signed=True),) * 3)
RANDOM = PORT.random(500, np.random.default_rng(0))


def polynomial(pipeline=0):
    builder = Builder(PORT)
    a, b, c = map(builder.input, range(3))
    product = builder.apply("mul", builder.apply("sub", a, b), builder.apply("add", b, c))
    return builder.classifier([builder.apply("square", c), product], pipeline=pipeline)


def test_activity_is_one_for_random_bits():
    assert activity(RANDOM[:, 0], 8) == pytest.approx(1, abs=0.05)
    assert activity(np.array([0, -1, 0, -1]), 8) == 2
    assert activity(np.array([5]), 8) == 0


def test_occupancy_is_the_share_of_bits_in_use():
    assert occupancy(RANDOM[:, 0], 8) == pytest.approx(1, abs=0.05)
    assert occupancy(RANDOM[:, 0] & 7, 8) == pytest.approx(3 / 8, abs=0.02)
    assert occupancy(np.repeat(RANDOM[:, 0], 10), 8) == occupancy(RANDOM[:, 0], 8)
    assert occupancy(np.array([0, 0]), 8) == 1


def test_one_operator_costs_its_row():
    builder = Builder(PORT)
    graph = builder.graph([builder.apply("mul", builder.input(0), builder.input(1))])
    row, cost = energy_table().row("mul", 8), graph_cost(graph, energy_table())
    assert (cost.data_pj, cost.area_um2) == pytest.approx((row.dynamic_pj, row.area_um2), rel=0.02)


def test_only_the_bits_that_are_read_count():
    builder = Builder(PORT)
    chosen = builder.apply("select", builder.input(0), builder.apply("quarter", builder.input(1)))
    masks = input_masks(builder.graph([chosen]), votes=False)
    assert [mask & 255 for mask in masks] == [0b10000000, 0b11111100, 0]


def test_any_graph_has_a_cost():
    for seed in range(40):
        rng, port = np.random.default_rng(seed), PORT.replace(samples=seed % 3 or None)
        graph = random_graph(port, 30, rng).replace(pipeline=seed % 4)
        cost = graph_cost(graph, energy_table(), node_activities(graph, port.random(20, rng)))
        assert 0 < cost.energy_pj(1, 1e-8) < 1e4


def test_a_table_without_gates_clocks_every_register_in_every_cycle():
    """As the first release's tables do, which have no row for a register at rest."""
    gated, design = energy_table(), design_of(polynomial(2))
    rows = {name: sizes for name, sizes in gated.rows.items() if name != "register_idle"}
    old, new = (
        design_cost(design, t, RANDOM) for t in (EnergyTable(rows, gated.conditions), gated)
    )
    assert old.clock_pj > 5 * new.clock_pj > 0
    assert old.energy_pj(1, 0) == pytest.approx(new.energy_pj(1, 0), rel=0.1)


@pytest.mark.parametrize("pipeline", [0, 2])
def test_a_graphs_estimate_follows_the_gates_and_the_data(pipeline):
    design = design_of(polynomial(pipeline))
    mostly_still = RANDOM * (np.arange(len(RANDOM)) % 8 == 0)[:, None]
    busy, quiet, small = (evolith.energy(design, x) for x in (RANDOM, mostly_still, RANDOM & 7))
    assert quiet.energy_pj < 0.6 * busy.energy_pj
    assert quiet.table_energy_pj < 0.6 * busy.table_energy_pj
    ratios = [result.table_energy_pj / result.energy_pj for result in (busy, quiet, small)]
    assert all(0.8 < ratio < 1.8 for ratio in ratios)  # the benchmark judges a hundred designs
    assert ratios[2] == pytest.approx(ratios[0], rel=0.25)


@pytest.mark.parametrize("rate_hz", [None, 2])
def test_a_fur_arrays_estimate_follows_the_gates(cancer_design, cancer_table, rate_hz):
    result = evolith.energy(cancer_design, cancer_table, rate_hz=rate_hz)
    assert result.table_energy_pj == pytest.approx(result.energy_pj, rel=0.2)


def test_a_stage_without_an_estimate_of_its_own_costs_what_its_graph_does():
    class Larger(Classifier):
        kind: str = "larger"
        takes = property(lambda self: PORT)
        classes = property(lambda self: 2)

        def summary(self):
            return "the larger of a square and a word"

        def lower(self, builder, inputs):
            return [builder.apply("square", inputs[0]), inputs[2]]

    builder = Builder(PORT)
    graph = builder.classifier([builder.apply("square", builder.input(0)), builder.input(2)])
    own, drawn = (design_cost(design_of(s), energy_table(), RANDOM) for s in (Larger(), graph))
    assert own == drawn and own.area_um2 > energy_table().row("square", 8).area_um2 / 2
    assert [bool(mask) for mask in bits_read(Larger(), "fixed")] == [True, False, True]


def test_a_frame_is_priced_unrolled():
    class Rise(Stage):
        kind: str = "rise"
        takes = property(lambda self: PORT.replace(samples=4))
        gives = property(lambda self: Port(words=(Word(bits=9, signed=True),)))

        def summary(self):
            return "the second channel's last sample less its first"

        def lower(self, builder, inputs):
            return [builder.apply("sub", inputs[7], inputs[4])]

    x = Rise().takes.random(200, np.random.default_rng(0))
    cost, row = stage_cost(Rise(), "fixed", energy_table(), x), energy_table().row("sub", 8)
    assert cost.data_pj == pytest.approx(row.dynamic_pj, rel=0.1)
    assert [bool(mask) for mask in bits_read(Rise(), "fixed")] == [False, True, False]


@pytest.mark.parametrize(
    "features",
    [
        {"features": "gp", "components": 2, "genes": 2, "population": 20, "generations": 5},
        {"features": "dwt-pca", "components": 2},
        {"features": "bands", "bands": 2},
    ],
    ids=lambda options: options["features"],
)
def test_the_estimate_of_an_idle_clock_follows_the_gates_behind_features(features):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 80)
    x = rng.normal(size=(80, 1, 32)) + 2 * y[:, None, None] * np.sin(np.arange(32))
    data = evolith.Dataset.from_arrays(x, y, rate_hz=64)
    design = evolith.fit(data, model="svm", kernel="linear", penalty=1, holdout=0, **features)
    slow, fast = (evolith.energy(design, x, rate_hz=2, clock_hz=hz) for hz in (2e3, 2e5))
    added = fast.energy_pj - slow.energy_pj
    assert fast.table_energy_pj - slow.table_energy_pj == pytest.approx(added, rel=0.1)
