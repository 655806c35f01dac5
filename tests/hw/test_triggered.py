import json
import re

import numpy as np
import pytest

import evolith
from evolith.errors import InputError
from evolith.flows.triggered import join, triggered
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.rescaling import rescaled
from evolith.model.scaling import Column, Scaling
from evolith.model.stages.cgp import Accumulate
from evolith.model.stages.events import EventClassifier
from evolith.model.stream_builder import MachineBuilder
from evolith.model.training import Framing
from evolith.model.triggered import Triggered
from evolith.tools import programs
from tests.conformance.cases import events, fur, stream
from tests.support import design_of, icarus

FILES = "classifier_triggered_tb.v", "classifier_triggered.v", "classifier.v"
HIGH = 170


def framed(window, beat_at, **framing):
    """Compares the sums of two channels, of which it does not read the second's low bits."""
    b = Builder(Port(words=(Word(bits=6, signed=True),) * 2, samples=window))
    picked = b.graph([b.input(0), b.apply("shift", b.input(1), -1)])
    sums = Accumulate(inputs=picked.gives)
    b = Builder(sums.gives)
    design = design_of(picked, sums, b.classifier(b.all_inputs()))
    columns = Column(name="x0", offset=130.3, gain=0.37), Column(name="x1", offset=126, gain=0.9)
    return design.replace(
        scaling=design.scaling.replace(columns=columns),
        framing=Framing(**{"rate_hz": 10, "window": window, "beat_at": beat_at} | framing),
    )


def level_detector(delay, **framing):
    """It fires at every high sample of the first channel, so beats come as close as can be."""
    b = MachineBuilder(Port(words=(Word(bits=8),) * 2))
    machine = b.machine([b.delayed(b.compared(b.input(0), HIGH))])
    design = design_of(machine, EventClassifier(delay_samples=delay))
    return design.replace(framing=Framing(**{"rate_hz": 10, "window": 1} | framing))


@pytest.mark.parametrize(
    ("window", "beat_at", "delay"), [(8, 3, 4), (5, 2, 7), (52, 0, 1), (1, 0, 0)]
)
def test_each_trigger_gives_the_class_of_its_window(window, beat_at, delay, tmp_path):
    alone = framed(window, beat_at)
    design = Design.from_json(join(alone, level_detector(delay)).to_json())
    evolith.export(design, tmp_path)
    assert icarus(tmp_path, *FILES).startswith("PASS")
    late = json.loads((tmp_path / "classifier_interface.json").read_text())["triggered"]
    late = late["delay_samples"]

    recording = np.random.default_rng(0).integers(0, 256, (200, 2))
    recording[:12, 0] = 255  # triggers from the first sample on, one after another
    wanted = np.zeros(len(recording) + late, int)
    for beat in np.flatnonzero(recording[:, 0] > HIGH) - delay:
        cut = recording[max(beat - beat_at, 0) :][:window]
        if beat >= beat_at and len(cut) == window:
            wanted[beat + late] = 1 + evolith.predict(alone, cut.T[None]).classes[0]
    assert set(wanted) == {0, 1, 2} or window == 1
    assert Triggered(design).classify(recording).tolist() == wanted[:-late].tolist()
    (tmp_path / FILES[0]).write_text(triggered(design, emit(design)).bench(recording))
    assert icarus(tmp_path, *FILES).startswith(f"PASS: {np.count_nonzero(wanted[:-late])} beats")


def test_registers_are_written_through_the_wrapper(tmp_path):
    alone = framed(8, 3)
    *features, _ = alone.stages
    b = Builder(features[-1].gives)
    features.append(b.graph([b.apply("clip", each, 0, 31) for each in b.all_inputs()]))
    stages = *features, fur.random_fur(3, 3, 2, 2, Word(bits=5))
    design = design_of(*stages, form="programmable").replace(
        scaling=alone.scaling, framing=alone.framing
    )
    design, rng = join(design, level_detector(2)), np.random.default_rng(0)
    values = [int(rng.integers(2**register.bits)) for register in design.registers()]
    rtl, recording = emit(design), rng.integers(0, 256, (200, 2))
    bench = triggered(design.configured(values), rtl).bench(recording)
    (tmp_path / FILES[1]).write_text(triggered(design, rtl).verilog())
    (tmp_path / FILES[2]).write_text(rtl.verilog)
    (tmp_path / FILES[0]).write_text(bench)
    assert icarus(tmp_path, *FILES).startswith("FAIL")

    bench = re.sub(r"config__(\w+)\((\d+)'d0\)", r"config__\1(\1[\2-1:0])", bench)
    bench = bench.replace(
        "  wire i_ready", "  reg [255:0] address, data, write = 0;\n  wire i_ready"
    )
    writes = "".join(
        f"address = {n}; data = 'h{value:x}; #1 tick; " for n, value in enumerate(values)
    )
    bench = bench.replace("waits = 0;", f"waits = 0; write = 1; {writes}write = 0;")
    (tmp_path / FILES[0]).write_text(bench)
    assert icarus(tmp_path, *FILES).startswith("PASS")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("triggered")
    evolith.export(join(framed(8, 3), level_detector(2)), folder)
    return {file.name: file.read_text() for file in folder.glob("classifier*")}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("held && full &&", "held &&"),
        ("      full <= 0;", "      if (full === 1'bx) full <= 0;"),
        (".o__ready(leaves)", ".o__ready(o__ready)"),
        ("steps && !at_newest", "steps"),
        ("replayed && o__ready", "replayed"),
        (" && !leaves;", ";"),
    ],
)
def test_the_bench_finds_a_fault_in_the_wrapper(exported, right, wrong, tmp_path):
    assert right in exported[FILES[1]]
    for name, text in exported.items():
        (tmp_path / name).write_text(text.replace(right, wrong) if name == FILES[1] else text)
    assert icarus(tmp_path, *FILES).startswith("FAIL")


def test_the_wrapper_is_clean_under_lint(exported, tmp_path):
    for name, text in exported.items():
        (tmp_path / name).write_text(text)
    programs.require("verilator").run("--lint-only", "-Wall", *FILES[1:], cwd=tmp_path)


@pytest.mark.parametrize("seed", range(12))
def test_the_circuit_scales_every_integer_as_the_design_does(seed):
    rng = np.random.default_rng(seed)
    given = Word(bits=rng.choice([4, 11, 16]), signed=bool(seed % 2))
    wanted = Word(bits=rng.choice([1, 8, 12]), signed=bool(seed % 3))
    gain, offset = 200.0, rng.normal()
    values = np.arange(given.low, given.high + 1)[:, None] / gain + offset
    source = Scaling(columns=(Column(name="x", gain=gain, offset=offset),), word=given)
    column = Column(name="x", gain=gain * 4 ** rng.normal(), offset=rng.choice(values[:, 0]) + 1e-4)
    target = Scaling(columns=(column,), word=wanted)
    b = Builder(source.gives)
    graph = b.graph(rescaled(b, b.all_inputs(), source, target))
    assert np.array_equal(graph.run(source.codes(values)), target.codes(values))


def test_joining_takes_only_the_detector_of_a_design_that_classifies_events():
    whole = events.CASES["events-fur-programmable"].replace(framing=Framing(rate_hz=10, window=1))
    detector = join(framed(8, 3), whole).detector
    codes = whole.takes.random(500, np.random.default_rng(0))
    assert len(detector.machine.states) == 1 < len(whole.stages[0].states)
    assert detector.events(codes).tolist() == (np.flatnonzero(whole.classify(codes)) - 4).tolist()


def renamed(design):
    columns = Column(name="x0"), Column(name="other")
    return design.replace(scaling=design.scaling.replace(columns=columns))


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (framed(8, None), level_detector(2), "windows around beats"),
        (level_detector(2), framed(8, 3), "has no detector"),
        (framed(8, 3), stream.CASES["stream"], "has no detector"),
        (framed(8, 3), level_detector(2, rate_hz=20), "takes 10 Hz, but the detector 20 Hz"),
        (framed(8, 3), renamed(level_detector(2)), "channels .* but the detector .*other"),
        (framed(8, 3, units=("mV",) * 2), level_detector(2, units=("mV", "uV")), "'x1' in mV"),
        (framed(8, 3, units=("mV",) * 2), level_detector(2, units=("g", "g")), "is in 'g'"),
    ],
)
def test_designs_that_do_not_belong_together_are_refused(first, second, cause):
    with pytest.raises(InputError, match=cause):
        join(first, second)
