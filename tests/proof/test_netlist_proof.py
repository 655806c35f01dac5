"""The mapped, gated netlist against its Verilog."""

import json
import re
import shutil
from functools import cache

import pytest

import evolith
from evolith.errors import InputError
from evolith.flows.netlist import netlist_files
from evolith.hw.verilog import emit
from evolith.proof.netlist import netlist_claim
from evolith.proof.solver import Solver
from evolith.synth.liberty import read_liberty
from tests.conformance.test_conformance import CASES
from tests.synth import libraries


@cache
def exported(case, liberty=None):
    rtl = emit(CASES[case])
    files = netlist_files(CASES[case], rtl.name, read_liberty(liberty), 1e3, None, gating=True)
    return {
        "verilog": rtl.verilog,
        "netlist": files["classifier_netlist.v"],
        "cells": files["classifier_cells.v"],
    }


def claim(texts, file=None, old="", new="", count=1):
    if file:
        edited = re.sub(old, new, texts[file], count=count)
        assert edited != texts[file]
        texts = texts | {file: edited}
    netlist = texts["netlist"] + texts["cells"]
    return netlist_claim(texts["verilog"], netlist, "classifier", Solver())


@pytest.mark.parametrize("case", ["fur-fixed", "fur-switched", "events-bare"])
def test_an_exported_netlist_is_proved(case):
    assert "dlclkp" in exported(case)["netlist"]
    assert claim(exported(case)).verdict == "proved"


@pytest.mark.parametrize("flop", ["clear", "inverted output", "inverted, with both"])
def test_so_is_one_of_other_flip_flops(tmp_path, flop):
    cells = libraries.Writer()
    (tmp_path / "cells.lib").write_text(cells.library("cells", cells.gates(), cells.flop(flop)))
    assert claim(exported("events-bare", tmp_path / "cells.lib")).verdict == "proved"


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("netlist", r"\.GATE\([^)]*\)", ".GATE(1'b1)"),
        ("netlist", r"\.GATE\([^)]*\)", ".GATE(rst)"),
        ("netlist", r"(\.CLK\()clk(\), \.D\(.*o__valid)", r"\g<1>1'b0\2"),
        ("netlist", r"\.(\w+)\(rst\)", r".\1(1'b0)"),
        ("cells", r"(assign \w+ = .*)&", r"\1|"),
        ("verilog", r"assign idle = ", "assign idle = ~"),
    ],
)
def test_a_difference_is_refuted_with_the_inputs_that_show_it(file, old, new):
    found = claim(exported("fur-smallest"), file, old, new, count=0)
    assert found.verdict == "refuted"
    assert found.counter_example.clocks[0]["rst"] == 1


def test_a_clock_that_never_falls_is_not_taken_for_one_that_always_pulses():
    found = claim(exported("fur-smallest"), "netlist", r"\.CLK\(clk\)", ".CLK(1'b1)")
    assert (found.verdict, "neither clk" in found.limit) == ("undecided", True)


@pytest.mark.parametrize("hint", ["// holds the inverse of ", "// "])
def test_a_wrong_hint_neither_proves_nor_refutes(hint):
    found = claim(exported("fur-smallest"), "netlist", "// holds ", hint, count=0)
    assert (found.verdict, found.depth) == ("bounded", 64)


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    evolith.export(CASES["fur-smallest"], folder, netlist=True)
    return folder


def edited(export, folder, old, new):
    netlist = shutil.copytree(export, folder / "rtl") / "classifier_netlist.v"
    netlist.write_text(re.sub(old, new, netlist.read_text()))
    return netlist.parent


def test_export_proves_it_and_verify_proves_it_again(export):
    def description():
        return json.loads((export / "classifier_interface.json").read_text())

    assert description()["netlist_proof"]["verdict"] == "proved"
    assert "- proved: the mapped netlist" in (export / "classifier.md").read_text()
    check = evolith.verify(CASES["fur-smallest"], rtl=export)
    assert (check.claims[-1].name, check.proof) == ("netlist", "proved")
    assert description()["proof"]["sha256"] == description()["netlist_proof"]["sha256"]


def test_verify_replays_a_counter_example_on_the_netlist(export, tmp_path):
    folder = edited(export, tmp_path, r"\.GATE\([^)]*\)", ".GATE(1'b1)")
    check = evolith.verify(CASES["fur-smallest"], rtl=folder)
    assert (check.mismatches, check.passed) == (0, False)
    assert check.counter_example.simulator_agrees


@pytest.mark.parametrize(
    ("old", "new", "cause"), [("endmodule", "", "cannot be read"), ("o__ready", "taken", "ports")]
)
def test_a_damaged_netlist_is_bad_input(export, tmp_path, old, new, cause):
    with pytest.raises(InputError, match=f"classifier_netlist.v.*{cause}"):
        evolith.verify(CASES["fur-smallest"], rtl=edited(export, tmp_path, old, new))
