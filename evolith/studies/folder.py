"""A study's folder: its settings, a file for each finished run, and results.csv."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from filelock import FileLock, Timeout

from evolith.errors import EvolithError, InputError
from evolith.tools.files import write_text
from evolith.tools.result_folder import ResultFolder
from evolith.tools.spreadsheet import write_rows

Row: TypeAlias = dict[str, Any]  # of text, numbers and None
FORMAT = 1  # of the folder: its record, and the files of its runs
_DIGITS = 8
_CSV = "results.csv"
_VERSION = "evolith"  # its key in the record


@dataclass(frozen=True)
class Results:
    """The rows of all runs, in the order of their points. They stay on disk, so any number fits."""

    folder: Path
    runs: int

    def __iter__(self) -> Iterator[Row]:
        for number in range(self.runs):
            rows = self.stored(number)
            if rows is None:
                raise InputError(f"{self._path(number)} went missing; run the study again")
            yield from rows

    def stored(self, number: int) -> list[Row] | None:
        """None if the run has not finished, or its file is damaged."""
        try:
            held = json.loads(self._path(number).read_bytes())
            rows: list[Row] = held["rows"]
            return rows if held["crc"] == _checksum(rows) else None
        except (FileNotFoundError, ValueError, TypeError, KeyError, RecursionError):
            return None

    def store(self, number: int, rows: Iterable[Row]) -> None:
        rounded = [{name: _rounded(value) for name, value in row.items()} for row in rows]
        write_text(self._path(number), json.dumps({"crc": _checksum(rounded), "rows": rounded}))

    def where(self, **wanted: Any) -> Iterator[Row]:
        return (row for row in self if all(row.get(name) == v for name, v in wanted.items()))

    def write_csv(self) -> None:
        columns = list(dict.fromkeys(name for row in self for name in row))
        with _table(self.folder).replacing() as staging:
            with (staging / _CSV).open(
                "w", encoding="utf-8", errors="backslashreplace", newline=""
            ) as file:
                write_rows(file, [columns])
                write_rows(file, (map(row.get, columns) for row in self))

    def _path(self, number: int) -> Path:
        return self.folder / "runs" / str(number // 1000) / f"{number}.json"


def means(rows: Iterable[Row], by: Iterable[str], *columns: str) -> dict[tuple[Any, ...], Row]:
    """For each combination of the columns `by`, the mean of each other one that has values."""
    keys = tuple(by)
    sums: dict[tuple[Any, ...], dict[str, tuple[float, int]]] = defaultdict(dict)
    for row in rows:
        own = sums[tuple(row.get(name) for name in keys)]
        for name in columns:
            if row.get(name) is not None:
                total, count = own.get(name, (0.0, 0))
                own[name] = total + row[name], count + 1
    return {
        key: dict.fromkeys(columns) | {name: total / count for name, (total, count) in own.items()}
        for key, own in sums.items()
    }


@contextmanager
def claimed(folder: Path, settings: Mapping[str, Any]) -> Iterator[str]:
    """Hold a folder that is new, or that a study with the same settings began.

    It gives the version of evolith that made the folder's runs, which alone may differ.
    """
    record, settings = folder / "study.json", {"format": FORMAT, **settings}
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder")
    if not record.exists() and any(folder.glob("[!.]*")):
        raise InputError(f"{folder} holds files that are no study's; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"{folder} is in use by a study that is still running") from error
    with lock:
        if record.exists():
            made_by = _check_same(record, json.loads(json.dumps(settings)))
            _table(folder).check([_CSV])
        if not (record.exists() and (folder / "runs").exists()):
            made_by = str(settings.get(_VERSION))
            write_text(record, json.dumps(settings, indent=1) + "\n")
        try:
            yield made_by
        except EvolithError:
            if not (folder / "runs").exists():  # nothing is held, so corrected settings may follow
                record.unlink()
            raise


def _table(folder: Path) -> ResultFolder:
    return ResultFolder(folder, "study-table", {_CSV: b"^data,"})


def _check_same(record: Path, settings: Mapping[str, Any]) -> str:
    """Gives the recorded version."""
    try:
        held = dict(json.loads(record.read_bytes()))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{record} is damaged; name another folder") from error
    for name in {**settings, **held}:
        # As text, since the order of a sweep's axes numbers its runs.
        was, now = (json.dumps(each.get(name)) for each in (held, settings))
        if was != now and name != _VERSION:
            difference = "other data" if name == "digests" else f"{name} = {was}, not {now}"
            raise InputError(
                f"{record.parent} holds a study with {difference}; name another folder"
            )
    return str(held.get(_VERSION))


def _checksum(rows: list[Row]) -> int:
    return zlib.crc32(json.dumps(rows).encode())


def _rounded(value: Any) -> Any:
    """The last bits of a float vary between processors."""
    return float(f"{value:.{_DIGITS}g}") if isinstance(value, float) else value
