"""EDF, EDF+ and BDF files as recordings."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evolith.data.channel_roles import is_auxiliary
from evolith.data.dataset import Floats
from evolith.data.edf_file import KIND, EdfFile, read_edf_file, text_of
from evolith.data.names import distinct, listed
from evolith.data.recording import Channel, Gaps, Recording, WindowOptions, reading
from evolith.data.wfdb_annotations import read_annotations
from evolith.errors import InputError

SUFFIXES = (".edf", ".bdf")

# EDF+ starts a label with its signal's type, and lets a hypnogram be stored as a signal.
_NO_SIGNAL = re.compile(r"(?i)event\b.*|.*hypnogram.*|(sleep[ _]?)?stag(es?|ing)")
_NO_SENSOR = re.compile(r"(?i).*\b(triggers?|status|marker|event|counter)\b.*")


def read_edf(path: Path, options: WindowOptions) -> Recording:
    file = read_edf_file(path)
    if not file.signals:
        raise InputError(f"{path}: it holds only annotations; pass it as --intervals")
    names = [text_of(signal.label) for signal in file.signals]
    auxiliary = list(map(_is_auxiliary, names, file.signals))
    channels = tuple(
        Channel(
            name=name,
            unit=text_of(signal.physical_dimension),
            rate_hz=float(signal.sampling_frequency),
            read=partial(_samples, path, name, signal, len(file.record_starts_s)),
            spare=auxiliary[index] or _is_dummy_or_copy(index, names, file.signals),
        )
        for index, (name, signal) in enumerate(zip(distinct(names), file.signals, strict=True))
    )
    gaps = _gaps(path, file)
    duration_s = len(file.record_starts_s) * file.record_s + float(gaps.lengths_s.sum())
    spans = file.spans
    if options.annotations:
        rate_hz = channels[0].rate_hz
        spans = read_annotations(path, options.annotations, rate_hz, duration_s, options)
    notes = []
    if any(auxiliary) and not options.channels:
        left_out = [
            channel.name for channel, aside in zip(channels, auxiliary, strict=True) if aside
        ]
        notes.append(f"Left out as no signal: {listed(left_out)}.")
    if file.left_over_bytes:
        notes.append(f"Left over after the last whole data record: {file.left_over_bytes:,} bytes.")
    return Recording(
        path=path,
        channels=channels,
        duration_s=duration_s,
        gaps=gaps,
        started=file.started,
        spans=spans,
        subject=file.patient_code if file.patient_code.strip("Xx") else None,
        notes=tuple(notes),
    )


def _is_auxiliary(name: str, signal: Any) -> bool:
    """BioSemi gives its triggers the transducer `Triggers and Status` and the unit `Boolean`."""
    unit = text_of(signal.physical_dimension)
    return bool(
        is_auxiliary(name)
        or _NO_SIGNAL.fullmatch(name)
        or unit.lower() == "boolean"
        or (_NO_SENSOR.fullmatch(signal.transducer_type) and unit not in ("m", "cm", "mm"))
    )


def _is_dummy_or_copy(index: int, names: Sequence[str], signals: Sequence[Any]) -> bool:
    namesakes = (signals[other] for other in range(index) if names[other] == names[index])
    return not names[index].strip("-. ") or any(
        np.array_equal(signals[index].digital, other.digital) for other in namesakes
    )


def _gaps(path: Path, file: EdfFile) -> Gaps:
    """Between the data records of EDF+D. Less than a sample is the rounding of their stamps."""
    pauses_s = np.diff(file.record_starts_s) - file.record_s
    rounding_s = max(1e-3, 0.75 / max(signal.sampling_frequency for signal in file.signals))
    if len(early := np.flatnonzero(pauses_s < -rounding_s)):
        raise InputError(f"{path}: data record {early[0] + 2} starts before the one before it ends")
    after = np.flatnonzero(pauses_s > rounding_s) + 1
    recorded_s: Floats = after.astype(np.float64) * file.record_s
    return Gaps(recorded_s, np.diff(file.record_starts_s[after] - recorded_s, prepend=0), after + 1)


def _samples(path: Path, name: str, signal: Any, records: int) -> Floats:
    with reading(path, KIND):
        if signal.digital_min == signal.digital_max or signal.physical_min == signal.physical_max:
            raise InputError(f"{path}: channel {name!r} has no gain; leave it out with --channels")
        return np.asarray(signal.data[: records * signal.samples_per_data_record], np.float64)
