"""Numbers as people write them."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from evolith.errors import InputError

DecimalMark = Literal["point", "comma"]

_LEAD, _EXPONENT = r"[-+−]?[1-9]\d{0,2}", r"([eE][-+]?\d+)?"
_GAPS = " \u00a0\u202f'\u2019"  # these only ever stand between groups of digits
_GAP_GROUPS = re.compile(rf"{_LEAD}([{_GAPS}]\d{{3}})+(\.\d*)?")
_COMMA_GROUPS = re.compile(rf"{_LEAD}(,\d{{3}})+(\.\d*)?")
_POINT_GROUPS = re.compile(rf"{_LEAD}(\.\d{{3}})+")
_WITH_COMMA = re.compile(rf"([-+−]?\d*|{_LEAD}([.{_GAPS}]\d{{3}})+),\d+{_EXPONENT}")
_NO_GAPS, _TO_POINT = str.maketrans("", "", _GAPS), str.maketrans(",", ".", "." + _GAPS)

_Place = tuple[int, str]  # a cell's line, and its text


class Stored(str):
    """A number that a workbook holds as such. It says nothing of how typed ones are written."""


def number(cell: str) -> float:
    """NaN if it is none."""
    try:
        return math.nan if "_" in cell else float(cell.replace("−", "-"))
    except ValueError:
        return number(cell.translate(_NO_GAPS)) if _GAP_GROUPS.fullmatch(cell) else math.nan


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return not math.isnan(number(cell)) or bool(_WITH_COMMA.fullmatch(cell))


def is_numeral(cell: str) -> bool:
    """As `is_number`, for a cell that may still have commas between its thousands."""
    return is_number(cell) or bool(_COMMA_GROUPS.fullmatch(cell))


def with_decimal_points(
    rows: list[list[str]], lines: list[int], mark: DecimalMark | None, source: str, delimiter: str
) -> list[list[str]]:
    """The cells without decimal commas or digit groups.

    `mark` settles what the file leaves open, as `1,234` alone does.
    """
    if not (mark := decimal_mark(rows, lines, mark, source, delimiter)):
        return rows
    if mark == "point":
        return [[c.replace(",", "") if _COMMA_GROUPS.fullmatch(c) else c for c in r] for r in rows]
    return [
        [
            cell.translate(_TO_POINT)
            if _WITH_COMMA.fullmatch(cell) or _has_point_groups(cell)
            else cell
            for cell in row
        ]
        for row in rows
    ]


def decimal_mark(
    rows: Sequence[list[str]],
    lines: list[int],
    mark: DecimalMark | None,
    source: str,
    delimiter: str,
) -> DecimalMark | None:
    """None if the numbers are plain, with neither commas nor digit groups."""
    commas = [
        (line, cell)
        for line, cell in _containing(",", rows, lines)
        if _WITH_COMMA.fullmatch(cell) or _COMMA_GROUPS.fullmatch(cell)
    ]
    if not commas and (delimiter == "," or not _may_group_by_points(rows, lines, mark)):
        return None
    return _mark_of(rows, lines, commas, mark, source)


def _has_point_groups(cell: str) -> bool:
    return bool(_POINT_GROUPS.fullmatch(cell)) and not isinstance(cell, Stored)


def _points(rows: Sequence[list[str]], lines: list[int]) -> Iterator[_Place]:
    """The typed numbers that have a point, whatever it means."""
    for line, cell in _containing(".", rows, lines):
        if _has_point_groups(cell) or not (isinstance(cell, Stored) or math.isnan(number(cell))):
            yield line, cell


def _containing(mark: str, rows: Sequence[list[str]], lines: list[int]) -> Iterator[_Place]:
    for line, row in zip(lines, rows, strict=True):
        if mark in "".join(row):
            yield from ((line, cell) for cell in row if mark in cell)


def _may_group_by_points(
    rows: Sequence[list[str]], lines: list[int], mark: DecimalMark | None
) -> bool:
    """As a column of `987` and `1.234` may, unless some cell shows that the point is decimal."""
    grouped = (_has_point_groups(cell) for _, cell in _points(rows, lines))
    if not (next(grouped, False) and all(grouped)):
        return False
    return mark == "comma" or any(
        any(map(_has_point_groups, column)) and any(map(str.isdecimal, column))
        for column in zip(*rows, strict=True)
    )


def _mark_of(
    rows: Sequence[list[str]],
    lines: list[int],
    commas: list[_Place],
    fallback: DecimalMark | None,
    source: str,
) -> DecimalMark:
    points = list(_points(rows, lines))
    for_comma = [place for place in commas if not _COMMA_GROUPS.fullmatch(place[1])]
    for_point = [place for place in commas if not _WITH_COMMA.fullmatch(place[1])]
    for_point += [place for place in points if not _POINT_GROUPS.fullmatch(place[1])]
    if for_point and not for_comma:
        return "point"
    if for_comma and not points and not for_point:
        return "comma"
    if fallback:
        return fallback
    if for_point:
        (line, cell), (other_line, other) = for_comma[0], for_point[0]
        cause = f"row {line} has {cell!r} and row {other_line} has {other!r}"
    else:
        line, cell = commas[0] if commas and not for_comma else points[0]
        cause = f"row {line}: {cell!r} could have a decimal mark or a thousands mark"
    raise InputError(f"{source}: {cause}; pass --decimal comma or --decimal point")
