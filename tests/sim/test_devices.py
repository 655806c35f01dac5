"""The gate simulator against the model, and against Verilator on the multiplexer netlist."""

from functools import cache

import numpy as np
import pytest

from evolith.campaigns.campaign import faults
from evolith.data.dataset import Dataset
from evolith.evo.boost.paper import adaboost
from evolith.evo.boost.task import BoostTask, blank_array
from evolith.hw.fault_muxes import FaultMuxes
from evolith.model.netlist.faults import draw_faults
from evolith.model.port import Word
from evolith.sim import mux_device
from evolith.sim.gate_device import GateDevice
from evolith.sim.harness import Harness
from evolith.synth.regions import fault_netlist
from tests.conformance.cases import boost, fur, svm
from tests.support import design_of


def trees_behind(features):
    words = features.gives.words
    word = Word.holding(min(w.low for w in words), max(w.high for w in words))
    x = features.run(features.takes.random(200, np.random.default_rng(0)))
    y = 1 * (x[:, 0] > np.median(x[:, 0]))
    array = adaboost(BoostTask(array=blank_array(len(words), word, 2, 2, 1, 4), x=x, y=y, seed=0))
    return design_of(features, array, form="programmable")


CASES = boost.CASES | fur.CASES | svm.CASES
CASES["bands-boost"] = trees_behind(CASES["bands-linear-svm"].stages[0])

STATEFUL_OR_NOT = ["bands-boost", "boost-programmable-signed"]


@cache
def harness_of(name):
    return Harness(CASES[name], fault_netlist(CASES[name]))


def random_values(design, rng):
    return [int(rng.integers(1 << register.bits)) for register in design.registers()]


def assert_same(ours, theirs):
    for name, mine, other in zip(ours._fields, ours, theirs, strict=True):
        assert np.array_equal(mine, other), name


@pytest.mark.parametrize(
    "name", [*STATEFUL_OR_NOT, "bands-linear-svm", "fur-programmable-signed", "boost-fixed"]
)
def test_a_sound_device_equals_the_model(name):
    harness, rng = harness_of(name), np.random.default_rng(0)
    design, device = harness.design, GateDevice(harness)
    codes = design.takes.random(70, rng)
    for values in (harness.trained_values, random_values(design, rng), harness.trained_values):
        model = design.configured(values) if values else design
        device.program(values)
        outputs = device.run(codes)
        assert np.array_equal(outputs.classes, model.classify(codes))
        if "features" in harness.netlist.taps:
            assert np.array_equal(outputs.features, model.features(codes))


@pytest.mark.parametrize("name", STATEFUL_OR_NOT)
def test_verilator_gives_the_same_bits_under_the_same_faults(name):
    harness, rng = harness_of(name), np.random.default_rng(0)
    everything = np.ones(len(harness.netlist.gates), bool)
    muxes, gates = FaultMuxes(harness.netlist, everything), GateDevice(harness)
    codes = harness.design.takes.random(20, rng)
    behaviours = set()
    with mux_device.mux_device(harness, muxes, mux_device.build(muxes)) as verilated:
        for exposed in (harness.netlist.exposed(), everything):
            for rate in (0.002, 0.01, 0.03, 0.1, 0):
                stuck = draw_faults(exposed, rate, rng)
                values = random_values(harness.design, rng)
                for device in (gates, verilated):
                    device.inject(stuck)
                assert_same(gates.run(codes), verilated.run(codes))
                for device in (gates, verilated):
                    device.program(values)
                assert_same(outputs := gates.run(codes), verilated.run(codes))
                behaviours.add(outputs.classes.tobytes())
    assert len(behaviours) > 2


def test_more_registers_than_lanes_are_written_at_once():
    design = design_of(boost.random_boost(2, 14, 2, 3, Word(bits=2)), form="programmable")
    rng, device = np.random.default_rng(0), GateDevice(Harness(design, fault_netlist(design)))
    codes, values = design.takes.random(70, rng), random_values(design, rng)
    assert np.count_nonzero(np.subtract(values, device.harness.trained_values)) > 64
    device.program(values)
    model, outputs = design.configured(values), device.run(codes)
    assert np.array_equal(outputs.votes, model.classifier.votes(codes))
    assert np.array_equal(outputs.classes, model.classify(codes))


def test_trees_retrain_on_the_faulty_features_of_a_stream():
    design = CASES["bands-boost"]
    codes = design.takes.random(400, np.random.default_rng(1))
    data = Dataset.from_arrays(codes, np.array(design.labels)[design.classify(codes)])
    result = faults(design, data, rates=[0, 0.005], protect=["classifier"], tmr=False)
    sound, broken = (rate.figures() for rate in result.rates)
    assert min(sound["adaptive"]) > 0.9
    assert np.mean(broken["adaptive"]) > np.mean(broken["unaware"])


def test_fixed_trees_behind_features_retrain_unless_a_part_of_them_is_exposed():
    design = CASES["bands-boost"].in_form("fixed")
    codes = design.takes.random(100, np.random.default_rng(1))
    data = Dataset.from_arrays(codes, np.array(design.labels)[design.classify(codes)])
    options = {"rates": [0], "instances": 1, "trainers": ["paper"], "tmr": False}
    shielded, opened = (faults(design, data, expose=e, **options) for e in ([], ["boost1"]))
    assert shielded.rates[0].figures()["paper"][0] > 0.8
    assert shielded.array is None
    assert opened.conditions.exposed_nets > shielded.conditions.exposed_nets
    assert list(opened.rates[0].figures()) == ["unaware"]
