"""Reading intervals: from tables with one in each row, EDF+ files and CHB-MIT's summaries."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from evolith.data.cells import Cells, read_cells, read_text_file
from evolith.data.dataset import Floats
from evolith.data.names import listed
from evolith.data.numerals import DecimalMark
from evolith.data.recordings.channel_roles import words_of
from evolith.data.recordings.edf_file import read_edf_file
from evolith.data.recordings.intervals import Intervals, is_summary, keyed_name, number_in_path
from evolith.data.recordings.recording import Annotation
from evolith.data.recordings.recording_edf import is_edf
from evolith.data.recordings.stamps import is_stamp, unix_unit_s
from evolith.data.recordings.wall_clock import DAY_S, is_in_hours, stamped_s
from evolith.data.table import Table, has_header
from evolith.errors import InputError

_HAPT_COLUMNS = ("experiment", "user", "label", "first sample", "last sample")
_ROLES = {
    "recording": r"(recording|record|file)( ?name| id)?",
    "start": r"start|onset|begin|from|first|time|",
    "stop": r"stop|end|offset|to|last",
    "duration": r"duration|length",
    "label": r"label|class|annotation|event|(trial |event )?type|description|activity( id)?|stage"
    r"|behaviou?r|gesture|action|state",
}
_VAGUE = ("from", "to", "first", "last", "length", "activity", "stage", "state", "action", "")
_TIMES = ("start", "stop", "duration")
_SAMPLES, _BIDS_BLANK = "samples", "n/a"
_SECONDS = {"": 1.0, "s": 1.0, "ms": 1e-3, "min": 60.0}
_UNITS = {
    "s": r"s|secs?|seconds?",
    "ms": r"ms|msecs?|milliseconds?",
    "min": r"mins?|minutes?",
    _SAMPLES: r"samp(les?)?|idx|index",
}
_MOMENTS = "Without a stop or a duration, each row labels only the windows around its time."


class _Column(NamedTuple):
    name: str
    unit: str


def read_intervals(
    path: Path, decimal: DecimalMark | None = None, recordings: Sequence[Path] = ()
) -> Intervals:
    """The paths of the `recordings` show which of a table's columns can name them."""
    if is_edf(path):
        file = read_edf_file(path)
        if file.spans is None:
            raise InputError(f"{path}: it is plain EDF, which has no annotations")
        return Intervals(path, {"": file.spans}, started=file.started, notes=file.notes)
    return _summary(path) if is_summary(path) else _table(path, decimal, recordings)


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


def _table(path: Path, decimal: DecimalMark | None, recordings: Sequence[Path]) -> Intervals:
    table, counts_from = _with_names(path, decimal, recordings)
    found = _roles(table.header)
    if "start" not in found:
        raise InputError(
            f"{path}: an interval table has the columns start and stop (or duration) in seconds, "
            "or start_sample and stop_sample; label; and for several recordings, recording"
        )
    keys = () if "recording" in found else _keys(table, recordings)
    has_ends = bool(found.keys() & {"stop", "duration"})
    known = [*keys, *(column.name for column in found.values())]
    if unknown := [name for name in table.header if name not in known]:
        for role in ("stop", "label"):  # a default would hide a column under another name
            if role not in found and not (role == "stop" and has_ends):
                raise InputError(
                    f"{path}: there is no column {role!r}; is it {listed(unknown)}? "
                    "Rename the one that is, or delete the others"
                )
    starts, stops, in_samples = _times(table, found)
    labels, names = (
        table.marks(found[role].name).tolist() if role in found else [default] * len(starts)
        for role, default in (("label", "event"), ("recording", ""))
    )
    if keys:
        names = [keyed_name(keys, cells) for cells in zip(*map(table.marks, keys), strict=True)]
    cells = table.cells(found["label"].name) if "label" in found else []
    unlabelled = {table.lines[row] for row, cell in enumerate(cells) if cell == _BIDS_BLANK}
    spans: dict[str, list[Annotation]] = {}
    for line, name, label, start, stop in zip(
        table.lines, names, labels, starts.tolist(), stops.tolist(), strict=True
    ):
        if line in unlabelled:
            continue
        if not label or (not name and "recording" in found):
            raise InputError(f"{path}: row {line} lacks its label or recording")
        if not counts_from <= start <= stop:
            unit = _SAMPLES if in_samples else "s"
            raise InputError(f"{path}: row {line}: {start:g} to {stop:g} {unit} is not an interval")
        spans.setdefault(name, []).append(
            Annotation(label, start - counts_from, stop - counts_from)
        )
    notes = () if has_ends else (_MOMENTS,)
    in_hours = is_in_hours(table, found["start"].name)
    return Intervals(
        path, spans or {"": []}, keys=keys, in_samples=in_samples, in_hours=in_hours, notes=notes
    )


def _with_names(
    path: Path, decimal: DecimalMark | None, recordings: Sequence[Path]
) -> tuple[Table, int]:
    """The table, and the number of a recording's first sample in it."""
    cells = read_cells(path, decimal)
    # Audacity gives a label's range of frequencies in a row of its own.
    kept = [at for at, row in enumerate(cells.rows) if row[0] != "\\" or not at]
    cells = Cells(cells.source, [cells.rows[at] for at in kept], [cells.lines[at] for at in kept])
    first = cells.rows[0]
    is_hapt = len(first) == len(_HAPT_COLUMNS) and all(map(str.isdecimal, first))
    if is_hapt and all(_is_in_paths(key, recordings) for key in _HAPT_COLUMNS[:2]):
        return replace(Table.of(cells, named=False), header=_HAPT_COLUMNS), 1
    named = "start" in _roles(first) or (
        not is_stamp(first[0]) and has_header(cells, known_labels=first[-1:])
    )
    table = Table.of(cells, named=named)
    is_bare = not named and len(first) == 3
    return replace(table, header=("start", "stop", "label"), named=True) if is_bare else table, 0


def _roles(header: Sequence[str]) -> dict[str, _Column]:
    """Times win over sample numbers, unless only those give an interval's end."""
    in_time = _best_names([name for name in header if _meaning(name)[1] != _SAMPLES])
    in_samples = _best_names([name for name in header if _meaning(name)[1] == _SAMPLES])
    ends_in_samples = "stop" in in_samples and not in_time.keys() & {"stop", "duration"}
    if ends_in_samples or "start" not in in_time:
        return in_time | in_samples
    return in_time if in_time.keys() & {"stop", "duration"} else in_samples | in_time


def _best_names(header: Sequence[str]) -> dict[str, _Column]:
    """A role's own name wins, and a vague one loses. Among the others, the first wins."""
    found: dict[str, _Column] = {}
    named = [(name, *_meaning(name)) for name in header]
    for name, meaning, unit in sorted(named, key=lambda n: (n[1] not in _ROLES, n[1] in _VAGUE)):
        for role, pattern in _ROLES.items():
            said = meaning if role in _TIMES else " ".join(words_of(name))
            # A bare `sample` is a start, and a bare `index` numbers the rows.
            if re.fullmatch(pattern, said) and (said or name.lower() == "sample"):
                found.setdefault(role, _Column(name, unit))
    return found


def _meaning(name: str) -> tuple[str, str]:
    """`start` and `ms` from `Start time (ms)`."""
    words, unit = [], ""
    for word in words_of(name):
        if named := [unit for unit, pattern in _UNITS.items() if re.fullmatch(pattern, word)]:
            unit = named[0]
        elif word != "in":
            words.append(word)
    return re.sub(r"(?<=\w) ?time$|^time (?=\w)", "", " ".join(words)), unit


def _times(table: Table, found: dict[str, _Column]) -> tuple[Floats, Floats, bool]:
    """Starts, stops, and whether they count samples. A column without a unit has the other's."""
    start = found["start"]
    end = found.get("stop") or found.get("duration") or start
    is_bare = not (start.unit or is_stamp(table.cells(start.name)[0]))
    if end == found.get("duration") and is_bare and end.unit not in ("", "s"):
        raise InputError(
            f"{table.source}: {start.name!r} may or may not have the unit of {end.name!r}; "
            "give it one, as in start_s"
        )
    units = [start.unit or end.unit, end.unit or start.unit]
    if units.count(_SAMPLES) == 1:
        raise InputError(
            f"{table.source}: only one of {start.name!r} and {end.name!r} counts samples"
        )
    starts, in_samples = _values(table, start.name, units[0]), _SAMPLES in units
    if end == found.get("duration"):
        if not end.unit and is_bare and table.numbers(start.name)[0] != starts[0]:
            raise InputError(f"{table.source}: give {end.name!r} a unit, as in duration_ms")
        return starts, starts + _values(table, end.name, units[1], missing=0), in_samples
    stops = _values(table, end.name, units[1]) + (in_samples and "last" in words_of(end.name))
    if is_in_hours(table, end.name):  # past midnight
        stops[stops < starts - DAY_S / 2] += DAY_S
    return starts, stops, in_samples


def _values(table: Table, column: str, unit: str, missing: float | None = None) -> Floats:
    """In seconds, or else in samples. Unix times show their unit by their size."""
    if is_stamp(table.cells(column)[0]):
        return stamped_s(table, column)
    values = table.numbers(column, missing)
    return values * (_SECONDS.get(unit, 1.0) if unit else unix_unit_s(np.min(values)) or 1.0)


def _keys(table: Table, recordings: Sequence[Path]) -> tuple[str, ...]:
    """The columns such as `user` whose numbers stand in every recording's path, as in `user07`."""
    cells = {
        name: set(table.marks(name)) for name in table.header if _is_in_paths(name, recordings)
    }
    return tuple(
        name
        for name, values in cells.items()
        if len(values) * len(recordings) > 1  # or there is nothing to tell apart
        and all(re.fullmatch(r"\D*\d+(\.0)?", value) for value in values)
    )


def _is_in_paths(column: str, recordings: Sequence[Path]) -> bool:
    return bool(recordings) and all(number_in_path(recording, column) for recording in recordings)
