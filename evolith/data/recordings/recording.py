"""A recording, whatever its format, and the choices that say how to read and cut it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from evolith.data.converter import Converter
from evolith.data.dataset import Floats, Indices
from evolith.data.numerals import DecimalMark
from evolith.errors import EvolithError, InputError
from evolith.tools.files import AnyPath

MAX_SAMPLES = 2**28  # of one channel of one recording: 12 days at 256 Hz
_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)
}


class Annotation(NamedTuple):
    """An annotation, in seconds from the recording's start. A beat stops where it starts."""

    label: str
    start_s: float
    stop_s: float

    def shifted(self, by_s: float) -> Self:
        return self._replace(start_s=self.start_s + by_s, stop_s=self.stop_s + by_s)


class Gaps(NamedTuple):
    """Where samples were lost, or the recording paused. A channel holds nothing for that time."""

    recorded_s: Floats  # how much was recorded before each, not counting the earlier gaps
    lengths_s: Floats
    lines: Indices  # of the file, at which the samples go on


NO_GAPS = Gaps(np.empty(0), np.empty(0), np.empty(0, np.int64))


class DeviceClock(NamedTuple):
    """The clock that a device's files share, by which its sensors can be aligned."""

    first_s: float  # at the first sample
    pace: float = 1.0  # its seconds in one of the recording's, which --rate may have set


@dataclass(frozen=True, kw_only=True)
class Channel:
    name: str
    rate_hz: float
    read: Callable[[], Floats]  # physical values; an invalid sample is NaN
    unit: str = ""
    converter: Converter | None = None  # if the header states one
    spare: bool = False  # a dummy, a copy or bookkeeping: left out unless asked for
    doubt: str = ""  # why its values look like no signal; it is left out if all recordings agree


@dataclass(frozen=True, kw_only=True)
class Recording:
    """Channels are in the file's order, and their samples stay on disk until they are read."""

    path: Path
    channels: tuple[Channel, ...]
    duration_s: float  # with its gaps
    gaps: Gaps = NO_GAPS
    held_bytes: int = 0  # of samples that had to be read along with the header, as text's are
    start_s: float = 0.0  # what its own clock shows at the first sample
    started: datetime | time | None = None  # if the file says; perhaps only the time of day
    device_clock: DeviceClock | None = None
    joined_from: tuple[Path, ...] = ()  # its sensors' files, for which `path` then stands
    spans: Sequence[Annotation] | None = None  # None if the file has no labels of its own
    subject: str | None = None  # if the file says
    part: str = ""  # what tells it from other recordings in the same file
    in_class_folder: bool = False  # so its folder says nothing of its subject
    ignored: tuple[str, ...] = ()  # labels that the format itself marks as unusable
    notes: tuple[str, ...] = ()  # sentences on what was left out or assumed, without its name

    def stretched(self, factor: float) -> Self:
        """The same samples, over that many times as long."""
        return replace(
            self,
            channels=tuple(replace(c, rate_hz=c.rate_hz / factor) for c in self.channels),
            duration_s=self.duration_s * factor,
            gaps=Gaps(self.gaps.recorded_s * factor, self.gaps.lengths_s * factor, self.gaps.lines),
            spans=self.spans
            and [Annotation(s.label, s.start_s * factor, s.stop_s * factor) for s in self.spans],
        )


@dataclass(frozen=True, kw_only=True)
class WindowOptions:
    """The options of `evolith windows`. Lengths carry a unit: "4s", "500ms" or "200samples"."""

    records: Sequence[str] = ()  # of those found, by the files' names; or DS1 or DS2
    window: str | None = None
    hop: str | None = None
    beats: bool = False
    before: str | None = None
    channels: Sequence[str] = ()
    resample_hz: float | None = None
    runs: bool = True  # whether the set also keeps the continuous samples

    rate_hz: float | None = None  # this and the next five are for text tables
    header: bool | None = None
    decimal: DecimalMark | None = None
    time: str | None = None
    label: str | None = None
    group: str | None = None

    annotations: str | None = None
    intervals: AnyPath | None = None
    folder_labels: bool = False
    background: str = "background"
    map: Mapping[str, str] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    mixed: Literal["majority", "last", "drop"] = "majority"
    thin: Mapping[str, int] = field(default_factory=dict)
    subject: str | None = None

    def __post_init__(self) -> None:
        sources = [self.label, self.annotations, self.intervals, self.folder_labels]
        rates = [rate for rate in (self.rate_hz, self.resample_hz) if rate is not None]
        problems = {
            "say how long a window is, as in --window 4s": not (self.window or self.beats),
            "--hop is for sliding windows, not --beats": self.hop and self.beats,
            "--before goes with --beats": self.before and not self.beats,
            "--beats needs annotations, not --folder-labels": self.beats and self.folder_labels,
            "choose one of --label, --annotations, --intervals and --folder-labels": (
                sum(map(bool, sources)) > 1
            ),
            "a sampling rate must be above 0 Hz": not all(0 < rate < 1e12 for rate in rates),
            "--mixed is majority, last or drop": self.mixed not in ("majority", "last", "drop"),
            "--thin keeps one window in N, so N is at least 1": any(
                step < 1 for step in self.thin.values()
            ),
            "give records, channels and ignored labels as lists": any(
                isinstance(each, str) for each in (self.records, self.channels, self.ignore)
            ),
        }
        for problem, found in problems.items():
            if found:
                raise InputError(problem)


def samples_in(length: str, rate_hz: float, option: str, *, least: int = 1) -> int:
    found = re.fullmatch(r"(\d{0,12}\.?\d{1,12}) ?(s|ms|min|samples?)", str(length).strip())
    if not found:
        raise InputError(f"{option}: {length!r} needs a unit, as in 4s, 500ms or 200samples")
    per_unit = {"s": rate_hz, "ms": rate_hz / 1000, "min": rate_hz * 60}.get(found[2], 1)
    count = round(float(found[1]) * per_unit)
    if not least <= count <= MAX_SAMPLES:
        raise InputError(f"{option}: {length} is {count:,} samples at {rate_hz:g} Hz")
    return count


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """The format libraries meet a damaged file with errors of every type."""
    try:
        yield
    except EvolithError:
        raise
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror or error}") from error
    except Exception as error:
        raise InputError(f"{path}: not {kind}, or a damaged one ({error})") from error


def decoded(text: bytes) -> str:
    """Text inside a binary format, which recorders write in whatever encoding their system has.

    It is read as UTF-8, in which any stray byte stands for its letter in Windows-1252.
    """
    return text.decode(errors="surrogateescape").translate(_WINDOWS_1252).strip()
