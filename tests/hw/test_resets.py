"""Take away one register's reset at a time, and see that the benches notice."""

import re

import numpy as np
import pytest

import evolith
from evolith.hw.resets import plan_resets
from evolith.hw.verilog import emit
from evolith.model.cgp import Accumulate
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from tests.conformance.test_conformance import CASES
from tests.support import design_of, icarus


def mutant(verilog, register, condition="1'b0"):
    """The first register of this name is reset only on `condition`."""
    found = re.search(rf"\n +{register} <= (\S+) ;", verilog)
    start = verilog.index(f"if (rst) begin\n      {found[1]} ", found.end())
    return verilog[:start] + verilog[start:].replace("rst", f"rst && {condition}", 1)


def exported_bench_says(folder, verilog):
    (folder / "mutant.v").write_text(verilog)
    return icarus(folder, "classifier_tb.v", "mutant.v")


@pytest.mark.parametrize(
    ("case", "registers"),
    [
        ("cgp", "sample__valid taken started n2_register"),
        ("graph-pipelined", "valid1"),
        ("projection-polynomial-svm", "position feature1_1 step score2"),
        ("bands-linear-svm", "ticks partial"),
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
    outcome = run("verify", "design.json", "--rtl", tmp_path)
    assert outcome.status == 1
    assert "after a reset 6 clocks into a decision" in outcome.out
    assert exported_bench_says(tmp_path, path.read_text()).startswith("FAIL")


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
    flowing = {reset.after_clocks for reset in plan.resets if not reset.blocked}
    assert (plan.clocks_covered, plan.decision_clocks) == (len(flowing), samples + 3)
    assert (flowing == set(range(samples + 3))) == (samples == 250)
    assert flowing >= {0, samples, samples + 1, samples + 2}
    assert sum(reset.after_clocks + samples for reset in plan.resets) < 250_000
    # White noise is all of one class here, and yet each pair of close calls has both.
    calls = plan.examples[17:][:32].reshape(-1, 2, samples).sum(axis=2)
    below, above = np.sort(calls).T - 3 * samples
    assert -4 < below.min() <= below.max() <= 0 < above.min() <= above.max() <= 4
