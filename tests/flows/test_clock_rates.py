"""Rates that differ as two clocks do are one rate: in a set, for a design, and for `fit --rate`."""

from dataclasses import replace

import numpy as np
import pytest

import evolith
from evolith.data.inputs import data_for
from evolith.errors import InputError
from evolith.search.fit import prepared

VALUES = np.random.default_rng(0).normal(np.repeat([0, 3], 4010), 1).round(2)


def phone(folder, *rates_hz, **options):
    folder.mkdir(exist_ok=True)
    for rate_hz in rates_hz:
        rows = (f"{n / rate_hz:.6f},{v},{'ab'[n // 4010]}" for n, v in enumerate(VALUES))
        (folder / f"{rate_hz}.csv").write_text("\n".join(["Time (s),x,label", *rows]))
    return evolith.windows(folder, **options)


def test_recordings_keep_their_samples_and_their_labels(tmp_path):
    data = phone(tmp_path, 99.5, 100.21, 100.9, window="10samples", mixed="drop")
    assert (data.rate_hz, data.resampled_from_hz) == (100.21, ())
    assert np.array_equal(data.x.ravel(), np.tile(VALUES, 3).astype("f4"))
    assert phone(tmp_path / "b", 100, 104, window="1s").resampled_from_hz == (100,)


def test_a_design_takes_another_clock(tmp_path):
    data = phone(tmp_path / "train", 100.27, window="4s")
    design = evolith.fit(data, features="bands", model="svm", rate_hz=100)
    for rate_hz, samples in ((99.9, 400), (100.24, 401), (100.7, 403)):
        new = phone(tmp_path / str(rate_hz), rate_hz, window="4s")
        taken = data_for(design, new).x
        assert (new.samples, taken.shape[2]) == (samples, 401)
        assert np.array_equal(taken[..., :400], new.x[..., :400])
    with pytest.raises(InputError, match="has the shape"):
        data_for(design, replace(data, x=data.x[..., :400]))
    with pytest.raises(InputError, match=r"sampled at 102\.4 Hz"):
        data_for(design, replace(data, rate_hz=102.4))
    with pytest.raises(InputError, match="not 104 Hz"):
        prepared(data, {"rate_hz": 104})
