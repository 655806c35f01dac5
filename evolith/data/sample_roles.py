"""What each column of a text recording is: the time, the label, the subject, a signal, or none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evolith.data import stamps
from evolith.data.channel_roles import is_auxiliary
from evolith.data.dataset import Floats
from evolith.data.names import chosen
from evolith.data.numerals import number
from evolith.data.recording import WindowOptions
from evolith.data.sample_columns import Columns
from evolith.data.sample_file import SampleFile
from evolith.errors import InputError

NO_TIME = "none"
_LABEL = re.compile(r"(?i)(labels?|class|annotations?|activity)([ _]?(id|code|name))?")
_SUBJECT = re.compile(
    r"(?i)(subj(ect)?|patient|participant|person|user)([ _-]?(id|no\.?|nr\.?|number|name))?"
)
_FEWEST_ROWS = 20  # by which to judge a column's values
_RISES, _COUNTS, _STAYS = "only rises", "counts the rows", "never changes by itself"


@dataclass(frozen=True, kw_only=True)
class Roles:
    """As far as names and the first rows tell."""

    time: str | None
    unit_s: float | None  # of the time, if its name or its form says
    times: tuple[str, ...]  # all the columns that hold a time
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
        units_s = {
            name: 1.0 if _is_stamped(cells[name]) else stamps.unit_s(name) or stamps.unit_s(unit)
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
        unit_s = units_s[time] if time else None
        return cls(time=time, unit_s=unit_s, times=tuple(times), label=label, group=group)

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.label, self.group))))

    def left_out(self, columns: Columns, header: Sequence[str]) -> dict[str, str]:
        """The further columns that are no signals, and why. Any might give the class away."""
        same_keys = np.ones(len(columns.lines) - 1, bool)
        for key in self.keys:
            same_keys &= np.diff(columns.marks[key].codes) == 0
        others = [name for name in header if name not in (self.time, *self.keys)]
        causes = {name: self._by_name(name, columns) for name in others}
        unsure = [name for name in others if not causes[name] and name not in columns.faults]
        by_values = {name: _by_values(columns.values[name], same_keys) for name in unsure}
        if not columns.named and not all(by_values.values()):
            states = {name for name in unsure if _holds_states(columns.values[name])}
            if any(not by_values[name] and name not in states for name in unsure):
                by_values |= {name: "looks like a marker" for name in states if not by_values[name]}
        if all(by_values.values()):  # then these are all the signals that there are
            by_values = {name: cause for name, cause in by_values.items() if cause == _RISES}
        return {name: cause for name, cause in (causes | by_values).items() if cause}

    def _by_name(self, name: str, columns: Columns) -> str:
        causes = {
            "a time": name in self.times,
            "a label or subject": _LABEL.fullmatch(name) or _SUBJECT.fullmatch(name),
            "a marker, status or counter": is_auxiliary(name),
            "text": name not in columns.values,
        }
        return next((cause for cause, holds in causes.items() if holds), "")


def unnamed_times(left_out: dict[str, str]) -> list[str]:
    return [name for name, cause in left_out.items() if cause == _RISES]


def counts_rows(values: Floats) -> bool:
    """It may start again, as a byte does after 255, and skip the samples that were lost."""
    if len(values) < _FEWEST_ROWS or np.mean(values[1:] > values[:-1]) < 0.9:
        return False
    return bool(np.mean(np.diff(values) == 1) >= 0.9)


def _by_values(values: Floats, same_keys: NDArray[np.bool_]) -> str:
    rises, falls = values[1:] > values[:-1], values[1:] < values[:-1]
    missing = np.isnan(values)
    if not np.any((rises | falls | (missing[1:] != missing[:-1])) & same_keys):
        return _STAYS
    if counts_rows(values):
        return _COUNTS
    only_rises = 2 * np.count_nonzero(rises) > len(values) > 1000 * np.count_nonzero(falls)
    return _RISES if only_rises and len(values) >= _FEWEST_ROWS else ""


def _holds_states(values: Floats) -> bool:
    """A few whole numbers, each held for long, as a trigger's or a label's are."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    if len(changes) > len(values) / 40:
        return False
    states = np.unique(values[np.r_[0, changes]])
    return len(states) <= 32 and bool(np.all(states == np.rint(states)))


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
        return bool(rarer <= usual / 2)
    return bool(usual > 10 * rarer and all(map(stamps.unix_unit_s, values)))


def _merit(times: Floats, unit_s: float | None) -> tuple[bool, bool, float, bool]:
    """Of several clocks, the best one runs, has a known unit, and stamps evenly."""
    steps = np.diff(times)
    if not np.any(steps > 0):
        return False, False, 0, False
    usual = np.median(steps[steps > 0])
    evenness = round(float(np.mean(abs(steps - usual) < usual / 4)), 1)
    return True, bool(unit_s or stamps.unix_unit_s(times[-1])), evenness, bool(unit_s)
