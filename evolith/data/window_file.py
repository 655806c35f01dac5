"""Window sets on disk: an `.npz` with `X` and `y`, and whatever else is known of the windows."""

import lzma
import shutil
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Dataset, Event
from evolith.data.names import distinct, listed
from evolith.data.npz_arrays import NUMBERS, NpzArrays
from evolith.data.run_arrays import SAMPLES, around_beats, read_runs, run_arrays
from evolith.errors import InputError
from evolith.tools.files import AnyPath

LIMIT_GB = 16  # of the arrays, unpacked
_DAMAGE = (
    *(ValueError, EOFError, RuntimeError, OverflowError, TokenError),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)
_DIRECTORY_ENTRY = b"PK\1\2"
_EVENT_ARRAYS = ("event_recordings", "event_labels", "event_starts", "event_stops")


def read_windows(
    path: AnyPath,
    *,
    label: str | None = None,
    group: str | None = None,
    allows_missing: bool = False,
) -> Dataset:
    """`label` and `group` name the arrays to use in place of `y` and `groups`."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LIMIT_GB * 2**30:
                raise InputError(f"larger than the limit of {LIMIT_GB} GB")
            _check_whole(archive)
            data = _dataset(NpzArrays(archive), label, group, allows_missing)
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix('the data: ')}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except MemoryError as error:
        raise InputError(f"{path}: too large for this computer's memory") from error
    except _DAMAGE as error:
        raise InputError(f"{path}: not an .npz file, or a damaged one ({error})") from error
    return replace(data, source=str(path))


def write_window_file(
    path: Path, index: Dataset, samples: int, values: IO[bytes], run_values: IO[bytes]
) -> None:
    """The streams hold the windows and the runs as little-endian float32, and `index` all else."""
    arrays: dict[str, Any] = {
        "y": index.labels,
        "groups": index.groups,
        "rate": index.rate_hz,
        "channels": index.columns,
        "units": index.units,
        "recordings": index.recordings,
        "times": index.times_s,
        "hop": index.hop,
        "beat_at": index.beat_at,
        "resampled_from": index.resampled_from_hz,
        "thinned": index.thinned,
    }
    arrays.update(zip(_EVENT_ARRAYS, zip(*index.events, strict=True), strict=False))
    with zipfile.ZipFile(path, "w") as archive:
        _copy_in(archive, "X", (len(index), len(index.columns), samples), values)
        if index.runs:
            _copy_in(archive, SAMPLES, (int(index.runs.edges[-1]), len(index.columns)), run_values)
            arrays |= run_arrays(index.runs)
        for name, array in arrays.items():
            if array is not None:
                with _new_member(archive, name) as member:
                    np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def _new_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """A bare ZipInfo has a fixed date, so that the same windows give the same bytes."""
    return archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True)


def _copy_in(
    archive: zipfile.ZipFile, name: str, shape: tuple[int, ...], values: IO[bytes]
) -> None:
    with _new_member(archive, name) as member:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(member, header)
        values.seek(0)
        shutil.copyfileobj(values, member)


def _check_whole(archive: zipfile.ZipFile) -> None:
    """A zip's directory has no checksum, so damage there can rename an array or hide it."""
    for entry in archive.infolist():
        if _DIRECTORY_ENTRY in entry.extra + entry.comment:
            raise zipfile.BadZipFile("an entry of its directory runs into the next")
        with archive.open(entry) as member:  # compares the name with the array's own copy
            while member.read(2**20):  # and only at the end, the checksum
                pass


def _dataset(
    arrays: NpzArrays, label: str | None, group: str | None, allows_missing: bool
) -> Dataset:
    for name in ("X", label, group):
        if name and name not in arrays.names:
            raise InputError(f"there is no array {name!r}; it has {listed(arrays.names)}")
    x, rate_hz = np.asarray(arrays.get("X", NUMBERS)), arrays.number("rate")
    data = Dataset.from_arrays(x, rate_hz=rate_hz, allows_missing=allows_missing)
    channels = distinct(_tuple(arrays.texts("channels", len(data.columns)))) or data.columns
    times_s = arrays.numbers("times", len(data))
    if times_s is not None and data.rate_hz is None:
        raise InputError("times need a rate beside them")
    beat_at = arrays.number("beat_at", above=-1, below=data.samples)
    events = [_tuple(arrays.texts(name, None)) for name in _EVENT_ARRAYS[:2]]
    events += [_tuple(arrays.numbers(name, None)) for name in _EVENT_ARRAYS[2:]]
    if len(set(map(len, events))) > 1:
        raise InputError(f"the arrays {listed(_EVENT_ARRAYS)} must be equally long")
    data = replace(
        data,
        columns=channels,
        labels=arrays.texts(label or "y", len(data)),
        groups=arrays.texts(group or "groups", len(data)),
        recordings=arrays.texts("recordings", len(data)),
        times_s=times_s,
        events=tuple(map(Event._make, zip(*events, strict=True))),
        hop=arrays.number("hop"),
        beat_at=None if beat_at is None else int(beat_at),
        resampled_from_hz=_tuple(arrays.numbers("resampled_from", None)),
        thinned=bool(arrays.number("thinned", above=-1)),
        units=_tuple(arrays.texts("units", len(channels))),
        runs=read_runs(arrays, data),
    )
    return around_beats(data)


def _tuple(array: NDArray[Any] | None) -> tuple[Any, ...]:
    return () if array is None else tuple(array.tolist())
