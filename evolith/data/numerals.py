"""Numbers as people write them."""

import math
import re
from typing import Literal

from evolith.errors import InputError

DecimalMark = Literal["point", "comma"]

_EXPONENT = r"([eE][-+]?\d+)?"
_WITH_COMMA = re.compile(rf"[-+−]?(\d*|[1-9]\d{{0,2}}([. \u00a0\u202f]\d{{3}})+),\d+{_EXPONENT}")
_COMMA_GROUPS = re.compile(r"[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_POINT_GROUPS = re.compile(r"[-+−]?[1-9]\d{0,2}(\.\d{3})+")
_TO_POINT = str.maketrans(",", ".", ". \u00a0\u202f")


def number(cell: str) -> float:
    """NaN if it is none."""
    try:
        return math.nan if "_" in cell else float(cell.replace("−", "-"))
    except ValueError:
        return math.nan


def with_decimal_points(
    rows: list[list[str]], lines: list[int], mark: DecimalMark | None, source: str
) -> list[list[str]]:
    """The cells without decimal commas or digit groups.

    `mark` settles what the file leaves open, as `1,234` alone does.
    """
    places = [
        (line, cell)
        for line, row in zip(lines, rows, strict=True)
        if "," in "".join(row)
        for cell in row
        if _WITH_COMMA.fullmatch(cell) or _COMMA_GROUPS.fullmatch(cell)
    ]
    if not places and mark != "comma":
        return rows
    if _mark_of(rows, lines, places, mark, source) == "point":
        return [[c.replace(",", "") if _COMMA_GROUPS.fullmatch(c) else c for c in r] for r in rows]
    return [
        [
            cell.translate(_TO_POINT)
            if _WITH_COMMA.fullmatch(cell) or _POINT_GROUPS.fullmatch(cell)
            else cell
            for cell in row
        ]
        for row in rows
    ]


def _mark_of(
    rows: list[list[str]],
    lines: list[int],
    commas: list[tuple[int, str]],
    fallback: DecimalMark | None,
    source: str,
) -> DecimalMark:
    points = [
        (line, cell)
        for line, row in zip(lines, rows, strict=True)
        for cell in row
        if "." in cell and not math.isnan(number(cell))
    ]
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
        line, cell = points[0] if for_comma else commas[0]
        cause = f"row {line}: {cell!r} could have a decimal mark or a thousands mark"
    raise InputError(f"{source}: {cause}; pass --decimal comma or --decimal point")
