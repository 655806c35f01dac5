import os
import shutil
import tempfile

import numpy as np

import evolith
from evolith.tools import cache, programs
from tests.conformance.cases.fur import CASES


def test_the_tools_run_whatever_the_folders_are_called(tmp_path, monkeypatch):
    odd = tmp_path / os.fsdecode(b'Zo\xeb\'s "$HOME" (1); \xc3\xa9')
    odd.mkdir()
    for name in programs.OLDEST:
        monkeypatch.setenv(name.upper(), str(programs.require(name).path))
    if (runtime := cache.cache_root() / "verilator-runtime").exists():  # most of a small build
        shutil.copytree(runtime, odd / runtime.name)
    for variable in ("EVOLITH_CACHE", "TMPDIR"):
        monkeypatch.setenv(variable, str(odd))
    monkeypatch.setattr(tempfile, "tempdir", str(odd))
    monkeypatch.chdir(odd)
    design = CASES["fur-smallest"]
    assert evolith.verify(design).passed
    x = np.random.default_rng(0).normal(size=(20, *design.takes.shape))
    assert evolith.energy(design, x, glitches=False).energy_pj > 0
