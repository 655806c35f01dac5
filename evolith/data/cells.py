"""From a text file to a rectangle of cells."""

import csv
import io
from dataclasses import dataclass

from charset_normalizer import from_bytes

from evolith.errors import InputError
from evolith.tools.files import AnyPath, read_bytes

LIMIT_MB = 1024
_SNIFFED_LINES = 50


@dataclass(frozen=True)
class Cells:
    source: str
    rows: list[list[str]]
    lines: list[int]  # where each row stands in the file, as an editor counts


def read_text_file(path: AnyPath) -> str:
    content = read_bytes(path, limit_mb=LIMIT_MB)
    decoded = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{path}: not a text table; save it as CSV")
    return io.StringIO(text, newline=None).read()


def read_cells(path: AnyPath) -> Cells:
    lines = [line.strip(" ") for line in read_text_file(path).split("\n")]
    reader = csv.reader(lines, delimiter=_delimiter(lines), skipinitialspace=True, strict=True)
    rows, numbers = [], []
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                rows.append(cells)
                numbers.append(reader.line_num)
    except csv.Error as error:
        raise InputError(f"{path}: row {reader.line_num}: {error}") from error
    if not rows:
        raise InputError(f"{path}: the file is empty")
    # A separator at the end of every line is not a column.
    width = max(max(index for index, cell in enumerate(row) if cell) for row in rows[:1000]) + 1
    for row in rows:
        while len(row) > width and not row[-1]:
            row.pop()
    for row, line in zip(rows, numbers, strict=True):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{path}: row {line} has {len(row)} columns, "
                f"but row {numbers[0]} has {len(rows[0])}"
            )
    return Cells(str(path), rows, numbers)


def _delimiter(lines: list[str]) -> str:
    sample = "\n".join(line for line in lines[:_SNIFFED_LINES] if line)
    try:
        return csv.Sniffer().sniff(sample, delimiters=",;\t").delimiter
    except csv.Error:
        # Ragged rows defeat the sniffer; reading on lets the error name the row.
        return next((mark for mark in "\t;," if mark in sample), " ")
