"""The rows of a text recording, a block at a time, so that a long one never lies in memory as text.

pandas parses the blocks that hold nothing but plain samples. Any other is read row by row, with
all that a table allows, and with errors that name the row.
"""

import io
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from evolith.data.arff import plain_rows, read_arff
from evolith.data.cells import MAX_COLUMNS, Dialect, Row, check_limit, encoding_of, sheet_rows
from evolith.data.dataset import Indices
from evolith.data.formats import format_of
from evolith.data.names import distinct
from evolith.data.numerals import DecimalMark, decimal_mark, number, with_decimal_points
from evolith.data.recordings.recording import WindowOptions
from evolith.data.recordings.sample_layout import SampleLayout, is_comment
from evolith.data.recordings.serial_monitor import plotted_names, without_arrows, without_names
from evolith.data.table import MISSING
from evolith.errors import InputError
from evolith.tools.files import file_and_sheet

LIMIT_GB = 8
_HEAD_LINES, _BLOCK_CHARACTERS = 1000, 2**22
_FOOTER_ROWS = 20
_THREADS = 2
_MISSING = [form(cell) for cell in MISSING for form in (str, str.upper)] + ["NaN"]


class Block(NamedTuple):
    lines: Indices
    columns: dict[str, NDArray[Any]]  # numbers, with NaN for none; or texts, as objects


class SampleFile:
    def __init__(self, path: Path, options: WindowOptions) -> None:
        self.path, self.source = path, str(path)
        self.faults: dict[str, tuple[int, str]] = {}  # each column's first cell that is no number
        self.footer: list[Row] = []  # what follows the latest sample, and is none
        self._sheet, self._encoding = _sheet(path), ""
        self._plotted: tuple[str, ...] = ()
        if self._sheet is None:
            with self._opened() as file:
                text = self._normal("".join(_head(file)))
            self._plotted = plotted_names(text)
            text = without_names(text, self._plotted)
            self._dialect = Dialect.of(text, "point" if self._plotted else options.decimal)
            head = self._head_rows(without_arrows(text, self._dialect.delimiter))
        else:
            self._dialect, head = Dialect(""), self._sheet[:_HEAD_LINES]
        check_limit(path, "columns", max((len(row) for _, row in head), default=0), MAX_COLUMNS)
        delimiter = self._dialect.delimiter
        self.layout = layout = SampleLayout.of(head, self.source, options.header, delimiter == " ")
        lines = [line for line, _ in layout.samples]
        rows = [layout.cells(row) for _, row in layout.samples]
        self._mark: DecimalMark | None = (
            decimal_mark(rows, lines, options.decimal, self.source, delimiter) or options.decimal
        )
        self._first_rows = with_decimal_points(rows, lines, self._mark, self.source, delimiter)
        if self._plotted and len(layout.header) - len(self._plotted) in (0, 1):
            self.name_columns(distinct(["time", *self._plotted][-len(layout.header) :]))

    def name_columns(self, header: tuple[str, ...]) -> None:
        self.layout = replace(self.layout, header=header, named=True)

    def first_cells(self) -> dict[str, tuple[str, ...]]:
        """Of each column."""
        return dict(zip(self.layout.header, zip(*self._first_rows, strict=True), strict=True))

    def blocks(self, numbers: Collection[str], texts: Collection[str]) -> Iterator[Block]:
        """The columns of these names. Once it is through, `faults` and `footer` are complete."""
        line = self.layout.above[-1][0] + 1 if self.layout.above else 1
        if self._sheet is not None:
            yield self._by_rows(self._samples(iter(self._sheet[line - 1 :])), numbers, texts)
            return
        for text, first, parsed in self._parsed_ahead(line, numbers, texts):
            if (block := parsed.result()) is None or self.footer:
                rows = self._dialect.rows(text, self.path, first)
                block = self._by_rows(self._samples(rows), numbers, texts)
            yield block

    def _parsed_ahead(
        self, line: int, numbers: Collection[str], texts: Collection[str]
    ) -> Iterator[tuple[str, int, Future[Block | None]]]:
        """Each block's text and first line, and what pandas makes of it, which frees the GIL."""
        with ThreadPoolExecutor(_THREADS) as pool:
            ahead = deque[tuple[str, int, Future[Block | None]]]()
            for text in self._texts(line):
                ahead.append((text, line, pool.submit(self._at_once, text, line, numbers, texts)))
                line += text.count("\n")
                if len(ahead) > _THREADS:
                    yield ahead.popleft()
            yield from ahead

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        try:
            if self.path.stat().st_size > LIMIT_GB * 2**30:
                raise InputError(f"{self.path}: larger than the limit of {LIMIT_GB} GB")
            self._encoding = self._encoding or encoding_of(self.path)
            with self.path.open(encoding=self._encoding) as file:
                yield file
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from error
        except UnicodeError as error:
            raise InputError(f"{self.path}: its encoding changes; save it as UTF-8") from error

    def _texts(self, first_line: int) -> Iterator[str]:
        with self._opened() as file:
            for _ in range(first_line - 1):
                file.readline()
            while text := file.read(_BLOCK_CHARACTERS) + file.readline():
                text = without_names(self._normal(text), self._plotted)
                yield without_arrows(text, self._dialect.delimiter)

    def _head_rows(self, text: str) -> list[Row]:
        try:
            return list(self._dialect.rows(text, self.path))
        except InputError:  # a title may quote as it likes; the samples are read strictly later
            lines = enumerate(text.split("\n"), start=1)
            return [
                row for at, line in lines for row in self._dialect.rows(line, self.path, at, False)
            ]

    def _normal(self, text: str) -> str:
        if "\0" in text:
            raise InputError(f"{self.path}: not a text table; save it as CSV or xlsx")
        return normalize("NFC", text if text.endswith("\n") else text + "\n")

    def _at_once(
        self, text: str, line: int, numbers: Collection[str], texts: Collection[str]
    ) -> Block | None:
        """None unless each line is empty or a plain sample."""
        import pandas as pd

        layout, delimiter = self.layout, self._dialect.delimiter
        places = dict(zip(layout.header, layout.places, strict=True))
        numeric = {*layout.shape.numeric, *(places[name] for name in numbers)}
        numeric -= {places[name] for name in texts}
        types = {at: float if at in numeric else object for at in range(layout.shape.length)}
        content = self._dialect.without_endings(text).encode()
        ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n"))
        lines = line + np.flatnonzero(np.diff(ends, prepend=-1) > 1)
        try:
            frame = pd.read_csv(
                io.BytesIO(content),
                sep=r"\s+" if delimiter == " " else delimiter,
                decimal="," if self._mark == "comma" and delimiter != "," else ".",
                header=None,
                dtype=types,
                skipinitialspace=" " in text,  # it slows the parser by half
                keep_default_na=False,
                na_values=_MISSING,
            )
        except (ValueError, TypeError):
            return None
        if frame.shape != (len(lines), layout.shape.length):
            return None
        # pandas pads a short row, in which every cell may have moved.
        if frame.iloc[:, -1].isna().any():
            is_ragged = text.count(delimiter) != frame.size - len(frame)
            surplus = frame.iloc[:, layout.width :].notna()
            if is_ragged or surplus.any(axis=None) or frame.isna().all(axis=1).any():
                return None
        elif layout.shape.length > layout.width:
            return None
        columns = {name: frame.get(places[name]) for name in (*numbers, *texts)}
        blank = np.full(len(lines), np.nan)
        return Block(lines, {n: blank if c is None else c.to_numpy() for n, c in columns.items()})

    def _samples(self, rows: Iterator[Row]) -> Iterator[Row]:
        """A comment, or the header again, is as an empty line. Other rows that are no samples
        are a footer, unless a sample follows."""
        shape, width = self.layout.shape, self.layout.width
        above = [row for _, row in self.layout.above]
        for line, row in rows:
            if not any(row):
                continue
            if len(row) > width and row[width].startswith("#"):  # a remark, as LabChart adds them
                del row[width:]
            is_sample = shape.is_sample(row, width)
            if is_sample or not (is_comment(row) or row in above):
                self.footer.append((line, row))
            # Only the very last sample may be damaged, as when a logger loses its power.
            if (
                is_sample
                or len(self.footer) > _FOOTER_ROWS
                or sum(shape.resembles(row) for _, row in self.footer) > 1
            ):
                yield from map(self._checked, self.footer)
                self.footer.clear()

    def _checked(self, sample: Row) -> Row:
        (line, row), (first_line, first), width = sample, self.layout.samples[0], self.layout.width
        if not self.layout.shape.fits(row, width) or any(row[width:]):
            raise InputError(
                f"{self.path}: row {line} has {len(row)} column{'s' * (len(row) > 1)}, "
                f"but row {first_line} has {min(len(first), width)}"
            )
        return line, self.layout.cells(row)

    def _by_rows(
        self, samples: Iterator[Row], numbers: Collection[str], texts: Collection[str]
    ) -> Block:
        found, header = dict(samples), self.layout.header
        lines, rows = list(found), list(found.values())
        cells = {name: [row[at] for row in rows] for at, name in enumerate(header)}
        columns: dict[str, NDArray[Any]] = {name: np.array(cells[name], object) for name in texts}
        rows = [list(row) for row in zip(*map(cells.__getitem__, numbers), strict=True)]
        rows = with_decimal_points(
            rows, lines[: len(rows)], self._mark, self.source, self._dialect.delimiter
        )
        for at, name in enumerate(numbers):
            columns[name] = np.array([number(row[at]) for row in rows], float)
            for index in np.flatnonzero(np.isnan(columns[name])):
                if (cell := rows[index][at]).casefold() not in MISSING:
                    self.faults.setdefault(name, (lines[index], cell))
        return Block(np.array(lines, np.int64), columns)


def _head(file: TextIO) -> Iterator[str]:
    size = 0
    for line in islice(file, _HEAD_LINES):
        yield line
        if (size := size + len(line)) > _BLOCK_CHARACTERS:
            return


def _sheet(path: Path) -> list[Row] | None:
    """A workbook's rows, which stop at their last value, or an ARFF table's."""
    if (kind := format_of(path)) == "arff":
        return plain_rows(read_arff(path))
    if kind != "cells":
        raise InputError(f"{path}: it holds examples that need no cutting; give it to `fit`")
    file, sheet = file_and_sheet(path)
    if file.suffix.lower() != ".xlsx":
        return None
    rows = list(sheet_rows(file, sheet))
    width = max((len(row) for _, row in rows[:_HEAD_LINES]), default=0)
    return [(line, row + [""] * (width - len(row))) for line, row in rows]
