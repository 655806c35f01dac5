"""The windows of Daphnet, MIT-BIH and Bonn that the benchmarks share."""

import hashlib
from pathlib import Path

import numpy as np

import evolith.data
from benchmarks.common import data_path
from evolith.data import windows
from evolith.data.dataset import Dataset
from evolith.data.window_file import read_windows
from evolith.tools import cache

_DAPHNET_RUNS = ["S01R02", "S02R01", "S02R02", "S03R02", "S03R03", "S06R02", "S07R02"]
_HAPT_TEST_SUBJECTS = (2, 4, 9, 10, 12, 13, 18, 20, 24)
_MITBIH_HALF_S = 650_000 / 360 / 2


def daphnet() -> Dataset:
    """The ankle's three axes, 4 s every 0.5 s: `freeze` or `none`. Groups are patients."""
    data = _cached(
        "daphnet",
        window="4s",
        hop="0.5s",
        channels=["ankle_x", "ankle_y", "ankle_z"],
        map={"1": "none", "2": "freeze"},
    )
    return data.subset(np.isin(data.recordings, _DAPHNET_RUNS))


def mitbih_beats() -> Dataset:
    """200 samples around every beat: `normal` or `abnormal`. Groups are subjects.

    The lead is MLII, or V5 in the two records without it. `recordings` holds the record ids.
    """
    return _cached("mitdb", beats=True, channels=["MLII|V5"], map={"N": "normal", "*": "abnormal"})


def mitbih(drawn: int = 6000, seed: int = 0) -> tuple[Dataset, Dataset]:
    """Beats drawn from the first half of every record, and as many from the second."""
    beats, rng = mitbih_beats(), np.random.default_rng(seed)
    ends_s = beats.times_s + beats.samples / beats.rate_hz
    first, second = (
        beats.subset(np.sort(rng.choice(np.flatnonzero(half), drawn, replace=False)))
        for half in (ends_s <= _MITBIH_HALF_S, beats.times_s >= _MITBIH_HALF_S)
    )
    return first, second


def mitbih_validation(train: Dataset, drawn: int = 6000, seed: int = 1) -> Dataset:
    """Further beats from the first halves, none of which is in `train`."""
    beats, seen = mitbih_beats(), set(zip(train.recordings, train.times_s, strict=True))
    is_new = [beat not in seen for beat in zip(beats.recordings, beats.times_s, strict=True)]
    is_early = beats.times_s + beats.samples / beats.rate_hz <= _MITBIH_HALF_S
    rows = np.random.default_rng(seed).choice(np.flatnonzero(is_early & is_new), drawn, False)
    return beats.subset(np.sort(rows))


def bonn(rate_hz: float | None = 64, hop: str = "3s") -> Dataset:
    """3 s windows: `seizure` or `other`. Groups are segments. No `rate_hz` keeps 173.61 Hz."""
    return _cached(
        "bonn", window="3s", hop=hop, resample_hz=rate_hz, map={"S": "seizure", "*": "other"}
    )


def hapt() -> tuple[Dataset, Dataset]:
    """Six activities, 128 samples every 64: UCI HAR's training subjects, and its test subjects."""
    names = ("walking", "upstairs", "downstairs", "sitting", "standing", "lying")
    data = _cached(
        "hapt/RawData",
        window="128samples",
        hop="64samples",
        mixed="drop",
        map={str(number): name for number, name in enumerate(names, 1)},
        ignore=["*"],
    )
    is_test = np.isin(data.groups, [f"user{number:02}" for number in _HAPT_TEST_SUBJECTS])
    return data.subset(~is_test), data.subset(is_test)


def _cached(name: str, **options: object) -> Dataset:
    folder = data_path(name)
    code = [*sorted(Path(evolith.data.__file__).parent.rglob("*.py")), Path(windows.__file__)]
    version = hashlib.sha256(b"".join(file.read_bytes() for file in code)).digest()
    entry = cache.ensure(
        cache.entry_path("windows", str(folder), repr(options), version),
        lambda staging: windows.write_windows(folder, staging / "set.npz", **options),
    )
    return read_windows(entry / "set.npz")
