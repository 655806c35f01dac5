"""Both benches on streaming designs: they must fail wrong circuits, with none of a user's data."""

import json
import re

import numpy as np
import pytest

import evolith
from evolith.data.dataset import Dataset
from evolith.hw.signals import saturating, tour
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.running import after_reset, follow
from evolith.model.stream_builder import MachineBuilder
from evolith.model.training import Framing
from tests.conformance.test_conformance import CASES
from tests.hw.test_resets import FAULTY_RESETS, exported_bench_says, mutant, with_reset
from tests.support import design_of


def tremor(shift=4, weight=2, threshold=300, leak=4, every=2):
    """As a fit makes them: wide samples, of which only a few bits count."""
    b = MachineBuilder(Port(words=(Word(bits=14, signed=True),) * 2))
    x, y = (b.apply("clip", b.apply("shift", b.input(n), -shift), -64, 63) for n in range(2))
    tick, level = b.once_in(every), b.state(0, 1023)
    change = b.apply("scale", b.apply("abs_diff", x, b.delayed(x, tick), 5), weight)
    total = b.apply("add", change, b.apply("sat_abs", y, 5))
    b.update(level, b.apply("leak", level, total, leak), tick)
    machine = b.machine([level], settling_samples=96)
    b = Builder(machine.gives)
    return design_of(machine, b.classifier([b.constant(threshold), b.input(0)]))


def verilog_of(design, folder):
    return evolith.export(design, folder)[0].read_text()


def test_the_signals_change_a_class_that_white_noise_leaves_constant():
    design, rng = tremor(), np.random.default_rng(0)
    assert not np.ptp(design.classify(design.takes.random(4096, rng))[96:])
    assert np.count_nonzero(np.diff(design.classify(tour(design, rng)))) > 50


def test_the_extremes_are_held_until_the_states_go_no_further():
    design = CASES["stream"]
    states = follow(design, saturating(design), after_reset(design)).states
    forever = [np.tile(extreme, (5000, 1)) for extreme in design.takes.extremes()]
    held = follow(design, np.concatenate(forever), after_reset(design)).states
    assert (states.max(axis=0) >= held.max(axis=0)).all()
    assert (states.min(axis=0) <= held.min(axis=0)).all()


@pytest.mark.parametrize("name", ["stream", "alarm-hysteresis"])
def test_a_run_can_be_followed_in_pieces(name):
    design = CASES[name]
    x = tour(design, np.random.default_rng(0))
    first = follow(design, x[:333], after_reset(design))
    second = follow(design, x[333:], first.states[-1])
    assert np.array_equal([*first.classes, *second.classes], design.classify(x))


def test_the_exported_bench_fails_each_wrong_circuit(tmp_path):
    verilog = verilog_of(tremor(), tmp_path)
    assert exported_bench_says(tmp_path, verilog).startswith("PASS")
    slips = {"shift": 5, "weight": 1, "threshold": 301, "leak": 3, "every": 1}
    wrong = {key: verilog_of(tremor(**{key: slips[key]}), tmp_path / "other") for key in slips}
    registers = re.findall(r"if \(rst\) (\w+) <=", verilog)
    assert len(registers) == 4  # three states, and `o__valid`
    wrong |= {name: mutant(verilog, name) for name in registers}
    for name, moves in {"idle": "i__ready", "blocked": "i__valid"}.items():
        wrong[name] = verilog.replace("moves = i__valid & i__ready", f"moves = {moves}")
    for fault in ("not while a beat comes and the sink waits", "only on its first clock"):
        wrong[fault] = with_reset(verilog, FAULTY_RESETS[fault])
    for name, text in wrong.items():
        assert exported_bench_says(tmp_path, text).startswith("FAIL"), name


def test_both_benches_fail_a_write_that_clears_the_state(tmp_path):
    design = CASES["stream-fur-programmable"]
    path = evolith.export(design, tmp_path)[0]
    cleared = r"(state_machine0 \(.*?\.rst\(rst)"
    path.write_text(re.sub(cleared, r"\1 | config__write", path.read_text(), count=1, flags=re.S))
    assert "after 0 resets" in exported_bench_says(tmp_path, path.read_text())
    assert evolith.verify(design, rtl=tmp_path, effort=0).first_mismatch.startswith("reprogrammed")


@pytest.mark.parametrize("fault", [None, "sticks", "hangs"])
def test_every_sample_of_long_runs_is_checked(tmp_path, fault):
    """The faults begin later than any bench without data goes."""
    design, samples = CASES["stream"], 70_000
    x = design.takes.random(2 * samples, np.random.default_rng(0))
    data = Dataset.from_arrays(x.reshape(2, samples, 2).swapaxes(1, 2), design.labels[:2])
    path = evolith.export(design, tmp_path)[0]
    if fault:
        late = "reg [16:0] age; always @(posedge clk) age <= rst ? 0 : age + (i__valid & i__ready);"
        old = "wire moves = i__valid & i__ready" if fault == "sticks" else "assign i__ready = "
        new = f"{old} & !age[16]" if fault == "sticks" else f"{old}age[16] ? 0 : "
        path.write_text(path.read_text().replace(old, f"{late} {new}", 1))
    check = evolith.verify(design, data, rtl=tmp_path, effort=0)
    assert (check.data_runs, check.data_samples) == (2, 2 * samples)
    if fault:
        assert re.match(r"data run 1(, sample|: the circuit hung after) 65,5", check.first_mismatch)
    else:
        assert (check.passed, check.vectors_by_kind["data"]) == (True, 2 * samples)


def test_the_description_says_how_to_wire_it_to_a_sensor(tmp_path):
    framing = Framing(rate_hz=64, window=128, units=("mg", "mg"))
    recorded = tremor().scaling.replace(is_as_recorded=True)
    evolith.export(
        tremor().replace(framing=framing, positive="class 0", scaling=recorded), tmp_path
    )
    described = json.loads((tmp_path / "classifier_interface.json").read_text())
    assert described["alarm"] == {"value": 0, "label": "class 0"}
    assert described["streaming"] == {
        "rate_hz": 64,
        "delay_samples": None,
        "results_per_sample": 1,
        "takes_recorded_integers": True,
        "code_ranges": [[recorded.word.low, recorded.word.high]] * len(recorded.columns),
        "settling_samples": 96,
        "settling_s": 1.5,
        "clocks_per_sample": 1,
        "least_clock_hz": 64,
    }
    page = (tmp_path / "classifier.md").read_text()
    for words in (
        "sample rate, 64 Hz",
        "96 samples (1.5 s)",
        "go in as they are",
        "`o__payload` = 0",
    ):
        assert words in page
