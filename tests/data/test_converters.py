"""A set gives back the integers that were written into its recordings."""

from dataclasses import replace

import edfio
import numpy as np
import pytest
import wfdb

import evolith
from evolith.data.dataset import Dataset
from evolith.data.runs import converters_of, runs_of
from evolith.data.window_file import read_windows
from evolith.model.port import Word
from evolith.model.scaling import Column, Scaling

DIGITAL = np.random.default_rng(0).integers(-2047, 2047, (100, 2))


def record(folder, name, gains=(200, 3.7), baselines=(1024, -5), units=("mV", "mV")):
    scales = {"adc_gain": list(gains), "baseline": list(baselines), "fmt": ["212"] * 2}
    wfdb.wrsamp(name, 50, list(units), ["I", "II"], None, DIGITAL, **scales, write_dir=str(folder))


def saved(folder, **options):
    evolith.write_windows(folder, folder / "set.npz", window="1s", **options)
    return read_windows(folder / "set.npz")


def codes(data):
    """Of each run, by a design's scaling."""
    columns = [Column(name="", gain=c.gain, offset=c.offset) for c in converters_of(data)]
    scaling = Scaling(columns=tuple(columns), word=Word(bits=32, signed=True))
    return [scaling.codes(samples).tolist() for samples in runs_of(data).samples]


def test_wfdb_in_any_unit_and_order(tmp_path):
    record(tmp_path, "a")
    record(tmp_path, "b", gains=(0.2, 3.7), units=("uV", "mV"))
    data = saved(tmp_path)
    assert converters_of(data) == ((200, 1024, -2048, 2047, True), (3.7, -5, -2048, 2047, True))
    assert codes(data) == [DIGITAL.tolist()] * 2
    assert codes(data.with_columns([1, 0])) == [DIGITAL[:, ::-1].tolist()] * 2
    in_volts = replace(data, x=data.x * 1e-3, runs=data.runs.scaled([1e-3, 1e-3]))
    assert codes(in_volts) == codes(data)
    assert converters_of(replace(data, x=data.x * 2)) is None
    assert converters_of(saved(tmp_path, resample_hz=25)) is None


@pytest.mark.parametrize("other", [{"gains": (100, 3.7)}, {"baselines": (0, -5)}])
@pytest.mark.parametrize("as_segments", [False, True])
def test_only_what_all_recordings_share_counts(tmp_path, other, as_segments):
    record(tmp_path, "a")
    record(tmp_path, "b", **other)
    if as_segments:
        (tmp_path / "both.hea").write_text("both/2 2 50 200\na 100\nb 100\n")
    data = saved(tmp_path)
    assert converters_of(data) is None
    assert np.concatenate(codes(data.with_columns([1]))).tolist() == DIGITAL[:, 1:].tolist() * 2


@pytest.mark.parametrize(
    ("bits", "physical", "is_known"),
    [
        (12, (-440, 510), True),
        (16, (34, 40), True),
        (24, (-187500, 187500), True),
        (24, (0, 5), False),  # finer than float32
        (12, (510, -440), False),
    ],
)
def test_edf_and_bdf(tmp_path, bits, physical, is_known):
    low, high = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
    digital = np.r_[low, high, np.random.default_rng(0).integers(low, high, 998)]
    file, signal = (edfio.Bdf, edfio.BdfSignal) if bits > 16 else (edfio.Edf, edfio.EdfSignal)
    ranges = {"physical_range": physical, "digital_range": (low, high)}
    words = digital.astype(np.int32 if bits > 16 else np.int16)
    path = tmp_path / f"a.{file.__name__.lower()}"
    file([signal.from_digital(words, 50, label="C3", **ranges)]).write(path)
    data = saved(tmp_path)
    if is_known:
        assert codes(data) == [digital[:, None].tolist()]
        assert converters_of(data)[0][2:] == (low, high, True)
    else:
        assert converters_of(data) is None


def test_plain_whole_numbers_have_the_range_that_was_seen():
    x = np.array([[[3, 9], [-4, -2]], [[5, 6], [-7, -3]]])
    assert converters_of(Dataset.from_arrays(x)) == ((1, 0, 3, 9, False), (1, 0, -7, -2, False))
    assert converters_of(Dataset.from_arrays(x + np.c_[[0, 1e-7]])) is None
