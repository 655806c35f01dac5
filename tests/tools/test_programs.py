"""Which program is chosen. The stand-ins here only print a version; none is ever used."""

import pytest

from evolith.errors import ToolError
from evolith.tools import install, programs


@pytest.fixture
def place(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("EVOLITH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("EVOLITH_OFFLINE", "1")
    monkeypatch.delenv("VERILATOR", raising=False)

    def place(name, version):
        path = tmp_path / name
        path.write_text(f"#!/bin/sh\necho Verilator {version} 2026-01-01\n")
        path.chmod(0o755)
        return path

    return place


def test_the_variable_comes_before_path(place, monkeypatch):
    place("verilator", "5.040")
    assert programs.require("verilator").origin == "PATH"
    monkeypatch.setenv("VERILATOR", str(place("mine", "5.100")))
    assert programs.require("verilator").version == "5.100"


def test_an_old_one_on_path_is_passed_over_and_offline_forbids_the_download(place, tmp_path):
    place("verilator", "5.006")
    with pytest.raises(ToolError, match="EVOLITH_OFFLINE forbids"):
        programs.require("verilator")
    assert not (tmp_path / "cache").exists()


def test_a_named_one_that_is_old_or_absent_is_an_error(place, monkeypatch):
    monkeypatch.setenv("VERILATOR", str(place("old", "5.006")))
    with pytest.raises(ToolError, match=r"5\.036 is the oldest"):
        programs.require("verilator")
    monkeypatch.setenv("VERILATOR", "absent")
    with pytest.raises(ToolError, match="not a program"):
        programs.require("verilator")


def test_doctor_says_what_is_missing(place, run):
    outcome = run("doctor")
    assert outcome.status == 1
    assert "verilator  PROBLEM: missing" in outcome.out


def test_tools_are_not_installed_where_they_could_not_run(tmp_path, monkeypatch):
    monkeypatch.setattr(install, "_SHARED_FOLDER", tmp_path)
    monkeypatch.setenv("EVOLITH_CACHE", str(tmp_path / "plain"))
    assert install.prefix().is_relative_to(tmp_path / "plain")
    monkeypatch.setenv("EVOLITH_CACHE", str(tmp_path / "my cache"))
    (own,) = install.prefix().relative_to(tmp_path).parts[:1]
    assert own.startswith("evolith-")
    (tmp_path / own).chmod(0o777)
    with pytest.raises(ToolError, match="not yours alone"):
        install.prefix()
