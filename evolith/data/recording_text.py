"""Text tables with one sample a row."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from evolith.data.cells import read_cells
from evolith.data.dataset import Floats, Indices, Texts
from evolith.data.recording import Channel, Recording, Span, WindowOptions
from evolith.data.table import Table, has_header
from evolith.errors import InputError

_TIME = re.compile(r"(?i)(t|(elapsed|date)?[ _]?time(_?stamp)?|seconds)([ _(\[]+\w+[)\]]?)?")
_LABEL = re.compile(r"(?i)label|class|annotation|activity")
_SUBJECT = re.compile(r"(?i)(subject|patient|participant|user)([ _]?id)?")
_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
_GAP_STEPS = 1.75  # a longer step between two rows means that samples were lost
_MOST_LOST = 2**24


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


def read_text(path: Path, options: WindowOptions) -> list[Recording]:
    """One recording, or one for each run of rows with the same subject."""
    cells = read_cells(path, options.decimal)
    table = Table.of(cells, named=has_header(cells) if options.header is None else options.header)
    if layout := _public_layout(path, table):
        table = replace(table, header=layout.header)
        options = replace(options, rate_hz=options.rate_hz or layout.rate_hz)
    group = _role(table, options.group, _SUBJECT)
    subjects = table.texts(group) if group else np.full(len(table.rows), "")
    recordings = []
    for first, last in _runs(subjects):
        part = replace(table, rows=table.rows[first:last], lines=table.lines[first:last])
        recording = _recording(path, part, group, layout.unit if layout else "", options)
        if group:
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
    path: Path, table: Table, group: str | None, unit: str, options: WindowOptions
) -> Recording:
    time, label = _role(table, options.time, _TIME), _role(table, options.label, _LABEL)
    places, rate_hz = _clock(table, time) if time else (np.arange(len(table.rows)), None)
    if options.rate_hz and rate_hz and abs(rate_hz / options.rate_hz - 1) > 0.02:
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
            spare=column in (time, label, group),
        )
        for column in table.header
    )
    return Recording(
        path=path, channels=channels, duration_s=(places[-1] + 1) / rate_hz, spans=spans
    )


def _role(table: Table, chosen: str | None, usual: re.Pattern[str]) -> str | None:
    return table.column(chosen) if chosen else next(filter(usual.fullmatch, table.header), None)


def _runs(values: Texts) -> list[tuple[int, int]]:
    changes = (np.flatnonzero(values[1:] != values[:-1]) + 1).tolist()
    return list(zip([0, *changes], [*changes, len(values)], strict=True))


def _clock(table: Table, column: str) -> tuple[Indices, float | None]:
    """Each row's place among evenly spaced samples, and the rate if the times have a unit."""
    stamps = table.marks(column)
    if re.match(r"\d{4}-\d\d-\d\d", stamps[0]):
        try:
            moments = np.char.rstrip(stamps, "Z").astype("datetime64[ns]")
        except ValueError as error:
            raise InputError(f"{table.source}: column {column!r}: {error}") from error
        steps, unit_s = np.diff(moments) / np.timedelta64(1, "s"), _SECONDS.get("s")
    else:
        steps = np.diff(table.numbers(column))
        unit_s = _SECONDS.get(re.split(r"[ _(\[]", column.lower().rstrip(")]"))[-1])
    if len(back := np.flatnonzero(~(steps >= 0))):
        raise InputError(
            f"{table.source}: row {table.lines[back[0] + 1]}: time does not go on; "
            "give each recording its own file, or name a column that tells them apart with --group"
        )
    if not len(steps) or not steps.all():  # a clock too coarse to show gaps
        return np.arange(len(stamps)), None
    is_gap = steps > _GAP_STEPS * np.median(steps)
    step = steps[~is_gap].mean()
    advances = np.where(is_gap, np.rint(steps / step), 1)
    if advances.sum() - len(steps) > _MOST_LOST:
        line = table.lines[steps.argmax() + 1]
        raise InputError(f"{table.source}: row {line}: time leaps; start a new file there")
    places = np.concatenate([[0], advances.cumsum()]).astype(np.int64)
    return places, unit_s and float(f"{1 / (step * unit_s):.5g}")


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
