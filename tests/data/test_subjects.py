"""A label is never taken for a subject."""

import numpy as np
import pytest

from evolith.data.split import hold_out
from evolith.data.window_file import read_windows
from evolith.data.windows import windows


def write(folder, name, labels=None):
    values = np.sin(np.arange(20))
    rows = (
        [f"{v:.3f},{labels[i * len(labels) // 20]}" for i, v in enumerate(values)]
        if labels
        else values
    )
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text("\n".join(map(str, ["a,label" if labels else "a", *rows])))


@pytest.mark.parametrize(
    ("names", "subjects"),
    [
        ("tap/tap wave/wave", "unknown unknown"),
        ("tap/Tap wave/wave wave/wave2", "unknown unknown unknown"),
        ("tap/tapping wave/waving", "unknown unknown"),
        ("user1/day1 user1/day2 user2/day1", "day1 day2 day1"),
        ("1/1 2/2", "unknown unknown"),
        ("1/1 1/2 2/1 2/2", "1 2 1 2"),
        ("tap/tap_run1 tap/tap_run2 wave/wave_run1", "run1 run2 run1"),
        ("tap/tap_ann_run1 tap/tap_bob_run1 wave/wave_ann_run2", "ann bob ann"),
        ("ann/tap/tap ann/wave/wave bob/tap/tap", "ann ann bob"),
    ],
)
def test_under_folder_labels(tmp_path, names, subjects):
    for name in names.split():
        write(tmp_path, f"{name}.csv")
    data = windows(tmp_path, window="2s", rate_hz=10, folder_labels=True)
    assert data.groups.tolist() == subjects.split()


@pytest.mark.parametrize(
    ("files", "subjects"),
    [
        ({"run": ["rest", "run"], "walk": ["rest", "walk"]}, "unknown unknown"),
        ({"run/ann": ["run"], "run/bob": ["run"], "walk/ann": ["walk"]}, "ann bob ann"),
        ({"ann_run": ["run"], "ann_walk": ["walk"], "bob_run": ["run"]}, "ann ann bob"),
        ({"1": [1, 2], "2": [1, 2]}, "1 2"),
    ],
)
def test_under_a_label_column(tmp_path, files, subjects):
    for name, labels in files.items():
        write(tmp_path, f"{name}.csv", labels)
    assert windows(tmp_path, window="2s", rate_hz=10).groups.tolist() == subjects.split()


def test_gestures_in_a_file_each_can_be_split(run, tmp_path):
    rng = np.random.default_rng(0)
    for level, label in enumerate(("tap", "wave")):
        takes = ["".join(f"{v:.3f}\n" for v in rng.normal(level, 0.3, 10)) for _ in range(20)]
        (tmp_path / "data" / label).mkdir(parents=True)
        (tmp_path / "data" / label / f"{label}.csv").write_text("ax\n" + "\n".join(takes))
    run("windows", "data", "--folder-labels", "--rate=100Hz", "--window=10samples", "-oset.npz")
    data = read_windows("set.npz")
    split = hold_out(data, 0.2, seed=0)
    assert len(data) == 40
    assert set(data.labels[split.train]) == set(data.labels[split.test]) == {"tap", "wave"}


@pytest.mark.parametrize(
    ("names", "subject", "labels", "subjects"),
    [
        ("a01/p1/s01 a01/p2/s01 a02/p1/s01", None, "a01 a01 a02", "p1 p2 p1"),
        ("ann/p1/a ann/p2/a bob/p1/a", "ann|bob", "p1 p2 p1", "ann ann bob"),
        ("day1/p1/a day1/p2/a day2/p1/a", None, "p1 p2 p1", "a a a"),
        ("FOL/FOL_1_1 FOL/FOL_2_1 WAL/WAL_1_2", None, "FOL FOL WAL", "1 2 1"),
    ],
)
def test_subjects_inside_their_classes_folders(tmp_path, names, subject, labels, subjects):
    for name in names.split():
        write(tmp_path, f"{name}.csv")
    data = windows(tmp_path, window="2s", rate_hz=10, folder_labels=True, subject=subject)
    assert (data.labels.tolist(), data.groups.tolist()) == (labels.split(), subjects.split())
