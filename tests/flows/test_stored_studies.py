"""Study folders of format 1, as release 0.1.0 wrote them, open with all their runs."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.data.dataset import Dataset
from evolith.errors import InputError
from evolith.report.studies.output import REPORTS, as_text
from evolith.studies import runner

FIXTURES = Path(__file__).parents[1] / "fixtures"
SWEEP = 'data = "{data}"\nrepeats = 2\n[fit]\nmodel = "svm"\n{fit}\n[sweep]\nkernel = ["linear"]\n'
X = np.arange(48 * 16).reshape(48, 16) ** 2 % 101 / 4
Y = np.where(X[:, 0] > 12, "high", "low")


def table():
    rows = (f"{a},{b},{label}" for (a, b), label in zip(X[:, :2], Y, strict=True))
    Path("t.csv").write_text("\n".join(["a,b,level", *rows]))
    return SWEEP.format(data="t.csv", fit="")


def windows():
    wider_than_needed = Y.astype("U10")
    np.savez("set.npz", X=X[:, None], y=wider_than_needed, groups=np.arange(48) // 12, rate=64)
    return SWEEP.format(data="set.npz", fit='features = "bands"')


@pytest.fixture(autouse=True)
def a_later_version(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "version", lambda package: "99.0")


def copied(make):
    Path("sweep.toml").write_text(make())
    shutil.copytree(stored := FIXTURES / f"sweep-of-{make.__name__}", "folder")
    return stored


@pytest.mark.parametrize("make", [table, windows])
def test_a_stored_sweep_opens_whole(make):
    stored = copied(make)
    done = evolith.study("sweep.toml", "folder")
    assert done.resumed == 2
    assert "linear" in as_text(evolith.write_study(done))
    assert "made by: evolith 0.1.0" in Path("folder/report.html").read_text()
    for name in "results.csv", "study.json", "runs/0/0.json", "runs/0/1.json":
        assert Path("folder", name).read_bytes() == (stored / name).read_bytes()


def test_another_version_adds_no_runs_to_an_unfinished_folder():
    copied(table)
    (lost := Path("folder/runs/0/1.json")).unlink()
    with pytest.raises(InputError, match=r"1 of 2 runs, made by evolith 0\.1\.0.*not 99\.0"):
        evolith.study("sweep.toml", "folder")
    assert not lost.exists()


def test_a_folder_without_runs_goes_to_the_version_that_fills_it():
    copied(table)
    shutil.rmtree("folder/runs")
    Path("folder/results.csv").unlink()
    assert evolith.study("sweep.toml", "folder").made_by == "99.0"
    assert '"evolith": "99.0"' in Path("folder/study.json").read_text()


def test_a_later_field_of_the_data_leaves_its_digest_alone():
    @dataclass(frozen=True, kw_only=True)
    class Later(Dataset):
        novel: tuple = ()

    def digest(data):
        request = runner.StudyRequest(experiment(), {"data": data})
        return request.identity()["digests"]

    experiment, given = runner.EXPERIMENTS["eacb"], {"x": X, "labels": Y, "columns": ("a",) * 16}
    assert digest(Later(**given)) == digest(Dataset(**given)) != digest(Dataset(**given, hop=2))


def test_every_experiment_has_a_report():
    assert set(REPORTS) == {*runner.EXPERIMENTS, "sweep"}
