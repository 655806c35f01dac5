import json

import numpy as np
import pytest

import evolith
from evolith.errors import InputError
from evolith.flows.buffer import buffered
from evolith.hw.verilog import emit
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.stages.cgp import Accumulate
from evolith.model.training import Framing
from evolith.tools import programs
from tests.conformance.cases import fur, stream
from tests.support import design_of, icarus

FILES = "classifier_buffered_tb.v", "classifier_buffered.v", "classifier.v"


def framed(window, hop, **framing):
    """Compares the sums of two channels. It reads neither a third, nor the second's low bits."""
    b = Builder(Port(words=(Word(bits=6, signed=True),) * 3, samples=window))
    picked = b.graph([b.input(0), b.apply("shift", b.input(2), -2)])
    sums = Accumulate(inputs=picked.gives)
    b = Builder(sums.gives)
    design = design_of(picked, sums, b.classifier(b.all_inputs()))
    return design.replace(framing=Framing(rate_hz=10, window=window, hop=hop, **framing))


@pytest.mark.parametrize(
    ("window", "hop", "bits"),
    [(8, 3, 50), (8, 4, 40), (5, 1, 40), (5, 4, 10), (6, 6, 0), (4, 7, 0), (1, 1, 0), (8, 2.6, 50)],
)
def test_a_bare_recording_gives_the_labels_of_its_windows(window, hop, bits, tmp_path):
    design, recording = framed(window, hop), np.random.default_rng(0).integers(-32, 32, (150, 3))
    np.savetxt(tmp_path / "r.csv", recording, "%d", ",", header="x0,x1,x2", comments="")
    cut = evolith.windows(
        tmp_path / "r.csv", rate_hz=10, window=f"{window}samples", hop=f"{hop}samples"
    )
    classes = np.array(
        [design.labels.index(label) for label in evolith.predict(design, cut).labels]
    )
    assert 0 < classes.mean() < 1

    evolith.export(design, tmp_path, buffer=True)
    assert icarus(tmp_path, *FILES).startswith("PASS")
    described = json.loads((tmp_path / "classifier_interface.json").read_text())["buffer"]
    assert (described["hop"], described["bits"]) == (cut.hop, bits)
    (tmp_path / FILES[0]).write_text(buffered(design, emit(design)).bench(recording, classes))
    assert icarus(tmp_path, *FILES).startswith(f"PASS: {len(cut)} windows")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("      replaying <= 0;", "      if (replaying === 1'bx) replaying <= 0;"),
        ("      position <= 0;", "      if (position === 3'bx) position <= 0;"),
        ("o__valid && o__ready) begin", "o__valid) begin"),
        ("if (i__valid && i__ready)", "if (i__valid)"),
        ("oldest == 3'd4", "oldest == 3'd3"),
    ],
)
def test_the_bench_finds_a_fault_in_the_buffer(right, wrong, tmp_path):
    evolith.export(framed(8, 3), tmp_path, buffer=True)
    verilog = (tmp_path / FILES[1]).read_text()
    assert right in verilog
    (tmp_path / FILES[1]).write_text(verilog.replace(right, wrong))
    assert icarus(tmp_path, *FILES).startswith("FAIL")


@pytest.mark.parametrize("hop", [3, 8, 11])
def test_the_wrapper_is_clean_under_lint(hop, tmp_path):
    evolith.export(framed(8, hop), tmp_path, buffer=True)
    programs.require("verilator").run("--lint-only", "-Wall", *FILES[1:], cwd=tmp_path)


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        (framed(8, 9.5, beat_at=4), "around beats"),
        (stream.CASES["stream"], "needs no --buffer"),
        (fur.CASES["fur-smallest"], "rows of a table"),
    ],
)
def test_only_sliding_windows_have_a_buffer(design, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        evolith.export(design, tmp_path, buffer=True)
    assert not list(tmp_path.iterdir())
