"""From a file of windows or images to a data set. Unlike a table, it leaves no layout to recall."""

from dataclasses import replace

from evolith.data.arff import read_arff
from evolith.data.dataset import Dataset, has_names
from evolith.data.formats import format_of
from evolith.data.idx import read_idx
from evolith.data.names import chosen
from evolith.data.series import windows_of
from evolith.data.table_inputs import TableFile, each_of
from evolith.data.ts import read_ts
from evolith.data.window_file import read_windows
from evolith.errors import InputError


def read_arrays(file: TableFile, labelled: bool, allows_missing: bool = False) -> Dataset | None:
    """None if the file is a table."""
    match format_of(file.path):
        case "npz":
            data = read_windows(
                file.path, label=file.label, group=file.group, allows_missing=allows_missing
            )
        case "ts":
            data = windows_of(read_ts(file.path), file.label, file.group, labelled)
        case "relational arff":
            data = windows_of(read_arff(file.path), file.label, file.group, labelled)
        case "idx" if file.group:
            raise InputError(f"{file.path}: an IDX file has no subjects; leave out --group")
        case "idx":
            data = read_idx(file.path, file.label, labelled)
        case _:
            return None
    kind = "channel" if data.x.ndim == 3 else "column"
    ignored = {chosen(name, data.columns, kind, data.source) for name in each_of(file.ignore)}
    if len(ignored) == len(data.columns):
        raise InputError(f"{data.source}: every {kind} is ignored")
    kept = [index for index in range(len(data.columns)) if index not in ignored]
    return named_by_place(data).with_columns(kept) if ignored else data


def named_by_place(data: Dataset) -> Dataset:
    """Names by which a design that takes only some nameless columns finds them in later data."""
    if has_names(data.columns):
        return data
    return replace(data, columns=tuple(f"{name} of {len(data.columns)}" for name in data.columns))
