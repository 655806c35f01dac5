"""Labels that are kept beside a recording: interval tables, EDF+ files and CHB-MIT's summaries."""

import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

import numpy as np

from evolith.data import recording_edf
from evolith.data.cells import read_cells, read_text_file
from evolith.data.numerals import DecimalMark
from evolith.data.recording import Recording, Span
from evolith.data.subjects import name_key
from evolith.data.table import Table, has_header
from evolith.errors import InputError

SUMMARY_ENDING = "-summary.txt"

_UNIT = r"([ _(\[]+(s|sec|seconds)[)\]]?)?"
_COLUMNS = {
    "recording": r"recording|record|file([ _]?name)?",
    "start": rf"(start|onset|begin|time)([ _]?time)?{_UNIT}",
    "stop": rf"(stop|end|offset)([ _]?time)?{_UNIT}",
    "duration": rf"duration{_UNIT}",
    "label": r"label|class|annotation|event|type|trial_type|description",
}


@dataclass(frozen=True)
class Intervals:
    source: Path
    spans: dict[str, list[Span]]  # by recording; under "" if the file names none
    lists_all: bool = False  # so that a recording which it lacks is a mistake, not uneventful

    def of(self, recording: Path) -> list[Span]:
        names = [name for name in self.spans if _names(name, recording)]
        uneventful = not self.lists_all and (
            # A summary that lists only the files with seizures still covers only its own case.
            not _is_summary(self.source)
            or re.fullmatch(rf"{re.escape(self.source.name[:5])}_\d\d", recording.stem)
        )
        if not names and not uneventful:
            raise InputError(f"{self.source}: it does not list {recording.name}")
        return [span for name in names for span in self.spans[name]]

    def within(self, recording: Recording) -> list[Span]:
        """Its spans, counted from its first sample.

        They are given on its own clock, unless that shows the time of day, far beyond them all.
        """
        spans, length_s = self.of(recording.path), recording.duration_s
        far_off = all(span.start_s <= length_s < recording.start_s for span in spans)
        first_s = 0.0 if far_off else recording.start_s
        # Hypnograms run on after their recordings by custom.
        for span in spans if self.source.suffix.lower() not in recording_edf.SUFFIXES else ():
            if span.stop_s < first_s or span.start_s > first_s + length_s:
                raise InputError(
                    f"{self.source}: {span.label!r} starts at {span.start_s:.12g} s, but "
                    f"{recording.path.name} runs from {first_s:.12g} to {first_s + length_s:.12g} s"
                )
        return [Span(label, start - first_s, stop - first_s) for label, start, stop in spans]

    def check_covers(self, recordings: list[Path]) -> None:
        if "" in self.spans and len(recordings) > 1:
            raise InputError(f"{self.source}: for several recordings it needs a column 'recording'")
        if len(self.unmatched(recordings)) == len(self.spans):
            raise InputError(f"{self.source}: it does not list {recordings[0].name}")
        for name in self.spans:
            if len(both := [path for path in recordings if _names(name, path)]) > 1:
                raise InputError(
                    f"{self.source}: {name!r} could be {both[0]} or {both[1]}; give its folder too"
                )

    def unmatched(self, recordings: list[Path]) -> list[str]:
        """The names that are none of these recordings'."""
        return [name for name in self.spans if not any(_names(name, path) for path in recordings)]


def read_intervals(path: Path, decimal: DecimalMark | None = None) -> Intervals:
    if path.suffix.lower() in recording_edf.SUFFIXES:
        return Intervals(path, {"": recording_edf.read_edf_annotations(path)})
    return _summary(path) if _is_summary(path) else _table(path, decimal)


def _is_summary(path: Path) -> bool:
    return path.name.lower().endswith(SUMMARY_ENDING)


def _names(name: str, recording: Path) -> bool:
    """Whether `name` is the end of the recording's path, with or without its suffix."""
    parts = PureWindowsPath(name_key(name)).parts  # takes either kind of slash
    whole = Path(name_key(str(recording.absolute())))
    return not name or any(p.parts[-len(parts) :] == parts for p in (whole, whole.with_suffix("")))


def _summary(path: Path) -> Intervals:
    spans = {}
    for block in normalize("NFKC", read_text_file(path)).split("File Name:")[1:]:
        name = block.strip().partition("\n")[0].strip()
        count = re.findall(r"Number of Seizures in File: *(\d{1,9})\b", block)
        starts, stops = (
            [float(time) for time in re.findall(rf"Seizure[ \d]*{edge} Time: *(\d+) *sec", block)]
            for edge in ("Start", "End")
        )
        if len(count) != 1 or not int(count[0]) == len(starts) == len(stops):
            raise InputError(f"{path}: the seizures of {name!r} do not match their number")
        spans[name] = [Span("seizure", *times) for times in zip(starts, stops, strict=True)]
        if any(span.stop_s <= span.start_s for span in spans[name]):
            raise InputError(f"{path}: a seizure of {name!r} does not end after it starts")
    if not spans:
        raise InputError(f"{path}: not a CHB-MIT summary; it has no line 'File Name:'")
    return Intervals(path, spans, lists_all=not all(spans.values()))


def _table(path: Path, decimal: DecimalMark | None) -> Intervals:
    cells = read_cells(path, decimal)
    has_names = any(re.fullmatch(_COLUMNS["start"], cell.lower()) for cell in cells.rows[0])
    table = Table.of(cells, named=has_names or has_header(cells, known_labels=cells.rows[0][-1:]))
    if table.named:
        columns = sorted(table.header, key=lambda name: name.lower() not in _COLUMNS)
        found = {
            role: column
            for role, pattern in _COLUMNS.items()
            for column in reversed(columns)  # the role's own name wins, or else the first
            if re.fullmatch(pattern, column.lower())
        }
    else:
        found = dict(zip(("start", "stop", "label"), table.header, strict=False))
    if "start" not in found or (not table.named and len(table.header) != 3):
        raise InputError(
            f"{path}: an interval table has the columns start and stop (or duration) in seconds, "
            "label, and for several recordings, recording"
        )
    if unknown := [name for name in table.header if name not in found.values()]:
        for role in ("stop", "label"):  # a default would hide a column under another name
            if role not in found and not (role == "stop" and "duration" in found):
                raise InputError(f"{path}: there is no column {role!r}; is it {unknown[0]!r}?")
    starts = stops = table.numbers(found["start"])
    if "stop" in found:
        stops = table.numbers(found["stop"])
    elif "duration" in found:
        stops = starts + table.numbers(found["duration"], missing=0)
    labels, names = (
        table.marks(found[role]) if role in found else np.full(len(starts), default)
        for role, default in (("label", "event"), ("recording", ""))
    )
    spans: dict[str, list[Span]] = {}
    for line, name, label, start, stop in zip(
        table.lines, names.tolist(), labels.tolist(), starts.tolist(), stops.tolist(), strict=True
    ):
        if not label or (not name and "recording" in found):
            raise InputError(f"{path}: row {line} lacks its label or recording")
        if not 0 <= start <= stop:
            raise InputError(f"{path}: row {line}: {start:g} to {stop:g} s is not an interval")
        spans.setdefault(name, []).append(Span(label, start, stop))
    return Intervals(path, spans)
