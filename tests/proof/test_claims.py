"""Each claim is proved of a sound circuit, and refuted for one that is broken for it."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.flows.lean import made_lean
from evolith.hw.verilog import emit
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.stages.lut import InputBit, Lut, LutNetwork, VoteCounter
from evolith.proof import equivalence, reference
from evolith.proof.clearing import idle_claim, reset_claim
from evolith.proof.handshake import Monitor, delivery_claim, holding_claim
from evolith.proof.prove import prove
from evolith.proof.solver import Solver
from evolith.tools import programs
from tests.conformance.test_conformance import CASES
from tests.support import design_of, loaded

NEEDLE = 0xDEADBEEF_0BADF00D


def comparison(pipeline=0):
    builder = Builder(Port(words=(Word(bits=32),) * 2))
    return design_of(builder.classifier(builder.all_inputs(), pipeline=pipeline))


DESIGNS = CASES | {"table": comparison(), "pipeline": comparison(2)}
DESIGNS["bands"] = evolith.load(Path(__file__).parents[1] / "fixtures/bands-linear-svm.design.json")


@cache
def rtl_of(name):
    return emit(DESIGNS[name])


def edited(name, *edits):
    verilog = rtl_of(name).verilog
    for pattern, replacement in edits:
        verilog, count = re.subn(pattern, replacement, verilog)
        assert count, pattern
    return replace(rtl_of(name), verilog=verilog)


def claim_of(kind, name, *edits):
    design, solver, rtl = DESIGNS[name], Solver(), edited(name, *edits)
    given = solver.read(rtl.verilog, rtl.name), solver, rtl.latency + (design.takes.samples or 1)
    if kind is idle_claim:
        return kind(*given)
    return kind(design, *given)


def result_is(expression):
    return "<= core_y;", f"<= {expression};"


def symptom(claim):
    assert claim.verdict == "refuted"
    return claim.counter_example.symptom


@pytest.mark.parametrize("name", [n for n in CASES if reference.has_reference(CASES[n])])
def test_the_reference_equals_the_model_in_random_configurations(name):
    design, rng = CASES[name], np.random.default_rng(0)
    values = [int(rng.integers(1 << register.bits)) for register in design.registers()]
    writes = [
        {"config__write": 1, "config__address": address, "config__data": value}
        for address, value in enumerate(values)
    ]
    x = design.takes.random(40, rng)
    samples = [{"i__payload": int(beat, 16), "i__valid": 1} for (beat,) in design.takes.to_hex(x)]
    clocks = [{"o__ready": 1} | each for each in ({"rst": 1}, *writes, *samples, *[{}] * 8)]
    seen, _ = Solver().read(reference.reference_verilog(design), reference.TOP).run(clocks)
    wanted = (design.configured(values) if values else design).classify(x)
    assert [each["o__payload"] for each in seen if each["o__valid"]] == wanted.tolist()


def test_a_difference_on_one_input_in_2_to_the_64_is_found():
    needle = result_is(f"core_y ^ (sample_payload == 64'h{NEEDLE:x})")
    found = claim_of(equivalence.model_claim, "table", needle).counter_example
    assert found.clocks[1]["i__payload"] == NEEDLE
    assert found.expected == {"o__payload": 1}


def test_so_is_one_inside_a_pipeline():
    edits = [(r"\.i__payload\((\w+)\)", rf".i__payload(\1 == 64'h{NEEDLE:x} ? 64'h0 : \1)")]
    found = claim_of(equivalence.model_claim, "pipeline", *edits).counter_example
    assert found.clocks[1]["i__payload"] == NEEDLE


def test_a_difference_in_one_configuration_comes_with_its_writes():
    units = re.findall(r"reg \[(\d+):0\] (class\w+) =", rtl_of("fur-programmable-signed").verilog)
    rare = " && ".join(f"{name} == 5" for _, name in units[:6])
    edit = r"\.votes\((\w+)\)", rf".votes({rare} ? ~\1 : \1)"
    found = claim_of(equivalence.model_claim, "fur-programmable-signed", edit).counter_example
    assert sum(clock.get("config__write", 0) for clock in found.clocks) >= 6


def test_an_x_hides_no_difference():
    edit = result_is("core_y | (sample_payload == 1 ? 1'bx : 1'b0)")
    assert claim_of(equivalence.model_claim, "table", edit).counter_example.needs_undefined


def test_a_read_beyond_a_memory_is_an_x():
    table = r"  assign idle", r"reg same [0:1]; initial begin same[0] = 0; same[1] = 1; end \g<0>"
    read = result_is("same[{sample_payload == 1, core_y}]")
    assert claim_of(equivalence.model_claim, "table", table, read).counter_example.needs_undefined


def test_assertions_and_messages_are_left_out_and_an_assumption_excuses_nothing():
    checks = """always @(posedge clk) begin
    assert (!idle || !rst); assume (i__payload != 1); $display(o__payload); end \\g<0>"""
    edits = (r"  assign idle", checks), result_is("core_y ^ (sample_payload == 1)")
    assert claim_of(equivalence.model_claim, "table", edits[0]).verdict == "proved"
    assert claim_of(equivalence.model_claim, "table", *edits).verdict == "refuted"


def test_a_state_that_is_never_reached_is_no_counter_example():
    ring = """reg [2:0] ring; always @(posedge clk) ring <= rst ? 3'd1 : {ring[1:0], ring[2]};
    \\g<0>"""
    edits = (r"  assign idle", ring), result_is("core_y ^ (ring == 3'd0)")
    assert claim_of(equivalence.model_claim, "table", *edits).verdict == "proved"


@pytest.mark.parametrize("name", ["stream-tally", "lut-programmable-pipelined"])
def test_verilog_from_yosys_with_other_names_is_proved(name, tmp_path):
    (tmp_path / "in.v").write_text(rtl_of(name).verilog)
    steps = "synth -flatten -top classifier; rename -hide; opt_clean -purge"
    script = f"read_verilog in.v; {steps}; write_verilog -noattr out.v"
    programs.require("yosys").run("-q", "-p", script, cwd=tmp_path)
    rewritten = replace(rtl_of(name), verilog=(tmp_path / "out.v").read_text())
    assert prove(DESIGNS[name], rewritten).verdict == "proved"


def test_a_lean_circuit_is_proved():
    design = made_lean(CASES["fur-fixed"], "both")
    assert prove(design, emit(design)).verdict == "proved"


def counting(votes):
    luts = [Lut((net, net + 1, net + 2, net + 3), "0110100110010111") for net in range(3 * votes)]
    nets = 3 * votes + 3
    network = LutNetwork(
        inputs=nets,
        word=Word(bits=1),
        bits=[InputBit(column, "bit", 0) for column in range(nets)],
        luts=luts,
        counters=[VoteCounter(tuple(range(nets + n, nets + len(luts), 3)), n) for n in range(3)],
    )
    return design_of(network)


def test_too_little_effort_is_undecided():
    design = counting(8)
    rtl = emit(design)
    assert prove(design, rtl, effort=0.1).verdict == "proved"
    weakest = prove(design, rtl, effort=1e-5).weakest
    assert weakest.verdict == "undecided"
    assert "limit is 1 conflicts" in weakest.limit


def test_another_clock_is_never_proved():
    edit = r"posedge clk\)(\s+if \(rst\) result_valid)", r"negedge clk)\1"
    assert "rising edge" in prove(DESIGNS["table"], edited("table", edit)).weakest.limit


def test_time_runs_out(monkeypatch):
    monkeypatch.setattr("evolith.proof.solver.SECONDS", 0)
    assert prove(DESIGNS["table"], rtl_of("table")).weakest.limit == "the solver's limit is 0 s"


def test_a_register_without_its_reset_is_found():
    edit = r"if \(rst\) result_valid", "if (0) result_valid"
    assert "o__valid still depends" in symptom(claim_of(reset_claim, "table", edit))


def test_so_is_a_sum_that_shows_only_a_whole_frame_later():
    found = claim_of(reset_claim, "bands", (r"if \(rst\)( \w+ <= 8'd0)", r"if (0)\1"))
    assert "o__payload still depends" in symptom(found)
    assert len(found.counter_example.clocks) > DESIGNS["bands"].takes.samples


def test_so_is_one_that_only_its_initial_value_sets():
    stuck = "reg stuck = 0; always @(posedge clk) stuck <= stuck & i__valid;\n\\g<0>"
    edits = (r"  assign idle", stuck), result_is("core_y ^ stuck")
    assert claim_of(reset_claim, "table", *edits).counter_example.start == {"stuck": 1}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (loaded("result_valid", "NEXT & (!result_valid | o__ready)"), "o__valid fell"),
        (loaded("result_payload", "core_y"), "o__payload changed"),
    ],
)
def test_a_result_that_does_not_wait_is_found(edit, cause):
    assert cause in symptom(claim_of(holding_claim, "table", edit))


@pytest.mark.parametrize(
    ("edit", "causes"),
    [
        (loaded("result_valid", "NEXT | result_valid"), "no input asked"),
        (loaded("sample_valid", "NEXT & ~result_valid"), "hangs|lost"),
        ((r"assign i__ready = .*;", "assign i__ready = 0;"), "hangs"),
    ],
)
def test_an_invented_or_a_lost_result_is_found(edit, causes):
    assert re.search(causes, symptom(claim_of(delivery_claim, "table", edit)))


@pytest.mark.parametrize("name", ["table", "cgp"])
def test_an_idle_that_is_high_too_soon_is_found(name):
    edit = r"assign idle = [^;]*;", "assign idle = ~(rst | i__valid);"
    assert claim_of(idle_claim, name, edit).counter_example.stops_clock


@pytest.mark.parametrize(("name", "lean"), [("table", None), ("table", "register"), ("cgp", None)])
def test_the_assumptions_about_the_source_can_be_met(name, lean):
    design, solver = made_lean(DESIGNS[name], lean), Solver()
    monitor = Monitor(design, solver.read(emit(design).verilog, "classifier"))
    for happens in (monitor.waits, monitor.aig.both(monitor.valid, monitor.ready)):
        assert solver.reach(monitor.watching({"it happens": happens}))


def test_a_pipeline_is_empty_for_long_enough_to_be_written():
    edit = r"config__address == 4'd1\)", "config__address == 4'd0)"
    found = claim_of(equivalence.model_claim, "lut-programmable-pipelined", edit).counter_example
    assert any(clock.get("config__write") for clock in found.clocks)
