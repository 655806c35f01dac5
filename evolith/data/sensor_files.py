"""Which files hold the sensors of one recording: those whose paths differ only in a sensor."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from evolith.data.subjects import names_no_class

# No word here is a likely name for a class, as `light`, `pressure` and `sound` are.
_SENSORS = (
    r"acc(el(erometer|eration)?)?|gyro?(scope)?|mag(n|net|neto|netometer)?|magnetic[-_ ]field"
    r"|gravity|orientation|quaternion|compass|baro(meter)?|imu|temp(erature)?"
    r"|ecg|ekg|eeg|emg|eog|ppg|bvp|eda|gsr|hr|heart[-_ ]?rate|resp(iration)?|spo2"
)
SENSOR = re.compile(
    rf"(?i)(?<![a-z])((linear|lin|total|body|user)[-_ ]?)?({_SENSORS})"
    r"([-_ ]?uncalibrated)?([-_ ]?[xyz])?(?![a-z])"
)
_COMPANION = re.compile(  # what apps and wristbands export beside their sensors
    r"(?i)meta(data)?|annotations?|labels?|events?|markers?|tags|info|ibi|location(gps|network)?"
)


def without_sensor(path: Path, *, in_class_folder: bool = False) -> tuple[Path, str]:
    """The path that a recording's sensors share, and this file's sensor, which may be blank.

    Where a file's name is its sensor and no more, the recording is its folder.
    """
    *folders, _ = path.parts or ("",)
    nearest = len(folders) - 1 - in_class_folder
    by_folder = next((at for at in (nearest, nearest - 1) if _is_sensor(folders, at)), None)
    sensors = [] if by_folder is None else [folders.pop(by_folder)]
    stem = path.stem
    if found := SENSOR.search(stem):
        sensors.append(found[0])
        head, tail = stem[: found.start()], stem[found.end() :]
        stem = head + tail.lstrip("-_. ") if tail else head.rstrip("-_. ")
    sensor = "_".join(dict.fromkeys(re.sub("[- ]", "_", name.lower()) for name in sensors))
    return Path(*folders, stem and stem + path.suffix), sensor


def group_sensors(files: Sequence[Path], folder_labels: bool) -> dict[Path, dict[str, Path]]:
    """Each recording of several files, by the path that stands for it, with its sensors' files."""
    groups = defaultdict[Path, dict[str, Path]](dict)
    for file in files:
        shared, sensor = without_sensor(file.absolute(), in_class_folder=folder_labels)
        if sensor and sensor not in groups[shared]:
            groups[shared][sensor] = file
    # A recording that lacks a sensor must still name its channels as the others do.
    joined = {sensor for sensors in groups.values() if len(sensors) > 1 for sensor in sensors}
    whole = {file.absolute() for file in files}
    kept = {
        path: sensors
        for path, sensors in groups.items()
        if joined & {*sensors} and path not in whole
    }
    folders = [path for path in kept if path.is_dir()] if folder_labels else []
    classes = [] if _are_takes(folders) else folders
    return {path / path.name if path in classes else path: kept[path] for path in kept}


def is_companion(file: Path, folder: Path) -> bool:
    """Whether it is paperwork of the recording that fills that folder."""
    return file.absolute().is_relative_to(folder) and bool(
        _COMPANION.fullmatch(Path(file.absolute().relative_to(folder).parts[0]).stem)
    )


def _is_sensor(folders: Sequence[str], at: int) -> bool:
    return at >= 0 and bool(SENSOR.fullmatch(folders[at]))


def _are_takes(folders: Sequence[Path]) -> bool:
    """Whether the folders are numbered or dated takes inside their classes' folders, as
    `walk/2024-03-01` is, rather than classes themselves, as `ann/walk` is."""
    parents = {folder.parent for folder in folders}
    return (
        len(parents) > 1
        and all(re.search(r"\d", folder.name) for folder in folders)
        and not any(names_no_class(parent.name) for parent in parents)
    )
