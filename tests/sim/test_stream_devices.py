"""A streaming design's gates against the model, and under faults against Verilator."""

from functools import cache

import numpy as np
import pytest

from evolith.data.decisions import CodedRuns
from evolith.data.runs import Runs
from evolith.hw.fault_muxes import FaultMuxes
from evolith.model.netlist.faults import draw_faults
from evolith.sim import mux_device
from evolith.sim.harness import Harness, SimulatedDevice
from evolith.sim.lockstep import NEVER
from evolith.sim.stream_device import StreamGateDevice
from evolith.synth.regions import fault_netlist
from tests.conformance.cases import alarm, stream, svm
from tests.sim.test_devices import assert_same, random_values, trees_behind
from tests.support import design_of

MACHINE = stream.machine()
TREES = trees_behind(MACHINE)
SVM = svm.with_svm(
    svm.noise(TREES.classifier.takes.words[0], 3), TREES.classifier.takes.words[0], "linear", 2
)
CASES = {
    "plain": stream.CASES["stream"],
    "trees": TREES,
    "hysteresis": alarm.CASES["alarm-hysteresis"],
    "many-clocks": design_of(MACHINE, SVM.classifier),
}


@cache
def harness_of(name):
    return Harness(CASES[name], fault_netlist(CASES[name]))


def runs_for(design, lengths, rng):
    """Windows end at every run's first and last sample, and at others, in no order."""
    codes = [design.takes.random(length, rng) for length in lengths]
    ends = [(run, at) for run, n in enumerate(lengths) for at in (*range(0, n, 7), n - 1)]
    run, last = rng.permutation(ends).T
    runs = Runs(samples=codes, run=run, last=last, subjects=None, beats=None, note=None)
    return CodedRuns(runs, codes)


@pytest.mark.parametrize("name", CASES)
def test_a_sound_device_equals_the_model_at_the_windows_ends(name):
    harness, rng = harness_of(name), np.random.default_rng(0)
    design, device = harness.design, StreamGateDevice(harness)
    assert (harness.pace.period > 1) == (name == "many-clocks")
    runs = runs_for(design, [300, 1, *range(20, 40)], rng)
    for values in (harness.trained_values, random_values(design, rng), harness.trained_values):
        model = design.configured(values) if values else design
        device.program(values)
        outputs = device.read(runs)
        assert np.array_equal(outputs.classes, runs.read(model.classify))
        assert np.array_equal(outputs.features, runs.read(model.features))


@pytest.mark.parametrize("name", CASES)
def test_chips_side_by_side_and_paused_chips_equal_chips_that_run_alone(name):
    harness, rng = harness_of(name), np.random.default_rng(1)
    device, everything = StreamGateDevice(harness), np.ones(len(harness.netlist.gates), bool)
    late = np.arange(len(everything)) >= harness.netlist.late
    runs = runs_for(harness.design, [90, 2, 30, 31, 50, 8, 9, 10, 11], rng)
    chips = [draw_faults(late if n % 3 else everything, 0.01, rng) for n in range(70)]
    together = list(device.classes_under(chips, runs))
    for faults, classes in zip(chips, together, strict=True):
        device.inject(faults)
        assert np.array_equal(device.read(runs).classes, classes)
        device.program(random_values(harness.design, rng))
        assert_same(device.read(runs), SimulatedDevice.read(device, runs))
    assert len({classes.tobytes() for classes in together}) > 5


@pytest.mark.parametrize("name", ["trees", "many-clocks"])
def test_verilator_gives_the_same_bits_under_the_same_faults(name):
    harness, rng = harness_of(name), np.random.default_rng(0)
    everything = np.ones(len(harness.netlist.gates), bool)
    muxes, gates = FaultMuxes(harness.netlist, everything), StreamGateDevice(harness)
    runs, behaviours = runs_for(harness.design, [60, 1, 15], rng), set()
    chips = [draw_faults(everything, rate, rng) for rate in (0.002, 0.01, 0.03, 0.1, 0) * 2]
    with mux_device.mux_device(harness, muxes, mux_device.build(muxes)) as verilated:
        assert np.array_equal(*([*each.classes_under(chips, runs)] for each in (gates, verilated)))
        for faults in chips:
            values = random_values(harness.design, rng)
            for device in (gates, verilated):
                device.inject(faults)
                device.program(values)
            assert_same(outputs := gates.run(runs.codes[0]), verilated.run(runs.codes[0]))
            behaviours.add(outputs.features.tobytes())
    assert len(behaviours) > 2


def test_an_upset_does_what_the_model_does_from_the_flipped_state():
    harness, rng = harness_of("plain"), np.random.default_rng(2)
    netlist, classifier = harness.netlist, harness.design.classifier
    runs = runs_for(harness.design, [200, 120], rng)
    names = [netlist.name(site).split(".", 1)[1] for site in netlist.flop_sites]
    # Each as a state's number and bit.
    bits = {"sample_count0": (0, 0), **{f"integrator1[{n}]": (3, n) for n in range(8)}}
    samples = np.array([[1, 50], [77, 3], [30, 31]])
    flops = [names.index(name) for name in bits] * 8  # more than a word holds
    found = list(StreamGateDevice(harness).upset(flops, samples, runs))
    for (state, bit), aftermath in zip([*bits.values()] * 8, found, strict=True):
        for trial, run in np.ndindex(samples.shape):
            codes, at = runs.codes[run], samples[trial, run]
            sound = MACHINE.states_after(codes)
            start = sound[at - 1].copy()
            start[state] ^= 1 << bit
            struck = np.vstack(
                [sound[: at - 1], start, MACHINE.states_after(codes[at:], start=start)]
            )
            own = runs.runs.run == run
            classes = classifier.run(MACHINE.readout.run(struck))[runs.runs.last[own], 0]
            assert np.array_equal(aftermath.classes[trial, own], classes)
            same = np.flatnonzero((struck == sound).all(axis=1)[at:])
            assert aftermath.recovery[trial, run] == (same[0] + 1 if len(same) else NEVER)
    assert np.all(found[0].recovery == NEVER)
    assert found[8].recovery.min() > 1
