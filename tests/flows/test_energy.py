from functools import partial
from pathlib import Path

import numpy as np
import pytest

import evolith
from benchmarks.opensta import opensta
from evolith.data.inputs import data_for
from evolith.errors import CheckError
from evolith.hw.verilog import emit
from evolith.report import wording
from evolith.synth.liberty import DEFAULT_LIBERTY, read_liberty
from evolith.synth.mapping import map_to_library
from evolith.synth.measure import measure_stream, measure_vectors
from evolith.synth.timing import analyse
from tests.conformance.cases.fur import CASES
from tests.support import require_program


@pytest.fixture(scope="module")
def busy(cancer_design, cancer_table):
    return evolith.energy(cancer_design, cancer_table)


@pytest.mark.parametrize("rate_hz", [None, 2])
def test_the_total_is_what_opensta_finds(cancer_design, cancer_table, rate_hz):
    """Flat out, switching, cells and clock each take a large share. At 2 Hz leakage takes all."""
    require_program("sta")
    design, x = cancer_design, data_for(cancer_design, cancer_table).x
    ours = evolith.energy(design, x, glitches=False, rate_hz=rate_hz)

    rtl, codes = emit(design), design.scaling.codes(np.random.default_rng(1).permutation(x))
    mapped = map_to_library(rtl.verilog, rtl.name, read_liberty())
    frames, classes = design.takes.to_bits(codes), design.classify(codes)
    measured = measure_stream(mapped, frames, classes, latency=rtl.latency, glitches=False)
    theirs = opensta(mapped, measured.activity, DEFAULT_LIBERTY)
    # OpenSTA charges no net that a port drives, and the clock is one.
    clock_pf = analyse(mapped).load_pf[mapped.netlist.inputs["clk"][0]]
    dynamic_pj = theirs.switching_pj + theirs.internal_pj + clock_pf * mapped.library.voltage_v**2
    leakage_pj = theirs.leakage_nw * 1e3 / (rate_hz or 100e6)
    assert ours.energy_pj == pytest.approx(dynamic_pj + leakage_pj, rel=0.05)


def test_a_figure_names_its_basis(busy):
    assert "before layout" in busy.basis
    assert busy.library in busy.basis


def test_the_registers_count(cancer_design, busy):
    fur = cancer_design.classifier
    rows = [row for category in fur.categories for row in category]
    used = {unit.select for row in rows for unit in fur.conditions(row) or []}
    assert len(used) + 3 < busy.flip_flops <= 8 * len(used) + 3


def test_unchanging_inputs_cost_only_clock_and_leakage(cancer_design, cancer_table, busy):
    still = evolith.energy(cancer_design, data_for(cancer_design, cancer_table).x[:1])
    assert (still.switching_pj, still.internal_pj) == (0, 0)
    assert still.clock_pj == pytest.approx(busy.clock_pj)


def test_sorting_the_table_does_not_flatter(cancer_design, cancer_table, busy):
    x = data_for(cancer_design, cancer_table).x
    ordered = evolith.energy(cancer_design, x[np.argsort(x[:, 22])])
    assert ordered.switching_pj == pytest.approx(busy.switching_pj, rel=0.05)


def test_leakage_is_charged_for_the_time_between_decisions(cancer_design, cancer_table, busy):
    slow = evolith.energy(cancer_design, cancer_table, rate_hz=2)
    assert slow.leakage_pj == pytest.approx(busy.leakage_pj * busy.rate_hz / 2, rel=0.05)
    assert (busy.cycles, slow.cycles, slow.clock_hz, slow.idle_cycles) == (1, 1, 2, 0)
    with pytest.raises(CheckError, match="at most"):
        evolith.energy(cancer_design, cancer_table, clock_hz=10, rate_hz=20)


def test_idle_clocks_are_paid_for_unless_the_clock_stops(cancer_design, cancer_table):
    slow, fast = (
        evolith.energy(cancer_design, cancer_table, rate_hz=2, clock_hz=hz) for hz in (20, 2e6)
    )
    assert (slow.cycles, slow.idle_cycles, fast.idle_cycles) == (3, 7, 10**6 - 3)
    # One gate and three flip-flops are left on the clock.
    assert slow.ungated_clock_pj / 7 == pytest.approx(0.040 + 3 * 0.046, rel=0.02)
    assert fast.ungated_clock_pj / fast.idle_cycles == pytest.approx(slow.ungated_clock_pj / 7)
    assert fast.energy_pj == pytest.approx(fast.stopped_energy_pj + fast.ungated_clock_pj)
    assert fast.stopped_power_nw == pytest.approx(slow.stopped_power_nw, rel=0.01)
    assert fast.table_energy_pj == pytest.approx(fast.energy_pj, rel=0.1)


def test_the_wrapper_is_shown_apart(cancer_design, cancer_table, busy):
    """The logic takes about what the core does alone, and none of the clock."""
    rtl, x = emit(cancer_design), data_for(cancer_design, cancer_table).x
    codes = cancer_design.scaling.codes(np.random.default_rng(0).permutation(x))
    core = map_to_library(rtl.verilog, "classifier_core", read_liberty())
    alone = measure_vectors(core, {"x": cancer_design.takes.to_bits(codes)[:, 0]}).power
    plain = evolith.energy(cancer_design, cancer_table, gating=False)
    # Without gating it takes a fifth to two fifths more, whatever the seed.
    for found, ratio in ((busy, 1), (plain, 1.3)):
        assert found.logic_pj == pytest.approx(ratio * alone.dynamic_pj, rel=0.15)
        assert found.logic_pj + found.wrapper_pj == pytest.approx(found.energy_pj)
        assert found.wrapper_pj > found.clock_pj
    assert (busy.clock_gates, plain.clock_gates, plain.clock_gating) == (1, 0, "off")
    assert busy.wrapper_pj < plain.wrapper_pj


def test_a_slow_circuit_is_priced_at_a_clock_that_it_meets(tmp_path):
    design, slow = CASES["fur-smallest"], tmp_path / "slow.lib"
    tiny = Path(__file__).parents[1] / "synth/tiny.lib"
    slow.write_text(tiny.read_text().replace('time_unit : "1ps"', 'time_unit : "1ns"'))
    measure = partial(evolith.energy, design, design.takes.extremes(), glitches=False)
    quick, found = measure(liberty=tiny), measure(liberty=slow)
    assert (quick.clock_hz, quick.clock_lowered, found.clock_lowered) == (100e6, False, True)
    assert 0.9 < found.clock_hz * found.critical_path_ns * 1e-9 <= 1
    assert found.leakage_pj == pytest.approx(quick.leakage_pj * 100e6 / found.clock_hz)
    assert "too slow for the default" in wording.energy_conditions(found)
    assert "no usable clock gate cell" in wording.energy_conditions(found)
    with pytest.raises(CheckError, match=r"Below 100 MHz samples would wait.* lower --rate"):
        measure(liberty=slow, rate_hz=100e6)

    assert not measure(liberty=slow, clock_hz=found.clock_hz).clock_lowered
    with pytest.raises(CheckError, match=f"100 MHz: .* allows {found.clock_hz / 1e6:g} MHz"):
        measure(liberty=slow, clock_hz=100e6)
    with pytest.raises(CheckError, match="misses a clock of 50 MHz"):
        measure(liberty=slow, rate_hz=50e6)


def test_the_compact_library_is_close_to_the_full_one(cancer_design, cancer_table, busy, sky130):
    full = evolith.energy(cancer_design, cancer_table, liberty=sky130)
    assert full.library == "sky130_fd_sc_hd__tt_025C_1v80"
    assert (busy.energy_pj, busy.area_um2) == pytest.approx(
        (full.energy_pj, full.area_um2), rel=0.15
    )


def test_another_clock_needs_no_new_circuit(cancer_design, cancer_table, busy, monkeypatch):
    monkeypatch.setattr("evolith.flows.energy.emit", None)
    slow = evolith.energy(cancer_design, cancer_table, clock_hz=busy.clock_hz / 10)
    assert (slow.dynamic_pj, slow.area_um2) == (busy.dynamic_pj, busy.area_um2)
    assert slow.leakage_pj == pytest.approx(10 * busy.leakage_pj)
