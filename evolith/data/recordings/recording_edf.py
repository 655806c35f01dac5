"""EDF, EDF+ and BDF files as recordings."""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from evolith.data.converter import Converter
from evolith.data.dataset import Floats
from evolith.data.names import distinct
from evolith.data.recordings.channel_roles import is_no_signal, notes_on
from evolith.data.recordings.edf_file import KIND, EdfFile, read_edf_file, text_of
from evolith.data.recordings.recording import Channel, Gaps, Recording, WindowOptions, reading
from evolith.data.recordings.wfdb_annotations import read_annotations
from evolith.errors import InputError

SUFFIXES = (".edf", ".bdf")


def is_edf(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_edf(path: Path, options: WindowOptions) -> Recording:
    file = read_edf_file(path)
    if not file.signals:
        raise InputError(f"{path}: it holds only annotations; pass it as --intervals")
    names = [text_of(signal.label) for signal in file.signals]
    units = [text_of(signal.physical_dimension) for signal in file.signals]
    aside = list(map(is_no_signal, names, units, [s.transducer_type for s in file.signals]))
    channels = tuple(
        Channel(
            name=name,
            unit=units[index],
            converter=_converter(signal),
            rate_hz=float(signal.sampling_frequency),
            read=partial(_samples, path, name, signal, len(file.record_starts_s)),
            spare=aside[index] or _is_dummy_or_copy(index, names, file.signals),
        )
        for index, (name, signal) in enumerate(zip(distinct(names), file.signals, strict=True))
    )
    gaps = _gaps(path, file)
    duration_s = len(file.record_starts_s) * file.record_s + float(gaps.lengths_s.sum())
    spans = file.spans
    if options.annotations:
        rate_hz = channels[0].rate_hz
        spans = read_annotations(path, options.annotations, rate_hz, duration_s, options)
    return Recording(
        path=path,
        channels=channels,
        duration_s=duration_s,
        gaps=gaps,
        started=file.started,
        spans=spans,
        subject=file.patient_code if file.patient_code.strip("Xx") else None,
        notes=(*notes_on(list(compress(distinct(names), aside)), options), *file.notes),
    )


def _converter(signal: Any) -> Converter | None:
    try:
        low, high = signal.digital_min, signal.digital_max
        gain = (high - low) / (signal.physical_max - signal.physical_min)
    except (ValueError, ZeroDivisionError):  # which matters only if the channel is read
        return None
    return Converter(gain, high - signal.physical_max * gain, min(low, high), max(low, high))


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
