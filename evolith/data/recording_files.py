"""From the paths that a user gives to labelled recordings."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evolith.data import recording_edf
from evolith.data.intervals import SUMMARY_ENDING, Intervals, read_intervals
from evolith.data.recording import Recording, Span, WindowOptions
from evolith.data.recording_text import read_text
from evolith.data.recording_wfdb import read_wfdb, segment_files
from evolith.errors import InputError
from evolith.tools.files import AnyPath, readable

_BINARY, _TEXT = (".hea", *recording_edf.SUFFIXES), (".csv", ".tsv", ".txt")
_PAPERWORK = re.compile(
    rf"(?i)(\..*|readme.*|licen[cs]e.*|sha256sums.*|records[-a-z]*|annotators|.*{SUMMARY_ENDING}"
    r"|.*\.(html?|md|seizures))"
)


def find_recordings(paths: Sequence[AnyPath], options: WindowOptions) -> list[Path]:
    """Each recording's main file, once, in an order that does not depend on the one given."""
    files = []
    for path in map(Path, paths):
        if path.is_dir():
            inside = [file for file in path.rglob("*") if _may_hold_signals(file.relative_to(path))]
            binary = [file for file in inside if file.suffix.lower() in _BINARY]
            files += binary or [file for file in inside if file.suffix.lower() in _TEXT]
        elif header := _header_of(path):
            files.append(header)
        elif not path.exists():
            raise InputError(f"{path}: No such file or directory")
        elif len(paths) == 1 or not _PAPERWORK.fullmatch(path.name):  # as `folder/*` brings along
            files.append(path)
    others = [part for file in files if file.suffix == ".hea" for part in segment_files(file)]
    others += [Path(options.intervals)] if options.intervals else []
    distinct = {file.resolve(): file for file in files}
    wanted = sorted(distinct.keys() - {file.resolve() for file in others})
    if not wanted:
        raise InputError(f"{', '.join(map(str, paths))}: no WFDB, EDF, BDF or text recording")
    return [distinct[file] for file in wanted]


def read_recordings(
    path: Path, options: WindowOptions, intervals: Intervals | None
) -> list[Recording]:
    """What a file holds, with the labels that the options ask for."""
    if path.suffix.lower() not in _BINARY:
        if options.annotations:
            raise InputError(f"{path}: --annotations is for WFDB and EDF; pass --intervals")
        recordings = read_text(path, options)
    elif options.label or options.time or options.group:
        raise InputError(f"{path}: --label, --time and --group name columns of text tables")
    else:
        read = read_wfdb if path.suffix == ".hea" else recording_edf.read_edf
        recordings = [read(path, options)]
        rates = {channel.rate_hz for channel in recordings[0].channels}
        if options.rate_hz and rates - {options.rate_hz}:
            raise InputError(f"{path}: it states its own rate; to change that, pass --resample")
    if options.folder_labels:
        folder = readable(path.absolute().parent.name)
        return [
            replace(r, spans=[Span(folder, 0, r.duration_s)], in_class_folder=True)
            for r in recordings
        ]
    summary = path.with_name(f"{path.name[:5]}{SUMMARY_ENDING}")
    if not intervals and not options.annotations and summary.is_file():
        intervals = read_intervals(summary)
    if not intervals:
        return recordings
    if len(recordings) > 1:
        raise InputError(f"{path}: it holds several recordings, which intervals cannot tell apart")
    return [replace(recordings[0], spans=intervals.within(recordings[0]))]


def _may_hold_signals(path: Path) -> bool:
    """Hidden folders, such as Jupyter's, hold copies that would count as other subjects."""
    hidden = any(folder.startswith(".") for folder in path.parts[:-1])
    return not hidden and not _PAPERWORK.fullmatch(path.name)


def _header_of(path: Path) -> Path | None:
    """A WFDB record goes by its bare name, or by any of its files."""
    if path.name in ("", "..") or path.suffix.lower() in (*recording_edf.SUFFIXES, *_TEXT):
        return None
    return next(filter(Path.is_file, (Path(f"{path}.hea"), path.with_suffix(".hea"))), None)
