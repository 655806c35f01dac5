"""CSV in which a user's text stays text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable
from typing import IO


def write_rows(file: IO[str], rows: Iterable[Iterable[object]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(_no_formula, row) for row in rows)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    write_rows(text, rows)
    return text.getvalue()


def _no_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
