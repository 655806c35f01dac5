"""A frame of a wrong length raises `frame_error`, gives no class, and costs no other frame."""

import json
import re

import pytest

import evolith
from evolith.errors import InputError
from evolith.hw.classifier import TopLevel
from evolith.hw.frame_check import FrameCheck
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.stages.cgp import Accumulate
from tests.hw.test_resets import exported_bench_says, mutant
from tests.support import design_of, icarus


def summing(samples, pipeline=0):
    sums = Accumulate(inputs=Port(words=(Word(bits=4),), samples=samples))
    builder = Builder(sums.gives)
    decision = builder.classifier([builder.constant(7 * samples), builder.input(0)])
    return design_of(sums, decision.replace(graph=decision.graph.replace(pipeline=pipeline)))


@pytest.mark.parametrize(("samples", "pipeline"), [(1, 0), (1, 3), (2, 1), (5, 4), (8, 2)])
def test_any_length_and_any_number_of_frames_on_their_way(tmp_path, samples, pipeline):
    evolith.export(summing(samples, pipeline), tmp_path)
    assert icarus(tmp_path, "classifier_tb.v", "classifier.v").startswith("PASS")


BARE_STREAM = """module top;
  reg clk = 0, rst = 1;
  wire ready, valid, error;
  classifier dut(.clk(clk), .rst(rst), .i__payload(5'd9), .i__valid(1'b1), .i__ready(ready),
    .o__payload(), .o__valid(valid), .o__ready(1'b1), .frame_error(error));
  initial repeat (41) begin
    #1 if (!rst) $display("%b%b%b", ready, valid, error);
    clk = 1; #1 {clk, rst} = 0;
  end
endmodule
"""


def test_a_bare_stream_is_taken_and_gives_nothing_but_the_error(tmp_path):
    evolith.export(summing(5), tmp_path)
    (tmp_path / "top.v").write_text(BARE_STREAM)
    assert icarus(tmp_path, "top.v", "classifier.v").split() == ["100"] * 6 + ["101"] * 34


def test_the_exported_bench_fails_a_check_without_its_output_or_a_reset(tmp_path):
    verilog = evolith.export(summing(5, 1), tmp_path)[0].read_text()
    wrong = [mutant(verilog, register) for register in ("position", "error", "discarding", "held")]
    wrong.append(verilog.replace("frame_error = frame_check_error;", "frame_error = 0;"))
    for number, text in enumerate(wrong):
        assert exported_bench_says(tmp_path, text).startswith("FAIL"), number


def test_both_benches_fail_a_check_that_loses_an_earlier_class(tmp_path, monkeypatch):
    design, sound = summing(5, 1), FrameCheck.__init__
    assert evolith.verify(design, effort=0).wrong_frames > 20
    monkeypatch.setattr(FrameCheck, "__init__", lambda self, i, o, _: sound(self, i, o, 1))
    assert "among wrong frames" in evolith.verify(design, effort=0).first_mismatch
    evolith.export(design, tmp_path)
    assert icarus(tmp_path, "classifier_tb.v", "classifier.v").startswith("FAIL")


def test_an_export_without_the_port_is_verified_as_before(tmp_path, monkeypatch):
    design = summing(5)
    with monkeypatch.context() as patch:
        patch.setattr(TopLevel, "_checking_frames", TopLevel._through_stages)
        verilog, *_ = evolith.export(design, tmp_path)
    verilog.write_text(re.sub(r", frame_error|\n +.*frame_error.*", "", verilog.read_text()))
    with pytest.raises(InputError, match="no port frame_error"):  # its description promises one
        evolith.verify(design, rtl=tmp_path, effort=0)
    path = tmp_path / "classifier_interface.json"
    described = json.loads(path.read_text())
    path.write_text(json.dumps(described | {"ports": described["ports"][:-2]}))
    check = evolith.verify(design, rtl=tmp_path, effort=0)
    assert (check.passed, check.wrong_frames) == (True, 0)
