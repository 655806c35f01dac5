"""Which files hold the sensors of one recording: those whose paths differ only in a sensor."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from evolith.data.recordings.subjects import names_no_class

# No word here is a likely name for a class, as `light`, `pressure` and `sound` are.
_SENSORS = (
    r"acc(el(erometer|eration)?)?|gyro?(scope)?|mag(n|net|neto|netometer)?|magnetic[-_ ]?field"
    r"|gravity|orientation|quaternion|compass|baro(meter)?|imu|temp(erature)?"
    r"|ecg|ekg|eeg|emg|eog|ppg|bvp|eda|gsr|hr|heart[-_ ]?rate|resp(iration)?|spo2"
)
_EDGE = r"(?:(?<![A-Za-z])|(?![A-Za-z])|(?<=[a-z])(?=[A-Z]))"  # of a word, in camel case too
SENSOR = re.compile(
    rf"{_EDGE}(?i:(?P<name>((linear|lin|total|body)[-_ ]?)?({_SENSORS})"
    rf"([-_ ]?(uncalibrated|linear))?([-_ ]?[xyz])?)([-_ ][\d.]+ ?Hz)?){_EDGE}[-_. ]*"
)
_COMPANION = re.compile(  # what apps and wristbands export beside their evenly sampled sensors
    r"(?i)meta(data)?|annotations?|labels?|events?|markers?|tags|info|ibi|location(gps|network)?"
    r"|light|pressure|proximity|brightness|microphone|battery|pedometer|network"
)


def without_sensor(path: Path, *, in_class_folder: bool = False) -> tuple[Path, str]:
    """What a relative path shares with those of its recording's other sensors, and its sensor.

    Where a file's name is its sensor and no more, the recording is its folder.
    """
    folders, sensors = [], []
    for depth, folder in enumerate(reversed(path.parent.parts)):
        if (found := SENSOR.fullmatch(folder)) and depth >= in_class_folder:
            sensors.append(found["name"])
        else:
            folders.append(folder)
    sensors += [found["name"] for found in SENSOR.finditer(path.stem)]
    sensor = "_".join(dict.fromkeys(re.sub("[- ]", "_", name.lower()) for name in sensors))
    stem = SENSOR.sub("", path.stem).rstrip("-_. ")
    return Path(*reversed(folders), stem and stem + path.suffix), sensor


def by_sensor(files: Sequence[Path], folder_labels: bool) -> dict[Path, dict[str, Path]]:
    """The files that name a sensor, under the path that stands for their recording."""
    root = Path(os.path.commonpath([file.absolute().parent for file in files]))
    whole = {file.absolute() for file in files}
    groups = defaultdict[Path, dict[str, Path]](dict)
    for file in files:
        own = file.absolute().relative_to(root)
        shared, sensor = without_sensor(own, in_class_folder=folder_labels)
        if sensor:
            groups[root / shared].setdefault(sensor, file)
    folders = [path for path in groups if path.is_dir()] if folder_labels else []
    classes = [] if _are_takes(folders) else folders

    def standing_for(path: Path) -> Path:
        if path in whole:  # another recording has that name
            return min(groups[path].values()).absolute()
        return path / path.name if path in classes else path

    return {standing_for(path): sensors for path, sensors in groups.items()}


def companions(sensors: Sequence[Path], files: Sequence[Path]) -> list[Path]:
    """The other files of a folder that one recording fills."""
    if not all(SENSOR.fullmatch(file.stem) for file in sensors):
        return []
    folder = sensors[0].parent
    inside = (file for file in files if folder in (file.parent, file.parent.parent))
    return [f for f in inside if _COMPANION.fullmatch(Path(f.relative_to(folder).parts[0]).stem)]


def _are_takes(folders: Sequence[Path]) -> bool:
    """Whether the folders are numbered or dated takes inside their classes' folders, as
    `walk/2024-03-01` is, rather than classes themselves, as `ann/walk` is."""
    parents = {folder.parent for folder in folders}
    return (
        len(parents) > 1
        and all(re.search(r"\d", folder.name) for folder in folders)
        and not any(names_no_class(parent.name) for parent in parents)
    )
