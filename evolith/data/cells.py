"""From a text file or a spreadsheet to a rectangle of cells."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self
from unicodedata import normalize

from charset_normalizer import CharsetMatch, from_bytes

from evolith.data.bookkeeping import has_unheaded_index
from evolith.data.numerals import DecimalMark, Stored, decimal_mark, is_number, with_decimal_points
from evolith.data.plain_rows import PlainRows
from evolith.errors import InputError
from evolith.tools.files import AnyPath, file_and_sheet, read_bytes

LIMIT_MB = 1024
MAX_ROWS, MAX_COLUMNS = 10_000_000, 10_000
MAX_CELLS, MAX_PLAIN_CELLS = 60_000_000, 250_000_000  # as strings, and as arrays of numbers
_FEW_CELLS = 100_000  # are read as strings, however plain
_SNIFFED_LINES, _SNIFFED_CHARACTERS = 20, 20_000
_SNIFFED_BYTES = 2**20
_TITLE_ROWS = 20
_DELIMITERS = "\t;|,"  # the comma last, since it may be a decimal mark

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Cells:
    source: str
    rows: Sequence[list[str]]
    lines: list[int]  # where each row stands in the file, as an editor counts


class Dialect(NamedTuple):
    delimiter: str
    ending: str = ""  # a second kind of separator, which closes each row, as in `1,2,3;`

    @classmethod
    def of(cls, text: str, decimal: DecimalMark | None) -> Self:
        ending = _ending(_tail(text), decimal)
        return cls(_delimiter(cls("", ending).without_endings(text), decimal), ending)

    def without_endings(self, text: str) -> str:
        if not self.ending:
            return text
        text = text.replace(f"{self.ending}\n", "\n")  # quicker, and mostly all there is to do
        return (
            re.sub(rf"(?m){re.escape(self.ending)} *$", "", text) if self.ending in text else text
        )

    def rows(self, text: str, path: AnyPath, first: int = 1, strict: bool = True) -> Iterator[Row]:
        """`first` is the number of the text's first line."""
        found = re.finditer(r".*\n|.+", self.without_endings(text))
        lines = (line[0].strip(" \n") + "\n" for line in found)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict)
        try:
            for row in reader:
                yield first - 1 + reader.line_num, list(map(str.strip, row))
        except csv.Error as error:
            raise InputError(f"{path}: row {first - 1 + reader.line_num}: {error}") from error


def read_text_file(path: AnyPath) -> str:
    text = str(_decoded(read_bytes(path, limit_mb=LIMIT_MB), path))
    return normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(path: Path) -> str:
    """For a file too large to hold. Its first block that is not plain ASCII shows it."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_SNIFFED_BYTES), b"")
        block = next((block for block in blocks if not block.isascii()), b"")
        block += file.readline(_SNIFFED_BYTES)  # so that no character is cut in two
        if b"\0" in block:  # UTF-16, whose line end has a second byte
            block += file.read(len(block) % 2)
    encoding = _decoded(block, path).encoding
    return "utf_8_sig" if encoding == "utf_8" else encoding


def _decoded(content: bytes, path: AnyPath) -> CharsetMatch:
    readings = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # Almost any bytes are valid Windows-1252, so it is the last resort, however well it scores.
    decoded = min(readings, key=lambda text: text.could_be_from_charset == ["cp1252"], default=None)
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path}: not a text table; save it as CSV or xlsx")
    return decoded


def read_cells(path: AnyPath, decimal: DecimalMark | None = None, *, wordy: str = "") -> Cells:
    """A workbook's sheet is named after a colon, as in `book.xlsx:Sheet2`.

    The cells of a column named `wordy` are so long that only the header shows the dialect.
    """
    file, sheet = file_and_sheet(path)
    if is_book := file.suffix.lower() == ".xlsx":
        delimiter, found = "", sheet_rows(file, sheet)
    else:
        text = read_text_file(path)
        header = text.partition("\n")[0] if wordy else ""
        dialect = Dialect.of(header if wordy and wordy in header else text, decimal)
        delimiter, found = dialect.delimiter, dialect.rows(text, path)
        # Before anything is parsed. Runs of spaces say nothing of the number of cells.
        size = text.count("\n"), 0, text.count(delimiter) * (delimiter != " ")
        check_size(path, *size, are_plain=True)
        if size[2] > _FEW_CELLS and (plain := _plain_cells(text, dialect, decimal, path)):
            return plain
        check_size(path, *size)
        del text  # the rows need the memory
    lines, rows = _filled(found, path)
    # Separators at the end of every line make no column.
    filled = [[index for index, cell in enumerate(row) if cell] for row in rows[:1000]]
    width = max(places[-1] for places in filled) + 1
    for row in rows:
        while len(row) > width and not row[-1]:
            row.pop()
        if is_book:
            row += [""] * (width - len(row))
    titles = _title_rows(rows)
    lines, rows = lines[titles:], rows[titles:]
    if has_unheaded_index(rows):
        rows[0].insert(0, "")
    for row, line in zip(rows, lines, strict=True):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{path}: row {line} has {len(row)} column{'s' * (len(row) > 1)}, "
                f"but row {lines[0]} has {len(rows[0])}"
            )
    kept = [index for index in range(len(rows[0])) if any(row[index] for row in rows)]
    # Without a header, an empty column may be missing values, and the others go by position.
    if len(kept) < len(rows[0]) and not any(map(is_number, rows[0])):
        rows = [[row[index] for index in kept] for row in rows]
    return Cells(str(path), with_decimal_points(rows, lines, decimal, str(path), delimiter), lines)


def _plain_cells(
    text: str, dialect: Dialect, decimal: DecimalMark | None, path: AnyPath
) -> Cells | None:
    """None unless the lines can stand as they are: no titles, empty columns or decimal commas."""
    every, blank = dialect.without_endings(text).split("\n"), f' \t"{dialect.delimiter}'
    lines = [number for number, line in enumerate(every, 1) if line.strip(blank)]
    rows = PlainRows([every[number - 1] for number in lines], dialect.delimiter)
    if len(rows) < 2 or not rows.is_regular:
        return None
    check_size(path, len(rows), len(rows[0]), len(rows) * len(rows[0]), are_plain=True)
    if not (all(rows[0][1:]) and (rows[0][0] or rows[1][0])) or _title_rows(rows):
        return None
    has_marks = dialect.delimiter != "," and ("," in text or "." in text)
    if has_marks and decimal_mark(rows, lines, decimal, str(path), dialect.delimiter):
        return None
    return Cells(str(path), rows, lines)


def _filled(found: Iterable[Row], path: AnyPath) -> tuple[list[int], list[list[str]]]:
    lines, rows, count = [], [], 0
    for line, row in found:
        count += len(row)
        if len(row) > MAX_COLUMNS or line > MAX_ROWS or count > MAX_CELLS:
            check_size(path, line, len(row), count)
        if any(row):
            lines.append(line)
            rows.append(row)
    if not rows:
        raise InputError(f"{path}: the file is empty")
    return lines, rows


def check_size(
    path: AnyPath, rows: int, columns: int, cells: int, *, are_plain: bool = False
) -> None:
    check_limit(path, "rows", rows, MAX_ROWS)
    check_limit(path, "columns", columns, MAX_COLUMNS)
    check_limit(path, "cells", cells, MAX_PLAIN_CELLS if are_plain else MAX_CELLS)


def check_limit(path: AnyPath, kind: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"{path}: more than the limit of {limit:,} {kind}")


def _tail(text: str) -> list[str]:
    """The lines that show the dialect, since a title has its own punctuation."""
    return text.rstrip()[-_SNIFFED_CHARACTERS:].split("\n")[-_SNIFFED_LINES:]


def _ending(tail: list[str], decimal: DecimalMark | None) -> str:
    lines = list(filter(None, map(str.strip, tail)))
    for mark in ";|,":
        closed = [line[:-1] for line in lines if line.endswith(mark)]
        only_closes = 2 * len(closed) > len(lines) and not any(mark in line[:-1] for line in lines)
        # `1,5;` is one cell with a decimal comma.
        if only_closes and (decimal == "point" or not all(map(is_number, closed[1:]))):
            return mark
    return ""


def _delimiter(text: str, decimal: DecimalMark | None) -> str:
    tail = _tail(text)
    sample = "\n".join(filter(str.strip, tail))
    if _is_one_column(text[:_SNIFFED_CHARACTERS].lstrip().split("\n")[0], tail, decimal):
        return ";"
    sniffer = csv.Sniffer()
    found = [mark for mark in _DELIMITERS if mark in sample]
    sniffer.preferred = marks = [mark for mark in found if not _is_in_a_label(mark, text, tail[-1])]
    try:
        return sniffer.sniff(sample, "".join(marks)).delimiter if marks else " "
    except csv.Error:  # ragged rows defeat the sniffer; reading on lets the error name the row
        return max(marks, key=lambda mark: sum(mark in line for line in tail))


def _is_in_a_label(mark: str, text: str, last: str) -> bool:
    """A sorted table ends in one class, so a mark in its name is in each of the last rows.

    The other classes' rows give it away: they have as many of another delimiter, without it.
    """
    lines = re.findall(r"(?m)^[-+]?[\d.].*", text[:_SNIFFED_CHARACTERS])  # no title or setting
    without = [line for line in lines if mark not in line]
    return any(
        sum(line.count(other) == last.count(other) for line in without) >= _SNIFFED_LINES // 2
        for other in _DELIMITERS
        if other != mark and other in last
    )


def _is_one_column(first: str, tail: list[str], decimal: DecimalMark | None) -> bool:
    """With decimal commas, one column looks like two. Its lone name gives it away."""
    cells = [line.strip() for line in tail if line.strip() and line != first]
    if decimal == "point" or not ("," in "".join(cells) and all(map(is_number, cells))):
        return False
    return "," not in first or (decimal == "comma" and is_number(first.strip()))


def sheet_rows(path: Path, name: str) -> Iterator[Row]:
    import openpyxl  # type: ignore[import-untyped]

    content = io.BytesIO(read_bytes(path, limit_mb=LIMIT_MB))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > LIMIT_MB * 2**20:
            raise InputError(f"{path}: unpacked, it is larger than the limit of {LIMIT_MB} MB")
        sheets = openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs write wrong ones
        tables = [s for s in sheets if any(len(_sheet_row(row)) > 1 for row in s.values)] or sheets
        chosen = [sheet for sheet in sheets if sheet.title == name] if name else tables
        if len(chosen) != 1:
            titles = ", ".join(repr(sheet.title) for sheet in tables)
            raise InputError(f"{path}: name one of the sheets {titles}, as in {path.name}:SHEET")
        for line, row in enumerate(chosen[0].values, start=1):
            yield line, _sheet_row(row)
    except InputError:
        raise
    except Exception as error:  # openpyxl meets damage with errors of every type
        raise InputError(f"{path}: not an xlsx file, or a damaged one ({error})") from error


def _sheet_row(values: Sequence[object]) -> list[str]:
    """Up to its last value, since formatting alone may reach the edge of the sheet."""
    filled = [place for place, value in enumerate(values, start=1) if value is not None]
    return list(map(_sheet_cell, values[: max(filled, default=0)]))


def _sheet_cell(value: object) -> str:
    if isinstance(value, float):
        return Stored(value)
    return "" if value is None else normalize("NFC", str(value)).strip()


def _title_rows(rows: Sequence[list[str]]) -> int:
    """How many rows stand above the table: lone texts, or anything narrower above a header."""
    widths = Counter(sum(map(bool, row)) for row in reversed(rows[: 10 * _TITLE_ROWS]))
    ((width, _),) = widths.most_common(1)
    lone = 0
    for index, row in enumerate(rows[: min(_TITLE_ROWS, len(rows) - 1)]):
        cells = list(filter(None, row))
        is_text = [not is_number(cell) for cell in cells]
        if len(cells) >= width - 1 and len(cells) > 1 and len(row) == len(rows[-1]):
            return index if all(is_text) else lone
        if not is_text[0]:
            break
        lone += lone == index and len(cells) == 1 < width
    return lone
