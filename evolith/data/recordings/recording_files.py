"""From the paths that a user gives to labelled recordings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evolith.data.names import listed
from evolith.data.recordings import recording_edf
from evolith.data.recordings.edf_file import holds_only_annotations
from evolith.data.recordings.heartbeats import record_names
from evolith.data.recordings.interval_files import read_intervals
from evolith.data.recordings.intervals import SUMMARY_ENDING, Intervals
from evolith.data.recordings.recording import Annotation, Recording, WindowOptions
from evolith.data.recordings.recording_text import read_text
from evolith.data.recordings.recording_wfdb import read_wfdb, segment_files
from evolith.data.recordings.sensor_files import by_sensor, companions
from evolith.data.recordings.sensor_joining import joined
from evolith.data.recordings.subjects import by_pattern, names_no_class
from evolith.errors import InputError
from evolith.tools.files import AnyPath, readable

_BINARY, _TEXT = (".hea", *recording_edf.SUFFIXES), (".csv", ".tsv", ".txt")
_PAPERWORK = re.compile(
    rf"(?i)(\..*|readme.*|licen[cs]e.*|sha256sums.*|records[-a-z]*|annotators|.*{SUMMARY_ENDING}"
    r"|.*\.(html?|md|seizures))"
)
_HAPT_RUN, _HAPT_LABELS = re.compile(r"((acc|gyro)_)?exp\d\d_user\d\d\.txt"), "labels.txt"
# What a recording's name has and its hypnogram's lacks, as in SC4001E0-PSG and SC4001EC-Hypnogram.
_OWN_ENDING = re.compile(r"(?i)(?<=^S[CT]\d{4}[A-Z])\w-PSG$|[-_ ]?(psg|eeg|signals?)$")
_UNJOINED = (
    "Files of different sensors are taken as separate recordings; "
    "to join them, let their paths differ in the sensor alone."
)
_CLASSES_ABOVE = (
    "The recordings' folders name subjects or sessions, so those above them are the labels; "
    "if those are the subjects, pick them with --subject."
)


@dataclass(frozen=True)
class RecordingSource:
    """The files of one recording, or one file of several."""

    path: Path  # the main file, or what the paths of its sensors' files share
    sensors: dict[str, Path] = field(default_factory=dict)
    annotation_files: tuple[Path, ...] = ()  # EDF+ files without signals, such as hypnograms
    notes: tuple[str, ...] = ()
    class_depth: int = 0  # of the folder that is its label under --folder-labels, from its own

    @property
    def files(self) -> tuple[Path, ...]:
        return (*(self.sensors.values() or [self.path]), *self.annotation_files)

    @property
    def is_text(self) -> bool:
        return self.files[0].suffix.lower() not in _BINARY


def find_recordings(paths: Sequence[AnyPath], options: WindowOptions) -> list[RecordingSource]:
    """Each recording once, in an order that does not depend on the one given."""
    files = _files(paths, options)
    owners = {file: owner for file in files if (owner := _annotated_by(file, files))}
    files = [file for file in files if file not in owners]
    sources = _sources(_named(files, options.records) if options.records else files, options)
    if options.folder_labels and _are_classes_above(sources, options):
        sources = [replace(s, class_depth=1, notes=(*s.notes, _CLASSES_ABOVE)) for s in sources]
    return [
        replace(source, annotation_files=tuple(f for f in owners if owners[f] in source.files))
        for source in sorted(sources, key=lambda source: source.path.resolve())
    ]


def read_recordings(
    source: RecordingSource, options: WindowOptions, intervals: Intervals | None
) -> list[Recording]:
    """What its files hold, with the labels that the options ask for."""
    path = source.path
    if source.sensors:
        sensors = {sensor: _read(file, options) for sensor, file in source.sensors.items()}
        recordings = joined(path, sensors, options)
    else:
        recordings = _read(path, options)
    recordings = [replace(r, notes=(*r.notes, *source.notes)) for r in recordings]
    if options.folder_labels:
        folder = readable(path.absolute().parents[source.class_depth].name)
        return [
            replace(
                r,
                spans=[Annotation(folder, 0, r.duration_s)],
                in_class_folder=not source.class_depth,
            )
            for r in recordings
        ]
    label_files = [intervals] if intervals else _labels_beside(source, options)
    if not label_files:
        return recordings
    if len(recordings) > 1:
        raise InputError(f"{path}: it holds several recordings, which intervals cannot tell apart")
    recording = replace(recordings[0], spans=None)
    for file in label_files:
        recording = file.labelled(recording)
    return [recording]


def _files(paths: Sequence[AnyPath], options: WindowOptions) -> list[Path]:
    files = []
    for path in map(Path, paths):
        if path.is_dir():
            inside = [file for file in path.rglob("*") if _may_hold_signals(file.relative_to(path))]
            binary = [file for file in inside if file.suffix.lower() in _BINARY]
            hapt = [file for file in inside if _HAPT_RUN.fullmatch(file.name)]  # not its features
            files += binary or hapt or [file for file in inside if file.suffix.lower() in _TEXT]
        elif header := _header_of(path):
            files.append(header)
        elif not path.exists():
            raise InputError(f"{path}: No such file or directory")
        elif len(paths) == 1 or not _PAPERWORK.fullmatch(path.name):  # as `folder/*` brings along
            files.append(path)
    others = [part for file in files if file.suffix == ".hea" for part in segment_files(file)]
    others += [file.with_name(_HAPT_LABELS) for file in files if _HAPT_RUN.fullmatch(file.name)]
    others += [Path(options.intervals)] if options.intervals else []
    distinct = {file.resolve(): file for file in files}
    wanted = sorted(distinct.keys() - {file.resolve() for file in others})
    if not wanted:
        raise InputError(
            f"{', '.join(map(str, paths))}: no WFDB, EDF, BDF or text recording; name the files "
            f"if they end otherwise than in {', '.join(_TEXT)}, as in folder/*.dat"
        )
    return [distinct[file] for file in wanted]


def _named(files: Sequence[Path], asked: Sequence[str]) -> list[Path]:
    names = record_names(asked)
    if missing := [name for name in names if name not in {file.stem for file in files}]:
        raise InputError(f"--records: {listed(missing)} of {', '.join(asked)} cannot be found")
    return [file for file in files if file.stem in names]


def _sources(files: Sequence[Path], options: WindowOptions) -> list[RecordingSource]:
    groups = by_sensor(files, options.folder_labels)
    together = {sensor for sensors in groups.values() if len(sensors) > 1 for sensor in sensors}
    sources, taken = [], set[Path]()
    for path, sensors in groups.items():
        # A recording that lacks a sensor must still name its channels as the others do.
        if together & sensors.keys():
            unread = companions(list(sensors.values()), files)
            note = f"Not read beside the sensors: {listed([file.name for file in unread])}."
            sources.append(RecordingSource(path, sensors, notes=(note,) if unread else ()))
            taken.update(sensors.values(), unread)
    named = {file: sensor for sensors in groups.values() for sensor, file in sensors.items()}
    is_mixed = len(set(named.values())) > 1
    return sources + [
        RecordingSource(file, notes=(_UNJOINED,) if is_mixed and file in named else ())
        for file in files
        if file not in taken
    ]


def _are_classes_above(sources: Sequence[RecordingSource], options: WindowOptions) -> bool:
    """As in `walk/p1/a.csv`. In `day1/p1/a.csv`, the task is to tell people apart."""
    folders = [source.path.absolute().parent for source in sources]
    above = {folder.parent.name for folder in folders}
    return (
        len(above) > 1
        and all(names_no_class(folder.name) for folder in folders)
        and not any(map(names_no_class, above))
        and not (options.subject and by_pattern(sources[0].files, options.subject) in above)
    )


def _read(path: Path, options: WindowOptions) -> list[Recording]:
    if path.suffix.lower() not in _BINARY:
        if options.annotations:
            raise InputError(f"{path}: --annotations is for WFDB and EDF; pass --intervals")
        return read_text(path, options)
    if options.label or options.time or options.group:
        raise InputError(f"{path}: --label, --time and --group name columns of text tables")
    recording = (read_wfdb if path.suffix == ".hea" else recording_edf.read_edf)(path, options)
    if options.rate_hz and {channel.rate_hz for channel in recording.channels} - {options.rate_hz}:
        raise InputError(f"{path}: it states its own rate; to change that, pass --resample")
    return [recording]


def _labels_beside(source: RecordingSource, options: WindowOptions) -> list[Intervals]:
    """Those that need no option: its annotation files, CHB-MIT's summary or HAPT's table."""
    path = source.path
    if options.annotations or options.label:
        return []
    is_hapt = _HAPT_RUN.fullmatch(path.name)
    public = path.parent / (_HAPT_LABELS if is_hapt else f"{path.name[:5]}{SUMMARY_ENDING}")
    files = source.annotation_files or filter(Path.is_file, [public])
    return [read_intervals(file, recordings=[path]) for file in files]


def _annotated_by(file: Path, files: Sequence[Path]) -> Path | None:
    """The recording of an EDF+ file without signals. EDF+ names that `RA.edf` after `R.edf`."""
    if not _is_annotation_file(file):
        return None
    starts = {
        other: start
        for other in files
        if other.parent == file.parent
        and file.stem.startswith(start := _OWN_ENDING.sub("", other.stem))
        and not (start[-1:].isdecimal() and file.stem.removeprefix(start)[:1].isdecimal())
        and not _is_annotation_file(other)
    }
    return max(starts, key=lambda other: len(starts[other]), default=None)


def _is_annotation_file(file: Path) -> bool:
    return recording_edf.is_edf(file) and holds_only_annotations(file)


def _may_hold_signals(path: Path) -> bool:
    """Hidden folders, such as Jupyter's, hold copies that would count as other subjects."""
    hidden = any(folder.startswith(".") for folder in path.parts[:-1])
    return not hidden and not _PAPERWORK.fullmatch(path.name)


def _header_of(path: Path) -> Path | None:
    """A WFDB record goes by its bare name, or by any of its files."""
    if path.name in ("", "..") or path.suffix.lower() in (*recording_edf.SUFFIXES, *_TEXT):
        return None
    return next(filter(Path.is_file, (Path(f"{path}.hea"), path.with_suffix(".hea"))), None)
