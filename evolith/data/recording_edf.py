"""EDF, EDF+ and BDF files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evolith.data.dataset import Floats
from evolith.data.recording import Channel, Recording, Span, WindowOptions, reading
from evolith.data.recording_wfdb import read_annotations
from evolith.errors import InputError
from evolith.tools.extras import require

SUFFIXES = (".edf", ".bdf")


def read_edf(path: Path, options: WindowOptions) -> Recording:
    with _opened(path) as file:
        if not file.signals:
            raise InputError(f"{path}: it holds only annotations; pass it as --intervals")
        if file.reserved.endswith("+D") and not file.is_continuous:
            raise InputError(f"{path}: the recording has gaps (EDF+D); export it in pieces")
        channels = _channels(path, file.signals)
        spans = _spans(file) if "+" in file.reserved else None
        # In EDF+ the first word is the patient's code. Plain EDF has free text.
        code = file.local_patient_identification.partition(" ")[0] if "+" in file.reserved else ""
        duration_s = file.duration
    if options.annotations:
        spans = read_annotations(
            path, options.annotations, channels[0].rate_hz, duration_s, options
        )
    subject = code if code.strip("Xx") else None
    return Recording(
        path=path, channels=channels, duration_s=duration_s, spans=spans, subject=subject
    )


def read_edf_annotations(path: Path) -> list[Span]:
    with _opened(path) as file:
        return _spans(file)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    edfio = require("edfio", "signals")
    read = edfio.read_bdf if path.suffix.lower() == ".bdf" else edfio.read_edf
    with reading(path, "an EDF or BDF file"):
        with warnings.catch_warnings(record=True) as complaints:
            warnings.simplefilter("always")
            file = read(path, header_encoding="latin-1")  # for µV
        for complaint in map(str, (complaint.message for complaint in complaints)):
            if "indicates -1 " not in complaint:  # the format's way to say "unknown"
                cause = complaint.partition(". ")[0]
                raise InputError(f"{path}: the file is cut short or damaged ({cause})")
        yield file


def _channels(path: Path, signals: Any) -> tuple[Channel, ...]:
    """A name that comes again is numbered, as in `T8-P8#2`, and is spare if it is a copy."""
    channels = []
    for index, signal in enumerate(signals):
        name = signal.label.strip()
        namesakes = [other for other in signals[:index] if other.label.strip() == name]
        is_dummy = not name.strip("-. ")
        channels.append(
            Channel(
                name=f"{name}#{len(namesakes) + 1}" if namesakes else name,
                unit=signal.physical_dimension.strip(),
                rate_hz=float(signal.sampling_frequency),
                read=partial(_samples, path, signal),
                spare=is_dummy or any(np.array_equal(signal.digital, s.digital) for s in namesakes),
            )
        )
    return tuple(channels)


def _samples(path: Path, signal: Any) -> Floats:
    with reading(path, "an EDF or BDF file"):
        if signal.digital_min == signal.digital_max or signal.physical_min == signal.physical_max:
            raise InputError(
                f"{path}: channel {signal.label!r} has no gain; leave it out with --channels"
            )
        return np.asarray(signal.data, np.float64)


def _spans(file: Any) -> list[Span]:
    return [
        Span(mark.text.strip(), mark.onset, mark.onset + (mark.duration or 0))
        for mark in file.annotations
        if mark.text.strip()
    ]
