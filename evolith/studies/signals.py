"""The public recordings that the experiments use, cut into windows."""

from collections.abc import Sequence

from evolith.data.dataset import Dataset
from evolith.data.public_data import fetch_data
from evolith.data.windows import windows
from evolith.errors import InputError
from evolith.studies.inputs import own_file


def own_windows(name: str) -> Dataset:
    data = own_file(name)
    if data.x.ndim != 3:
        raise InputError(f"{data.source}: this study takes windows; see `evolith windows`")
    return two_classes(data)


def two_classes(data: Dataset) -> Dataset:
    if (count := len(set(data.required_labels().tolist()))) != 2:
        raise InputError(f"{data.source}: this study takes two classes, not {count}")
    return data


def bonn(seconds: int) -> Dataset:
    """Seizure against the rest, at 64 Hz. Each segment is a group."""
    length, labels = f"{seconds}s", {"S": "seizure", "*": "other"}
    return windows(fetch_data("bonn"), window=length, hop=length, resample_hz=64, map=labels)


def daphnet() -> Dataset:
    """The ankle's three axes, 4 s every 2 s. Each patient is a group."""
    channels, labels = ["ankle_x", "ankle_y", "ankle_z"], {"1": "none", "2": "freeze"}
    return windows(fetch_data("daphnet"), window="4s", hop="2s", channels=channels, map=labels)


def mitbih(records: Sequence[str]) -> dict[str, Dataset]:
    """The beats of each record, or of all if none is named: normal against the rest."""
    headers = {path.stem: path for path in sorted(fetch_data("mitdb").glob("*.hea"))}
    if unknown := [name for name in records if name not in headers]:
        raise InputError(f"MIT-BIH has no record {unknown[0]!r}")
    labels = {"N": "normal", "*": "abnormal"}
    beats = windows(
        [headers[name] for name in records or headers], beats=True, channels=["MLII|V5"], map=labels
    )
    assert beats.recordings is not None
    return {name: beats.subset(beats.recordings == name) for name in records or headers}
