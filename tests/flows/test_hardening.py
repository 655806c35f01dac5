"""`export --harden` and `faults --harden`."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.flows.hardening import Hardened, lost_decisions, ranking_examples
from evolith.hw.verilog import emit
from evolith.model.netlist.triplication import SiteGraph
from evolith.proof.hardened import hardened_claim
from evolith.proof.solver import Solver
from evolith.synth.regions import fault_netlist
from evolith.tools import programs
from tests.conformance.cases import fur, lut, stream
from tests.support import icarus

STREAM, AREA = stream.smoother(), 4


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hardened")
    evolith.export(STREAM, folder, harden=AREA, netlist=True)
    return folder


def described(folder):
    return json.loads(Path(folder, "classifier_interface.json").read_text())


def in_full(design):
    plain = SiteGraph(fault_netlist(design, has_idle=True))
    return Hardened(design, plain, 1, plain.can_be_copied, np.arange(len(plain.is_pin)) % 2 == 0)


def verdict(folder, files, *statements):
    """Of the exported bench, beside these statements about its `dut`."""
    body = "".join(each.replace("dut.", "classifier_tb.dut.") for each in statements)
    (folder / "fault.v").write_text(f"module fault; {body} endmodule\n")
    return re.findall("PASS|FAIL", icarus(folder, "classifier_tb.v", "fault.v", *files))[0]


def test_it_fits_its_area_and_is_proved(exported):
    hardening = described(exported)["hardening"]
    plain, hardened, _ = hardening["circuits"].values()
    cells = re.findall(r"(?m)^  (\w+) _u", (exported / "classifier_netlist.v").read_text())
    assert sum("df" in cell for cell in cells) == hardened["flip_flops"] > plain["flip_flops"]
    assert 1 < hardened["area_ratio"] <= AREA and hardened["removed"]["voters_exposed"] > 0.5
    assert hardening["verdict"] == described(exported)["netlist_proof"]["verdict"] == "proved"
    assert f"{hardened['lost']['voters_exposed']:,}" in (exported / "classifier.md").read_text()


def test_verify_proves_it_and_refutes_an_edit_that_no_vector_shows(exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "rtl", ignore=shutil.ignore_patterns("*list.v"))
    check = evolith.verify(STREAM, rtl=folder)
    assert check.passed and check.is_recorded and check.proof == "proved"
    assert check.claims[-1].name == "hardened"
    text = (folder / "classifier.v").read_text()
    edited = text.replace("assign i__ready = ", "assign i__ready = (i__valid | o__ready) & ")
    assert hardened_claim(STREAM, emit(STREAM), edited, Solver()).verdict == "refuted"


@pytest.mark.parametrize(
    ("synthesis", "models"),
    [("synth", None), ("synth_ice40", "ice40"), ("synth_xilinx -noiopad -noclkbuf", "xilinx")],
)
def test_the_copies_survive_synthesis(exported, tmp_path, synthesis, models):
    folder, yosys = shutil.copytree(exported, tmp_path / "rtl"), programs.require("yosys")
    flatten = "" if models == "ice40" else "-flatten"  # which it does anyway
    script = f"""read_verilog classifier.v; {synthesis} {flatten} -top classifier
    write_verilog -noattr made.v; setattr -mod -unset keep_hierarchy; flatten
    tee -o flops select -count classifier/t:*DFF* classifier/t:FD*"""
    yosys.run("-q", "-p", script.replace("\n", ";"), cwd=folder)
    flops = described(exported)["hardening"]["circuits"]["hardened"]["flip_flops"]
    assert int((folder / "flops").read_text().split()[0]) == flops

    files = ["made.v"]
    if models:
        cells = yosys.path.resolve().parents[1] / "share" / "yosys" / models / "cells_sim.v"
        files += ["-DNO_ICE40_DEFAULT_ASSIGNMENTS", "-l", cells]
    outputs = sorted(set(re.findall(r"output (out\d+);", (folder / "classifier.v").read_text())))
    dead = [[f"initial force dut.copy{n}.{port} = 1;" for port in outputs[:2]] for n in (1, 2)]
    assert verdict(folder, files, *dead[0]) == "PASS"
    assert verdict(folder, files, *dead[0], *dead[1]) == "FAIL"


def test_the_copies_survive_our_own_mapping(exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "rtl")
    files, text = (
        ["classifier_netlist.v", "classifier_cells.v"],
        (folder / "classifier_netlist.v").read_text(),
    )
    flops = re.findall(r"\.D\((\S+) ?\), .*// holds copy(\d)\S*\.integrator0\[3\]", text)
    assert [copy for _, copy in sorted(flops, key=lambda each: each[1])] == list("012")
    first, second, _ = (f"initial force dut.{data} = 0;" for data, _ in flops)
    assert verdict(folder, files, first) == "PASS"
    assert verdict(folder, files, first, second) == "FAIL"


@pytest.mark.parametrize(
    ("design", "register"),
    [(STREAM, r"integrator0\[3\]"), (fur.CASES["fur-smallest"], r"registers\S*")],
    ids=["state", "configuration"],
)
def test_an_upset_is_repaired_before_the_next_copy_has_one(tmp_path, design, register):
    evolith.export(design, tmp_path)
    text = in_full(design).rtl(emit(design)).verilog
    (tmp_path / "hardened.v").write_text(text)
    names = re.findall(r"reg (\\\S*copy0\S*) =", text)
    names = [name for name in names if re.search(register, name.replace(".copy0", ""))]
    flips = [
        "".join(f"dut.copy{n}.{name} = ~dut.copy{n}.{name} ;" for name in names).replace(
            "copy0", f"copy{n}"
        )
        for n in range(3)
    ]
    loads = (
        "repeat (3) @(posedge dut.clk) while (!(dut.i__valid && dut.i__ready)) @(posedge dut.clk);"
    )
    in_turn = "".join(f"{loads} @(negedge dut.clk); {flip}" for flip in flips)
    at_once = f"{loads} @(negedge dut.clk); {flips[0]} {flips[1]}"
    assert names and verdict(tmp_path, ["hardened.v"], f"always begin {in_turn} end") == "PASS"
    assert verdict(tmp_path, ["hardened.v"], f"always begin {at_once} end") == "FAIL"


def test_a_pipeline_keeps_its_ports_and_its_idle():
    design = lut.CASES["lut-programmable-pipelined"]
    plain = emit(design, "mine")
    assert (
        hardened_claim(design, plain, in_full(design).rtl(plain).verilog, Solver()).verdict
        == "proved"
    )


def test_faults_breaks_the_netlist_that_export_wrote(run, cancer_table):
    design = evolith.fit(cancer_table, model="boost", trees=2, nodes=1, input_bits=3, form="fixed")
    evolith.save(design, "d.json")
    hardening = run("export", "d.json", "--harden", cancer_table, "-o", "rtl", "--json").json()[
        "hardening"
    ]
    assert "held-out" in hardening["basis"]
    common, figures = (
        ("faults", "d.json", cancer_table, "--jobs=1", "--json"),
        hardening["circuits"],
    )

    def lost(*options):
        ranked = run(*common, "--single", *options).json()["ranked"]
        return round(sum(harm["changed"] for harm in ranked) * hardening["decisions"])

    assert lost() == figures["plain"]["lost"]["voters_exposed"]
    assert lost("--harden") == figures["hardened"]["lost"]["voters_exposed"]
    text = Path("rtl/classifier.v").read_text()
    upsets = run(*common, "--upsets", "--harden=1.5").json()["ranked"]
    assert all(harm["net"] in text for harm in upsets)
    copied = [harm["changed"] for harm in upsets if ".copy" in harm["net"]]
    assert copied and not any(copied)
    campaign = run(*common, "--rates=0,2%", "--harden").json()
    assert campaign["hardened_area"] == figures["hardened"]["area_ratio"]
    assert campaign["redundancy"]["flip_flops"] == 3 * figures["plain"]["flip_flops"]


def test_no_fault_in_a_copy_shows():
    design = fur.CASES["fur-smallest"]
    hardened = in_full(design)
    lost = lost_decisions(design, hardened.netlist, ranking_examples(design, None), "")
    assert (
        lost.any()
        and not lost[
            ~hardened.netlist.within(["majority"]) & hardened.netlist.within(["copy"])
        ].any()
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--harden", "0.5"], "must be above 1, as in 1.5, and not 0.5"),
        (["--harden", "0"], "not 0"),
        (["--harden", "1,5"], "Invalid value for '--harden'"),
        (["--harden", "--lean=bits"], "--lean does not go with --harden"),
        (["--harden", "--library=nand"], "--library nand"),
        (["data.csv"], "the data applies only with --harden"),
    ],
)
def test_a_bad_request_is_refused(run, options, cause):
    evolith.save(STREAM, "d.json")
    assert cause in run("export", "d.json", "-o", "rtl", *options).refusal()


def test_too_little_area_is_refused_with_the_numbers(tmp_path):
    with pytest.raises(evolith.CheckError, match=r"1.01 adds \d µm² to the plain circuit's \d\d\d"):
        evolith.export(STREAM, tmp_path / "rtl", harden=1.01)
    assert not (tmp_path / "rtl").exists()
