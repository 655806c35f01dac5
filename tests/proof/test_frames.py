"""Intact circuits get their verdict, broken ones a counter-example that Icarus confirms."""

import re
from functools import cache

import numpy as np
import pytest

from evolith.flows.lean import made_lean
from evolith.flows.triggered import join, triggered
from evolith.hw.verilog import emit
from evolith.model.port import Port, Word
from evolith.model.stages.alarm import Alarm
from evolith.proof.frames.claim import framed_claim
from evolith.proof.frames.triggered import triggered_claim
from evolith.proof.solver import Solver
from tests.conformance.cases import alarm, boost, cgp, gp, stream, svm
from tests.hw.test_triggered import framed, level_detector
from tests.support import design_of, icarus, loaded

BANDS, PROJECTION, RBF = svm.CASES.values()


def after(design):
    """A linear SVM of two classes, on what a design's first stage gives."""
    first = design.stages[0]
    words = first.gives.words
    word = Word.holding(min(w.low for w in words), max(w.high for w in words))
    x = Port(words=words).random(200, np.random.default_rng(0))
    return first, svm.with_svm(x, word, "linear", 2).classifier


DESIGNS = {
    "bands": BANDS,
    "projection": PROJECTION,
    "rbf": RBF,
    "cgp": cgp.CASES["cgp"],
    "datapath": design_of(gp.FEATURES, gp.BANK),
    "engine": gp.CASES["gp-engine"],
    "register": alarm.CASES["alarm-svm-register"],
    "hysteresis": design_of(Alarm(scorer=RBF.classifier, hysteresis=2000)),
    "stream": design_of(*after(stream.CASES["stream"])),
    "trees": design_of(
        PROJECTION.stages[0],
        boost.random_boost(3, 3, 2, 2, PROJECTION.stages[0].gives.words[0]),
        form="programmable",
    ),
}


@cache
def verilog_of(name):
    return emit(DESIGNS[name]).verilog


def claim_of(name, *edits, effort=1):
    """Each edit is a pattern, and what to put where it first matches."""
    verilog = verilog_of(name)
    for pattern, replacement in edits:
        verilog, found = re.subn(pattern, replacement, verilog, count=1)
        assert found, pattern
    return framed_claim(DESIGNS[name], verilog, "classifier", Solver(effort)), verilog


def last_outputs(folder, verilog, clocks, ports):
    """In Icarus, during the last of the clocks."""
    lines = [f"reg [255:0] {name};" for name in clocks[0]]
    pins = ", ".join(f".{name}({name})" for name in ["clk", *clocks[0]])
    lines += [f"reg clk = 0; classifier circuit({pins});", "initial begin"]
    for values in clocks:
        lines += ["#1 clk = 1;"] * (values is not clocks[0])
        lines.append("#1 clk = 0; " + " ".join(f"{k} = 256'd{v};" for k, v in values.items()))
    lines += [f'#1 $display("{port}=%0d", circuit.{port});' for port in ports]
    (folder / "circuit.v").write_text(verilog)
    (folder / "bench.v").write_text("\n".join(["module bench;", *lines, "end endmodule"]))
    said = icarus(folder, "bench.v", "circuit.v")
    return {port: int(value) for port, value in re.findall(r"(\w+)=(\d+)", said)}


@pytest.mark.parametrize("name", sorted(DESIGNS.keys() - {"engine"}))
def test_an_intact_circuit_is_proved(name):
    claim, _ = claim_of(name)
    assert (claim.verdict, claim.limit) == ("proved", None)
    assert ("every configuration" in claim.statement) == bool(DESIGNS[name].registers())


def test_an_engine_is_proved_only_for_some_programs():
    claim, _ = claim_of("engine")
    assert claim.verdict == "bounded"
    assert "trained program of the features and 2 more" in claim.limit


def test_a_lean_circuit_is_proved():
    lean = made_lean(DESIGNS["datapath"], "both")
    assert framed_claim(lean, emit(lean).verilog, "classifier", Solver()).verdict == "proved"


def in_top(declarations):
    return r"(?m)^  reg \[\d+:0\] sample_payload = \S+;", rf"\g<0> {declarations}"


def after_key(bits):
    """Flips the class once the port has carried a key of 64 bits, so many bits at a time."""
    return [
        in_top(
            f"reg [63:0] seen = 0; reg armed = 0; always @(posedge clk) begin"
            f" if (i__valid && i__ready) seen <= {{seen, i__payload[{bits - 1}:0]}};"
            " if (seen == 64'h9e3779b97f4a7c15) armed <= 1; if (rst) {seen, armed} <= 0; end"
        ),
        loaded("result_payload", "NEXT ^ armed"),
    ]


RING, SUM = "channel0_band0_y1", "sum0"  # registers
BROKEN = {
    "a wrong bias": ("projection", loaded("score0", "rst ? 12'hfa5 : NEXT")),
    "a wrong kernel value": ("rbf", loaded("distance", "NEXT == 3 ? 40 : NEXT")),
    "a wrong filter state": ("bands", loaded("channel0_band1_y2", "NEXT | 4")),
    "a late sample dropped": ("projection", loaded(SUM, f"position_fast == 4 ? {SUM} : NEXT")),
    "a wrong tap": ("cgp", loaded("word0_delay3", "word0_delay3 ^ word0_delay2")),
    "a wrong gene": ("datapath", loaded("kept6", "NEXT & ~2")),
    "a sum that is never cleared": ("cgp", loaded("started", "!rst && (started || moves)")),
    "a filter that rings on": ("bands", loaded(RING, f"o__valid ? {RING} : NEXT")),
    "a sample taken while stalled": ("cgp", loaded("word0_delay1", "word0_delay0")),
    "a key in one frame": ("bands", *after_key(4)),
    "a key over several frames": ("rbf", *after_key(16)),
    "a write sets a bit": ("register", loaded("threshold", "NEXT | (config__write > rst)")),
    "a forgotten decision": ("hysteresis", loaded("last_class", "0")),
    "a wrong state": ("stream", loaded("integrator1", "NEXT >>> 1")),
    "a wrong weight at one level": ("engine", loaded("weight", "gp_level ? NEXT : ~NEXT")),
    "a hang": ("rbf", loaded("step", "step == 5 ? step : NEXT")),
}  # fmt: skip


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_circuit_is_refuted(fault, tmp_path):
    name, *edits = BROKEN[fault]
    claim, broken = claim_of(name, *edits)
    assert claim.verdict == "refuted", claim
    clocks, expected = claim.counter_example.clocks, claim.counter_example.expected
    assert last_outputs(tmp_path, broken, clocks, expected).keys() == expected.keys()
    assert last_outputs(tmp_path, broken, clocks, expected) != expected
    if "o__payload" in expected:
        assert last_outputs(tmp_path, verilog_of(name), clocks, expected) == expected


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("projection", loaded(SUM, "~(~NEXT + 3) + 3")),
        ("bands", loaded("channel0_band1_y2", "(NEXT & 8'h55) | (NEXT & 8'haa)")),
        ("rbf", loaded("distance", "i__valid ? NEXT : 7")),
    ],
)
def test_an_equivalent_edit_is_proved(name, edit):
    assert claim_of(name, edit)[0].verdict == "proved"


def test_a_read_beyond_a_memory_is_not_proved():
    table = in_top("reg [1:0] same [0:3]; integer n; initial for (n=0; n<4; n++) same[n] = n;")
    within = r"(result_payload <= )(frame_check_results__payload);", r"\1same[\2];"
    beyond = within[0], r"\1same[{o__ready, \2}];"
    assert claim_of("bands", table, within)[0].verdict == "proved"
    assert claim_of("bands", table, beyond)[0].verdict != "proved"


def test_state_that_only_power_up_clears_is_bounded():
    edit = loaded("started", "moves ? !i__payload[$bits(i__payload) - 1] : started")
    claim, _ = claim_of("cgp", edit)
    assert (claim.verdict, bool(claim.depth)) == ("bounded", True)
    assert "the state before reset" in claim.limit


@pytest.mark.parametrize(
    ("edit", "limit"),
    [
        (loaded("score0", "NEXT / distance"), "$div"),
        (loaded("result_payload", "1'bx"), "undefined"),
        ((r"posedge( clk\)\s+if \(rst\) step )", r"negedge\1"), "flip-flop"),
    ],
)
def test_what_it_cannot_follow_is_undecided(edit, limit):
    claim, _ = claim_of("rbf", edit)
    assert claim.verdict == "undecided"
    assert limit in claim.limit


def test_a_limit_is_stated():
    claim, _ = claim_of("bands", effort=1e-6)
    assert claim.verdict in ("bounded", "undecided")
    assert re.search(r"states of control|steps of the solver", claim.limit)


def test_a_design_behind_a_detector_is_bounded_unless_its_wrapper_is_broken():
    design = join(framed(8, 3), level_detector(2))
    wrapper = triggered(design, rtl := emit(design))
    text = rtl.verilog + wrapper.verilog()
    assert triggered_claim(design, text, wrapper.name, Solver()).verdict == "bounded"
    faults = {"held && full &&": "held &&", "steps && !at_newest": "steps", "ends": "fires"}
    for right, wrong in faults.items():
        broken = rtl.verilog + wrapper.verilog().replace(right, wrong)
        assert triggered_claim(design, broken, wrapper.name, Solver()).verdict == "undecided"
