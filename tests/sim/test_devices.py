"""The gate simulator against the model, and against Verilator on the multiplexer netlist."""

from functools import cache

import numpy as np
import pytest

from evolith.hw.fault_muxes import FaultMuxes
from evolith.model.faults import draw_faults
from evolith.sim import mux_device
from evolith.sim.gate_device import GateDevice
from evolith.sim.rig import Rig
from evolith.synth.regions import fault_netlist
from tests.conformance.test_conformance import CASES

STATEFUL_OR_NOT = ["bands-linear-svm", "boost-programmable-signed"]


@cache
def rig_of(name):
    return Rig(CASES[name], fault_netlist(CASES[name]))


def random_values(design, rng):
    return [int(rng.integers(1 << register.bits)) for register in design.registers()]


def assert_same(ours, theirs):
    for name, mine, other in zip(ours._fields, ours, theirs, strict=True):
        assert np.array_equal(mine, other), name


@pytest.mark.parametrize("name", [*STATEFUL_OR_NOT, "fur-programmable-signed", "boost-fixed"])
def test_a_sound_device_equals_the_model(name):
    rig, rng = rig_of(name), np.random.default_rng(0)
    design, device = rig.design, GateDevice(rig)
    codes = design.takes.random(70, rng)
    for values in (rig.trained_values, random_values(design, rng), rig.trained_values):
        model = design.configured(values) if values else design
        device.program(values)
        outputs = device.run(codes)
        assert np.array_equal(outputs.classes, model.classify(codes))
        if "features" in rig.netlist.taps:
            assert np.array_equal(outputs.features, model.features(codes))


@pytest.mark.parametrize("name", STATEFUL_OR_NOT)
def test_verilator_gives_the_same_bits_under_the_same_faults(name):
    rig, rng = rig_of(name), np.random.default_rng(0)
    everything = np.ones(len(rig.netlist.gates), bool)
    muxes, gates = FaultMuxes(rig.netlist, everything), GateDevice(rig)
    codes = rig.design.takes.random(20, rng)
    behaviours = set()
    with mux_device.mux_device(rig, muxes, mux_device.build(muxes)) as verilated:
        for exposed in (rig.netlist.exposed(), everything):
            for rate in (0.002, 0.01, 0.03, 0.1, 0):
                faults = draw_faults(exposed, rate, rng)
                values = random_values(rig.design, rng)
                for device in (gates, verilated):
                    device.inject(faults)
                assert_same(gates.run(codes), verilated.run(codes))
                for device in (gates, verilated):
                    device.program(values)
                assert_same(outputs := gates.run(codes), verilated.run(codes))
                behaviours.add(outputs.classes.tobytes())
    assert len(behaviours) > 2
