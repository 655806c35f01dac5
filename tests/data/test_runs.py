"""A set's continuous runs, against the recordings that they came from."""

import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import wfdb

import evolith
from evolith.data.dataset import Dataset
from evolith.data.inputs import data_for
from evolith.data.runs import converters_of, runs_of
from evolith.data.window_file import read_windows
from evolith.errors import InputError

CUT = {"rate_hz": 10, "window": "8samples", "channels": ["a", "b"], "ignore": ["skip"]}


def recorded(folder, seed):
    """Files with gaps, missing values and ignored stretches, and the runs that they hold."""
    rng, runs = np.random.default_rng(seed), []
    folder = Path(folder, "recordings")
    folder.mkdir()
    for name in "pqr":
        lines = ["a,b,label"]
        for length in [40, *rng.integers(1, 50, 4)]:
            runs.append((name, rng.integers(-999, 999, (length, 2))))
            labels = np.repeat(["x", "y", *rng.choice(["x", "y", "skip"], 3)], 12)
            lines += [f"{a},{b},{c}" for (a, b), c in zip(runs[-1][1], labels, strict=False)]
            lines += [[""], ["1,,x"], [",2,x", "3,,x"], ["", "1,,x"]][rng.integers(4)]
        (folder / f"{name}.csv").write_text("\n".join(lines))
    return folder, runs


def checked(data):
    """Its runs, which must hold each window in its place, and no run without one."""
    runs = runs_of(data)
    for window, run, last in zip(data.x, runs.run, runs.last, strict=True):
        assert np.array_equal(runs.samples[run][last + 1 - data.samples : last + 1].T, window)
    assert set(runs.run) == set(range(len(runs.samples)))
    assert all(samples.dtype == np.float64 for samples in runs.samples)
    if data.groups is not None:
        assert runs.subjects[runs.run].tolist() == data.groups.tolist()
    return runs


def spelt(samples):
    return "".join(f"<{a:g},{b:g}>" for a, b in samples)


@pytest.fixture
def data(tmp_path):
    return evolith.windows(recorded(tmp_path, 0)[0], hop="3samples", **CUT)


@pytest.mark.parametrize("seed", range(12))
def test_stored_and_stitched_runs_are_the_recordings(tmp_path, seed):
    (folder, truth), rng = recorded(tmp_path, seed), np.random.default_rng(seed)
    options = CUT | {"hop": f"{[1, 3, 8, 11][seed % 4]}samples", "thin": {"x": 1 + seed % 3}}
    evolith.write_windows(folder, tmp_path / "set.npz", **options)
    with np.load(tmp_path / "set.npz") as saved:
        assert saved["run_lengths"].tolist() == [len(samples) for _, samples in truth]
        assert np.array_equal(saved["run_samples"], np.concatenate([s for _, s in truth]))
    for whole in (read_windows(tmp_path / "set.npz"), evolith.windows(folder, **options)):
        rows = rng.integers(len(whole), size=rng.integers(1, len(whole)))
        part = whole.subset(rows)
        assert part.runs.samples is whole.runs.samples
        runs = checked(pickle.loads(pickle.dumps(part)))
        windows = [spelt(window.T) for window in part.x]
        reached = [(name, spelt(s)) for name, s in truth if any(w in spelt(s) for w in windows)]
        assert list(zip(runs.subjects, map(spelt, runs.samples), strict=True)) == reached
        assert runs.note is None and runs.beats is None
        pieced = checked(replace(part, runs=None))
        assert all(any(spelt(p) in text for _, text in reached) for p in pieced.samples)
        covered = {(r, n - k) for r, n in zip(runs.run, runs.last, strict=True) for k in range(8)}
        assert sum(map(len, pieced.samples)) == len(covered)
        assert len(pieced.samples) == sum((r, n - 1) not in covered for r, n in covered)
        assert "keeps no continuous runs" in pieced.note


def test_x_alone_gives_a_run_for_each_window_and_a_table_none(data):
    runs = checked(Dataset.from_arrays(data.x))
    assert runs.run.tolist() == list(range(len(data))) and "a run of its own" in runs.note
    assert checked(data.subset(np.arange(0))).samples == []
    with pytest.raises(InputError, match="a table has no runs"):
        runs_of(Dataset.from_arrays(data.x[:, 0]))


def one_edited(x):
    x = x.copy()
    x[1, 1, 0] += 1
    return x


@pytest.mark.parametrize(
    ("change", "how"),
    [
        (lambda x: x / 7 - 1, "window 1, .* were joined by their times"),
        (lambda x: x - x.mean(2, keepdims=True), "window 1, .* window 2 differs"),
        (lambda x: x[::-1], "window 1, .* a run of its own"),
        (lambda x: x[..., :6], "window 1, .* were joined"),
        (lambda x: np.tile(x, 9), "window 1, .* a run of its own"),
        (one_edited, "window 2, .* window 2 differs"),
        (lambda x: x[:, :1], "keeps no continuous runs, so its windows were joined"),
    ],
)
def test_runs_that_x_has_left_behind_are_not_used(data, change, how):
    changed = replace(data, x=change(data.x))
    assert re.search(how, checked(changed).note)
    checked(changed.subset(np.arange(5, 20)))


def test_abutting_windows_are_not_joined_once_the_runs_belie_their_order(tmp_path):
    data = evolith.windows(recorded(tmp_path, 0)[0], **CUT)
    assert len(checked(replace(data, x=data.x[::-1])).samples) == len(data)


@pytest.mark.parametrize("every", [1, 2, 7])
def test_a_run_is_cut_where_the_group_changes(data, every):
    runs = checked(replace(data, groups=(np.arange(len(data)) // every % 2).astype(str)))
    assert "subject changes" in runs.note
    assert sum(map(len, runs.samples)) <= len(data.runs.samples) + 8 * len(runs.samples)


def test_runs_follow_the_windows_to_a_designs_channels_units_and_length(data, tmp_path):
    design = evolith.fit(replace(data, units=("uV", "V")), model="svm", features="bands", jobs=1)
    given = data_for(design, replace(data, units=("mV", "V")).with_columns([1, 0]))
    runs, own = checked(given), runs_of(data)
    assert runs.note is None
    assert np.allclose(runs.samples[0], own.samples[0] * [1000, 1])
    for window, rate_hz, lost in ((7, 9.9, 0), (9, 10.1, 1)):
        other = CUT | {"window": f"{window}samples", "hop": "3samples", "rate_hz": rate_hz}
        stored = evolith.windows(tmp_path / "recordings", **other)
        for cut in (stored, replace(stored, runs=None)):
            before, after = runs_of(cut), runs_of(data_for(design, cut))
            assert after.note == before.note and np.array_equal(after.last, before.last - lost)


def test_no_runs_changes_nothing_else(tmp_path, run):
    cut = "windows", recorded(tmp_path, 0)[0], "--rate=10Hz", "--window=1s", "--channels=a,b"
    assert run(*cut, "-o", "with.npz").status == run(*cut, "--no-runs", "-o", "no.npz").status == 0
    assert read_windows("no.npz").runs is None and read_windows("with.npz").runs
    assert read_windows("no.npz").fingerprint() == read_windows("with.npz").fingerprint()


def test_runs_give_way_before_a_set_is_too_large_to_open(tmp_path, monkeypatch):
    monkeypatch.setattr("evolith.data.windows.LIMIT_GB", 1e-6)
    summary = evolith.write_windows(recorded(tmp_path, 0)[0], tmp_path / "set.npz", **CUT)
    assert "runs are left out" in summary.notes[-1]
    assert read_windows(tmp_path / "set.npz").runs is None


def test_every_annotated_beat_has_its_place(tmp_path):
    digital = np.arange(300)[:, None] % 77
    digital[100:110] = -32768  # invalid
    signal = {"fmt": ["16"], "adc_gain": [200], "baseline": [7], "write_dir": str(tmp_path)}
    for name in "ab":
        wfdb.wrsamp(name, 100, ["mV"], ["II"], d_signal=digital, **signal)
        at = np.array([2, 50, 70, 105, 112, 200, 299])
        wfdb.wrann(name, "atr", at, list("NVQNNVN"), write_dir=str(tmp_path))
    options = {"beats": True, "window": "20samples", "map": {"V": "ectopic"}, "ignore": ["Q"]}
    evolith.write_windows(tmp_path, tmp_path / "set.npz", **options)
    for data in (read_windows(tmp_path / "set.npz"), evolith.windows(tmp_path, **options)):
        runs = checked(data)
        assert [(beats.places.tolist(), beats.labels.tolist()) for beats in runs.beats] == 2 * [
            ([2, 50, 70], ["N", "ectopic", ""]),
            ([2, 90, 189], ["N", "ectopic", "N"]),
        ]
        assert (runs.last - (data.samples - 1 - data.beat_at)).tolist() == [50, 90] * 2


def test_the_manuals_example(tmp_path, monkeypatch):
    manual = Path(__file__).parents[2] / "docs" / "recordings.md"
    (example,) = re.findall(r"(?s)```python\n(.*?)```", manual.read_text())
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    runs = checked(read_windows("set.npz"))
    assert runs.note is None and list(map(len, runs.samples)) == [6000, 4000]


SAMPLES = np.arange(20.0).reshape(10, 2) / 10
GOOD = {
    "X": np.array([SAMPLES[0:3].T, SAMPLES[7:10].T], np.float32),
    "run_samples": SAMPLES,
    "run_lengths": [4, 6],
    "window_runs": [0, 1],
    "window_lasts": [2.0, 5.0],
}
CONVERTER = {
    "converter_gains": [10, 10],
    "converter_baselines": [0, 0],
    "converter_lows": [0, 0],
    "converter_highs": [31, 15],
}


def test_a_set_from_numpy_may_mix_types_and_state_its_converters(tmp_path):
    np.savez(tmp_path / "set.npz", **GOOD, **CONVERTER)
    data = read_windows(tmp_path / "set.npz")
    assert runs_of(data).note is None
    assert [converter[:4] for converter in converters_of(data)] == [(10, 0, 0, 31), (10, 0, 0, 19)]
    np.savez(tmp_path / "set.npz", **GOOD, **CONVERTER | {"converter_gains": [10, 7]})
    assert converters_of(read_windows(tmp_path / "set.npz")) is None


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X": GOOD["X"][:1]}, "window_runs has 2 values, where 1 are needed"),
        ({"X": GOOD["X"][:, 0]}, "X must be examples × channels × samples"),
        ({"run_samples": SAMPLES.T}, "must be samples × 2 channels, not (2, 10)"),
        ({"run_samples": np.where(SAMPLES == 0.7, np.nan, 1)}, "run_samples[3, 1] is nan"),
        ({"run_samples": np.full((10, 2), np.inf, np.float32)}, "run_samples[0, 0] is inf"),
        ({"run_samples": SAMPLES.astype(object)}, "Python objects"),
        ({"run_lengths": None}, "run_samples needs 'run_lengths'"),
        ({"run_lengths": [4, 7]}, "add up to 11, but run_samples has 10"),
        ({"run_lengths": [11, -1]}, "cannot hold -1"),
        ({"window_runs": [1, 2]}, "window_runs[1] is 2, but the runs are 0 to 1"),
        ({"window_runs": [0, -1]}, "window_runs[1] is -1"),
        ({"window_lasts": [2, 6]}, "window_lasts[1] is 6, but run 1 has the samples 0 to 5"),
        ({"window_lasts": [2, 1]}, "a window of 3 samples cannot end before 2"),
        ({"window_lasts": [2, 4.5]}, "whole numbers, not 4.5"),
        ({"window_lasts": [2, np.nan]}, "finite"),
        ({"beat_runs": [0], "beat_places": [4], "beat_labels": ["N"]}, "beat_places[0] is 4"),
        ({"converter_gains": [1, 1]}, "converter_gains needs"),
        (CONVERTER | {"converter_gains": [1, -1]}, "cannot hold -1"),
        (CONVERTER | {"converter_lows": [99, 0]}, "cannot lie above"),
    ],
)
def test_bad_runs_are_refused_with_the_cause(tmp_path, arrays, cause):
    np.savez(tmp_path / "set.npz", **{k: v for k, v in (GOOD | arrays).items() if v is not None})
    with pytest.raises(InputError, match=re.escape(cause)):
        read_windows(tmp_path / "set.npz")
