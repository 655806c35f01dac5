import io
import os
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.data.window_file import read_windows, write_window_file
from evolith.errors import InputError


def everything(path):
    data = read_windows(path)
    return [np.asarray(getattr(data, field.name)).tolist() for field in fields(data)]


def save_as_ours(path, **arrays):
    np.savez(path, **arrays)
    data = read_windows(path)
    values = io.BytesIO(data.x.astype("<f4").tobytes())
    write_window_file(path, data, data.samples, values, io.BytesIO())


@pytest.mark.parametrize("save", [save_as_ours, np.savez, np.savez_compressed])
def test_any_damage_gives_an_error_or_the_same_data(save, tmp_path):
    path, rng = tmp_path / "set.npz", np.random.default_rng(0)
    x = rng.integers(9, size=(4, 1, 900)).astype(float)  # more than a zip reads ahead
    save(path, X=x, y=[0, 1, 0, 1], groups=list("aabb"), rate=8, units=["V"])
    whole, expected = path.read_bytes(), everything(path)
    assert read_windows(path).groups.tolist() == list("aabb")
    directory = range(whole.index(b"PK\1\2"), len(whole))
    for place in [*range(150), *directory, *rng.integers(len(whole), size=30)]:
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for content in (flipped, whole[:place], whole[:place] + whole[place + 1 :]):
            path.unlink()  # truncating a file would wait for the disk
            path.write_bytes(content)
            try:
                assert everything(path) == expected, place
            except InputError as error:
                assert str(path) in str(error)


def test_names_that_are_not_utf_8_reach_a_design_and_its_report(run):
    rng, accent = np.random.default_rng(0), os.fsdecode(b"\xe9")
    for level, label in enumerate([f"caf{accent}", "tea"]):
        Path("data", label).mkdir(parents=True)
        for subject in "abcd":
            np.savetxt(f"data/{label}/ren{accent}{subject}.csv", rng.normal(9 * level, size=80))
    cut = "--folder-labels", "--rate=8Hz", "--window=1s"
    assert run("windows", "data", *cut, "-o", f"{accent}.npz", "--json").status == 0
    fit = "--model=svm", "--features=bands", "--jobs=1", "-o", f"{accent}.json"
    assert run("fit", f"{accent}.npz", *fit, "--json").json()["design"] == f"{accent}.json"
    assert evolith.load(f"{accent}.json").labels == (r"caf\udce9", "tea")
    assert run("report", f"{accent}.json", f"{accent}.npz", "--no-hardware").status == 0
    assert r"<title>\udce9" in Path("report.html").read_text()
