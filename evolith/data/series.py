"""From a table with a whole window in each cell of one column to a set of windows.

As in the UEA archive, such a cell has a line of samples for each channel.
"""

import numpy as np

from evolith.data.dataset import Dataset, Floats, numbered_columns
from evolith.data.names import listed
from evolith.data.numerals import number
from evolith.data.table import MISSING, Table
from evolith.errors import InputError


def windows_of(table: Table, label: str | None, group: str | None, labelled: bool) -> Dataset:
    column = _series_column(table)
    group = group and table.column(group)
    others = [name for name in table.header if name not in (column, group)]
    label = table.column(label) if label else next(reversed(others), None)
    if column in (label, group):
        raise InputError(f"{table.source}: {column!r} holds the samples")
    windows: list[Floats] = []
    for cell, line in zip(table.cells(column), table.lines, strict=True):
        windows.append(_window(cell, f"{table.source}: row {line}"))
        if windows[-1].shape != windows[0].shape:
            first, last = ("{} × {}".format(*windows[index].shape) for index in (0, -1))
            raise InputError(
                f"{table.source}: row {line} is {last} (channels × samples), but row "
                f"{table.lines[0]} is {first}; cut or pad the series to one length"
            )
    if (declared := len(table.declared.series[column])) not in (0, windows[0].shape[1]):
        raise InputError(
            f"{table.source}: a channel has {windows[0].shape[1]} samples, "
            f"but the header declares {declared}"
        )
    return Dataset(
        x=np.stack(windows),
        labels=table.texts(label) if label and labelled else None,
        groups=table.texts(group) if group and labelled else None,
        columns=numbered_columns(len(windows[0])),
        source=table.source,
    )


def _series_column(table: Table) -> str:
    if len(table.declared.series) != 1:
        count = len(table.declared.series)
        raise InputError(f"{table.source}: one relational attribute is needed, not {count}")
    ((column, samples),) = table.declared.series.items()
    # Weka's own relational attributes list x, y and z, say, and so lie the other way round.
    if samples and not any(map(str.isdecimal, "".join(samples))):
        raise InputError(
            f"{table.source}: {column!r} must list the numbered samples of a channel, as in the "
            f"UEA archive, not {listed(samples)}"
        )
    return column


def _window(cell: str, place: str) -> Floats:
    channels = [line.split(",") for line in cell.split("\n")]
    if len(lengths := sorted(set(map(len, channels)))) > 1:
        raise InputError(
            f"{place} has channels of {lengths[0]} and of {lengths[-1]} samples; "
            "cut or pad them to one length"
        )
    window = np.array([list(map(number, channel)) for channel in channels])
    for channel, sample in np.argwhere(~np.isfinite(window))[:1]:
        text = channels[channel][sample].strip()
        cause = f"{text[:40]!r} is not a number"
        if text.casefold() in MISSING:
            cause = "the value is missing, and a window must be whole; fill it in"
        raise InputError(f"{place}, channel {channel + 1}, sample {sample + 1}: {cause}")
    return window
