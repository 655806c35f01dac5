"""What an EDF or BDF file holds, in the terms of the EDF+ specification (Kemp and Olivan 2003).

edfio reads the header and the samples. Annotations are parsed here, since edfio takes only UTF-8,
loses those of several lines, and does not tell when each data record starts.
"""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from evolith.data.dataset import Floats
from evolith.data.recording import Span, reading
from evolith.errors import InputError
from evolith.tools.extras import require

KIND = "an EDF or BDF file"

_HEADER_BYTES, _RECORD_COUNT, _RECORD_SECONDS = slice(184, 192), slice(236, 244), slice(244, 252)
_START_DATE, _START_TIME, _SIGNAL_COUNT = slice(168, 176), slice(176, 184), slice(252, 256)
_LABEL_BYTES = 16
_BLOCK = 256  # bytes of header for the file, and again for each signal
_RANGES = (104, 136)  # where the physical and digital ranges lie in the blocks, for each signal
_ANNOTATIONS = "DF annotations"  # in a case that edfio does not know, so it hands over the bytes
_ANONYMOUS_DATE = date(1985, 1, 1)
# A time-stamped annotation list: an onset, perhaps a duration, and texts.
_LIST = re.compile(rb"([-+](?:\d+\.?\d*|\.\d+))(?:\x15(\d+\.?\d*|\.\d+)?)?\x14(.*)", re.DOTALL)
_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)
}


@dataclass(frozen=True, kw_only=True)
class EdfFile:
    """Times are in seconds from the first data record."""

    signals: tuple[Any, ...]  # edfio's, without the annotations
    record_s: float
    record_starts_s: Floats
    spans: list[Span] | None  # None without an annotation signal
    started: datetime | time | None
    patient_code: str
    left_over_bytes: int


def read_edf_file(path: Path) -> EdfFile:
    edfio = require("edfio", "signals")
    with reading(path, KIND):
        content = np.memmap(path, np.uint8, mode="c")  # changes stay in memory
        header = _tidy_header(content)
        is_bdf = header.startswith(b"\xff")
        with warnings.catch_warnings(action="ignore"):  # of the file's end, which is judged below
            file = (edfio.read_bdf if is_bdf else edfio.read_edf)(
                content.data, header_encoding="latin-1"
            )
        sample_bytes = 3 if is_bdf else 2
        record_bytes = sample_bytes * sum(signal.samples_per_data_record for signal in file.signals)
        body = content[len(header) :]
        count = _record_count(path, body, int(header[_RECORD_COUNT]), record_bytes)
        signals = tuple(s for s in file.signals if s.label[1:] != _ANNOTATIONS)
        record_s = float(header[_RECORD_SECONDS])
        if signals and not record_s > 0:
            raise InputError(f"{path}: its data records last {record_s:g} s, so it has no rate")
        tracks = [
            _record_texts(signal, sample_bytes)[:count]
            for signal in file.signals
            if signal not in signals
        ]
        lists = [[_lists(path, text) for text in track] for track in tracks]
        stamps = [_stamp(record) for record in lists[0]] if lists else [None]
        # Without signals, a record's stamp may be that of its first event.
        first_s = stamps[0] if stamps[0] and (signals or 0 < stamps[0] < 1) else 0.0
        starts_s: Floats = np.arange(count, dtype=np.float64) * record_s
        if signals and file.reserved.startswith("+D", 3):
            if None in stamps:
                raise InputError(f"{path}: data record {stamps.index(None) + 1} has no start time")
            starts_s = np.array(stamps) - first_s
        spans = [
            Span(label, round(onset - first_s, 9), round(onset - first_s + duration, 9))
            for track in lists
            for record in track
            for onset, duration, texts in record
            for label in filter(None, map(_label, texts))
        ]
        # In EDF+ the first word is the patient's code. Plain EDF has free text.
        patient = text_of(file.local_patient_identification) if "+" in file.reserved else ""
        return EdfFile(
            signals=signals,
            record_s=record_s,
            record_starts_s=starts_s,
            spans=spans if tracks or "+" in file.reserved else None,
            started=_started(file, header, first_s),
            patient_code=patient.partition(" ")[0],
            left_over_bytes=len(body) - count * record_bytes,
        )


def holds_only_annotations(path: Path) -> bool:
    with reading(path, KIND), path.open("rb") as file:
        count = int(file.read(_BLOCK)[_SIGNAL_COUNT].strip(b"\0"))
        return file.read(_LABEL_BYTES * max(count, 0)).count(b"DF Annotations") == count


def text_of(field: str) -> str:
    """A header's field as its recorder meant it."""
    return _decoded(field.encode("latin-1"))


def _decoded(text: bytes) -> str:
    """As UTF-8, in which any stray byte stands for its letter in Windows-1252."""
    return text.decode(errors="surrogateescape").translate(_WINDOWS_1252).strip()


def _tidy_header(content: Any) -> bytes:
    """Mend in place what recorders write and edfio refuses: NUL as padding, and decimal commas."""
    header = bytearray(content[:_BLOCK].tobytes().replace(b"\0", b" "))
    header[_RECORD_SECONDS] = header[_RECORD_SECONDS].replace(b",", b".")
    header += content[_BLOCK : max(_BLOCK, int(header[_HEADER_BYTES]))].tobytes()
    header = header.replace(b"\0", b" ").replace(b"DF Annotations", _ANNOTATIONS.encode())
    ranges = slice(*(_BLOCK + place * (len(header) // _BLOCK - 1) for place in _RANGES))
    header[ranges] = header[ranges].replace(b",", b".")
    content[: len(header)] = np.frombuffer(header, np.uint8)
    if not float(header[_RECORD_SECONDS]):  # as in a hypnogram; edfio divides by it
        content[_RECORD_SECONDS] = np.frombuffer(b"1".ljust(8), np.uint8)
    return bytes(header)


def _record_count(path: Path, body: Any, declared: int, record_bytes: int) -> int:
    """Every whole record. A recorder that is switched off leaves its last record unfinished, and
    its count too low, or at -1."""
    whole, rest = divmod(len(body), record_bytes)
    if not whole or whole + bool(rest) < declared:
        promised = f" of its {declared:,}" if declared > 0 else ""
        raise InputError(
            f"{path}: the file is cut short; it holds {whole:,}{promised} data records"
        )
    is_padded = 0 < declared < whole and not np.ptp(body[declared * record_bytes :])
    return declared if is_padded else whole


def _record_texts(signal: Any, sample_bytes: int) -> list[bytes]:
    words = signal.digital.astype("<i4").view(np.uint8).reshape(-1, 4)[:, :sample_bytes]
    return list(map(bytes, words.reshape(-1, signal.samples_per_data_record * sample_bytes)))


def _lists(path: Path, record: bytes) -> list[tuple[float, float, list[bytes]]]:
    lists = []
    for text in filter(bytes.strip, re.findall(rb"[^\0]+", record)):
        if not (found := _LIST.fullmatch(text)):
            raise InputError(f"{path}: the annotation {_decoded(text)[:40]!r} is damaged")
        lists.append((float(found[1]), float(found[2] or 0), found[3].split(b"\x14")))
    return lists


def _stamp(lists: list[tuple[float, float, list[bytes]]]) -> float | None:
    """A record starts at the onset of its first annotation, which is empty."""
    return lists[0][0] if lists and not lists[0][2][0] else None


def _label(text: bytes) -> str:
    """Without the channel that `spike@@C3` links it to, and on one line."""
    return re.sub(r"\s*[\t\n\r]\s*", " ", _decoded(text.partition(b"@@")[0]))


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
