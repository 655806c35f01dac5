"""`export --tiny-tapeout`, through the project's own Makefile."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

import evolith
from evolith.errors import BudgetError, InputError
from evolith.flows.tiny_tapeout import tiles_for
from tests.conformance.test_conformance import CASES
from tests.support import require_program


def outcomes(project):
    """Whether each of its tests passed."""
    require_program("iverilog")
    require_program("make")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run(["make"], cwd=project / "test", env=environment, capture_output=True)
    cases = ElementTree.parse(project / "test/results.xml").iter("testcase")
    return [case.find("failure") is None and case.find("error") is None for case in cases]


@pytest.mark.parametrize(("name", "tests"), [("gp-datapath", 3), ("events-bare", 2)])
def test_the_project_passes_its_own_test(name, tests, tmp_path):
    evolith.export(CASES[name], tmp_path, name="mine", lean="bits", tiny_tapeout=True)
    assert outcomes(tmp_path) == [True] * tests


def test_its_test_fails_a_loader_that_drops_register_writes(tmp_path):
    evolith.export(CASES["fur-smallest"], tmp_path, tiny_tapeout=True)
    assert outcomes(tmp_path) == [True, True, True]
    top = tmp_path / "src/project.v"
    top.write_text(top.read_text().replace("(full && is_write)", "(1'b0)"))
    assert outcomes(tmp_path) == [True, True, False]


def test_users_text_stays_text(tmp_path):
    design = CASES["fur-smallest"]
    odd = '"\\\n  tiles: 8x2 #\x85 🙂 <script>|*/ `x'
    labels = [odd, *design.labels[1:]]
    columns = [column.replace(name=column.name + odd) for column in design.scaling.columns]
    design = design.replace(labels=labels, scaling=design.scaling.replace(columns=columns))
    files = evolith.export(design, tmp_path, tiny_tapeout=True, author=odd, clock_hz=1e6)
    info = yaml.safe_load((tmp_path / "info.yaml").read_text())
    project = info["project"]
    assert (project["author"], project["tiles"], project["clock_hz"]) == (odd, "1x1", 10**6)
    assert odd in project["description"]
    assert project["top_module"] == "tt_um_classifier"
    assert all((tmp_path / "src" / file).exists() for file in project["source_files"])
    assert (len(info["pinout"]), info["yaml_version"]) == (24, 6)
    page = (tmp_path / "docs/info.md").read_text()
    assert "No layout was run" in page
    assert "<script>" not in page
    code = [file for file in files if file.suffix in (".v", ".py", ".core", "")]
    assert not any("script>" in file.read_text() for file in code)


@pytest.mark.parametrize("name", ["project", "tb"])
def test_a_name_of_the_templates_own_is_refused(name, tmp_path):
    with pytest.raises(InputError, match="its own use for the name"):
        evolith.export(CASES["fur-smallest"], tmp_path, name=name, tiny_tapeout=True)


def test_the_size_is_the_smallest_that_holds_the_cells():
    areas = (10_800, 10_801, 50_000, 172_800)
    assert list(map(tiles_for, areas)) == [(1, 1), (1, 2), (3, 2), (8, 2)]
    with pytest.raises(BudgetError, match=r"180,000 µm².* 8x2 tiles, holds about 172,800"):
        tiles_for(180_000)


def test_exporting_again_spares_what_the_user_wrote(tmp_path):
    def again():
        evolith.export(CASES["fur-smallest"], tmp_path, tiny_tapeout=True)

    again()
    (tmp_path / "src/config.json").write_text("{}")
    again()
    assert (tmp_path / "src/config.json").exists()
    info = tmp_path / "info.yaml"
    info.write_text(edited := info.read_text().replace("Anonymous", "Ada"))
    with pytest.raises(InputError, match=r"info\.yaml has changed"):
        again()
    (tmp_path / ".evolith-export-classifier.sha256").unlink()
    with pytest.raises(InputError, match="is no earlier result"):
        again()
    assert info.read_text() == edited
