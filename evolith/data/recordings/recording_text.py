"""Text tables with one sample a row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from evolith.data.dataset import Floats
from evolith.data.labels import lookalikes
from evolith.data.names import left_out_note
from evolith.data.recordings.device_settings import stated_clock
from evolith.data.recordings.recording import Annotation, Channel, Gaps, Recording, WindowOptions
from evolith.data.recordings.sample_columns import Columns, Marks
from evolith.data.recordings.sample_file import SampleFile
from evolith.data.recordings.sample_roles import NO_TIME, Roles, unnamed_times
from evolith.data.recordings.sample_timing import SampleTiming
from evolith.data.recordings.stretches import run_edges
from evolith.errors import InputError


@dataclass(frozen=True)
class _PublicLayout:
    """A public set whose files do not describe themselves."""

    name: str
    header: tuple[str, ...]
    rate_hz: float
    unit: str = ""
    ignored: tuple[str, ...] = ()


_AXES = [f"{place}_{axis}" for place in ("ankle", "thigh", "trunk") for axis in "xyz"]
_DAPHNET = _PublicLayout(r"S\d\dR\d\d", ("time_ms", *_AXES, "label"), 64, "mg", ignored=("0",))
_BONN = _PublicLayout(r"[FNOSZ]\d\d\d", ("EEG",), 173.61)
_BONN_SAMPLES = 4097
_HAPT = [
    _PublicLayout(rf"{name}_exp\d\d_user\d\d", tuple(f"{name}_{axis}" for axis in "xyz"), 50, unit)
    for name, unit in (("acc", "g"), ("gyro", "rad/s"))
]


def read_text(path: Path, options: WindowOptions) -> list[Recording]:
    """One recording, or one for each run of rows with the same subject."""
    file = SampleFile(path, options)
    if public := next((each for each in (_DAPHNET, *_HAPT) if _is_named_like(each, file)), None):
        file.name_columns(public.header)
    roles = Roles.of(file, options)
    columns = Columns.read(file, roles.marked, roles.time)
    columns = columns.without_remarks(roles.remarks, roles.times)
    header = file.layout.header
    if _is_named_like(_BONN, file) and len(columns.lines) == _BONN_SAMPLES:
        public = _BONN
    left_out = roles.left_out(columns, header)
    if not (options.channels or options.time or roles.time) and (rising := unnamed_times(left_out)):
        raise InputError(
            f"{path}: {rising[0]!r} only rises, like a time; pass it as --time, "
            f"or leave it out with --time {NO_TIME}, or choose the channels with --channels"
        )
    given_hz = options.rate_hz or (public.rate_hz if public else None)
    stated_hz = None if options.time == NO_TIME and given_hz else file.layout.rate_hz
    parts = _subjects(columns, roles.group)
    timings = [
        SampleTiming(columns, rows, roles, left_out, given_hz, stated_hz) for rows, _ in parts
    ]
    if not (rates := [timing.rate_hz for timing in timings if timing.rate_hz]):
        raise InputError(f"{path}: {timings[0].why_no_rate}")
    doubts = {} if options.channels else roles.doubts(columns)
    notes = tuple(_notes(file, columns, roles, {} if options.channels else left_out))
    recordings = []
    for (rows, subject), timing in zip(parts, timings, strict=True):
        rate_hz = timing.rate_hz or rates[0]  # a subject may have too few rows to show it
        lines = columns.lines[rows]
        if options.intervals and len(timing.restarts):
            raise InputError(
                f"{path}: row {lines[timing.restarts[0]]}: time starts again, so the intervals "
                "could lie on either side; give each recording its own file"
            )
        channels = tuple(
            Channel(
                name=name,
                unit=public.unit if public else "",
                rate_hz=rate_hz,
                read=partial(_samples, columns, column, rows),
                spare=column in (*left_out, roles.time, *roles.keys),
                doubt=doubts.get(column, ""),
            )
            for name, column in zip(public.header if public else header, header, strict=True)
        )
        recording = Recording(
            path=path,
            channels=channels,
            duration_s=float(len(lines) + timing.lost.sum()) / rate_hz,
            gaps=Gaps(timing.gaps / rate_hz, timing.lost / rate_hz, lines[timing.gaps]),
            held_bytes=lines.nbytes * (len(header) + 1),
            start_s=timing.start_s,
            device_clock=timing.device_clock or stated_clock([row for _, row in file.layout.above]),
            spans=_spans(columns.marks[roles.label], rows, timing, rate_hz)
            if roles.label
            else None,
            subject=subject,
            part=f":{lines[0]}" if roles.group else "",
            ignored=public.ignored if public else (),
            notes=(*notes, *timing.notes),
        )
        if public is _BONN:
            whole = Annotation(path.stem[0], 0, recording.duration_s)
            recording = replace(recording, spans=[whole], in_class_folder=True)
        recordings.append(recording)
    return recordings


def _is_named_like(public: _PublicLayout, file: SampleFile) -> bool:
    fits = not file.layout.named and len(file.layout.header) == len(public.header)
    return fits and bool(re.fullmatch(public.name, file.path.stem))


def _subjects(columns: Columns, group: str | None) -> list[tuple[slice, str | None]]:
    if not group:
        return [(slice(None), None)]
    texts, codes = columns.marks[group].texts, columns.marks[group].codes
    pair = lookalikes(texts)
    if wrong := [""] * ("" in texts) or pair:
        cause = "{!r} and {!r} differ only in case or form; spell them alike, or apart"
        line = columns.lines[np.argmax(codes == texts.index(wrong[0]))]
        raise columns.error(
            line, group, cause.format(*wrong) if wrong[0] else "it names no subject"
        )
    return [(slice(first, last), texts[codes[first]]) for first, last in pairwise(run_edges(codes))]


def _spans(labels: Marks, rows: slice, timing: SampleTiming, rate_hz: float) -> list[Annotation]:
    texts, codes = labels.texts, labels.codes[rows]
    edges = run_edges(codes)
    starts_s, stops_s = timing.places(edges[:-1]), timing.places(edges[1:] - 1) + 1
    runs = zip(codes[edges[:-1]], starts_s / rate_hz, stops_s / rate_hz, strict=True)
    return [
        Annotation(texts[code], start_s, stop_s) for code, start_s, stop_s in runs if texts[code]
    ]


def _samples(columns: Columns, name: str, rows: slice) -> Floats:
    return columns.numbers(name)[rows]


def _notes(
    file: SampleFile, columns: Columns, roles: Roles, left_out: dict[str, str]
) -> Iterator[str]:
    skipped = {"above": file.layout.skipped, "below": [line for line, _ in file.footer]}
    for side, lines in skipped.items():
        if lines:
            yield f"Skipped {side} the samples: {_rows(lines)}."
    if len(columns.remark_lines):
        yield f"Skipped for holding only a remark: {_rows(columns.remark_lines.tolist())}."
    if roles.is_time_guessed:
        yield f"The time is taken from {roles.time!r}; if that is wrong, pass --time."
    if left_out:
        yield left_out_note(left_out)


def _rows(lines: Sequence[int]) -> str:
    if len(lines) > 3:
        return f"{len(lines)} rows, from row {lines[0]} to row {lines[-1]}"
    return ", ".join(f"row {line}" for line in lines)
