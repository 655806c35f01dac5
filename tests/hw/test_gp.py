"""Both accelerators' features, bit for bit, in the gates that Yosys makes of their Verilog."""

import numpy as np
import pytest
from amaranth.sim import Simulator

from evolith.cost.gp import features_pj
from evolith.evo.gp.assembly import Frame, unweighted
from evolith.evo.gp.search import GeneTerm
from evolith.evo.gp.trees import token
from evolith.flows.stage_energy import feature_energy
from evolith.hw.gp_engine import GpEngine
from evolith.model.port import Port
from evolith.model.stages.fixed_point import Narrowing
from evolith.model.stages.gp_datapath import datapath_of
from evolith.model.stages.svm import LinearSvm
from evolith.synth.energy_tables import energy_table
from tests.conformance.cases.gp import BANK, FEATURES, WORD
from tests.support import design_of


def scrambled(stage, seed):
    """Random values in a third of the engine's memory."""
    rng = np.random.default_rng(seed)
    return stage.configured(
        [
            int(rng.integers(1 << bits)) if rng.random() < 0.3 else v
            for _, bits, v in stage.registers()
        ]
    )


def measured(stage, form, glitches=False):
    """`feature_energy` fails unless the netlist's features are the model's."""
    count = stage.features
    operands = Narrowing(word=WORD, offsets=(0,) * count, shifts=(0,) * count)
    plain = LinearSvm(word=WORD, operands=operands, biases=(0,), weights=[(1,) * count])
    design = design_of(stage, BANK if len(stage.levels) > 1 else plain, form=form)
    x = stage.inputs.random(128, np.random.default_rng(0))
    assert len(np.unique(stage.run(x), axis=0)) > 4
    return feature_energy(design, x, glitches=glitches)


def many_genes_one_feature():
    weights = [(3, -2, 5, 1, -4, 2)]
    level = FEATURES.active.replace(weights=weights, biases=[5], shifts=[2])
    return FEATURES.replace(genes=[(1, 2, 3, 5, 7, 11)], levels=[level], level=0)


def on_a_table():
    inputs = Port(words=FEATURES.inputs.words[:1] * 3)
    return FEATURES.only(1).replace(inputs=inputs, sites=[(0, 0)], taps=[(0, 0), (1, 0), (2, 0)])


def test_the_schedule_equals_the_model_on_any_program():
    x = np.concatenate(
        [FEATURES.inputs.extremes(), FEATURES.inputs.random(60, np.random.default_rng(0))]
    )
    for stage in (scrambled(FEATURES, seed) for seed in range(150)):
        places, schedule, closing = datapath_of(stage)
        taps = np.column_stack([x[:, channel, sample] for channel, sample in places])
        assert np.array_equal(closing.run(schedule.graph.run(taps)), stage.run(x))


@pytest.mark.parametrize(
    "stage", [FEATURES, scrambled(FEATURES, 3), many_genes_one_feature(), on_a_table()]
)
def test_the_datapath_gives_the_models_features(stage):
    assert measured(stage, "fixed").cycles == (stage.inputs.samples or 1) + 1


def test_the_datapath_keeps_a_sum_in_place_of_many_genes():
    stage = many_genes_one_feature()
    assert len(datapath_of(stage).schedule.graph.outputs) == stage.features


def test_the_tables_estimate_is_near_the_datapaths_energy():
    """Interleaved sums pass through one adder, whose every result reaches all their registers."""
    port, add = Port(words=(WORD,), samples=64), (token("add"),) * 7
    taps = np.random.default_rng(1).permutation(64).reshape(8, 8).tolist()
    sums = [[GeneTerm((*add, *samples), 3, 6)] for samples in taps]
    stage = unweighted(sums, Frame.whole(port)).replace(word=WORD)
    stage = stage.replace(levels=[stage.active.replace(weights=[(1,)] * 8)])
    x = port.random(128, np.random.default_rng(0))
    real = measured(stage, "fixed", glitches=True).power.dynamic_pj
    assert features_pj(stage, "fixed", energy_table(), x) == pytest.approx(real, rel=0.3)


def test_the_engine_gives_the_models_features_and_saves_energy_when_turned_down():
    high, low = (measured(FEATURES.replace(level=n), "programmable") for n in (1, 0))
    assert high.cycles - low.cycles == 2 * (4 + 2)  # nodes and weights fewer, at two sites
    assert low.power.dynamic_pj < 0.8 * high.power.dynamic_pj


def test_the_engine_takes_a_table():
    assert measured(on_a_table(), "programmable").cycles == 1 + 8 + 4 + 1


def test_the_engine_finds_taps_in_any_order_in_every_bank():
    """The frame is long enough for the counter's slow bits, and nodes fill a second bank too."""
    times = np.random.default_rng(0).permutation(32)[:10].tolist()
    stage = FEATURES.replace(
        inputs=Port(words=FEATURES.inputs.words[:1], samples=35),
        sites=[(0, 0), (0, 3)],
        taps=[(0, time) for time in times],
        nodes=[("sub", n + 1, 10 + n) for n in range(9)],
        genes=[(19, 18)],
        levels=[FEATURES.active.replace(nodes=9, weights=[(2, -1)], biases=[0], shifts=[2])],
        level=0,
    )
    assert measured(stage, "programmable").cycles == 35 + 2 * (9 + 2) + 1


@pytest.mark.parametrize("write_after", [0, 12, 18])  # between decisions, or wrongly within a run
def test_the_engine_stores_an_unread_tap_again_once_a_write_makes_it_live(write_after):
    """Only the higher level reads the third tap."""
    low = FEATURES.replace(nodes=[("sub", 1, 2), *FEATURES.nodes[1:]], level=0)
    engine, x = GpEngine(low, "programmable"), low.inputs.random(5, np.random.default_rng(0))
    payloads = low.takes.to_bits(x) @ (1 << np.arange(low.takes.payload_bits))
    given = []

    async def decide(ctx, beats, write_at):
        beats, clock = beats.tolist(), 0
        while not ctx.get(engine.o.valid):
            ctx.set(engine.config.write, clock == write_at)
            ctx.set(engine.i.valid, offers := clock > 0 and bool(beats))
            ctx.set(engine.i.payload, beats.pop(0) if offers else 0)
            clock += 1
            await ctx.tick()
        given.append(ctx.get(engine.o.payload))
        await ctx.tick()

    async def bench(ctx):
        ctx.set(engine.o.ready, 1)
        ctx.set(engine.config.data, 1)  # to address 0, the level
        for number, beats in enumerate(payloads):
            await decide(ctx, beats, write_after if number == 2 else None)

    simulator = Simulator(engine)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    features = np.concatenate([low.run(x[:2]), low.replace(level=1).run(x[2:])])
    wanted = low.gives.to_bits(features)[:, 0] @ (1 << np.arange(low.gives.payload_bits))
    sound = [0, 1, 3, 4] if write_after else range(5)
    assert [given[n] for n in sound] == [wanted[n] for n in sound]
