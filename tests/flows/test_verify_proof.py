"""What `verify` says and records about its proofs."""

import hashlib
import json

import pytest

import evolith
from evolith.model.scaling import Column
from tests.proof.test_claims import comparison

COLUMNS = Column(name="mass (kg)", offset=10, gain=4), Column(name="<b>height</b>")


@pytest.fixture
def exported(run, tmp_path):
    design = comparison()
    design = design.replace(scaling=design.scaling.replace(columns=COLUMNS))
    evolith.save(design, tmp_path / "design.json")
    evolith.export(design, tmp_path / "out")
    return tmp_path / "out"


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def recorded(folder):
    return json.loads((folder / "classifier_interface.json").read_text())["proof"]


def test_the_verdict_is_given_and_recorded_until_the_next_export(run, exported):
    assert recorded(exported) is None
    verilog = exported / "classifier.v"
    verilog.write_text(verilog.read_text(), "utf-8-sig", newline="\r\n")  # as Windows may save it
    assert run("verify", "design.json", "--rtl", "out", "--json").json()["proof"] == "proved"
    sha256 = hashlib.sha256(verilog.read_bytes()).hexdigest()
    assert recorded(exported)["sha256"] == {"classifier.v": sha256}
    assert "**proved**" in (exported / "classifier.md").read_text()
    verilog.unlink()  # an export replaces no edited file
    assert run("export", "design.json", "-o", "out").status == 0
    assert recorded(exported) is None


def test_an_edited_description_is_left_alone(run, exported):
    (exported / "classifier.md").write_text("my notes")
    assert "could not be given" in run("verify", "design.json", "--rtl", "out").out
    assert (exported / "classifier.md").read_text() == "my notes"


def test_a_counter_example_that_simulation_misses_is_told_and_replayed(run, exported, tmp_path):
    needle = "<= core_y ^ (sample_payload == {32'd123456789, 32'd987654321});"
    edit(exported / "classifier.v", "<= core_y;", needle)
    outcome = run("verify", "design.json", "--rtl", "out")
    assert outcome.status == 1
    assert "equals the model on all" in outcome.out
    assert "it takes mass (kg) = 246913590.2, <b>height</b> = 123456789" in outcome.out
    assert "gives 'class 1' in place of 'class 0'" in outcome.out
    assert "The simulator shows the same difference" in outcome.out
    assert "sample_payload" in (tmp_path / "counter_example.vcd").read_text()
    assert recorded(exported)["verdict"] == "refuted"


def test_an_assertion_that_fires_in_the_verilog_is_a_failed_check(run, exported):
    check = "  always @(posedge clk) assert (!o__valid);\n  assign idle"
    edit(exported / "classifier.v", "  assign idle", check)
    outcome = run("verify", "design.json", "--rtl", "out", "--effort", 0)
    assert (outcome.status, "Assertion failed" in outcome.err) == (1, True)


def test_without_a_proof_the_simulation_stands(run, exported, monkeypatch):
    assert "Proofs were turned off" in run("verify", "design.json", "--effort", 0).out
    monkeypatch.setattr("evolith.proof.solver.SECONDS", 0)
    outcome = run("verify", "design.json")
    assert outcome.status == 0
    assert "undecided, so the simulation's verdict stands" in outcome.out


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("endmodule", "endmodul", "syntax error"),
        ("idle);", "idle, scan); input scan;", "has the port scan"),
        ("module classifier(", "module other(", "has no module classifier"),
    ],
)
def test_verilog_that_is_not_this_designs_is_refused(run, exported, old, new, cause):
    edit(exported / "classifier.v", old, new)
    assert cause in run("verify", "design.json", "--rtl", "out").refusal()


@pytest.mark.parametrize("effort", ["-1", "nan", "inf"])
def test_an_impossible_effort_is_refused(run, exported, effort):
    assert "--effort must be" in run("verify", "design.json", "--effort", effort).refusal()
