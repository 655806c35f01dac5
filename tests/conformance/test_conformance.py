"""Every form of every kind of stage equals the model. A family joins with a file in cases/."""

import importlib
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.flows.energy import size
from evolith.flows.vectors import random_vectors
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.model.stages import KINDS
from evolith.sim.activity import stream_activity
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import map_to_library
from tests.support import icarus

CASES = {
    name: design
    for path in sorted(Path(__file__).parent.glob("cases/*.py"))
    for name, design in importlib.import_module(
        f"tests.conformance.cases.{path.stem}"
    ).CASES.items()
}
every_case = pytest.mark.parametrize("design", CASES.values(), ids=CASES)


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


@every_case
def test_each_stage_equals_its_lowering(design):
    x = vectors(design)
    for stage in design.stages:
        hard = np.concatenate([x, stage.takes.extremes(), stage.takes.edges(64, rng())])
        exact = stage.scores(hard) if stage is design.classifier else stage.run(hard)
        lowered = stage.lowered().run(hard.reshape(len(hard), -1))
        assert np.array_equal(lowered, exact.reshape(len(hard), -1))
        x = stage.run(x)


@pytest.mark.parametrize("name", [name for name, design in CASES.items() if design.registers()])
def test_its_own_register_values_change_nothing(name):
    design = CASES[name]
    rewritten = design.configured([register.value for register in design.registers()])
    assert rewritten.registers() == design.registers()
    assert np.array_equal(rewritten.scores(vectors(design)), design.scores(vectors(design)))


@every_case
def test_verilator_agrees(design):
    check = evolith.verify(design)
    assert check.first_mismatch is None
    assert check.vectors > 0


@every_case
def test_icarus_agrees(design, tmp_path):
    evolith.export(design, tmp_path)
    assert icarus(tmp_path, "classifier_tb.v", "classifier.v").startswith("PASS")


@every_case
def test_the_cell_netlist_agrees(design):
    rtl, x = emit(design), vectors(design)
    netlist = map_to_library(rtl.verilog, rtl.name, read_liberty()).netlist
    if rtl.has_core:  # then `size` infers the registers
        assert size(rtl).flip_flops == len(netlist.flops)
    frames, classes = design.takes.to_bits(x), design.classify(x)
    for back_to_back in (True, False):
        activity = stream_activity(
            netlist, frames, classes, latency=rtl.latency, back_to_back=back_to_back
        )
        assert activity.toggles.sum() > 0
