"""Take away one register's reset at a time, and see that the benches notice."""

import re

import numpy as np
import pytest

import evolith
from evolith.hw.resets import plan_resets
from evolith.hw.verilog import emit
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.stages.cgp import Accumulate
from tests.conformance.test_conformance import CASES
from tests.support import design_of, icarus


def mutant(verilog, register, condition="1'b0"):
    """The first register of this name is reset only on `condition`."""
    assert f"if (rst) {register} <=" in verilog
    return verilog.replace(f"if (rst) {register} <=", f"if (rst && {condition}) {register} <=", 1)


def exported_bench_says(folder, verilog):
    (folder / "mutant.v").write_text(verilog)
    return icarus(folder, "classifier_tb.v", "mutant.v")


@pytest.mark.parametrize(
    ("case", "registers"),
    [
        ("cgp", "sample_valid taken started input0_previous"),
        ("graph-pipelined", "valid1"),
        ("projection-polynomial-svm", "position_fast sum1 step score2"),
        ("bands-linear-svm", "ticks channel0_partial"),
        ("fur-switched", "rows_on class1_row0_unit1 class1_row2_unit0"),  # the last is switched off
    ],
)
def test_the_exported_bench_fails_a_register_without_a_reset(tmp_path, case, registers):
    verilog = evolith.export(CASES[case], tmp_path)[0].read_text()
    for register in registers.split():
        printed = exported_bench_says(tmp_path, mutant(verilog, register))
        assert re.match(r"FAIL.* after [1-9]\d* resets", printed), register


def test_both_benches_fail_a_reset_that_is_missed_at_one_step(run, tmp_path):
    evolith.save(CASES["rbf-svm"], "design.json")
    path = evolith.export(CASES["rbf-svm"], tmp_path)[0]
    path.write_text(mutant(path.read_text(), "score0", "step != 5"))
    outcome = run("verify", "design.json", "--rtl", tmp_path, "--effort", 0)
    assert outcome.status == 1
    assert "after a reset 6 clocks into a decision" in outcome.out
    assert exported_bench_says(tmp_path, path.read_text()).startswith("FAIL")


# Bit n of `earlier` is `rst`, n + 1 clocks ago.
HISTORY = "reg [31:0] earlier = 0; always @(posedge clk) earlier <= {earlier[30:0], rst};"
FAULTY_RESETS = {
    "not while a register is written": "rst && !config__write",
    "not while a beat comes and the sink waits": "rst && !(i__valid && !o__ready)",
    "not while the source waits for a ready sink": "rst && !(!i__valid && o__ready)",
    "only on its first clock": "rst && !earlier[0]",
    "on all but its third clock": "rst && earlier[2:0] != 3'b011",
    "only for 32 clocks": "rst && !(&earlier)",
    "not just after another": "rst && earlier[1:0] != 2'b10",
    "not soon after another": "rst && earlier[3:0] != 4'b1000",
}


def with_reset(verilog, expression):
    """The whole circuit is reset by `expression`."""
    top, rest = verilog.split("endmodule", 1)
    top = top.replace(".rst(rst)", ".rst(faulty)").replace("if (rst)", "if (faulty)")
    top = top.replace("  input wire rst;", f"  input wire rst; wire faulty; {HISTORY}")
    return f"{top}assign faulty = {expression};\nendmodule{rest}"


@pytest.mark.parametrize("case", ["fur-programmable-signed", "cgp", "rbf-svm"])
def test_the_exported_bench_fails_a_reset_that_heeds_other_inputs_or_its_past(tmp_path, case):
    verilog = evolith.export(CASES[case], tmp_path)[0].read_text()
    assert exported_bench_says(tmp_path, with_reset(verilog, "rst")).startswith("PASS")
    for fault, expression in FAULTY_RESETS.items():
        if CASES[case].registers() or "config" not in expression:
            printed = exported_bench_says(tmp_path, with_reset(verilog, expression))
            assert printed.startswith("FAIL"), fault


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ("not while a register is written", "config__write high for 1 clock)"),
        ("only on its first clock", "high for 2 clocks)"),
        ("only for 32 clocks", "a result came during the reset"),
        ("not just after another", ", then rst"),
    ],
)
def test_verify_fails_them_too_and_says_how_it_reset(tmp_path, fault, told):
    design = CASES["fur-smallest"].in_form("programmable")
    path = evolith.export(design, tmp_path)[0]
    path.write_text(with_reset(path.read_text(), FAULTY_RESETS[fault]))
    assert told in evolith.verify(design, rtl=tmp_path, effort=0).first_mismatch


@pytest.mark.parametrize("case", ["fur-programmable-signed", "boost-programmable-signed"])
def test_both_benches_fail_a_write_that_wins_over_the_reset(tmp_path, case):
    path = evolith.export(CASES[case], tmp_path)[0]
    # Each register's own enable, which is all that tells it from the sound circuit.
    block = r"if \(rst(\) \w+\s+<= \S+;\s+else if (\([^;]*\))\s+\w+\s+<= config__data)"
    verilog, count = re.subn(block, r"if (rst && !\2\1", path.read_text())
    assert count == len(CASES[case].registers())
    path.write_text(verilog)
    assert exported_bench_says(tmp_path, verilog).startswith("FAIL")
    assert (
        "config__write high" in evolith.verify(CASES[case], rtl=tmp_path, effort=0).first_mismatch
    )


def test_a_stream_is_reset_while_its_source_pauses(tmp_path):
    verilog = evolith.export(summing(100), tmp_path)[0].read_text()
    gated = with_reset(verilog, "rst && (sample_valid || result_valid)")  # as by a clock gate
    assert exported_bench_says(tmp_path, gated).startswith("FAIL")


def test_the_levels_that_are_not_in_use_are_reset_too():
    design = CASES["gp-engine"]
    plan = plan_resets(design, emit(design), design.takes.extremes(), np.random.default_rng(0))
    low = design.replace(stages=[design.stages[0].replace(level=0), design.classifier])
    resets = [reset for reset in plan.resets if reset.mode]
    assert {reset.latency for reset in resets} == {emit(low).latency}
    checked = [number for reset in resets for number in reset.checked]
    assert np.array_equal(np.take(plan.classes, checked), low.classify(plan.examples[checked]))


def summing(samples):
    sums = Accumulate(inputs=Port(words=(Word(bits=4),), samples=samples))
    builder = Builder(sums.gives)
    return design_of(sums, builder.classifier([builder.constant(3 * samples), builder.input(0)]))


@pytest.mark.parametrize("samples", [250, 4000])
def test_a_decision_is_reset_at_every_clock_unless_that_takes_too_long(samples):
    design, rng = summing(samples), np.random.default_rng(0)
    plan = plan_resets(design, emit(design), design.takes.random(16, rng), rng)
    flowing = {reset.after_clocks for reset in plan.resets if not (reset.blocked or reset.ending)}
    assert (plan.clocks_covered, plan.decision_clocks) == (len(flowing), samples + 3)
    assert (flowing == set(range(samples + 3))) == (samples == 250)
    assert flowing >= {0, samples, samples + 1, samples + 2}
    driven = sum(drive.clocks for reset in plan.resets for drive in reset.drives)
    assert driven + samples * len(plan.resets) < 265_000
    # White noise is all of one class here, and yet each pair of close calls has both.
    calls = plan.examples[17:][:32].reshape(-1, 2, samples).sum(axis=2)
    below, above = np.sort(calls).T - 3 * samples
    assert -4 < below.min() <= below.max() <= 0 < above.min() <= above.max() <= 4
