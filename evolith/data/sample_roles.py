"""What each column of a text recording is: the time, the label, the subject, a signal, or none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evolith.data import stamps
from evolith.data.channel_roles import is_auxiliary
from evolith.data.dataset import Floats
from evolith.data.names import chosen, listed
from evolith.data.numerals import is_number, number
from evolith.data.recording import WindowOptions
from evolith.data.sample_columns import Columns
from evolith.data.sample_file import SampleFile
from evolith.errors import InputError

NO_TIME = "none"
_LABEL = re.compile(r"(?i)(labels?|class|annotations?|activity)([ _]?(id|code|name))?")
_SUBJECT = re.compile(
    r"(?i)(subj(ect)?|patient|participant|person|user)([ _-]?(id|no\.?|nr\.?|number|name))?"
)
_TIME_STEP = re.compile(r"(?i)(dt|delta[ _]?t(ime)?|time[ _]?(delta|diff|step))(\b|_)")
_FEWEST_ROWS = 20  # by which to judge a column's values
_MOST_CODES = 64
_RISES, _COUNTS = "only rises", "counts the rows"


@dataclass(frozen=True, kw_only=True)
class Roles:
    """As far as names and the first rows tell."""

    time: str | None
    unit_s: float | None  # of the time, if its name or its form says
    times: tuple[str, ...]  # all the columns that hold a time
    is_time_guessed: bool  # among several, or without a plain name
    label: str | None
    group: str | None

    @classmethod
    def of(cls, file: SampleFile, options: WindowOptions) -> Self:
        header = file.layout.header

        def role(choice: str | None, usual: re.Pattern[str]) -> str | None:
            if choice:
                return header[chosen(str(choice), header, "column", file.source)]
            return next(filter(usual.fullmatch, header), None)

        label, group = role(options.label, _LABEL), role(options.group, _SUBJECT)
        cells = file.first_cells()
        firsts = {name: _times(cells[name]) for name in header if name not in (label, group)}
        times = [name for name in firsts if _is_time(name, cells[name], firsts[name])]
        for name in (n for n in firsts if n not in times) if not options.channels else ():
            _refuse_mixed_rows(file, name, cells[name])
        units_s = {
            name: 1.0 if _is_stamped(cells[name]) else stamps.unit_s(unit) or stamps.unit_s(name)
            for name, unit in zip(header, file.layout.units, strict=True)
        }
        if options.time == NO_TIME and NO_TIME not in header:
            time = None
        elif options.time:
            time = header[chosen(str(options.time), header, "column", file.source)]
        else:
            merits = {name: _merit(firsts[name], units_s[name]) for name in times}
            time = max(times, key=merits.__getitem__, default=None)
        if time and time in (label, group):
            raise InputError(f"{file.source}: {time!r} cannot be the time and a label or subject")
        is_plain = not time or (len(times) == 1 and stamps.is_time_name(time))
        return cls(
            time=time,
            unit_s=units_s[time] if time else None,
            times=tuple(times),
            is_time_guessed=not (options.time or is_plain),
            label=label,
            group=group,
        )

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.label, self.group))))

    def left_out(self, columns: Columns, header: Sequence[str]) -> dict[str, str]:
        """The further columns that are no signals, and why. Any might give the class away."""
        others = [name for name in header if name not in (self.time, *self.keys)]
        causes = {name: self._cause(name, columns) for name in others}
        if all(causes.values()):  # a sawtooth, then, if it is all that there is
            causes = {name: cause for name, cause in causes.items() if cause != _COUNTS}
        return {name: cause for name, cause in causes.items() if cause}

    def doubts(self, columns: Columns) -> dict[str, str]:
        """Why a column's values look like no signal, although a quiet sensor's might do so too."""
        same_keys = np.ones(len(columns.lines) - 1, bool)
        for codes in (columns.marks[key].codes for key in self.keys):
            same_keys &= codes[1:] == codes[:-1]
        return {name: _doubt(values, same_keys) for name, values in columns.values.items()}

    def _cause(self, name: str, columns: Columns) -> str:
        if name in self.times or _TIME_STEP.match(name):
            return "a time"
        if _LABEL.fullmatch(name) or _SUBJECT.fullmatch(name):
            return "a label or subject"
        if is_auxiliary(name):
            return "a marker, status or counter"
        values = columns.values.get(name)
        if values is None or (name in columns.faults and np.isnan(values).all()):
            return "text"
        return _COUNTS if counts_rows(values) else _RISES * _only_rises(values)


def unnamed_times(left_out: dict[str, str]) -> list[str]:
    return [name for name, cause in left_out.items() if cause == _RISES]


def counts_rows(values: Floats) -> bool:
    """It may start again, as a byte does after 255, and skip the samples that were lost."""
    if len(values) < _FEWEST_ROWS or np.mean(values[1:] > values[:-1]) < 0.9:
        return False
    return bool(np.mean(np.diff(values) == 1) >= 0.9)


def _only_rises(values: Floats) -> bool:
    if len(values) < _FEWEST_ROWS or np.mean(values[1:] < values[:-1]) > 1e-3:
        return False
    return bool(np.mean(values[1:] > values[:-1]) > 0.5)


def _doubt(values: Floats, same_keys: NDArray[np.bool_]) -> str:
    changes = values[1:] != values[:-1]
    if not np.any(changes & same_keys) or np.isnan(np.fmax.reduce(values)):
        return "never changes by itself"
    count = np.count_nonzero(changes)
    if count >= _FEWEST_ROWS and np.count_nonzero(values[1:] > values[:-1]) > 0.9 * count:
        return "looks like a counter"  # of packets, or of ticks, and it may wrap around
    if count > len(values) / 10 or len(values) < _FEWEST_ROWS:
        return ""
    # A few codes, each held for long. A heart rate is held too, but does not count from 0 or 1.
    codes = np.unique(values[np.append(True, changes)])
    are_codes = (
        len(codes) <= _MOST_CODES and np.all(codes == np.rint(codes)) and -1 <= codes[0] <= 1
    )
    return "looks like a marker" if are_codes else ""


def _refuse_mixed_rows(file: SampleFile, name: str, cells: Sequence[str]) -> None:
    """Some apps log all sensors in one file, with a column that says whose each row is."""
    kinds = [cell for cell in dict.fromkeys(cells) if cell and not is_number(cell)]
    changes = sum(cell != later for cell, later in pairwise(cells))
    if 1 < len(kinds) <= 8 and all(cells) and changes > max(len(cells) / 4, _FEWEST_ROWS):
        raise InputError(
            f"{file.source}: {name!r} shows that rows of {listed(kinds)} take turns; give each "
            "sensor its own file, or if the rows are one sensor's, choose with --channels"
        )


def _is_stamped(cells: Sequence[str]) -> bool:
    return stamps.is_stamp(next(filter(None, cells), ""))


def _times(cells: Sequence[str]) -> Floats:
    """What can be read of them, as times."""
    if _is_stamped(cells):
        minutes, seconds = stamps.split_stamps(cells)
        distinct = list(dict.fromkeys(minutes))
        starts_s = dict(zip(distinct, stamps.minutes_s(distinct), strict=True))
        values: Floats = seconds + [starts_s[minute] for minute in minutes]
    else:
        values = np.array([number(cell) for cell in cells])
    return values[np.isfinite(values)]


def _is_time(name: str, cells: Sequence[str], values: Floats) -> bool:
    if stamps.is_time_name(name) or (_is_stamped(cells) and len(values)):
        return True
    rarer, usual = sorted([np.sum(values[1:] > values[:-1]), np.sum(values[1:] < values[:-1])])
    if stamps.has_time_word(name):
        return bool(rarer <= usual / 2) and not _TIME_STEP.match(name)
    return bool(usual > 10 * rarer and all(map(stamps.unix_unit_s, values)))


def _merit(times: Floats, unit_s: float | None) -> tuple[bool, bool, float, bool]:
    """Of several clocks, the best one runs, has a known unit, and stamps evenly."""
    steps = np.diff(times)
    if not np.any(steps > 0):
        return False, False, 0, False
    usual = np.median(steps[steps > 0])
    evenness = round(float(np.mean(abs(steps - usual) < usual / 4)), 1)
    return True, bool(unit_s or stamps.unix_unit_s(times[-1])), evenness, bool(unit_s)
