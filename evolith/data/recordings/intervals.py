"""Labels that are kept beside a recording: interval tables, EDF+ files and CHB-MIT's summaries."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cached_property
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

import numpy as np

from evolith.data.cells import read_text_file
from evolith.data.numerals import DecimalMark
from evolith.data.recordings import recording_edf
from evolith.data.recordings.edf_file import read_edf_file
from evolith.data.recordings.interval_table import key_of, read_interval_table
from evolith.data.recordings.recording import Annotation, Recording
from evolith.data.recordings.sensor_files import without_sensor
from evolith.data.recordings.stamps import unix_unit_s
from evolith.data.recordings.start_times import seconds_between
from evolith.data.recordings.stretches import Stretches
from evolith.data.recordings.subjects import name_key
from evolith.data.recordings.wall_clock import as_times_of_day, by_dates
from evolith.errors import InputError

SUMMARY_ENDING = "-summary.txt"

_IF_SAMPLES = "if the table counts samples, name its columns start_sample and stop_sample"
_IN_UTC = "The intervals are placed by date and time; those without a zone count as UTC."
_MOMENTS = "Without a stop or a duration, each row labels only the windows around its time."


@dataclass(frozen=True)
class Intervals:
    source: Path
    spans: dict[str, list[Annotation]]  # by recording; under "" if the file names none
    lists_all: bool = False  # so that a recording which it lacks is a mistake, not uneventful
    keys: tuple[str, ...] = ()  # the columns that name recordings by the numbers in their paths
    in_samples: bool = False
    in_hours: bool = False
    started: datetime | time | None = None  # when an EDF+ file's own clock starts
    notes: tuple[str, ...] = ()

    def of(self, recording: Path) -> list[Annotation]:
        names = self._names_of(recording)
        uneventful = not self.lists_all and (
            # A summary that lists only the files with seizures still covers only its own case.
            not _is_summary(self.source)
            or re.fullmatch(rf"{re.escape(self.source.name[:5])}_\d\d", recording.stem)
        )
        if not names and not uneventful:
            raise InputError(f"{self.source}: it does not list {recording.name}")
        return [span for name in names for span in self.spans[name]]

    def labelled(self, recording: Recording) -> Recording:
        """With these intervals added to its spans, counted from its first sample."""
        spans = self.of(recording.path)
        if _is_edf(self.source):
            spans, notes = self._by_start_times(spans, recording)
        elif self.in_samples:
            spans, notes = self._by_samples(spans, recording), []
        elif self.in_hours and (moved := as_times_of_day(spans, recording, self.source)):
            spans, notes = moved, ["The intervals are taken as times of day."]
        elif spans and unix_unit_s(spans[0].start_s) == 1:
            spans, notes = by_dates(spans, recording, self.source), [_IN_UTC]
        else:
            spans, notes = self._by_its_clock(spans, recording)
        notes += [f"{self.source.name}: {note}" for note in self.notes]
        spans = [*(recording.spans or ()), *spans]
        return replace(recording, spans=spans, notes=(*recording.notes, *notes))

    def check_covers(self, recordings: list[Path]) -> None:
        if "" in self.spans and len(recordings) > 1:
            needs = (
                "leave out --intervals, and name each annotation file as its recording with more "
                "after it, as in night1.edf and night1_stages.edf"
                if _is_edf(self.source)
                else "it needs a column 'recording'"
            )
            raise InputError(f"{self.source}: for several recordings {needs}")
        if len(self.unmatched(recordings)) == len(self.spans):
            raise InputError(f"{self.source}: it does not list {recordings[0].name}")
        owners: dict[str, Path] = {}
        for path in recordings:
            for name in self._names_of(path):
                if (other := owners.setdefault(name, path)) != path:
                    advice = "add a column 'recording'" if self.keys else "give its folder too"
                    raise InputError(
                        f"{self.source}: {name!r} could be {other} or {path}; {advice}"
                    )

    def unmatched(self, recordings: list[Path]) -> list[str]:
        """The names that are none of these recordings'."""
        matched = {name for path in recordings for name in self._names_of(path)}
        return [name for name in self.spans if name not in matched]

    def _names_of(self, recording: Path) -> list[str]:
        """Those that end its path, with or without the suffix, or one of its sensors' paths."""
        if self.keys:
            return list(self.spans.keys() & {key_of(recording, self.keys)})
        whole, is_joined = Path(name_key(str(recording.absolute()))), not recording.is_file()
        paths = whole.parts, whole.with_suffix("").parts
        ends = {parts[first:] for parts in paths for first in range(len(parts) + 1)}
        return [
            name
            for name, (own, shared) in self._parts.items()
            if own in ends or (is_joined and shared in ends)
        ]

    @cached_property
    def _parts(self) -> dict[str, tuple[tuple[str, ...], ...]]:
        """Of each name as a path, with either kind of slash; and the same without its sensor."""
        paths = {name: Path(*PureWindowsPath(name).parts) for name in self.spans}
        return {
            name: tuple(
                tuple(map(name_key, each.parts)) for each in (path, without_sensor(path)[0])
            )
            for name, path in paths.items()
        }

    def _by_start_times(
        self, spans: list[Annotation], recording: Recording
    ) -> tuple[list[Annotation], list[str]]:
        """Hypnograms run on after their recordings by custom, but some of each must lie inside."""
        if not (self.started and recording.started):
            note = "The annotations count from the first sample, since a start time is missing."
            return spans, [note] if self.started or recording.started else []
        later_s = seconds_between(recording.started, self.started)
        spans = [span.shifted(later_s) for span in spans]
        if spans and not any(_touches(span, recording.duration_s) for span in spans):
            raise InputError(
                f"{self.source}: it starts at {self.started} and {recording.path.name} at "
                f"{recording.started}, so none of its annotations lies in that recording"
            )
        side = "after" if later_s > 0 else "before"
        note = f"The annotation file starts {abs(later_s):.12g} s {side} the recording."
        return spans, [note] if later_s else []

    def _by_samples(self, spans: list[Annotation], recording: Recording) -> list[Annotation]:
        signals = [c for c in recording.channels if not c.spare] or recording.channels
        rate_hz, *others = sorted({channel.rate_hz for channel in signals}, reverse=True)
        if others:
            raise InputError(
                f"{self.source}: it counts samples, but {recording.path.name} has channels at "
                f"{rate_hz:g} and {others[0]:g} Hz; give the intervals in seconds"
            )
        stretches = Stretches.of(recording, rate_hz)
        if late := next((span for span in spans if span.start_s > stretches.edges[-1]), None):
            raise InputError(
                f"{self.source}: {late.label!r} starts at sample {late.start_s:.12g}, but "
                f"{recording.path.name} has {stretches.edges[-1]:,}"
            )
        numbers = np.array([span[1:] for span in spans]).clip(max=stretches.edges[-1])
        times_s = (stretches.places(numbers) / rate_hz).tolist()
        return [Annotation(span.label, *pair) for span, pair in zip(spans, times_s, strict=True)]

    def _by_its_clock(
        self, spans: list[Annotation], recording: Recording
    ) -> tuple[list[Annotation], list[str]]:
        """Unless that shows the time of day, far beyond them all."""
        length_s = recording.duration_s
        far_off = all(span.start_s <= length_s < recording.start_s for span in spans)
        first_s = 0.0 if far_off else recording.start_s
        spans = [span.shifted(-first_s) for span in spans]
        if outside := next((span for span in spans if not _touches(span, length_s)), None):
            raise InputError(
                f"{self.source}: {outside.label!r} starts at {outside.start_s + first_s:.12g} s, "
                f"but {recording.path.name} runs from {first_s:.12g} to {first_s + length_s:.12g} s"
                + f"; {_IF_SAMPLES}"
                * (not (_is_summary(self.source) or self.in_hours))
            )
        overruns = any(span.stop_s > 2 * length_s for span in spans)
        return spans, [f"An interval runs far past the end; {_IF_SAMPLES}."] * overruns


def read_intervals(
    path: Path, decimal: DecimalMark | None = None, recordings: Sequence[Path] = ()
) -> Intervals:
    """The paths of the `recordings` show which of a table's columns can name them."""
    if _is_edf(path):
        file = read_edf_file(path)
        if file.spans is None:
            raise InputError(f"{path}: it is plain EDF, which has no annotations")
        return Intervals(path, {"": file.spans}, started=file.started, notes=file.notes)
    if _is_summary(path):
        return _summary(path)
    table = read_interval_table(path, decimal, recordings)
    return Intervals(
        path,
        table.spans,
        keys=table.keys,
        in_samples=table.in_samples,
        in_hours=table.in_hours,
        notes=() if table.has_ends else (_MOMENTS,),
    )


def _is_edf(path: Path) -> bool:
    return path.suffix.lower() in recording_edf.SUFFIXES


def _is_summary(path: Path) -> bool:
    return path.name.lower().endswith(SUMMARY_ENDING)


def _touches(span: Annotation, length_s: float) -> bool:
    return span.stop_s >= 0 and span.start_s <= length_s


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
        spans[name] = [Annotation("seizure", *times) for times in zip(starts, stops, strict=True)]
        if any(span.stop_s <= span.start_s for span in spans[name]):
            raise InputError(f"{path}: a seizure of {name!r} does not end after it starts")
    if not spans:
        raise InputError(f"{path}: not a CHB-MIT summary; it has no line 'File Name:'")
    return Intervals(path, spans, lists_all=not all(spans.values()))
