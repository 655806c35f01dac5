"""Ids, row numbers and times, which predict a sorted table perfectly and new data not at all."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from evolith.data.dataset import Floats
from evolith.data.numerals import is_number, number

_ANY_WORD = {"id", "uid", "uuid", "guid", "mrn", "date", "datetime", "timestamp", "dob"}
_WHOLE_NAME = re.compile(
    r"unnamed \d+|#|(s |sr |sl )?n[or°]|index|idx|time( ?stamp| [mnuµ]?s| sec)?|seq(uence)?"
    r"|(row|record|case|sample|serial|pt|pat(ient)?|subj(ect)?|participant|user)"
    r" ?(#|no|nr|num|number|id)"
    r"|row|patient|subject|participant"
)
_DATE_OR_TIME = re.compile(r"\d{1,4}([-./])\d\d?\1\d\d?\d?\d?([ T].*)?|\d\d?:\d\d:\d\d.*")
_NAMELESS = re.compile(r"Unnamed: \d+(\.\d+)?|\.\.\.\d")  # as pandas and R's readr read it
_FEWEST_VALUES = 20
# Unix times since 2001, from seconds to nanoseconds; and dates as YYYYMMDD, with or without a time.
_CLOCKS = [(1e9 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)]
_CLOCKS += [(1900e4 * unit, 2100e4 * unit) for unit in (1, 1e4, 1e6)]


def is_bookkeeping(name: str, cells: Iterable[str], values: Floats) -> bool:
    return (
        is_named_as_bookkeeping(name)
        or bool(_DATE_OR_TIME.fullmatch(next(filter(None, cells), "")))
        or counts_like_bookkeeping(values)
    )


def unnumbered(name: str) -> str:
    """As the header has it, if it is a repeated name such as `x#2`."""
    return re.sub(r"(?<=\S)#\d+$", "", name)


def is_nameless(name: str) -> bool:
    return bool(_NAMELESS.fullmatch(name))


def numbers_rows(cells: Sequence[str]) -> bool:
    """As an index does, also after its rows were shuffled, filtered, drawn anew or joined."""
    values = np.fromiter(map(number, cells), float)
    if not np.all((values >= 0) & (values == np.rint(values))):
        return False
    return bool(max(len(np.unique(values)), np.sum(np.diff(values) == 1)) > len(values) / 2)


def has_unheaded_index(rows: Sequence[Sequence[str]]) -> bool:
    """As from R's `write.table`, whose header lacks even an empty cell for the row numbers.

    A header that forgot its last name looks the same, so here no number may repeat or be far out.
    """
    header, rest = rows[0], rows[1:]
    if not rest or any(map(is_number, header)) or any(len(row) != len(header) + 1 for row in rest):
        return False
    index = [row[0] for row in rest]
    is_compact = len(set(index)) == len(index) and max(map(number, index)) < 10 * len(index)
    return is_compact and numbers_rows(index)


def is_named_as_bookkeeping(name: str) -> bool:
    name = unnumbered(name)
    words = re.findall(r"(?:[^\W_]|°)+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return bool(_ANY_WORD.intersection(words) or _WHOLE_NAME.fullmatch(" ".join(words)))


def counts_like_bookkeeping(values: Floats) -> bool:
    """Whether the values follow the order of the rows, number them in any order, or are dates."""
    values = values[np.isfinite(values)]
    distinct = np.unique(values)
    if len(distinct) < _FEWEST_VALUES:
        return False
    # A few steps back are where one session's clock ends and the next starts.
    rarer, usual = sorted([np.sum(values[1:] > values[:-1]), np.sum(values[1:] < values[:-1])])
    # In so narrow a range, measurements would repeat some twenty times.
    count, low, high = len(values), distinct[0], distinct[-1]
    is_dense = len(distinct) == count and high < low + max(count, count**2 / 40)
    return bool(
        rarer <= usual / 20
        or (is_dense and np.all(distinct == np.rint(distinct)))
        or any(start <= low and high <= stop for start, stop in _CLOCKS)
    )
