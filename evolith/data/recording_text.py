"""Text tables with one sample a row."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evolith.data.cells import read_cells
from evolith.data.dataset import Floats, Indices, Texts
from evolith.data.recording import Channel, Recording, Span, WindowOptions
from evolith.data.table import Table, has_header
from evolith.errors import InputError

_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
_TIME = re.compile(
    r"(?i)((elapsed|date)?[ _]?time([ _]?stamp)?|seconds)([ _/(\[]+\w+[)\]]?)?"
    rf"|t([ _/(\[]+({'|'.join(_SECONDS)})[)\]]?)?"  # T_skin is a temperature
)
_LABEL = re.compile(r"(?i)(labels?|class|annotations?|activity)([ _]?(id|code|name))?")
_SUBJECT = re.compile(
    r"(?i)(subj(ect)?|patient|participant|person|user)([ _-]?(id|no\.?|nr\.?|number|name))?"
)
_GAP_STEPS = 1.75  # a longer step between two rows means that samples were lost
_MOST_LOST = 2**24
_RATE_TOLERANCE = 0.02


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


class _Roles(NamedTuple):
    time: str | None
    label: str | None
    group: str | None
    signals: list[str]


class _Clock(NamedTuple):
    places: Indices  # of each row, among evenly spaced samples
    rate_hz: float | None = None
    start_s: float = 0.0


def read_text(path: Path, options: WindowOptions) -> list[Recording]:
    """One recording, or one for each run of rows with the same subject."""
    cells = read_cells(path, options.decimal)
    table = Table.of(cells, named=has_header(cells) if options.header is None else options.header)
    if layout := _public_layout(path, table):
        table = replace(table, header=layout.header)
        options = replace(options, rate_hz=options.rate_hz or layout.rate_hz)
    roles = _roles(table, options)
    subjects = table.texts(roles.group) if roles.group else np.full(len(table.rows), "")
    recordings = []
    for first, last in _runs(subjects):
        part = replace(table, rows=table.rows[first:last], lines=table.lines[first:last])
        recording = _recording(path, part, roles, layout.unit if layout else "", options)
        if roles.group:
            recording = replace(recording, subject=str(subjects[first]), part=f":{part.lines[0]}")
        if layout is _BONN:
            whole = Span(path.stem[0], 0, recording.duration_s)
            recording = replace(recording, spans=[whole], in_class_folder=True)
        recordings.append(replace(recording, ignored=layout.ignored if layout else ()))
    return recordings


def _public_layout(path: Path, table: Table) -> _PublicLayout | None:
    for layout in (_DAPHNET, _BONN) if len(table.rows) == _BONN_SAMPLES else (_DAPHNET,):
        fits = not table.named and len(table.header) == len(layout.header)
        if fits and re.fullmatch(layout.name, path.stem):
            return layout
    return None


def _recording(
    path: Path, table: Table, roles: _Roles, unit: str, options: WindowOptions
) -> Recording:
    time, label = roles.time, roles.label
    places, rate_hz, start_s = _clock(table, time, options.rate_hz) if time else _by_lines(table)
    if options.rate_hz and rate_hz and abs(rate_hz / options.rate_hz - 1) > _RATE_TOLERANCE:
        raise InputError(f"{path}: column {time!r} gives {rate_hz:g} Hz, not {options.rate_hz:g}")
    if not (rate_hz := options.rate_hz or rate_hz):
        raise InputError(
            f"{path}: the sampling rate is not in the file; pass it, as in --rate 64Hz"
        )
    spans = None
    if label:
        labels = table.marks(label)
        spans = [
            Span(str(labels[first]), places[first] / rate_hz, (places[last - 1] + 1) / rate_hz)
            for first, last in _runs(labels)
            if labels[first]
        ]
    channels = tuple(
        Channel(
            name=column,
            unit=unit,
            rate_hz=rate_hz,
            read=partial(_samples, table, column, places, not options.channels),
            spare=column not in roles.signals,
        )
        for column in table.header
    )
    duration_s = (places[-1] + 1) / rate_hz
    return Recording(
        path=path, channels=channels, duration_s=duration_s, start_s=start_s, spans=spans
    )


def _roles(table: Table, options: WindowOptions) -> _Roles:
    """A second label or an id among the signals would give the class away."""
    time = _role(table, options.time, _TIME)
    label, group = _role(table, options.label, _LABEL), _role(table, options.group, _SUBJECT)
    others = [
        name
        for name in table.header
        if name not in (time, label, group)
        and not (_LABEL.fullmatch(name) or _SUBJECT.fullmatch(name))
    ]
    keys = [table.header.index(name) for name in (label, group) if name]

    def varies_by_itself(name: str) -> bool:
        own = table.header.index(name)
        return any(
            row[own] != later[own] and all(row[key] == later[key] for key in keys)
            for row, later in pairwise(table.rows)
        )

    return _Roles(time, label, group, list(filter(varies_by_itself, others)) or others)


def _role(table: Table, chosen: str | None, usual: re.Pattern[str]) -> str | None:
    return table.column(chosen) if chosen else next(filter(usual.fullmatch, table.header), None)


def _runs(values: Texts) -> list[tuple[int, int]]:
    changes = (np.flatnonzero(values[1:] != values[:-1]) + 1).tolist()
    return list(zip([0, *changes], [*changes, len(values)], strict=True))


def _by_lines(table: Table) -> _Clock:
    """Without a time column, an empty row is a lost sample, unless one follows every row."""
    steps = np.diff(table.lines)
    lost = steps // steps.min() if len(steps) else steps
    return _Clock(np.concatenate([[0], lost.cumsum()]))


def _clock(table: Table, column: str, given_hz: float | None) -> _Clock:
    times, unit_s = _times(table, column)
    steps = np.diff(times)
    if len(back := np.flatnonzero(~(steps >= 0))):
        raise InputError(
            f"{table.source}: row {table.lines[back[0] + 1]}: time does not go on; "
            "give each recording its own file, or name a column that tells them apart with --group"
        )
    if not steps.any():
        return _Clock(np.arange(len(times)))
    is_gap = steps > _GAP_STEPS * np.median(steps[steps > 0])
    tick = steps[~is_gap & (steps > 0)].mean()
    step = tick * (1 + np.count_nonzero(steps)) / len(times)  # several rows may share a tick
    advances = 1 + is_gap * np.rint((steps - tick) / step)
    if advances.sum() - len(steps) > _MOST_LOST:
        line = table.lines[steps.argmax() + 1]
        raise InputError(f"{table.source}: row {line}: time leaps; start a new file there")
    places = np.concatenate([[0], advances.cumsum()]).astype(np.int64)
    if not unit_s:
        in_seconds = given_hz and abs(step * given_hz - 1) < _RATE_TOLERANCE
        return _Clock(places, None, times[0] if in_seconds else 0.0)
    # A clock that ticks more slowly than the samples come shows gaps, but not the exact rate.
    rate_hz = float(f"{1 / (step * unit_s):.5g}") if steps.all() else None
    return _Clock(places, rate_hz, times[0] * unit_s)


def _times(table: Table, column: str) -> tuple[Floats, float | None]:
    """The column's values and their unit in seconds, if it says. Dates count from the first."""
    stamps = table.marks(column)
    if not re.match(r"\d+[-/.:]\d+[-/.:]\d|\d+ [A-Z]", stamps[0]):
        unit = re.split(r"[ _/(\[]", column.lower().rstrip(")]"))[-1]
        return table.numbers(column), _SECONDS.get(unit)
    moments = []
    for line, stamp in zip(table.lines, stamps.tolist(), strict=True):
        try:
            moment = datetime.fromisoformat(stamp)
        except ValueError as error:
            raise InputError(
                f"{table.source}: row {line}, column {column!r}: write {stamp[:40]!r} as a number, "
                "or like 2024-03-01 23:59:57.25"
            ) from error
        moments.append(moment.replace(tzinfo=moment.tzinfo or UTC))
    return np.array([(moment - moments[0]).total_seconds() for moment in moments]), 1.0


def _samples(table: Table, column: str, places: Indices, by_default: bool) -> Floats:
    values = table.numbers(column, missing=np.nan)
    if by_default and len(values) >= 20 and np.all(np.diff(values) > 0):
        raise InputError(
            f"{table.source}: {column!r} only rises, like a time or row number; "
            "pass it as --time, or choose the channels with --channels"
        )
    samples = np.full(places[-1] + 1, np.nan)
    samples[places] = values
    return samples
