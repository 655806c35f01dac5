"""The arrays in which an `.npz` set keeps its runs."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolith.data.converter import Converter
from evolith.data.dataset import LARGEST_VALUE, Dataset, Indices
from evolith.data.names import listed
from evolith.data.npz_arrays import NUMBERS, NpzArrays
from evolith.data.runs import Beats, StoredRuns
from evolith.errors import InputError

SAMPLES = "run_samples"
_RUNS = (SAMPLES, "run_lengths", "window_runs", "window_lasts")
_BEATS = ("beat_runs", "beat_places", "beat_labels")
_CONVERTERS = ("converter_gains", "converter_baselines", "converter_lows", "converter_highs")
_NO_CONVERTER = (0.0, 0.0, 0, 0)


def run_arrays(runs: StoredRuns) -> dict[str, Any]:
    """All but the samples."""
    arrays: dict[str, Any] = {}
    arrays.update(zip(_RUNS[1:], (np.diff(runs.edges), *runs.placed(runs.ends)), strict=True))
    if runs.beats:
        beats = (*runs.placed(runs.beats.places), runs.beats.labels)
        arrays.update(zip(_BEATS, beats, strict=True))
    if any(runs.converters):
        rows = [converter[:4] if converter else _NO_CONVERTER for converter in runs.converters]
        arrays.update(zip(_CONVERTERS, zip(*rows, strict=True), strict=True))
    return arrays


def read_runs(arrays: NpzArrays, data: Dataset) -> StoredRuns | None:
    """Whether they hold the windows is for `runs_of` to say, since only some designs need that."""
    if SAMPLES not in arrays.names:
        return None
    try:
        return _runs(arrays, data)
    except InputError as error:
        raise InputError(f"{error}; mend that, or save the set without {SAMPLES}") from error


def around_beats(data: Dataset) -> Dataset:
    """A set with annotated beats need not state `beat_at` and `hop`, since those show them."""
    if not (runs := data.runs) or not runs.beats or not len(data):
        return data
    places, beat_at = runs.beats.places, data.beat_at
    if beat_at is None:
        firsts = runs.ends + 1 - data.samples
        own = places[(firsts[0] <= places) & (places <= runs.ends[0])] - firsts[0]
        if not (shared := [int(at) for at in own if np.isin(firsts + at, places).all()]):
            return data
        beat_at = min(shared, key=lambda at: abs(at - data.samples // 2))
    return replace(data, beat_at=beat_at, hop=data.hop or _mean_interval(runs, places))


def _mean_interval(runs: StoredRuns, places: Indices) -> float | None:
    intervals = np.diff(places)[np.diff(runs.placed(places)[0]) == 0]
    return float(intervals.mean()) if intervals.any() else None


def _runs(arrays: NpzArrays, data: Dataset) -> StoredRuns:
    _has_all(arrays, _RUNS)
    samples = _samples(arrays, data)
    lengths = _whole(arrays, "run_lengths", None)
    if lengths.min(initial=1) < 1:
        raise InputError(f"run_lengths cannot hold {lengths.min()}")
    if (total := sum(lengths.tolist())) != len(samples):
        raise InputError(f"run_lengths add up to {total:,}, but {SAMPLES} has {len(samples):,}")
    edges = np.r_[0, lengths.cumsum()]
    beats = None
    if _has_all(arrays, _BEATS):
        labels = np.asarray(arrays.texts("beat_labels", None))
        places = _indices(arrays, _BEATS[:2], len(labels), edges, 0)
        order = np.argsort(places, kind="stable")
        beats = Beats(places[order], labels[order])
    return StoredRuns(
        samples=samples,
        edges=edges,
        ends=_indices(arrays, _RUNS[2:], len(data), edges, data.samples - 1),
        converters=_converters(arrays, len(data.columns)),
        beats=beats,
    )


def _has_all(arrays: NpzArrays, names: tuple[str, ...]) -> bool:
    """Some without the others is an error."""
    missing = [name for name in names if name not in arrays.names]
    if 0 < len(missing) < len(names):
        present = next(name for name in names if name not in missing)
        raise InputError(f"{present} needs {listed(missing)} beside it")
    return not missing


def _samples(arrays: NpzArrays, data: Dataset) -> NDArray[Any]:
    samples, channels = np.asarray(arrays.get(SAMPLES, NUMBERS)), len(data.columns)
    if data.x.ndim != 3:
        raise InputError(f"beside {SAMPLES}, X must be examples × channels × samples")
    if samples.ndim == 1 == channels:
        samples = samples[:, None]
    if samples.shape[1:] != (channels,):
        raise InputError(f"{SAMPLES} must be samples × {channels} channels, not {samples.shape}")
    low, high = float(samples.min(initial=0)), float(samples.max(initial=0))
    if not -LARGEST_VALUE <= low <= high <= LARGEST_VALUE:
        row, column = np.argwhere(~(np.abs(samples) <= np.float64(LARGEST_VALUE)))[0]
        raise InputError(
            f"{SAMPLES}[{row}, {column}] is {samples[row, column]}, but a run must end before "
            "a value that is missing or unusable"
        )
    return samples


def _whole(arrays: NpzArrays, name: str, size: int | None) -> Indices:
    values = np.asarray(arrays.numbers(name, size))
    if len(odd := values[(values != np.rint(values)) | (np.abs(values) > 2**53)]):
        raise InputError(f"{name} must hold whole numbers, not {odd[0]:g}")
    return values.astype(np.int64)


def _indices(
    arrays: NpzArrays, names: tuple[str, ...], size: int, edges: Indices, least: int
) -> Indices:
    """Among all samples, from the arrays of runs and of places in them."""
    run, place = (_whole(arrays, name, size) for name in names)
    for at in np.flatnonzero((run < 0) | (run >= len(edges) - 1))[:1]:
        raise InputError(f"{names[0]}[{at}] is {run[at]}, but the runs are 0 to {len(edges) - 2}")
    lengths = np.diff(edges)[run]
    for at in np.flatnonzero((place < least) | (place >= lengths))[:1]:
        cause = f"run {run[at]} has the samples 0 to {lengths[at] - 1}"
        if 0 <= place[at] < least:
            cause = f"a window of {least + 1} samples cannot end before {least}"
        raise InputError(f"{names[1]}[{at}] is {place[at]}, but {cause}")
    indices: Indices = edges[run] + place
    return indices


def _converters(arrays: NpzArrays, channels: int) -> tuple[Converter | None, ...]:
    if not _has_all(arrays, _CONVERTERS):
        return (None,) * channels
    gains, baselines = (np.asarray(arrays.numbers(name, channels)) for name in _CONVERTERS[:2])
    lows, highs = (_whole(arrays, name, channels) for name in _CONVERTERS[2:])
    if gains.min() < 0:
        raise InputError(f"converter_gains cannot hold {gains.min():g}")
    if np.any(lows > highs):
        raise InputError("converter_lows cannot lie above converter_highs")
    rows = zip(gains.tolist(), baselines.tolist(), lows.tolist(), highs.tolist(), strict=True)
    return tuple(Converter(*row) if row[0] else None for row in rows)
