"""Study folders of format 1, as release 0.1.0 wrote them, open with all their runs."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.report.studies.output import as_text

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


@pytest.mark.parametrize("make", [table, windows])
def test_a_stored_sweep_opens_whole(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sweep.toml").write_text(make())
    stored = FIXTURES / f"sweep-of-{make.__name__}"
    shutil.copytree(stored, "folder")
    done = evolith.study("sweep.toml", "folder")
    assert done.resumed == 2
    assert "linear" in as_text(evolith.write_study(done))
    assert Path("folder/results.csv").read_bytes() == (stored / "results.csv").read_bytes()
