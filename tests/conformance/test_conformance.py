"""Every form of every kind of stage equals the model. A family joins with a file in cases/."""

import re
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

import evolith
from evolith.boards.protocol import WordLayout
from evolith.cost.design import design_cost
from evolith.data.dataset import Dataset
from evolith.flows.energy import size
from evolith.flows.under_test import gate_device
from evolith.flows.vectors import random_vectors
from evolith.hw.verilog import REGISTER_CLOCKS, emit
from evolith.model.design import Design
from evolith.model.graph_builder import Builder
from evolith.model.stage import Voting
from evolith.model.stages import KINDS
from evolith.model.training import Framing
from evolith.proof.verdict import Verdict
from evolith.sim.activity import run_activity, stream_activity
from evolith.sim.gates import LANES
from evolith.sim.harness import Harness
from evolith.synth.energy_tables import table_on_demand
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import map_to_library
from evolith.synth.regions import fault_netlist
from tests.conformance.cases import (
    alarm,
    boost,
    cgp,
    events,
    fur,
    fur_switched,
    gp,
    graph,
    logic,
    lut,
    stream,
    svm,
    tally,
)
from tests.support import icarus

FAMILIES = alarm, boost, cgp, events, fur, fur_switched, gp, graph, logic, lut, stream, svm, tally
CASES = {name: design for family in FAMILIES for name, design in family.CASES.items()}
every_case = pytest.mark.parametrize("design", CASES.values(), ids=CASES)
every_name = pytest.mark.parametrize("name", CASES)


def rng():
    return np.random.default_rng(1)


def vectors(design):
    return random_vectors(design, rng())


def test_every_kind_of_stage_has_a_case():
    covered = {stage.kind for design in CASES.values() for stage in design.stages}
    assert covered == {stage.model_fields["kind"].default for stage in KINDS}


@every_case
def test_the_case_can_tell_circuits_apart(design):
    assert len(set(design.classify(vectors(design)))) > 1


@every_case
def test_it_survives_saving(design):
    assert Design.from_json(design.to_json()) == design


def stepped(stage, x):
    """The lowering is one step, whose last outputs are its next last inputs."""
    states, rows = [state.start for state in stage.kept()], []
    for sample in x:
        (row,) = stage.lowered().run(np.array([[*sample, *states]]))
        states = row[-len(states) :]
        rows.append(row[: -len(states)])
    return np.array(rows)


@every_case
def test_each_stage_equals_its_lowering(design):
    x = vectors(design)
    for stage in design.stages:
        hard = np.concatenate([x, stage.takes.extremes(), stage.takes.edges(64, rng())])
        exact = stage.scores(hard) if stage is design.classifier else stage.run(hard)
        lowered = (
            stepped(stage, hard)
            if stage.kept()
            else stage.lowered().run(hard.reshape(len(hard), -1))
        )
        assert np.array_equal(lowered, exact.reshape(len(hard), -1))
        x = stage.run(x)


@every_case
def test_the_first_highest_score_is_the_class(design):
    x = vectors(design)
    scores, classes = design.scores(x).tolist(), design.classify(x).tolist()
    assert {len(row) for row in scores} == {len(design.labels) + bool(design.events)}
    assert [row.index(max(row)) for row in scores] == classes


@pytest.mark.parametrize("name", [name for name, design in CASES.items() if design.registers()])
def test_its_own_register_values_change_nothing(name):
    design = CASES[name]
    rewritten = design.configured([register.value for register in design.registers()])
    assert rewritten.registers() == design.registers()
    assert np.array_equal(rewritten.scores(vectors(design)), design.scores(vectors(design)))


def stated_verdict(design):
    """The weakest that the docs give for its stages."""
    page = Path(__file__).parents[2].joinpath("docs", "proofs.md").read_text()
    verdicts = []
    for stage in design.stages:
        (forms,) = re.findall(rf"(?m)^\|[^|]*`{stage.kind}`[^|]*\| (\w+) \| (\w*) ?\|$", page)
        verdicts.append(forms[bool(design.registers() and stage.registers())])
    return min(verdicts, key=get_args(Verdict).index)


@every_case
def test_verilator_agrees_and_the_proof_has_the_stated_verdict(design):
    check = evolith.verify(design)
    assert check.first_mismatch is None
    assert check.vectors > 0
    assert check.proof == stated_verdict(design), check.claims


@every_case
def test_icarus_agrees(design, tmp_path):
    evolith.export(design, tmp_path)
    assert icarus(tmp_path, "classifier_tb.v", "classifier.v").startswith("PASS")


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name].takes.is_stream])
def test_it_takes_a_bare_stream_through_its_buffer(name, tmp_path):
    window = CASES[name].takes.samples
    design = CASES[name].replace(framing=Framing(rate_hz=1, window=window, hop=1 + window // 3))
    evolith.export(design, tmp_path, buffer=True)
    files = "classifier_buffered_tb.v", "classifier_buffered.v", "classifier.v"
    assert icarus(tmp_path, *files).startswith("PASS")


@every_case
def test_the_cell_netlist_agrees(design):
    rtl, x = emit(design), vectors(design)
    netlist = map_to_library(rtl.verilog, rtl.name, read_liberty()).netlist
    if rtl.has_core:  # then `size` infers the registers
        # ABC may miss that `x > 217` does not need the lowest bit, and so keep its flip-flop.
        assert len(netlist.flops) - size(rtl).flip_flops in (0, 1)
    frames, classes = design.takes.to_bits(x), design.classify(x)
    if design.has_state:  # then `x` is one run, which every lane takes
        results = design.classifier.gives.to_bits(classes[:, None])
        lanes = (np.repeat(bits.swapaxes(0, 1), LANES, axis=0) for bits in (frames, results))
        assert run_activity(netlist, *lanes, warm_up=0, delays=None).toggles.sum() > 0
        return
    for gaps in (None, [1000.0] + [1.0] * (frames.shape[1] - 1)):
        activity = stream_activity(netlist, frames, classes, latency=rtl.latency, gaps=gaps)
        assert activity.toggles.sum() > 0


@every_case
def test_it_has_an_estimate(design):
    cost = design_cost(design, table_on_demand(None), vectors(design)[:64])
    assert 0 < cost.energy_pj(1, 1e-8) < np.inf


@pytest.mark.parametrize("name", [name for name in CASES if name != "gp-engine"])  # it is slow
def test_the_estimate_is_near_the_gates_energy(name):
    design = CASES[name]
    x = vectors(design)[:64]
    if design.has_state:
        x = vectors(design).reshape(16, -1, len(design.columns)).swapaxes(1, 2)
    found = evolith.energy(design, Dataset.from_arrays(x, np.resize(design.labels, len(x))))
    assert 1 / 2 < found.table_energy_pj / found.energy_pj < 2


@cache
def harness_of(name):
    return Harness(CASES[name], fault_netlist(CASES[name]))


@every_name
def test_the_gates_take_the_stated_latency(name):
    design = CASES[name]
    if design.has_state:  # it has no input or output register
        assert harness_of(name).pace.latency == design.latency
        return
    clocks = harness_of(name).schedule
    last_beat = np.flatnonzero(np.array(clocks.beats) >= 0)[-1]
    assert len(clocks.beats) - 1 - last_beat == design.latency + REGISTER_CLOCKS


@every_name
def test_a_sound_device_equals_the_model(name):
    design, device = CASES[name], gate_device(harness_of(name))
    x, classifier = vectors(design)[:70], design.classifier
    outputs = device.run(x)
    assert np.array_equal(outputs.classes, design.classify(x))
    if len(design.stages) > 1:
        assert np.array_equal(outputs.features, design.features(x))
    assert outputs.votes.shape[1] == WordLayout(design).taps.get("votes", 0)
    if outputs.votes.size:
        assert np.array_equal(outputs.votes, votes_of(classifier, design.features(x)))
    if isinstance(classifier, Voting):
        assert device.harness.netlist.within(["voter"]).any()


def votes_of(classifier, x):
    if classifier.kind == "switched_fur":
        return votes_of(classifier.array, x) & np.ravel(classifier.on)
    builder = Builder(classifier.takes)
    return builder.graph(classifier.lower_votes(builder, builder.all_inputs())).run(x)


@every_name
def test_a_stuck_output_shows(name):
    design, netlist = CASES[name], harness_of(name).netlist
    device, x = gate_device(harness_of(name)), vectors(design)[:70]
    (site,) = np.flatnonzero(netlist.gates[:, 1] == netlist.outputs["o__payload"][0])
    for level in (False, True):
        device.inject({int(site): level})
        assert np.array_equal(device.run(x).classes, design.classify(x) & ~1 | level)
