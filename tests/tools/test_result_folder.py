import os
import signal
from pathlib import Path

import pytest

import evolith
from evolith.errors import InputError
from evolith.tools.result_folder import ResultFolder
from tests.conformance.cases.boost import CASES as TREES
from tests.conformance.cases.fur import CASES

OLD = {"a": "ours, old", "deep/b": "ours, old"}
NEW = {"a": "ours, new", "c": "ours, new"}


def contents(folder, glob="*"):
    files = filter(Path.is_file, Path(folder).rglob(glob))
    return {str(file.relative_to(folder)): file.read_text() for file in files}


def visible(folder):
    return contents(folder, "[!.]*")


def forget(folder):
    """As version 0.1 left it."""
    (manifest,) = Path(folder).glob(".evolith-*")
    manifest.unlink()


@pytest.fixture
def result(tmp_path):
    result = ResultFolder(tmp_path, "test", dict.fromkeys([*OLD, *NEW], b"^ours"))
    result.write(OLD)
    return result


@pytest.mark.parametrize("has_manifest", [True, False])
def test_a_result_replaces_all_of_the_earlier_one_and_nothing_else(result, tmp_path, has_manifest):
    if not has_manifest:
        forget(tmp_path)
    (tmp_path / "c").write_text("mine")
    result.write({"a": "ours, new"})
    assert visible(tmp_path) == {"a": "ours, new", "c": "mine"}
    assert not (tmp_path / "deep").exists()


@pytest.mark.parametrize("name", ["a", "c", "deep/b"])
def test_a_users_file_or_edit_is_refused_and_nothing_changes(result, tmp_path, name):
    (tmp_path / name).write_text("ours, with my edit")
    before = contents(tmp_path)
    for attempt in (result.check, result.write):
        with pytest.raises(InputError, match=f"/{name}.* another folder"):
            attempt(NEW)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["my [1].png", os.fsdecode(b"caf\xe9.png")])
def test_a_file_that_the_user_named_goes_with_its_result_unless_edited(result, tmp_path, name):
    result.write({name: "drawn"})
    (tmp_path / name).write_text("drawn, and edited")
    with pytest.raises(InputError, match="has changed"):
        result.write(NEW)
    (tmp_path / name).write_text("drawn")
    result.write(NEW)
    assert visible(tmp_path) == NEW


def test_another_result_keeps_its_files(result, tmp_path):
    with pytest.raises(InputError, match="no earlier result"):
        ResultFolder(tmp_path, "other", result.marks).write(NEW)


def test_a_manifest_cannot_name_a_file_outside(result, tmp_path):
    inner = ResultFolder(tmp_path / "deep", "test", {})
    inner.manifest.write_text(result.manifest.read_text().replace("  ", "  ../"))
    inner.write({"d": "new"})
    assert visible(tmp_path) == OLD | {"deep/d": "new"}


def test_a_failure_half_way_leaves_the_old_result(result, tmp_path):
    (tmp_path / "last").write_text("mine, where a folder is needed")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="cannot write"):
        result.write(NEW | {"last/d": "ours"})
    assert contents(tmp_path) == before


def test_ctrl_c_half_way_waits_for_the_new_result(result, tmp_path, monkeypatch):
    def rename(source, target):
        os.replace(source, target)  # noqa: PTH105
        signal.raise_signal(signal.SIGINT)
        return target

    monkeypatch.setattr(Path, "rename", rename)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        result.write(NEW)
    signal.signal(signal.SIGINT, before)
    assert visible(tmp_path) == NEW


def test_an_export_replaces_one_with_every_option_even_without_its_manifest(tmp_path):
    trees = next(d for d in TREES.values() if d.form == "programmable")
    evolith.export(trees, tmp_path, axi=True, c=True, fault_muxes=True)
    forget(tmp_path)
    files = evolith.export(CASES["fur-smallest"], tmp_path)
    assert set(visible(tmp_path)) == {file.name for file in files}


def test_faults_spares_its_input_and_leaves_one_result(run, cancer_table):
    evolith.save(evolith.fit(cancer_table, model="boost", trees=2, input_bits=3), "d.json")
    options = cancer_table, "--jobs=1", "-o", "out"
    chips = "--rates=1%", "--instances=1", "--no-tmr", "--trainers=paper"
    assert run("faults", "d.json", *options, *chips).status == 0
    before = contents("out")
    again = run("faults", "out/rate-0.01/instance-0.paper.json", *options, *chips)
    assert "it is an input" in again.refusal()
    assert contents("out") == before
    forget("out")
    assert run("faults", "d.json", *options, "--upsets").status == 0
    assert set(visible("out")) == {"ranking.csv", "conditions.txt", "gates.v", "report.html"}
    forget("out")
    assert run("faults", "d.json", *options, *chips).status == 0
    assert contents("out") == before


def test_a_plot_inside_the_folder_of_faults_is_a_part_of_the_result(run, cancer_table):
    evolith.save(evolith.fit(cancer_table, model="boost", trees=2, input_bits=3), "d.json")
    faults = "faults", "d.json", cancer_table, "--jobs=1", "--rates=1%", "--instances=1"
    faults += "--no-tmr", "--trainers=unaware", "-o", "out"
    Path("link").symlink_to("out")
    inside = Path("out/plots/[a].png")
    for path in (inside, "link/plots/[a].png"):
        assert run(*faults, "--plot", path).status == 0
        assert inside.read_bytes().startswith(b"\x89PNG")
    assert run(*faults, "--plot", "out/../outside.svg").status == 0
    assert Path("outside.svg").exists()
    assert not inside.parent.exists()
    Path("out/[b].svg").write_text("mine")
    refused = run(*faults, "--plot", "out/[b].svg")
    assert "no earlier result" in refused.refusal()
    assert " ..." not in refused.err


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["demo"], "breast_cancer.json"),
        (["build", "d.json", "--board", "icebreaker"], "classifier.bin"),
        (["faults", "d.json", "absent.csv"], "report.html"),
        (["export", "d.json"], "classifier.v"),
    ],
)
def test_a_users_file_is_refused_before_the_work(run, command, name):
    evolith.save(CASES["fur-smallest"], "d.json")
    Path(name).write_text(Path("d.json").read_text())
    outcome = run(*command, "-o", ".")
    assert f"cannot write {name}" in outcome.refusal()
    assert " ..." not in outcome.err


def test_resize_spares_its_design(run, cancer_design, cancer_table):
    evolith.save(cancer_design, "d.json")
    assert "an input" in run("resize", "d.json", cancer_table, "--rows=2", "-od.json").refusal()
