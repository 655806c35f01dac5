"""From users' files and arrays to designs and data sets."""

from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from evolith.data.array_inputs import named_by_place, read_arrays
from evolith.data.dataset import Dataset, has_names
from evolith.data.names import position
from evolith.data.rates import same_rate
from evolith.data.runs import checked_runs, require_signal, runs_of
from evolith.data.table_inputs import TableFile as TableFile
from evolith.data.table_inputs import table_for, training_table
from evolith.data.units import conversion
from evolith.errors import InputError
from evolith.model.design import Design
from evolith.model.training import Framing, TableLayout
from evolith.tools.files import AnyPath, read_bytes, write_text

DESIGN_LIMIT_MB = 64
_FEWEST_INTERVALS = 4  # between events, in a window that may stand for a signal


Data: TypeAlias = AnyPath | TableFile | Dataset | ArrayLike


class TrainingData(NamedTuple):
    dataset: Dataset
    layout: TableLayout | None = None  # if it was read from a table


def load(path: AnyPath) -> Design:
    content = read_bytes(path, limit_mb=DESIGN_LIMIT_MB)
    try:
        return Design.from_json(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def save(design: Design, path: AnyPath) -> None:
    text = design.to_json()
    if len(text.encode()) > DESIGN_LIMIT_MB * 2**20:  # it could never be opened
        raise InputError(f"{path}: the design is larger than the limit of {DESIGN_LIMIT_MB} MB")
    write_text(path, text)


def training_data(data: Data | TrainingData, y: ArrayLike | None = None) -> TrainingData:
    if isinstance(data, TrainingData):
        return data
    file = _resolved(data, y, labelled=True)
    return TrainingData(file) if isinstance(file, Dataset) else TrainingData(*training_table(file))


def data_for(
    design: Design,
    data: Data,
    y: ArrayLike | None = None,
    *,
    labelled: bool = False,
    end_to_end: bool = False,
) -> Dataset:
    """Examples with their columns in the design's order. Labels are read only if `labelled`.

    If `end_to_end`, a design behind a detector needs only their runs, as one that finds events.
    """
    finds = design.finds_events if end_to_end else bool(design.events)
    if finds:
        file: TableFile | Dataset = _stream_for(design, data, y, labelled)
    else:
        file = _resolved(_own_columns(design, data), y, labelled, design.scaling.has_missing_code)
    if isinstance(file, Dataset):
        file = _reordered(design, file)
        dataset = _reframed(design.framing, file, reads_windows=not finds)
    elif design.takes.is_stream or design.has_state:
        raise InputError(f"{file.path}: the design takes windows; cut them with `evolith windows`")
    else:
        dataset = table_for(design, file, labelled)
    if design.has_state or finds:  # windows only say where it is read, so they may have any length
        if dataset.x.shape[1:-1] != (len(design.columns),):
            raise InputError(
                f"{dataset.source}: an example has the shape {dataset.x.shape[1:]}, but the design "
                f"takes windows of {len(design.columns)} channel{'s' * (len(design.columns) > 1)}"
            )
    elif dataset.x.shape[1:] != design.takes.shape:
        raise InputError(
            f"{dataset.source}: an example has the shape {dataset.x.shape[1:]}, "
            f"but the design takes {design.takes.shape}"
        )
    return dataset


def framing_of(data: Dataset) -> Framing | None:
    if data.rate_hz is None:
        return None
    return Framing(
        rate_hz=data.rate_hz,
        window=data.samples,
        hop=data.hop,
        beat_at=data.beat_at,
        resampled_from_hz=data.resampled_from_hz,
        units=data.units,
    )


def _own_columns(design: Design, data: Any) -> Any:
    """A data frame's other columns may hold text."""
    wanted = list(design.columns)
    is_wider = hasattr(data, "iloc") and set(wanted) < set(getattr(data, "columns", ()))
    return data[wanted] if is_wider else data


def _resolved(
    data: Data, y: ArrayLike | None, labelled: bool, allows_missing: bool = False
) -> TableFile | Dataset:
    if isinstance(data, str | PathLike):
        data = TableFile(data)
    if not isinstance(data, TableFile | Dataset):
        return Dataset.from_arrays(data, y, allows_missing=allows_missing)
    if y is not None:
        raise InputError("y goes with an array; a file or a Dataset brings its own labels")
    arrays = read_arrays(data, labelled, allows_missing) if isinstance(data, TableFile) else None
    return data if arrays is None else arrays


def _stream_for(design: Design, data: Data, y: ArrayLike | None, labelled: bool) -> Dataset:
    """A set; or, if no labels are needed, a recording or an array of samples × channels."""
    if not isinstance(data, str | PathLike | TableFile | Dataset) and np.ndim(data) == 1:
        data = np.reshape(data, (-1, 1))
    found = _resolved(data, y, labelled)
    if isinstance(found, Dataset) and found.x.ndim == 3:
        runs, framing = runs_of(found), design.framing
        interval = framing.hop or framing.window if framing else 0
        longest = max(map(len, runs.samples), default=0)
        if found.beat_at is not None or longest < _FEWEST_INTERVALS * interval:
            require_signal(found, runs)
        return found
    source = found.source if isinstance(found, Dataset) else found.path
    if labelled:
        raise InputError(f"{source}: this needs annotated beats; run `evolith windows --beats`")
    from evolith.data.raw_signal import signal_in_array, signal_in_file  # with every reader

    return signal_in_array(found) if isinstance(found, Dataset) else signal_in_file(design, found)


def _reordered(design: Design, data: Dataset) -> Dataset:
    if set(design.columns) <= set((placed := named_by_place(data)).columns):
        data = placed
    by_position = design.table is not None and not design.table.named
    if by_position or not has_names(design.columns) or not has_names(data.columns):
        return data
    kind = "channel" if data.x.ndim == 3 else "column"
    order = [position(column, data.columns, kind, data.source) for column in design.columns]
    return data.with_columns(order)


def _reframed(framing: Framing | None, data: Dataset, *, reads_windows: bool) -> Dataset:
    """The data in the design's units. What it does not say of its framing, the design supplies."""
    if framing is None:
        return data
    if data.rate_hz and not same_rate(data.rate_hz, framing.rate_hz):
        raise InputError(
            f"{data.source}: sampled at {data.rate_hz:g} Hz, but the design takes "
            f"{framing.rate_hz:g} Hz; pass --resample {framing.rate_hz:g}Hz to `evolith windows`"
        )
    if reads_windows and data.hop and framing.hop and data.beat_at != framing.beat_at:
        theirs, ours = (
            "slide" if at is None else f"have their beat at sample {at}"
            for at in (data.beat_at, framing.beat_at)
        )
        raise InputError(f"{data.source}: its windows {theirs}, but the design's {ours}")
    if reads_windows and data.rate_hz and data.x.ndim == 3 and data.samples != framing.window:
        data = _with_length(framing, data, data.rate_hz)
    if data.units != framing.units and len(data.units) == len(framing.units):
        factors = [
            conversion(theirs, ours, f"{data.source}: channel {name!r}")
            for name, theirs, ours in zip(data.columns, data.units, framing.units, strict=True)
        ]
        x = data.x * np.reshape(factors, (-1,) + (1,) * (data.x.ndim - 2))
        data = replace(data, x=x, units=framing.units, runs=data.runs and data.runs.scaled(factors))
    if data.hop:
        return data
    if not reads_windows and data.samples != framing.window:
        return replace(data, rate_hz=framing.rate_hz)
    return replace(data, rate_hz=framing.rate_hz, hop=framing.hop, beat_at=framing.beat_at)


def _with_length(framing: Framing, data: Dataset, rate_hz: float) -> Dataset:
    """Two clocks fit a few samples more or fewer into the same seconds. Only that is made up for:
    a window loses its last samples, or holds its last value."""
    expected = framing.window * rate_hz / framing.rate_hz
    if abs(data.samples - expected) >= 1 or rate_hz == framing.rate_hz:
        return data
    x = data.x[..., np.minimum(np.arange(framing.window), data.samples - 1)]
    return replace(data, x=x, runs=checked_runs(data).lengthened(framing.window - data.samples))
