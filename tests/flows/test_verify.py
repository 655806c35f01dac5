import re

import numpy as np
import pytest

import evolith
from evolith.errors import CheckError, InputError
from evolith.flows.vectors import boundary_vectors, random_vectors
from evolith.hw.verilog import emit
from evolith.sim import verilator
from tests.conformance.cases.fur import CASES


def edited(design, folder, pattern, replacement):
    verilog = evolith.export(design, folder)[0]
    text, count = re.subn(pattern, replacement, verilog.read_text(), count=1)
    assert count == 1
    verilog.write_text(text)
    return folder


def test_a_changed_constant_exits_1_and_shows_the_vector(cancer_design, run, tmp_path):
    evolith.save(cancer_design, "design.json")
    edited(cancer_design, tmp_path, r"(input\d+ > 8'd)(\d+)", lambda m: f"{m[1]}{int(m[2]) ^ 1}")
    outcome = run("verify", "design.json", "--rtl", tmp_path, "--effort", 0)
    assert outcome.status == 1
    assert re.search(r"boundary vector \d+ \(input [0-9a-f]{60}\): the model gives", outcome.out)


def test_boundary_vectors_expose_every_constant_that_is_off_by_one(cancer_design):
    rng = np.random.default_rng(0)
    x = boundary_vectors(cancer_design, random_vectors(cancer_design, rng), rng)
    many = cancer_design.takes.random(100_000, rng)
    design = cancer_design.in_form("programmable")
    values, exposed = [register.value for register in design.registers()], 0
    for address, value in enumerate(values):
        for step in (-1, 1) if 0 < value & 255 < 255 else ():
            wrong = design.configured([*values[:address], value + step, *values[address + 1 :]])
            if not np.array_equal(wrong.classify(many), design.classify(many)):
                assert not np.array_equal(wrong.classify(x), design.classify(x))
                exposed += 1
    assert exposed > 10


@pytest.mark.parametrize(
    ("pattern", "replacement", "symptom"),
    [
        (r"\| o__ready", "| 1'b1", "changed while it waited"),
        (r"if \(rst\)", "if (1'b0)", "reset vector"),
    ],
)
def test_a_broken_handshake_or_reset_is_caught(tmp_path, pattern, replacement, symptom):
    design = CASES["fur-fixed"]
    check = evolith.verify(design, rtl=edited(design, tmp_path, pattern, replacement), effort=0)
    assert symptom in check.first_mismatch


def test_an_exports_name_and_form_are_found(tmp_path):
    evolith.export(CASES["fur-smallest"], tmp_path, name="tiny", form="fixed")
    check = evolith.verify(CASES["fur-smallest"], rtl=tmp_path, effort=0)
    assert (check.passed, check.form) == (True, "fixed")


def test_another_designs_verilog_is_named_as_such(tmp_path):
    evolith.export(CASES["fur-fixed"], tmp_path)
    with pytest.raises(InputError, match="no port i__payload of 2 bits"):
        evolith.verify(CASES["fur-smallest"], rtl=tmp_path, effort=0)


def test_a_bench_that_ran_nothing_or_failed_is_no_pass(tmp_path, monkeypatch):
    rtl = emit(CASES["fur-fixed"])
    simulator = verilator.build(rtl.verilog, rtl.name)
    monkeypatch.syspath_prepend(tmp_path)
    test = "import cocotb\n@cocotb.test({})\nasync def check(dut):\n    assert False, 'wrong'\n"
    benches = {"empty": "", "skipping": test.format("skip=True"), "failing": test.format("")}
    for name, source in benches.items():
        (tmp_path / name).mkdir()
        (tmp_path / f"{name}.py").write_text(source)
        with pytest.raises(CheckError, match="wrong" if name == "failing" else "ran no test"):
            verilator.run_bench(simulator, rtl.name, name, tmp_path / name)
