"""PhysioNet's WFDB records."""

import re
from collections.abc import Sequence
from datetime import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evolith.data.converter import Converter, shared
from evolith.data.dataset import Floats
from evolith.data.names import distinct
from evolith.data.recordings.channel_roles import is_no_signal, notes_on
from evolith.data.recordings.recording import Channel, Recording, WindowOptions, decoded, reading
from evolith.data.recordings.wfdb_annotations import read_annotations
from evolith.errors import InputError
from evolith.tools.extras import require

_KIND = "a WFDB record"
# The formats whose samples do not have 16 bits
_FORMAT_BITS = {"80": 8, "508": 8, "310": 10, "311": 10, "212": 12, "24": 24, "524": 24, "32": 32}


def read_wfdb(path: Path, options: WindowOptions) -> Recording:
    wfdb = require("wfdb", "signals")
    with reading(path, _KIND):
        header = wfdb.rdheader(_record(path), rd_segments=True)
        layout = next(filter(None, header.segments)) if hasattr(header, "segments") else header
        names = [name or f"channel {at}" for at, name in enumerate(layout.sig_name or (), start=1)]
        _refuse_what_wfdb_misreads(path, header, names)
        units = _units(path, layout)
        channels = tuple(
            Channel(
                name=name,
                unit=units[index],
                converter=_converter(header, layout, index),
                rate_hz=float(header.fs * layout.samps_per_frame[index]),
                read=partial(_samples, path, index),
                spare=is_no_signal(names[index], units[index]),
            )
            for index, name in enumerate(distinct(names))
        )
        frames = header.sig_len or len(_samples(path, 0)) / layout.samps_per_frame[0]
        duration_s = frames / header.fs
    spans = None
    extension = options.annotations or "atr"
    if options.annotations or path.with_suffix(".atr").exists():
        spans = read_annotations(path.with_suffix(""), extension, header.fs, duration_s, options)
    time_of_day = None if header.base_time == time() else header.base_time  # 0:00 is the default
    return Recording(
        path=path,
        channels=channels,
        duration_s=duration_s,
        started=header.base_datetime or time_of_day,
        spans=spans,
        notes=notes_on([channel.name for channel in channels if channel.spare], options),
    )


def segment_files(path: Path) -> list[Path]:
    """The headers that are parts of this record, not recordings of their own."""
    with reading(path, _KIND):
        header = require("wfdb", "signals").rdheader(_record(path))
    return [path.parent / f"{name}.hea" for name in getattr(header, "seg_name", ())]


def _refuse_what_wfdb_misreads(path: Path, header: Any, names: Sequence[str]) -> None:
    if not names:
        raise InputError(f"{path}: the record has no signals")
    if found := re.match(r"\S+\s+\d+\s+([\d.]+[eE][-+]?\d+)", _lines(path)[0]):
        raise InputError(f"{path}: write the sampling rate {found[1]} as {float(found[1]):.12g}")
    if getattr(header, "layout", "") == "variable" and len(set(names)) < len(names):
        raise InputError(f"{path}: its segments' signals go by name, and two have the same one")


def _converter(header: Any, layout: Any, index: int) -> Converter | None:
    """Each segment states its own. In a variable layout they go by name, after an empty one."""
    holders = [(segment, index) for segment in getattr(header, "segments", [header]) if segment]
    if getattr(header, "layout", "") == "variable":
        name = layout.sig_name[index]
        holders = [(s, s.sig_name.index(name)) for s, _ in holders[1:] if name in s.sig_name]
    converters = []
    for segment, at in holders:
        bits = segment.adc_res[at] or _FORMAT_BITS.get(segment.fmt[at], 16)
        half = 2 ** (min(bits, 32) - 1)
        zero, gain = segment.adc_zero[at] or 0, float(segment.adc_gain[at])
        converters.append(
            Converter(gain, float(segment.baseline[at]), zero - half, zero + half - 1)
        )
    return shared(converters)


def _units(path: Path, layout: Any) -> list[str]:
    """wfdb drops what is not ASCII, and so would make volts of µV."""
    gains = (line.split()[2:3] for line in _lines(path)[1:])
    micro = {index for index, gain in enumerate(gains) if re.search("/[µμ]", "".join(gain))}
    return ["µ" * (index in micro) + unit for index, unit in enumerate(layout.units)]


def _lines(path: Path) -> list[str]:
    """The header's, without comments."""
    return re.findall(r"(?m)^[ \t]*([^#\s].*)", decoded(path.read_bytes()))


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
