"""PhysioNet's WFDB records and annotation files."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evolith.data.dataset import Floats
from evolith.data.recording import Channel, Recording, Span, WindowOptions, reading
from evolith.errors import InputError
from evolith.tools.extras import require

# The other symbols mark rhythm, noise, waves and comments.
_BEATS = frozenset("NLRBAaJSVrFejnE/fQ?")
_KIND = "a WFDB record"


def read_wfdb(path: Path, options: WindowOptions) -> Recording:
    wfdb = require("wfdb", "signals")
    with reading(path, _KIND):
        header = wfdb.rdheader(_record(path), rd_segments=True)
        layout = next(filter(None, header.segments)) if hasattr(header, "segments") else header
        channels = tuple(
            Channel(
                name=name or f"channel {index + 1}",
                unit=layout.units[index],
                rate_hz=float(header.fs * layout.samps_per_frame[index]),
                read=partial(_samples, path, index),
            )
            for index, name in enumerate(layout.sig_name or ())
        )
        frames = header.sig_len or len(_samples(path, 0)) / layout.samps_per_frame[0]
        duration_s = frames / header.fs
    spans = None
    extension = options.annotations or "atr"
    if options.annotations or path.with_suffix(".atr").exists():
        spans = read_annotations(path.with_suffix(""), extension, header.fs, duration_s, options)
    return Recording(path=path, channels=channels, duration_s=duration_s, spans=spans)


def segment_files(path: Path) -> list[Path]:
    """The headers that are parts of this record, not recordings of their own."""
    with reading(path, _KIND):
        header = require("wfdb", "signals").rdheader(_record(path))
    return [path.parent / f"{name}.hea" for name in getattr(header, "seg_name", ())]


def read_annotations(
    record: Path, extension: str, rate_hz: float, duration_s: float, options: WindowOptions
) -> list[Span]:
    """The beats, or else the rhythms and the episodes between `[` and `]`."""
    extension = extension.lstrip(".")
    with reading(Path(f"{record}.{extension}"), "a WFDB annotation file"):
        marks = require("wfdb", "signals").rdann(str(record.absolute()), extension)
        times_s = (marks.sample / (marks.fs or rate_hz)).tolist()
    rows = list(zip(marks.symbol, times_s, marks.aux_note, strict=True))
    beats = [Span(symbol, time, time) for symbol, time, _ in rows if symbol in _BEATS]
    if options.beats:
        return beats
    rhythms = [(note.strip("(\0 "), time) for _, time, note in rows if note.startswith("(")]
    episode = "seizure" if extension == "seizures" else "episode"
    brackets = [(episode if s == "[" else "", time) for s, time, _ in rows if s in ("[", "]")]
    changes = rhythms or brackets
    if beats and not changes:
        raise InputError(f"{record}.{extension}: it marks beats and no rhythms; pass --beats")
    stops = [*(time for _, time in changes[1:]), duration_s]
    return [
        Span(name, time, stop) for (name, time), stop in zip(changes, stops, strict=False) if name
    ]


def _record(path: Path) -> str:
    """Absolute, so that wfdb never takes it for an address."""
    return str(path.absolute().with_suffix(""))


def _samples(path: Path, index: int) -> Floats:
    with reading(path, _KIND):
        # Without smoothing, each channel keeps its own rate.
        record: Any = require("wfdb", "signals").rdrecord(
            _record(path), channels=[index], smooth_frames=False
        )
        return np.asarray(record.e_p_signal[0], np.float64)
