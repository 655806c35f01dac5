"""Dates and times of day: how far apart two files start, and where an interval lies in one."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from pathlib import Path

import numpy as np

from evolith.data.dataset import Floats
from evolith.data.recordings.recording import Annotation, Recording
from evolith.data.recordings.stamps import has_date, minutes_s, split_stamps, unix_unit_s
from evolith.data.table import Table
from evolith.errors import InputError

DAY_S = 24 * 3600
_HOURS = re.compile(r"(\d+):(\d\d):(\d\d(?:\.\d+)?)")
_DATELESS = date(2000, 1, 1)  # on which a time column's bare times of day fall too
_EARLIEST_S = datetime.combine(_DATELESS, time(), UTC).timestamp()


def is_in_hours(table: Table, column: str) -> bool:
    return bool(_HOURS.fullmatch(table.cells(column)[0]))


def stamped_s(table: Table, column: str) -> Floats:
    """Dates as Unix times, or `1:02:03` as seconds."""
    cells = table.cells(column)
    if is_in_hours(table, column):
        parts = [found.groups() if (found := _HOURS.fullmatch(c)) else ["nan"] * 3 for c in cells]
        times_s: Floats = np.array(parts, float) @ [3600, 60, 1]
    else:
        minutes, seconds = split_stamps([cell if has_date(cell) else "" for cell in cells])
        times_s = minutes_s(minutes) + seconds
    for row in np.flatnonzero(np.isnan(times_s)):
        cause = f"{cells[row][:40]!r} is no time; write all as dates, as h:mm:ss or in seconds"
        raise table.error(table.lines[row], column, cause)
    return times_s


def seconds_between(first: datetime | time, second: datetime | time) -> float:
    """If either lacks its date, the shorter way round the clock."""
    if isinstance(first, datetime) and isinstance(second, datetime):
        return (second - first).total_seconds()
    apart_s = (_on_one_day(second) - _on_one_day(first)).total_seconds()
    return (apart_s + DAY_S / 2) % DAY_S - DAY_S / 2


def _on_one_day(moment: datetime | time) -> datetime:
    return datetime.combine(date.min, moment.time() if isinstance(moment, datetime) else moment)


def _wall_start_s(recording: Recording) -> float | None:
    """As a Unix time, if its file says when it starts."""
    if recording.start_s >= _EARLIEST_S:
        return recording.start_s
    if recording.device_clock and recording.device_clock.first_s >= _EARLIEST_S:
        return recording.device_clock.first_s
    if isinstance(started := recording.started, time):
        started = datetime.combine(_DATELESS, started)
    return started.replace(tzinfo=UTC).timestamp() if started else None


def by_dates(spans: Sequence[Annotation], recording: Recording, source: Path) -> list[Annotation]:
    """From Unix times to seconds since the first sample."""
    first_s, name = _wall_start_s(recording) or 0, recording.path.name
    if not unix_unit_s(first_s):
        raise InputError(
            f"{source}: it holds dates or Unix times, but {name} has no date; "
            "give the intervals in seconds from its start"
        )
    last_s = first_s + recording.duration_s
    if outside := next((s for s in spans if s.stop_s < first_s or s.start_s > last_s), None):
        raise InputError(
            f"{source}: {outside.label!r} starts at {_date(outside.start_s)}, but {name} runs "
            f"from {_date(first_s)} to {_date(last_s)}; write both as ISO dates, in one zone"
        )
    return [_rounded(span.shifted(-first_s)) for span in spans]


def as_times_of_day(
    spans: Sequence[Annotation], recording: Recording, source: Path
) -> list[Annotation] | None:
    """Counted from the first sample. None if they fit only as times since then, or not at all."""
    if (first_s := _wall_start_s(recording)) is None or not first_s % DAY_S:
        return None
    moved = [span.shifted((span.stop_s - first_s) % DAY_S - span.stop_s) for span in spans]
    if any(span.start_s > recording.duration_s for span in moved):
        return None
    if all(span.start_s <= recording.duration_s for span in spans):
        raise InputError(
            f"{source}: its times could be times of day, or count from the start of "
            f"{recording.path.name}; write them with their dates, or in seconds"
        )
    return list(map(_rounded, moved))


def _rounded(span: Annotation) -> Annotation:
    """A Unix time is held to a fraction of a microsecond, which could move an edge by a sample."""
    return Annotation(span.label, round(span.start_s, 6), round(span.stop_s, 6))


def _date(time_s: float) -> str:
    return str(np.datetime64(int(min(time_s, 1e11)), "s")).replace("T", " ")
