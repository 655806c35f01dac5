import json
import os
import re
import subprocess
import sys

import pytest

import evolith
from evolith.errors import InputError
from evolith.tools import programs
from tests.conformance.cases.fur import CASES
from tests.support import icarus


def test_an_export_needs_no_native_tool_and_repeats_byte_for_byte(cancer_design, tmp_path):
    evolith.save(cancer_design, tmp_path / "design.json")
    bare = os.environ | {"PATH": "", "EVOLITH_OFFLINE": "1", "EVOLITH_CACHE": str(tmp_path / "c")}
    command = [sys.executable, "-m", "evolith", "export", "design.json", "-o", "there"]
    subprocess.run(command, cwd=tmp_path, env=bare, check=True)
    for path in evolith.export(cancer_design, tmp_path / "here"):
        assert path.read_bytes() == (tmp_path / "there" / path.name).read_bytes()
    assert not re.search(r"/\w+/|\.py\b", (tmp_path / "here/classifier.v").read_text())


def test_the_bench_passes_under_verilator_without_a_warning(tmp_path):
    evolith.export(CASES["fur-programmable-signed"], tmp_path, name="other")
    verilator = programs.require("verilator")
    options = (
        "--binary",
        "-j",
        "2",
        "-MAKEFLAGS",
        "OPT_FAST= OPT_GLOBAL=",
        "--top-module",
        "other_tb",
    )
    verilator.run(*options, "other_tb.v", "other.v", cwd=tmp_path)
    printed = programs.run([tmp_path / "obj_dir/Vother_tb"], cwd=tmp_path, environment=os.environ)
    assert printed.startswith("PASS")


@pytest.mark.parametrize(
    ("old", "new"), [(" > ", " >= "), ("result_valid <= ", "result_valid <= 0 & ")]
)
def test_the_bench_fails_a_wrong_or_silent_circuit(cancer_design, tmp_path, old, new):
    verilog = evolith.export(cancer_design, tmp_path)[0]
    verilog.write_text(verilog.read_text().replace(old, new))
    assert "FAIL" in icarus(tmp_path, "classifier_tb.v", "classifier.v")


def test_the_core_turns_predicts_codes_into_its_classes(cancer_design, cancer_table, tmp_path):
    evolith.export(cancer_design, tmp_path)
    prediction = evolith.predict(cancer_design, cancer_table)
    steps = "\n".join(f'x = 240\'h{code}; #1 $display("%0d", y);' for code in prediction.codes)
    (tmp_path / "top.v").write_text(
        "module top; reg [239:0] x; wire y; classifier_core core(.x(x), .y(y));\n"
        f"initial begin {steps} end endmodule\n"
    )
    assert list(map(int, icarus(tmp_path, "top.v", "classifier.v").split())) == prediction.classes


def test_the_description_is_enough_to_compute_the_codes(cancer_design, cancer_table, tmp_path):
    evolith.export(cancer_design, tmp_path)
    described = json.loads((tmp_path / "classifier_interface.json").read_text())
    values = cancer_table.read_text().splitlines()[1].split(",")
    payload = sum(
        min(max(int(((float(value) - i["offset"]) * i["gain"] + 0.5) // 1), 0), 255) << i["lsb"]
        for value, i in zip(values, described["inputs"], strict=False)
    )
    assert payload == int(evolith.predict(cancer_design, cancer_table).codes[0], 16)


@pytest.mark.parametrize("name", ["1x", "a-b", "module", "int", "../x", ""])
def test_a_name_that_verilog_cannot_take_is_refused(cancer_design, tmp_path, name):
    with pytest.raises(InputError, match="the name"):
        evolith.export(cancer_design, tmp_path, name=name)
    assert not list(tmp_path.iterdir())
