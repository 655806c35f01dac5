"""WFDB annotation files: beats, rhythms and episodes, by PhysioNet's annotation codes."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from evolith.data.recordings.recording import Annotation, WindowOptions, reading
from evolith.errors import InputError
from evolith.tools.extras import require

_BEATS = frozenset("NLRBAaJSVrFejnE/fQ?")
_RHYTHM, _CHANGES, _BRACKETS = "+", ("s", "T"), ("[", "]")
# `(ST0-` opens a depression in lead 0, and `ST0-)` closes it. Some sets add its size in µV.
_CHANGE = re.compile(r"(?P<opens>\()?(?P<name>[^()+-]+)(?P<sign>[+-]*)[ \d]*(?P<closes>\))?")
_FLUTTER = "VF"  # as VFL and VFIB start too
_NEXT_BEAT_S = 2.0


class _Mark(NamedTuple):
    time_s: float
    symbol: str
    note: str


class _Edge(NamedTuple):
    time_s: float
    kind: object  # of which one episode is open at a time
    label: str
    opens: bool


def read_annotations(
    record: Path, extension: str, rate_hz: float, duration_s: float, options: WindowOptions
) -> list[Annotation]:
    """The beats, or else the episodes and the rhythms between them.

    `rate_hz` is the record's, which holds unless the file has a time resolution of its own.
    """
    extension = extension.lstrip(".")
    path = Path(f"{record}.{extension}")
    with reading(path, "a WFDB annotation file"):
        file = require("wfdb", "signals").rdann(str(record.absolute()), extension)
        times_s = (file.sample / (file.fs or rate_hz)).tolist()
        notes = (note.partition("\0")[0].strip() for note in file.aux_note)
        marks = list(map(_Mark._make, zip(times_s, file.symbol, notes, strict=True)))
    marks.sort(key=lambda mark: mark.time_s)
    beats = [Annotation(symbol, time, time) for time, symbol, _ in marks if symbol in _BEATS]
    if options.beats:
        return beats
    bracketed = "seizure" if extension == "seizures" else "episode"
    rhythms, brackets = _reconciled(
        _rhythms(marks, duration_s), _episodes(_bracket_edges(marks, bracketed), duration_s)
    )
    episodes = [*brackets, *_episodes(_change_edges(marks), duration_s)]
    if not rhythms and not episodes:
        if beats:
            raise InputError(f"{path}: it marks beats and no rhythms; pass --beats")
        if comment := next((mark.note for mark in marks if mark.note), None):
            raise InputError(
                f"{path}: it holds comments such as {comment[:40]!r}, and no beat, rhythm or "
                "episode; give the labels as a table with --intervals"
            )
    others = options.map.get("*")
    covering = [e for e in episodes if options.map.get(e.label, others) != options.background]
    return [*_uncovered(rhythms, covering), *episodes]


def _rhythms(marks: Sequence[_Mark], duration_s: float) -> list[Annotation]:
    """Each lasts until the next."""
    changes = [mark for mark in marks if mark.symbol == _RHYTHM]
    stops = [*(mark.time_s for mark in changes[1:]), duration_s]
    return [
        Annotation(name, mark.time_s, stop)
        for mark, stop in zip(changes, stops, strict=False)
        if (name := mark.note.lstrip("( ")) and mark.time_s < stop
    ]


def _bracket_edges(marks: Sequence[_Mark], label: str) -> Iterator[_Edge]:
    for time_s, symbol, _ in marks:
        if symbol in _BRACKETS:
            yield _Edge(time_s, label, label, opens=symbol == "[")


def _change_edges(marks: Sequence[_Mark]) -> Iterator[_Edge]:
    """Of the ST segment and the T wave. `(T0++` opens the worst part of the episode `T0+`."""
    for time_s, symbol, note in marks:
        found = _CHANGE.fullmatch(note) if symbol in _CHANGES else None
        if found and bool(found["opens"]) != bool(found["closes"]):
            name, sign = found["name"], found["sign"]
            yield _Edge(time_s, (name, len(sign) > 1), name + sign[:1], bool(found["opens"]))


def _episodes(edges: Iterator[_Edge], duration_s: float) -> list[Annotation]:
    """One that only closes began before the record, and one that only opens outlasts it."""
    episodes, latest = [], dict[object, _Edge]()
    for edge in edges:
        before = latest.get(edge.kind, edge._replace(time_s=0.0, opens=not edge.opens))
        if before.opens:
            episodes.append(Annotation(before.label, before.time_s, edge.time_s))
        latest[edge.kind] = edge
    episodes += [
        Annotation(edge.label, edge.time_s, duration_s) for edge in latest.values() if edge.opens
    ]
    return [episode for episode in episodes if episode.start_s < episode.stop_s]


def _reconciled(
    rhythms: list[Annotation], brackets: list[Annotation]
) -> tuple[list[Annotation], list[Annotation]]:
    """Brackets mark ventricular flutter or fibrillation. Where a rhythm says which, it stands for
    them, and ends with them unless the next rhythm follows at once."""
    named, ended = set(), []
    for rhythm in rhythms:
        around = [b for b in brackets if rhythm.label.startswith(_FLUTTER) and _overlap(b, rhythm)]
        named.update(around)
        runs_on = around and rhythm.stop_s > around[-1].stop_s + _NEXT_BEAT_S
        ended.append(rhythm._replace(stop_s=around[-1].stop_s) if runs_on else rhythm)
    return ended, [bracket for bracket in brackets if bracket not in named]


def _overlap(one: Annotation, other: Annotation) -> bool:
    return one.start_s < other.stop_s and other.start_s < one.stop_s


def _uncovered(
    rhythms: Sequence[Annotation], episodes: Sequence[Annotation]
) -> Iterator[Annotation]:
    in_order = sorted(episodes, key=lambda episode: episode.start_s)
    for rhythm in rhythms:
        start_s = rhythm.start_s
        for episode in in_order:
            if _overlap(episode, rhythm):
                if start_s < episode.start_s:
                    yield Annotation(rhythm.label, start_s, episode.start_s)
                start_s = max(start_s, episode.stop_s)
        if start_s < rhythm.stop_s:
            yield rhythm._replace(start_s=start_s)
