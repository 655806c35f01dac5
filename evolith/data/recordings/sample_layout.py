"""What the first rows of a text recording show: where its samples begin, and their names."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from evolith.data.cells import Cells, Row
from evolith.data.dataset import numbered_columns
from evolith.data.numerals import is_numeral
from evolith.data.recordings.channel_roles import is_auxiliary
from evolith.data.recordings.device_settings import settings_rows, stated_rate_hz
from evolith.data.recordings.stamps import is_stamp
from evolith.data.table import MISSING, column_names, has_header
from evolith.errors import InputError

_TYPICAL_ROWS = 100
_STRAY_ROWS = 9  # may look like samples and yet stand above the header
_COMMENT = re.compile(r"(#|%|//)+ *")
_SETTING = re.compile(r"=|:( |$)")
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|[nuµμmk]?(s|sec|v|g|t|pa|hz|ohms?)|\S{1,5}/\S{1,5}|seconds|hh:.*|deg\w*|rad"
    r"|°.*|%|no_units|cal|raw"
)


@dataclass(frozen=True, kw_only=True)
class Shape:
    """What a row of samples looks like."""

    length: int  # its usual number of cells, with any empty ones at the end
    filled: int  # up to the last that ever has a value
    numeric: tuple[int, ...]  # the places of numbers
    stamped: tuple[int, ...]  # of dates and times of day
    textual: tuple[int, ...]  # of those, and of any other text

    @classmethod
    def of(cls, rows: Sequence[list[str]]) -> Self:
        ((length, _),) = Counter(map(len, reversed(rows))).most_common(1)
        columns = enumerate(zip(*(row for row in rows if len(row) == length), strict=True))
        values = {at: [c for c in cells if c.casefold() not in MISSING] for at, cells in columns}
        filled = [at for at, cells in values.items() if cells]

        def mostly(test: Callable[[str], bool]) -> tuple[int, ...]:
            return tuple(at for at in filled if 2 * sum(map(test, values[at])) >= len(values[at]))

        numeric = mostly(is_numeral)
        return cls(
            length=length,
            filled=filled[-1] + 1,
            numeric=numeric,
            stamped=mostly(is_stamp),
            textual=tuple(sorted(set(filled) - set(numeric))),
        )

    def fits(self, row: list[str], width: int = 0) -> bool:
        """A header may give a `width` that few rows reach."""
        return len(row) >= self.filled and not any(row[max(width, self.length) :])

    def is_sample(self, row: list[str], width: int = 0) -> bool:
        return (
            self.fits(row, width)
            and all(is_numeral(row[at]) or row[at].casefold() in MISSING for at in self.numeric)
            and all(is_stamp(row[at]) or row[at].casefold() in MISSING for at in self.stamped)
        )

    def resembles(self, row: list[str]) -> bool:
        """Whether it is meant as a sample, even if a cell is damaged, missing or in excess."""
        values = [is_numeral(cell) or is_stamp(cell) for cell in row]
        return bool(values[0] and 0 in (*self.numeric, *self.stamped)) or sum(values) > max(
            1, len(self.numeric) / 2
        )


@dataclass(frozen=True, kw_only=True)
class SampleLayout:
    shape: Shape
    header: tuple[str, ...]
    named: bool
    places: tuple[int, ...]  # of each column, in a row
    units: tuple[str, ...]  # from a row of them; blank without one
    above: list[Row]  # all that precedes the samples
    samples: list[Row]  # the first ones
    rate_hz: float | None  # if the rows above state one
    skipped: list[int]  # the lines above that are not the header

    @classmethod
    def of(cls, head: list[Row], source: str, header: bool | None, spaced: bool) -> Self:
        """`header` is the user's word on whether there is one. `spaced` cells have no separator."""
        rows = [(line, row) for line, row in head if any(row)]
        if not (numbered := [row for _, row in rows if any(map(is_numeral, row))]):
            advice = "write one number to a cell, as in 1.5,2"
            cause = f"there is no row of numbers; {advice}" if rows else "the file is empty"
            raise InputError(f"{source}: {cause}")
        shape = Shape.of(numbered[-_TYPICAL_ROWS:])
        first = _first_sample(rows, shape)
        above, samples = rows[:first], [row for row in rows[first:] if shape.fits(row[1])]
        names = _likeliest_header(above, shape, spaced) if header is not False else None
        while names and above[-1][0] > names[0] and _is_damaged(above[-1][1], shape):
            samples.insert(0, above.pop())
        if header and not names and samples:
            names = samples.pop(0)
        if not samples:
            raise InputError(f"{source}: there is no row of samples")
        if header is None:
            if above and not names and not spaced:
                _refuse_misfit(above[-1], samples[0], shape, source)
            if names and not _is_header(names, samples, shape, source):
                names = None
            elif not names and _is_header(samples[0], samples[1:], shape, source):
                names = samples.pop(0)
        before = above[-1][1] if above else []
        samples = samples[settings_rows(before, [row for _, row in samples], shape.numeric) :]
        above = [row for row in rows if row[0] < samples[0][0]]
        names_line, titles = names or (0, [])
        places = _places(titles, samples)
        units = (row for line, row in above[::-1] if line > names_line > 0 and _are_units(row))
        return cls(
            shape=shape,
            header=column_names(_at(titles, places)) if names else numbered_columns(len(places)),
            named=bool(names),
            places=places,
            units=tuple(_at(next(units, []), places)),
            above=above,
            samples=samples,
            rate_hz=stated_rate_hz([row for _, row in above]),
            skipped=[line for line, _ in above if line != names_line],
        )

    @property
    def width(self) -> int:
        """The cells of a row, up to its last column."""
        return self.places[-1] + 1

    def cells(self, row: list[str]) -> list[str]:
        """One for each column."""
        return _at(row, self.places)


def is_comment(row: list[str]) -> bool:
    return bool(_COMMENT.match(row[0]))


def _at(row: list[str], places: Sequence[int]) -> list[str]:
    return [row[place] if place < len(row) else "" for place in places]


def _has_values(row: list[str]) -> bool:
    return any(is_numeral(cell) or (is_stamp(cell) and cell[0].isdecimal()) for cell in row)


def _is_damaged(row: list[str], shape: Shape) -> bool:
    """A first sample with a bad cell must be named like any other, not skipped as a title."""
    return shape.fits(row) and shape.resembles(row) and len(set(row)) > 1


def _first_sample(rows: list[Row], shape: Shape) -> int:
    """A header just below what looks like samples shows that they were something else."""
    samples = (index for index, (_, row) in enumerate(rows) if shape.is_sample(row))
    first = next(samples, len(rows))
    earlier = [row for _, row in rows[:first]]
    for index, (_, row) in enumerate(rows[first : first + _STRAY_ROWS], start=first):
        fits = shape.fits(row) or (len(row) == shape.length + 1 and is_auxiliary(row[-1]))
        are_names = shape.filled > 1 and fits and all(row[: shape.filled])
        is_new = index > first and row not in earlier
        if are_names and is_new and not (_has_values(row) or shape.is_sample(row)):
            first = next((later for later in samples if later > index), first)
            earlier.append(row)
    return first


def _likeliest_header(above: list[Row], shape: Shape, spaced: bool) -> Row | None:
    """Titles, settings, units and the devices' names may stand above and below it."""
    candidates = []
    for line, row in above:
        if (is_comment(row) or shape.filled == 1) and _SETTING.search(" ".join(row)):
            continue
        if mark := _COMMENT.match(row[0]):  # as NumPy writes its header
            name = row[0][mark.end() :]
            row = row[1:] if spaced and not name else [name or row[0], *row[1:]]
        # A last column of comments is often named, and then left out of the rows.
        spare = all(is_auxiliary(name) for name in row[shape.length :] if name)
        names = list(filter(None, row))
        if not (spare and len(row) >= shape.filled) or all(map(is_stamp, names)):
            continue
        if 2 * len(names) > shape.filled or row[shape.filled - 1]:
            merit = not _has_values(row), not _are_units(row), len(set(names)), line
            candidates.append((merit, (line, row)))
    return max(candidates)[1] if candidates else None


def _is_header(names: Row, samples: list[Row], shape: Shape, source: str) -> bool:
    """A row that holds numbers is judged as a table's first would be, which may mean to ask."""
    line, row = names
    if not shape.is_sample(row) and not any(map(is_numeral, row)):
        return True
    rows = [_at(sample, range(len(row))) for _, sample in samples[:_TYPICAL_ROWS]]
    # A stamp or a rare label stands only once in its column, as a name does.
    values = _at(row, shape.textual) if shape.is_sample(row) else []
    return bool(rows) and has_header(Cells(source, [row, *rows], [line]), values)


def _are_units(row: list[str]) -> bool:
    cells = [cell.strip("'") for cell in row if cell]
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells) > len(cells)


def _refuse_misfit(above: Row, sample: Row, shape: Shape, source: str) -> None:
    """To skip a header for its width would lose the names, and so the label and the time."""
    line, row = above
    is_title = is_comment(row) or _SETTING.search(" ".join(row)) or sum(map(bool, row)) < 2
    if not (is_title or shape.fits(row) or any(map(is_numeral, row))):
        raise InputError(
            f"{source}: row {sample[0]} has {len(sample[1])} columns, but row {line} has "
            f"{len(row)}; if that is no header, pass --no-header"
        )


def _places(names: list[str], samples: list[Row]) -> tuple[int, ...]:
    """Separators make no column that has neither a name nor a value. Without a header, only
    those at the end make none, since the others may be missing values."""
    used = {at for row in (names, *(row for _, row in samples)) for at, c in enumerate(row) if c}
    return tuple(sorted(used) if names else range(max(used) + 1))
