"""What an EDF or BDF file holds, with the liberties that recorders take with the format."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Floats
from evolith.data.recordings.edf_annotations import Annotations
from evolith.data.recordings.recording import Annotation, decoded, reading
from evolith.errors import InputError
from evolith.tools.extras import require

KIND = "an EDF or BDF file"

_BLOCK = 256  # bytes of header for the file, and again for each signal
_START_DATE, _START_TIME, _HEADER_BYTES = slice(168, 176), slice(176, 184), slice(184, 192)
_RECORD_COUNT, _RECORD_SECONDS, _SIGNAL_COUNT = slice(236, 244), slice(244, 252), slice(252, 256)
_LABEL_BYTES, _NUMBER_BYTES = 16, 8
_RANGES = (104, 136)  # bytes for each signal before the physical and digital ranges, and with them
_ANNOTATIONS = b"DF Annotations"
_RENAMED = "DF annotations"  # which edfio does not know, so it hands over their bytes
_ANONYMOUS_DATE = date(1985, 1, 1)

_Bytes = NDArray[np.uint8]


@dataclass(frozen=True, kw_only=True)
class EdfFile:
    """Times are in seconds from the first data record."""

    signals: tuple[Any, ...]  # edfio's, without the annotations
    record_s: float
    record_starts_s: Floats
    spans: list[Annotation] | None  # None in plain EDF
    started: datetime | time | None
    patient_code: str
    notes: tuple[str, ...]


def read_edf_file(path: Path) -> EdfFile:
    edfio = require("edfio", "signals")
    with reading(path, KIND):
        content = np.memmap(path, np.uint8, mode="c")  # changes stay in memory
        header = _mend_header(content)
        read, sample_bytes = (edfio.read_bdf, 3) if header[0] == 0xFF else (edfio.read_edf, 2)
        with warnings.catch_warnings(action="ignore"):  # of the file's end, which is judged below
            file = read(content.data, header_encoding="latin-1")
        record_bytes = sample_bytes * sum(signal.samples_per_data_record for signal in file.signals)
        declared, record_s = int(header[_RECORD_COUNT]), float(header[_RECORD_SECONDS])
        count, notes = _whole_records(path, content[len(header) :], declared, record_bytes)
        signals = tuple(signal for signal in file.signals if signal.label[1:] != _RENAMED)
        if signals and not record_s > 0:
            raise InputError(f"{path}: its data records last {record_s:g} s, so it has no rate")
        texts = [_records(s, sample_bytes)[:count] for s in file.signals if s not in signals]
        annotations = Annotations.of(texts)
        if damaged := annotations.damaged_records:
            notes.append(f"Skipped damaged annotations in {damaged:,} of the data records.")
        stamps = annotations.record_starts_s or [None]
        # Without signals, a record's stamp may be that of its first event.
        first_s = stamps[0] if stamps[0] and (signals or 0 < stamps[0] < 1) else 0.0
        starts_s: Floats = np.arange(count, dtype=np.float64) * record_s
        if signals and file.reserved.startswith("+D", 3):
            if None in stamps:
                raise InputError(f"{path}: data record {stamps.index(None) + 1} has no start time")
            starts_s = np.array(stamps) - first_s
        is_plus = "+" in file.reserved
        # In EDF+ the first word is the patient's code. Plain EDF has free text.
        patient = text_of(file.local_patient_identification) if is_plus else ""
        return EdfFile(
            signals=signals,
            record_s=record_s,
            record_starts_s=starts_s,
            spans=[s.shifted(-first_s) for s in annotations.spans] if texts or is_plus else None,
            started=_started(file, header, first_s),
            patient_code=patient.partition(" ")[0],
            notes=tuple(notes),
        )


def holds_only_annotations(path: Path) -> bool:
    with reading(path, KIND), path.open("rb") as file:
        count = int(file.read(_BLOCK)[_SIGNAL_COUNT].strip(b"\0"))
        return file.read(_LABEL_BYTES * max(count, 0)).count(_ANNOTATIONS) == count


def text_of(field: str) -> str:
    """A header's field as its recorder meant it."""
    return decoded(field.encode("latin-1"))


def _mend_header(content: _Bytes) -> bytes:
    """In place, for edfio refuses NUL as padding, decimal commas, and `32767.0` as an integer."""
    size = max(_BLOCK, int(content[_HEADER_BYTES].tobytes().strip(b"\0")))
    text = content[:size].tobytes().replace(b"\0", b" ").replace(_ANNOTATIONS, _RENAMED.encode())
    header = bytearray(text)
    first, last = (_BLOCK + before * (len(header) // _BLOCK - 1) for before in _RANGES)
    for start in (_RECORD_SECONDS.start, *range(first, last, _NUMBER_BYTES)):
        field = slice(start, start + _NUMBER_BYTES)
        number = re.sub(rb"(?<=\d)\.0* *$", b"", text[field].replace(b",", b"."))
        header[field] = number.ljust(_NUMBER_BYTES)
    content[: len(header)] = np.frombuffer(header, np.uint8)
    if not float(header[_RECORD_SECONDS]):  # as in a hypnogram; edfio divides by it
        content[_RECORD_SECONDS] = np.frombuffer(b"1".ljust(_NUMBER_BYTES), np.uint8)
    return bytes(header)


def _whole_records(
    path: Path, body: _Bytes, declared: int, record_bytes: int
) -> tuple[int, list[str]]:
    """How many there are, and notes on the end. A recorder that is switched off leaves its last
    record unfinished, and their count too low, or at -1."""
    whole, rest = divmod(len(body), record_bytes)
    if not whole or whole + bool(rest) < declared:
        held = f"{whole:,} of its {declared:,}" if declared > 0 else "no"
        raise InputError(f"{path}: the file is cut short; it holds {held} data records")
    is_padded = 0 < declared < whole and not np.ptp(body[declared * record_bytes :])
    count = declared if is_padded else whole
    left_over = len(body) - count * record_bytes
    notes = {
        f"Read {count:,} data records, though the header counts {declared:,}.": (
            0 < declared != count
        ),
        f"Left over after the last whole data record: {left_over:,} bytes.": left_over,
    }
    return count, [note for note, holds in notes.items() if holds]


def _records(signal: Any, sample_bytes: int) -> list[bytes]:
    words = signal.digital.astype("<i4").view(np.uint8).reshape(-1, 4)[:, :sample_bytes]
    return list(map(bytes, words.reshape(-1, signal.samples_per_data_record * sample_bytes)))


def _started(file: Any, header: bytes, first_s: float) -> datetime | time | None:
    """Only the time of day where the date is anonymised, and None where that is too."""
    with suppress(ValueError, OverflowError):
        hour, minute, second = map(int, re.findall(rb"\d+", header[_START_TIME]))
        clock, day = time(hour, minute, second), _start_date(file, header)
        moment = datetime.combine(day, clock) + timedelta(seconds=first_s)
        if day != _ANONYMOUS_DATE:
            return moment
        return moment.time() if clock != time() else None
    return None


def _start_date(file: Any, header: bytes) -> date:
    if file.local_recording_identification.split()[:2] != ["Startdate", "X"]:
        with suppress(ValueError):
            spelled_out: date = file.recording.startdate  # which alone is right after 2084
            return spelled_out
        with suppress(ValueError):
            day, month, year = map(int, re.findall(rb"\d+", header[_START_DATE]))
            return date(1985 + (year - 85) % 100, month, day)
    return _ANONYMOUS_DATE
