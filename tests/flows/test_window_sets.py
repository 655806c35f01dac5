"""`.npz` windows as the data of a fit, and of a design."""

import json
from dataclasses import replace

import numpy as np
import pytest

import evolith
from evolith.data.inputs import data_for
from evolith.data.unseen import training_split
from evolith.data.window_file import read_windows
from evolith.data.windows import write_windows
from evolith.errors import InputError

QUICK = {"model": "svm", "features": "bands"}


@pytest.fixture(scope="module")
def tremor(tmp_path_factory):
    """Ten minutes of noise at 64 Hz. For ten seconds of each, one channel shakes."""
    folder, time_s = tmp_path_factory.mktemp("tremor"), np.arange(600 * 64) / 64
    shakes = (time_s % 60 >= 20) & (time_s % 60 < 30)
    left, right = np.random.default_rng(0).normal(size=(2, len(time_s)))
    rows = np.column_stack([left + 5 * shakes * np.sin(2 * np.pi * 7 * time_s), right, shakes])
    np.savetxt(folder / "a.csv", rows, "%.3g", ",", header="left,right,label", comments="")
    write_windows(folder / "a.csv", folder / "a.npz", window="3s", hop="1s", rate_hz=64)
    return folder / "a.npz"


@pytest.fixture(scope="module")
def design(tremor):
    return evolith.fit(tremor, **QUICK)


def test_a_design_knows_its_framing_and_its_gap(design, tremor):
    assert "cutting windows of 192 samples at 64 Hz, one every 64 samples" in design.excluded()
    assert "the buffer for the 128 samples that windows share" in design.excluded()
    data = read_windows(tremor)
    split = training_split(design, data)
    assert np.abs(data.times_s[split.train, None] - data.times_s[split.test]).min() == 6


def test_score_names_the_split_and_counts_events(design, tremor, run):
    evolith.save(design, "d.json")
    printed = run("score", "d.json", tremor).out
    assert "one stretch of time, with 10 examples beside it" in printed and "detected" in printed
    events = run("score", "d.json", tremor, "--json").json()["events"]
    assert (events["sensitivity"], events["false_alarms"]) == (1, 0)
    assert 0 < events["latency_s"] <= 3
    assert len(run("predict", "d.json", tremor).out.split()) == 598
    assert "evolith windows" in run("predict", "d.json", tremor.with_suffix(".csv")).refusal()


def test_channels_and_units_are_reconciled_and_other_framing_is_refused(design, tremor):
    data = read_windows(tremor)
    assert np.array_equal(data_for(design, data.with_columns([1, 0])).x, data.x)
    in_volts = design.replace(framing=design.framing.replace(units=("uV", "uV")))
    assert np.allclose(
        data_for(in_volts, replace(data, units=("mV", "uV"))).x, data.x * [[1000], [1]]
    )
    for other, cause in [
        (replace(data, rate_hz=100), "100 Hz, but the design takes 64 Hz; pass --resample 64Hz"),
        (replace(data, beat_at=9), "have their beat at sample 9, but the design's slide"),
        (data.with_columns([0]), "there is no channel 'right'"),
        (data.x[:, :, :100], "the design takes"),
    ]:
        with pytest.raises(InputError, match=cause):
            data_for(design, other)
    assert data_for(design, data.x).decisions_hz == 1


def test_a_plain_set_needs_only_x_and_y(design, tremor, tmp_path, run):
    data = read_windows(tremor)
    np.savez("bare.npz", X=data.x, y=data.labels.astype(int))
    evolith.save(design, "d.json")
    assert run("score", "d.json", "bare.npz", "--json").json()["part"] == "held-out"
    np.savez_compressed("set.npz", X=data.x, y=data.labels, groups=np.arange(598) // 150, rate=64)
    arguments = ("fit", "set.npz", "--model=svm", "--features=bands", "-o", "e.json", "--json")
    held_out = run(*arguments).json()["holdout"]
    (subject,) = held_out["groups"]
    assert held_out["split"] == f"whole groups, 1 of 4; held out: {subject}"
    assert json.loads((tmp_path / "e.json").read_text())["framing"]["rate_hz"] == 64


X, Y = np.zeros((4, 2, 3)), [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": X, "y": Y}, "there is no array 'X'; it has 'x', 'y'"),
        ({"X": X}, "no label"),
        ({"X": X, "y": Y[:3]}, "y has 3 values, where 4 are needed"),
        ({"X": X, "y": np.array(Y, object)}, "y holds Python objects, which are never loaded"),
        ({"X": X * np.nan, "y": Y}, "example 1, column 'column 1': nan"),
        ({"X": X * 1j, "y": Y}, "complex"),
        ({"X": X[0, 0], "y": Y}, "X must be examples"),
        ({"X": X, "y": Y, "rate": 0}, "rate cannot be 0"),
        ({"X": X, "y": Y, "times": Y}, "times need a rate"),
    ],
)
def test_a_bad_set_is_refused(run, arrays, cause):
    np.savez("set.npz", **arrays)
    assert cause in run("fit", "set.npz", "-o", "d.json").refusal()


def test_a_damaged_set_gives_our_own_error_or_none(tmp_path):
    path, rng, refused = tmp_path / "set.npz", np.random.default_rng(0), 0
    np.savez_compressed(path, X=X, y=Y, rate=2)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for place in range(len(whole)):
        content = whole.copy()
        content[place] ^= rng.integers(1, 256, dtype=np.uint8)
        path.write_bytes(content.tobytes())
        try:
            assert np.array_equal(read_windows(path).x, X)
        except InputError:
            refused += 1
    assert refused > len(whole) / 3
