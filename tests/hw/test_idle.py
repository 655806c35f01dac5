"""Both benches stop the clock while `idle` is high, so the conformance tests check it for every
kind of stage. These show that the benches notice an `idle` that is wrong."""

import re

import pytest
from amaranth import Const

import evolith
from evolith.hw.circuit import Sequential
from evolith.hw.classifier import TopLevel
from evolith.hw.graph import GraphPipeline
from evolith.hw.verilog import emit
from evolith.synth import yosys
from evolith.tools import programs
from tests.conformance.test_conformance import CASES
from tests.support import icarus

SMALL = CASES["fur-smallest"].in_form("programmable")


def with_idle(verilog, expression):
    """In `expression`, `sound` is the circuit's own `idle`."""
    wrong = f"wire sound; assign idle = {expression}; assign sound ="
    changed, count = re.subn("assign idle =", wrong, verilog)
    assert count == 1
    return changed


def bench_says(folder):
    return icarus(folder, "classifier_tb.v", "classifier.v")


def test_the_exported_bench_fails_an_idle_that_is_high_or_low_too_often(tmp_path):
    path = evolith.export(SMALL, tmp_path)[0]
    verilog = path.read_text()
    verdicts = {
        "sound": "PASS",
        "sound || rst": "FAIL",
        "sound || config__write": "FAIL",
        "!rst && !config__write && !sample_valid && !result_valid": "FAIL",  # a beat arrives
        "!rst && !config__write && !i__valid && !result_valid": "FAIL",  # one is on its way
        "sound && !o__valid": "FAIL",  # a result that waits needs no clock
        "1'b0": "FAIL",
    }
    for expression, verdict in verdicts.items():
        path.write_text(with_idle(verilog, expression))
        assert bench_says(tmp_path).startswith(verdict), expression


@pytest.mark.parametrize(
    ("case", "circuit"), [("graph-pipelined", GraphPipeline), ("rbf-svm", Sequential)]
)
def test_a_stage_that_works_for_several_clocks_must_say_so(tmp_path, monkeypatch, case, circuit):
    monkeypatch.setattr(circuit, "is_working", lambda self: Const(0))
    evolith.export(CASES[case], tmp_path)
    assert bench_says(tmp_path).startswith("FAIL")


def test_verify_really_stops_the_clock(tmp_path):
    path = evolith.export(SMALL, tmp_path)[0]
    path.write_text(with_idle(path.read_text(), "!rst && !i__valid && !result_valid"))
    assert not evolith.verify(SMALL, rtl=tmp_path, effort=0).passed


@pytest.mark.parametrize("case", ["rbf-svm", "cgp"])
def test_verify_fails_an_idle_that_stays_low_only_while_a_result_waits(tmp_path, case):
    path = evolith.export(CASES[case], tmp_path)[0]
    path.write_text(with_idle(path.read_text(), "sound && !(o__valid && sample_valid)"))
    found = evolith.verify(CASES[case], rtl=tmp_path, effort=0)
    assert not found.passed and "idle stays low while a result waits" in str(found)


def test_it_costs_a_few_gates(monkeypatch):
    def gates():
        verilog = emit(CASES["fur-smallest"]).verilog
        return yosys.count_cells(yosys.synthesize(verilog, "classifier", yosys.SIMPLE_GATES))[0]

    with_it = gates()
    monkeypatch.setattr(TopLevel, "_needs_clock", lambda self, taken: Const(1))
    assert 0 < with_it - gates() <= 8


def test_an_instance_of_the_first_release_need_not_name_it(tmp_path):
    design = CASES["cgp"]
    verilog = evolith.export(design, tmp_path)[0].read_text()
    assert re.search(r"^module classifier\(.*i__payload, frame_error, idle\);", verilog, re.M)

    def lint(*pins):
        (tmp_path / "mine.v").write_text(
            f"module mine(input clk, rst, i__valid, o__ready, output i__ready, o__valid, "
            f"input [{design.takes.payload_bits - 1}:0] i__payload, "
            f"output [{design.classifier.gives.payload_bits - 1}:0] o__payload);\n"
            f"classifier it({', '.join(f'.{pin}({pin})' for pin in pins)});\nendmodule\n"
        )
        programs.require("verilator").run("--lint-only", "mine.v", "classifier.v", cwd=tmp_path)

    streams = [f"{side}__{pin}" for side in "io" for pin in ("payload", "valid", "ready")]
    lint("clk", "rst", *streams)
    with pytest.raises(evolith.ToolError):
        lint("clk", *streams)
