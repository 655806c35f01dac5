"""Labels that are kept beside recordings: whose they are, and where in it they lie."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cached_property
from pathlib import Path, PureWindowsPath

import numpy as np

from evolith.data.recordings.channel_roles import words_of
from evolith.data.recordings.recording import Annotation, Recording
from evolith.data.recordings.recording_edf import is_edf
from evolith.data.recordings.sensor_files import without_sensor
from evolith.data.recordings.stamps import unix_unit_s
from evolith.data.recordings.stretches import Stretches
from evolith.data.recordings.subjects import name_key
from evolith.data.recordings.wall_clock import as_times_of_day, by_dates, seconds_between
from evolith.errors import InputError

SUMMARY_ENDING = "-summary.txt"

_IF_SAMPLES = "if the table counts samples, name its columns start_sample and stop_sample"
_IN_UTC = "The intervals are placed by date and time; those without a zone count as UTC."
# Columns that number recordings, and the words that stand before the same numbers in a path.
_KEYS = (
    "experiment|exp",
    "subject|subj|sub|patient|participant|user|s|p",
    "session|ses",
    "run|r",
    "trial",
)


@dataclass(frozen=True)
class Intervals:
    source: Path
    spans: dict[str, list[Annotation]]  # by recording; under "" if the file names none
    lists_all: bool = False  # so that a recording which it lacks is a mistake, not uneventful
    keys: tuple[str, ...] = ()  # the columns that name recordings by the numbers in their paths
    in_samples: bool = False  # from 0, and stopping before the stop; or else in seconds
    in_hours: bool = False  # written as h:mm:ss, and so perhaps times of day
    started: datetime | time | None = None  # when an EDF+ file's own clock starts
    notes: tuple[str, ...] = ()

    def of(self, recording: Path) -> list[Annotation]:
        names = self._names_of(recording)
        uneventful = not self.lists_all and (
            # A summary that lists only the files with seizures still covers only its own case.
            not is_summary(self.source)
            or re.fullmatch(rf"{re.escape(self.source.name[:5])}_\d\d", recording.stem)
        )
        if not names and not uneventful:
            raise InputError(f"{self.source}: it does not list {recording.name}")
        return [span for name in names for span in self.spans[name]]

    def labelled(self, recording: Recording) -> Recording:
        """With these intervals added to its spans, counted from its first sample."""
        spans = self.of(recording.path)
        if is_edf(self.source):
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
                if is_edf(self.source)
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
            numbers = [number_in_path(recording, key) for key in self.keys]
            return list(self.spans.keys() & {keyed_name(self.keys, numbers)})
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
                * (not (is_summary(self.source) or self.in_hours))
            )
        overruns = any(span.stop_s > 2 * length_s for span in spans)
        return spans, [f"An interval runs far past the end; {_IF_SAMPLES}."] * overruns


def number_in_path(recording: Path, column: str) -> str:
    word = re.sub(r" ?(id|no|nr|number)$", "", " ".join(words_of(column)))
    spellings = next((key for key in _KEYS if re.fullmatch(key, word)), None)
    place = Path(*recording.absolute().parts[-4:]).as_posix()
    numbers = re.findall(rf"(?i)(?<![a-z])(?:{spellings})[-_ ]?(\d+)", place) if spellings else []
    return str(numbers[-1]) if numbers else ""


def keyed_name(keys: Sequence[str], cells: Sequence[str]) -> str:
    """The name under which a table with these keys lists a recording."""
    numbers = (re.findall(r"\d+", name_key(cell))[:1] for cell in cells)
    return ", ".join(" ".join([key, *number]) for key, number in zip(keys, numbers, strict=True))


def is_summary(path: Path) -> bool:
    return path.name.lower().endswith(SUMMARY_ENDING)


def _touches(span: Annotation, length_s: float) -> bool:
    return span.stop_s >= 0 and span.start_s <= length_s
