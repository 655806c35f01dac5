"""Power at a sensor's rate: streaming designs, and framed ones with their window buffer."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import evolith
from benchmarks.stream_power import by_opensta
from evolith.cost.buffer import window_buffer
from evolith.cost.estimated import estimated
from evolith.data.dataset import Dataset
from evolith.errors import CheckError, InputError
from evolith.flows.buffer import estimated_buffer, synthesized_buffer
from evolith.hw.verilog import emit
from evolith.model.port import Word
from evolith.report import wording
from evolith.sim.activity import run_activity
from evolith.sim.gates import ALL, LANES, GateSimulator
from evolith.synth.energy_tables import energy_table
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import map_design, map_to_library
from tests.conformance.cases import alarm, stream
from tests.conformance.cases.svm import bands_case, noise, with_svm
from tests.hw.test_buffer import framed
from tests.support import design_of, require_program

STREAM = stream.CASES["stream"]


def windows_of(design, window, hop, rate_hz=10):
    """Of slow waves in a little noise."""
    turns = np.arange(3000)[:, None] / (40 + 7 * np.arange(len(design.columns)))
    run = np.rint(25 * np.sin(turns) + np.random.default_rng(0).normal(size=turns.shape))
    x = sliding_window_view(run, window, axis=0)[::hop]
    return Dataset(x=x, labels=None, columns=design.columns, rate_hz=rate_hz, hop=hop)


WAVES = windows_of(STREAM, 20, 20, rate_hz=50)


@pytest.fixture(scope="module")
def always_on():
    return evolith.energy(STREAM, WAVES)


def test_a_streaming_design_is_clocked_at_the_sample_rate(always_on):
    found = always_on
    assert (found.clock_hz, found.rate_hz, found.cycles, found.ungated_clock_pj) == (50, 2.5, 20, 0)
    assert found.energy_pj == pytest.approx(20 * found.sample_energy_pj)
    assert found.power_nw == pytest.approx(found.sample_energy_pj * 50e-3)
    assert found.power_nw == pytest.approx(found.power_uw * 1e3)
    assert (found.buffer, found.total_gates) == (None, found.gates)
    assert found.flip_flops == STREAM.stages[0].state_bits + 1
    guess = estimated(STREAM, WAVES, energy_table())
    assert guess.power_nw == pytest.approx(found.power_nw, rel=0.2)


def test_its_power_does_not_depend_on_how_windows_are_cut(always_on):
    found = evolith.energy(STREAM, windows_of(STREAM, 60, 60, rate_hz=50))
    assert found.power_nw == pytest.approx(always_on.power_nw)
    assert found.energy_pj == pytest.approx(3 * always_on.energy_pj)


def test_its_samples_come_in_order(always_on):
    x = np.random.default_rng(0).permuted(WAVES.x, axis=0)
    assert evolith.energy(STREAM, replace(WAVES, x=x)).switching_pj > 1.4 * always_on.switching_pj


def test_settling_is_not_counted():
    """Under a constant input only the decimation's counter moves, once the leaks have filled."""
    zero, high = (evolith.energy(STREAM, replace(WAVES, x=0 * WAVES.x + n)) for n in (0, 31))
    assert high.switching_pj == pytest.approx(zero.switching_pj, rel=0.5)


def test_a_faster_clock_idles_and_a_slower_one_is_refused(always_on):
    found = evolith.energy(STREAM, WAVES, clock_hz=500)
    assert found.cycles + found.idle_cycles == pytest.approx(200)
    assert always_on.power_nw < found.stopped_power_nw < 1.1 * always_on.power_nw < found.power_nw
    assert "runs on while the circuit is idle" in wording.energy_conditions(found)
    with pytest.raises(CheckError, match="at most 49 samples a second, and 50 are needed"):
        evolith.energy(STREAM, WAVES, clock_hz=49)


def test_a_sequential_classifier_gets_the_clocks_that_it_needs():
    word = Word(bits=9, signed=True)
    design = design_of(stream.machine(), with_svm(noise(word, 3), word, "linear", 2).classifier)
    found = evolith.energy(design, WAVES, glitches=False)
    assert found.clock_hz == pytest.approx(50 * found.cycles / 20)
    assert (found.clock_hz > 50, found.ungated_clock_pj) == (True, 0)


def test_states_that_nothing_reads_are_not_priced():
    machine = STREAM.stages[0]
    design = design_of(machine, alarm.level_detector(machine.gives))
    guess, found = estimated(design, WAVES, energy_table()), evolith.energy(design, WAVES)
    assert guess.power_nw == pytest.approx(found.power_nw, rel=0.4)


def test_without_a_rate_samples_come_back_to_back():
    data = replace(WAVES, rate_hz=None)
    found = evolith.energy(STREAM, data)
    assert (found.clock_hz, found.rate_hz) == (100e6, 5e6)
    assert "no sampling rate" in wording.energy_conditions(found)
    assert evolith.energy(STREAM, data, rate_hz=2).clock_hz == 40
    assert estimated(STREAM, data, energy_table()).power_nw is None


def test_gates_that_differ_from_the_model_are_caught():
    netlist = map_to_library(emit(STREAM).verilog, "classifier", read_liberty()).netlist
    samples, results = np.zeros((LANES, 4, 12), np.uint8), np.ones((LANES, 4, 2), np.uint8)
    with pytest.raises(CheckError, match="another result"):
        run_activity(netlist, samples, results, warm_up=0, delays=None)


@pytest.mark.parametrize(("rate_hz", "tolerance"), [(50, 0.05), (1e6, 0.15)])
def test_a_streaming_design_takes_what_opensta_finds(rate_hz, tolerance):
    """At 50 Hz leakage takes most. At 1 MHz toggles do."""
    require_program("sta")
    data = replace(WAVES, rate_hz=rate_hz)
    ours = evolith.energy(STREAM, data, glitches=False)
    assert ours.power_nw == pytest.approx(by_opensta(STREAM, data), rel=tolerance)


def test_a_streaming_design_has_no_feature_energy():
    with pytest.raises(InputError, match="measures the whole circuit"):
        evolith.feature_energy(STREAM, WAVES)


@pytest.mark.parametrize(("window", "hop", "is_small"), [(8, 3, True), (64, 16, False)])
def test_the_totals_include_the_buffer(window, hop, is_small):
    design = framed(window, hop)
    data = windows_of(design, window, hop)
    found = evolith.energy(design, data)
    buffer = found.buffer
    assert (buffer.bits, buffer.synthesized) == (10 * (window - hop), is_small)
    assert found.total_gates == found.gates + buffer.gates > found.gates + buffer.bits
    assert found.total_flip_flops == found.flip_flops + buffer.flip_flops
    assert found.total_area_um2 == found.area_um2 + buffer.area_um2
    assert found.power_nw == pytest.approx(found.power_uw * 1e3 + buffer.power_nw)
    assert found.excluded == ["clock buffers"]
    assert found.clock_hz == 10 * buffer.clocks_per_sample
    assert found.stopped_power_nw < found.power_nw - buffer.ungated_clock_pj * found.rate_hz / 1e3
    assert estimated(design, data, energy_table()).power_nw == pytest.approx(
        found.power_nw, rel=0.2
    )


@pytest.mark.parametrize("framing", [{"hop": 8}, {"hop": 3, "beat_at": 2}])
def test_only_overlapping_sliding_windows_need_a_buffer(framing):
    design = framed(8, **framing)
    found = evolith.energy(design, replace(windows_of(design, 8, 3), **framing))
    assert (found.buffer, found.total_flip_flops) == (None, found.flip_flops)
    assert any("cutting windows" in work for work in found.excluded)


def test_the_default_clock_is_the_slowest_at_which_no_sample_waits():
    """The classifier takes several clocks, during which the window's sums must hold still."""
    design = bands_case()
    samples = design.takes.samples
    data = windows_of(design, samples, samples)
    clocks = evolith.energy(design, data, glitches=False).clock_hz / data.rate_hz
    netlist = map_design(design, emit(design), read_liberty()).netlist
    beats = np.concatenate(design.takes.to_bits(design.scaling.codes(data.x[:6])))

    def refusals(period):
        simulator, refused = GateSimulator(netlist), 0
        simulator.reset()
        simulator.drive("o__ready", True)
        for beat in beats:
            simulator.drive("i__payload", ALL * beat[:, None].astype(np.uint64))
            for clock in range(period):
                simulator.drive("i__valid", clock == 0)
                simulator.settle()
                refused += clock == 0 and not simulator.read("i__ready").all()
                simulator.clock()
        return refused

    assert refusals(round(clocks)) == 0 < refusals(1)


def test_the_table_prices_a_buffer_as_its_gates_do():
    design = framed(40, 10)
    buffer = window_buffer(design, 10)
    real = synthesized_buffer(buffer, design, read_liberty(), windows_of(design, 40, 10))
    guess = estimated_buffer(buffer, energy_table())
    assert guess.flip_flops == pytest.approx(real.flip_flops, rel=0.02)
    assert guess.gates == pytest.approx(real.gates, rel=0.05)
    assert guess.cost.area_um2 == pytest.approx(real.cost.area_um2, rel=0.1)
    assert guess.cost.data_pj == pytest.approx(real.cost.data_pj, rel=0.35)
    assert guess.cost.energy_pj(40, 1) == pytest.approx(real.cost.energy_pj(40, 1), rel=0.15)
