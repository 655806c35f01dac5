"""The experiments' data, public or a user's own, and its folds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from evolith.data.dataset import Dataset, Indices
from evolith.data.inputs import training_data
from evolith.data.labels import classes_of
from evolith.data.public_data import fetch_data
from evolith.data.split import Split, folds_of
from evolith.data.windows import windows
from evolith.errors import InputError
from evolith.families.examples import Examples

_TABLES = {"pima": ("pima", "*.csv"), "thyroid": ("ann-thyroid", "ann-*.data")}


def tables(names: Sequence[str]) -> dict[str, Dataset]:
    """Each is `pima`, `thyroid`, or a file with its label last."""
    found = {name: _public_table(name) if name in _TABLES else own_file(name) for name in names}
    for data in found.values():
        if data.x.ndim != 2:
            raise InputError(f"{data.source}: this study takes a table, not windows")
    return found


def own_file(name: str) -> Dataset:
    return training_data(Path(name))[0]


def _public_table(name: str) -> Dataset:
    folder, pattern = _TABLES[name]
    parts = [training_data(path)[0] for path in sorted(fetch_data(folder).glob(pattern))]
    labels = np.concatenate([part.required_labels() for part in parts])
    return replace(parts[0], x=np.concatenate([p.x for p in parts]), labels=labels, source=name)


def own_windows(name: str) -> Dataset:
    data = own_file(name)
    if data.x.ndim != 3:
        raise InputError(f"{data.source}: this study takes windows; see `evolith windows`")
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


def fold(data: Dataset, folds: int, number: int, seed: int) -> Split:
    """Past the last fold the examples are dealt anew."""
    deal, own = divmod(number, folds)
    if np.bincount(class_indices(data)).min() < folds:
        raise InputError(f"{data.source}: too few examples of a class for {folds} folds")
    return folds_of(data, folds, seed + deal)[own]


def class_indices(data: Dataset) -> Indices:
    return data.class_indices(classes_of(data.required_labels(), data.source))


def examples_of(data: Dataset, split: Split) -> Examples:
    """The training part. The rarest class is the positive one."""
    y = class_indices(data)
    sizes = np.bincount(y)
    train = data.subset(split.train)
    return Examples(data=train, y=y[split.train], classes=len(sizes), positive=int(sizes.argmin()))
