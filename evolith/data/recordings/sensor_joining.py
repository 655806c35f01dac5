"""One recording from those of its sensors, over the time that they all cover."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from evolith.data.dataset import Floats, Indices
from evolith.data.names import distinct, find, listed
from evolith.data.rates import same_rate
from evolith.data.recordings.recording import Channel, Gaps, Recording, WindowOptions
from evolith.data.recordings.sensor_files import SENSOR
from evolith.data.recordings.stretches import Stretches
from evolith.data.recordings.wall_clock import seconds_between
from evolith.errors import InputError

_STOP_APART_S = 0.25  # as one sensor's last packet may
_DRIFT_S = 0.05  # over a whole recording; less is not worth resampling
_WORTH_A_NOTE_S = 1.0
_IF_SEPARATE = "If they are separate recordings, let their names differ in more than that"


def joined(
    path: Path, sensors: Mapping[str, Sequence[Recording]], options: WindowOptions
) -> list[Recording]:
    """`sensors` has what each sensor's file holds, which may be several recordings."""
    held = list(sensors.values())
    if _are_separate(held):
        return [
            replace(recording, path=path, part=f":{sensor}{recording.part}")
            for sensor, recordings in sensors.items()
            for recording in recordings
        ]
    if odd := next((other for other in held if len(other) != len(held[0])), None):
        raise InputError(
            f"{_as_sensors(held[0][0], odd[0])}, but they hold {len(held[0])} and {len(odd)} "
            f"recordings. {_IF_SEPARATE}"
        )
    return [
        _joined(path, dict(zip(sensors, parts, strict=True)), options)
        for parts in zip(*held, strict=True)
    ]


def _are_separate(held: Sequence[Sequence[Recording]]) -> bool:
    """Whether the files say so themselves, by subjects or labels that have nothing in common."""
    subjects = [{r.subject for r in recordings if r.subject} for recordings in held]
    labels = [{span.label for r in recordings for span in r.spans or ()} for recordings in held]
    return any(
        len(said := list(filter(None, sets))) > 1 and not set.intersection(*said)
        for sets in (subjects, labels)
    )


def _with_sensor_names(sensor: str, recording: Recording) -> Recording:
    """`x` becomes `acc_x`, and `column 1` becomes `acc_1`."""

    def named(channel: Channel) -> Channel:
        name = channel.name.removeprefix("column ")
        if not SENSOR.search(name):
            name = sensor if len(recording.channels) == 1 and name == "1" else f"{sensor}_{name}"
        return replace(channel, name=name)

    return replace(recording, channels=tuple(map(named, recording.channels)))


def _joined(path: Path, sensors: Mapping[str, Recording], options: WindowOptions) -> Recording:
    parts = [_with_sensor_names(sensor, part) for sensor, part in sensors.items()]
    files = tuple(part.path for part in parts)
    names = iter(distinct([channel.name for part in parts for channel in part.channels]))
    parts = [
        replace(part, channels=tuple(replace(c, name=next(names)) for c in part.channels))
        for part in parts
    ]
    parts = [part for part in parts if _is_wanted(part, options)] or parts
    parts, delays_s = _on_one_clock(parts)
    starts_s, stops_s, lines = _shared_stretches(parts, delays_s)
    first_s, latest = float(starts_s[0]), parts[int(np.argmax(delays_s))]
    labellings = [
        [span.shifted(delay_s - first_s) for span in part.spans]
        for part, delay_s in zip(parts, delays_s, strict=True)
        if part.spans is not None
    ]
    whole = replace(
        latest,
        path=path,
        joined_from=files,
        duration_s=float(stops_s[-1]) - first_s,
        gaps=Gaps((stops_s - starts_s).cumsum()[:-1], starts_s[1:] - stops_s[:-1], lines[1:]),
        held_bytes=sum(part.held_bytes for part in parts),
        start_s=parts[0].start_s + first_s,
        spans=max(labellings, key=len, default=None),  # several would disagree at every edge
        subject=next((part.subject for part in parts if part.subject), None),
    )
    notes = [f"Joined as one recording's sensors: {listed(list(sensors))}."] * (len(sensors) > 1)
    if max(part.duration_s for part in parts) > whole.duration_s + _WORTH_A_NOTE_S:
        notes.append("Left out: the time that only some of the sensors recorded.")
    return replace(
        whole,
        channels=tuple(
            replace(channel, read=partial(_samples, channel, part, whole, starts_s - delay_s))
            for part, delay_s in zip(parts, delays_s, strict=True)
            for channel in part.channels
        ),
        notes=tuple(dict.fromkeys([*notes, *(note for part in parts for note in part.notes)])),
    )


def _is_wanted(part: Recording, options: WindowOptions) -> bool:
    """A sensor that is not asked for must not cost the others its gaps."""
    wanted = [name for choice in options.channels for name in (choice, *choice.split("|"))]
    names = [channel.name for channel in part.channels]
    return (
        part.spans is not None
        or any(name.isdecimal() or find(name, names) is not None for name in wanted)
        or not wanted
    )


def _on_one_clock(parts: list[Recording]) -> tuple[list[Recording], list[float]]:
    """Each at the pace of the first, and how long after the first it starts."""
    clocks = [part.device_clock for part in parts if part.device_clock]
    starts = [part.started for part in parts if part.started]
    if len(clocks) == len(parts):
        factors = [clock.pace / clocks[0].pace for clock in clocks]
        parts = [
            part.stretched(factor) if abs(factor - 1) * part.duration_s > _DRIFT_S else part
            for part, factor in zip(parts, factors, strict=True)
        ]
        delays_s = [(clock.first_s - clocks[0].first_s) / clocks[0].pace for clock in clocks]
    elif len(starts) == len(parts):
        delays_s = [seconds_between(starts[0], start) for start in starts]
    else:
        _check_equally_long(parts)
        delays_s = [0.0] * len(parts)
    for part, delay_s in zip(parts, delays_s, strict=True):
        shared_s = min(parts[0].duration_s, delay_s + part.duration_s) - max(0, delay_s)
        if shared_s < min(parts[0].duration_s, part.duration_s) / 2:
            raise InputError(
                f"{_as_sensors(parts[0], part)}, but they start {abs(delay_s):.6g} s apart. If "
                f"only their clocks differ, pass --time none and --rate. {_IF_SEPARATE}"
            )
    return parts, delays_s


def _check_equally_long(parts: Sequence[Recording]) -> None:
    """Without a clock, nothing else shows that they start together and have the rates given."""
    short, *_, long = sorted([*parts, parts[0]], key=lambda part: part.duration_s)
    apart_s = long.duration_s - short.duration_s
    if apart_s > _STOP_APART_S and not same_rate(short.duration_s, long.duration_s):
        raise InputError(
            f"{_as_sensors(short, long)}, but they last {short.duration_s:.6g} and "
            f"{long.duration_s:.6g} s, and no clock aligns them. Give each a time column, or cut "
            f"them to one length. {_IF_SEPARATE}"
        )


def _shared_stretches(
    parts: Sequence[Recording], delays_s: Sequence[float]
) -> tuple[Floats, Floats, Indices]:
    """The starts and stops of the times that all recorded, and the line at which each starts."""
    starts, stops = [], []
    for part, delay_s in zip(parts, delays_s, strict=True):
        resumes_s = part.gaps.recorded_s + part.gaps.lengths_s.cumsum()
        starts.append(delay_s + np.r_[0, resumes_s])
        stops.append(delay_s + np.r_[resumes_s - part.gaps.lengths_s, part.duration_s])
    starts_s, stops_s = np.concatenate(starts), np.sort(np.concatenate(stops))
    order = np.argsort(starts_s, kind="stable")
    lines = np.concatenate([np.r_[0, part.gaps.lines] for part in parts])[order]
    # All are running from the start that outnumbers the stops so far by their count.
    starts_s, lines = starts_s[order][len(parts) - 1 :], lines[len(parts) - 1 :]
    stops_s = stops_s[: len(starts_s)]
    if not (shared := starts_s < stops_s).any():
        raise InputError(f"{_as_sensors(*parts[:2])}, but they never record at the same time")
    return starts_s[shared], stops_s[shared], lines[shared]


def _samples(channel: Channel, part: Recording, whole: Recording, starts_s: Floats) -> Floats:
    """The channel's samples in the stretches of the `whole`, which start then on its own clock."""
    own, shared = Stretches.of(part, channel.rate_hz), Stretches.of(whole, channel.rate_hz)
    firsts = own.indices(np.rint(starts_s * channel.rate_hz).astype(np.int64))
    lasts = own.edges[own.holding(firsts) + 1] - 1  # which rounding may reach past
    lengths = np.diff(shared.edges)
    indices = np.arange(shared.edges[-1]) + np.repeat(firsts - shared.edges[:-1], lengths)
    samples: Floats = channel.read()[np.minimum(indices, np.repeat(lasts, lengths))]
    return samples


def _as_sensors(one: Recording, other: Recording) -> str:
    return f"{one.path} and {other.path} are named as the sensors of one recording"
