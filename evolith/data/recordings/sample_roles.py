"""What each column of a text recording is: the time, the label, the subject, a signal, or none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from evolith.data.bookkeeping import unnumbered
from evolith.data.dataset import Floats
from evolith.data.names import chosen, listed
from evolith.data.numerals import is_number, number
from evolith.data.rates import same_rate
from evolith.data.recordings import stamps
from evolith.data.recordings.channel_roles import is_auxiliary, is_quantity, is_take
from evolith.data.recordings.recording import WindowOptions
from evolith.data.recordings.sample_columns import Columns
from evolith.data.recordings.sample_file import SampleFile
from evolith.data.recordings.sample_values import FEWEST_ROWS, counts_rows, doubt, only_rises
from evolith.errors import InputError

NO_TIME = "none"
_LABEL = re.compile(
    r"(?i)(labels?|class|annotations?|activity)([ _]?(id|code|name|label))?|label ?\(\w+\)"
)
_SUBJECT = re.compile(
    r"(?i)(subj(ect)?|patient|participant|person|user)([ _-]?(id|no\.?|nr\.?|number|name))?"
)
_TIME_STEP = re.compile(r"(?i)(dt|delta[ _]?t(ime)?|time[ _]?(delta|diff|step))(\b|_)")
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
    takes: tuple[str, ...]  # columns that change from one take to the next
    remarks: tuple[str, ...]  # columns for an occasional text
    misnomers: tuple[str, ...]  # signals with the name of a label or a counter

    @classmethod
    def of(cls, file: SampleFile, options: WindowOptions) -> Self:
        header, cells = file.layout.header, file.first_cells()
        misnomers = [name for name in header if _is_misnamed(name, cells[name], header)]
        plain = [name for name in header if name not in misnomers]

        def role(choice: str | None, usual: re.Pattern[str]) -> str | None:
            if choice:
                return header[chosen(str(choice), header, "column", file.source)]
            return next(filter(usual.fullmatch, sorted(plain, key=lambda n: "(" in n)), None)

        label, group = role(options.label, _LABEL), role(options.group, _SUBJECT)
        firsts = {name: _times(cells[name]) for name in header if name not in (label, group)}
        times = [name for name in firsts if _is_time(name, cells[name], firsts[name])]
        for name in (n for n in firsts if n not in times) if not options.channels else ():
            _refuse_mixed_rows(file, name, cells[name])
        units_s = {
            name: _unit_s(unnumbered(name), unit, cells[name])
            for name, unit in zip(header, file.layout.units, strict=True)
        }
        if not options.channels and options.time != NO_TIME:
            _refuse_mixed_rates(file, {name: firsts[name] * (units_s[name] or 0) for name in times})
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
        others = [name for name in firsts if name not in (time, *misnomers)]
        return cls(
            time=time,
            unit_s=units_s[time] if time else None,
            times=tuple(times),
            is_time_guessed=not (options.time or is_plain),
            label=label,
            group=group,
            takes=tuple(name for name in others if is_take(name) and _is_held(cells[name])),
            remarks=tuple(n for n in others if is_auxiliary(n) and _are_remarks(cells[n])),
            misnomers=tuple(misnomers),
        )

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.label, self.group))))

    @property
    def marked(self) -> list[str]:
        """The columns that are read as texts."""
        return list(dict.fromkeys([*self.keys, *self.takes, *self.remarks]))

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
        return {name: doubt(name, columns, same_keys) for name in columns.values}

    def _cause(self, name: str, columns: Columns) -> str:
        if name in self.times or _TIME_STEP.match(name):
            return "a time"
        if name in self.misnomers:
            return ""
        if _LABEL.fullmatch(name) or _SUBJECT.fullmatch(name):
            return "a label or subject"
        if is_auxiliary(name) or name in self.takes:
            return "a marker, status or counter"
        values = columns.values.get(name)
        if values is None or (name in columns.faults and np.isnan(values).all()):
            return "text"
        if is_quantity(name):
            return ""
        return _COUNTS if counts_rows(values) else _RISES * only_rises(values)


def unnamed_times(left_out: dict[str, str]) -> list[str]:
    return [name for name, cause in left_out.items() if cause == _RISES]


def _refuse_mixed_rows(file: SampleFile, name: str, cells: Sequence[str]) -> None:
    """Some apps log all sensors in one file, with a column that says whose each row is."""
    kinds = [cell for cell in dict.fromkeys(cells) if cell and not is_number(cell)]
    changes = sum(cell != later for cell, later in pairwise(cells))
    if 1 < len(kinds) <= 8 and all(cells) and changes > max(len(cells) / 4, FEWEST_ROWS):
        raise InputError(
            f"{file.source}: {name!r} shows that rows of {listed(kinds)} take turns; give each "
            "sensor its own file, or if the rows are one sensor's, choose with --channels"
        )


def _refuse_mixed_rates(file: SampleFile, times_s: dict[str, Floats]) -> None:
    """Some exports put sensors side by side, each with its own time, so a row is no moment."""
    rates_hz = {}
    for name, times in times_s.items():
        steps = np.diff(np.trim_zeros(times, "b"))  # the slower ones' columns may be padded
        if len(steps) >= FEWEST_ROWS and 0 < steps.max() < 1.25 * steps.min():
            rates_hz[name] = 1 / steps.mean()
    for one, other in pairwise(rates_hz):
        if not same_rate(rates_hz[one], rates_hz[other]):
            raise InputError(
                f"{file.source}: {one!r} runs at {rates_hz[one]:.4g} Hz and {other!r} at "
                f"{rates_hz[other]:.4g} Hz; choose one with --time and its columns with "
                "--channels, or give each sensor its own file"
            )


def _is_misnamed(name: str, cells: Sequence[str], header: Sequence[str]) -> bool:
    """A glove's `index` is a finger, and an actigraph's `activity` is its counts."""
    if name.lower() == "index":
        return any(other.lower() in ("thumb", "middle") for other in header)
    is_varied = sum(map(is_number, set(cells))) > FEWEST_ROWS and not _is_held(cells)
    return name.lower() == "activity" and is_varied


def _is_held(cells: Sequence[str]) -> bool:
    return sum(cell != later for cell, later in pairwise(cells)) <= len(cells) / 10


def _are_remarks(cells: Sequence[str]) -> bool:
    return 2 * cells.count("") > len(cells) and not any(map(is_number, set(cells)))


def _unit_s(name: str, unit: str, cells: Sequence[str]) -> float | None:
    if _is_stamped(cells):
        return 1.0
    return stamps.unit_s(unit) or stamps.unit_s(name) or stamps.axis_unit_s(name)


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
    if stamps.axis_unit_s(unnumbered(name)) and only_rises(values[: 2 * FEWEST_ROWS]):
        # Without a clock, an export numbers its rows there.
        return bool(usual > 10 * rarer and np.any(np.diff(values) != 1))
    return bool(usual > 10 * rarer and all(map(stamps.unix_unit_s, values)))


def _merit(times: Floats, unit_s: float | None) -> tuple[bool, bool, float, bool]:
    """Of several clocks, the best one runs, has a known unit, and stamps evenly."""
    steps = np.diff(times)
    if not np.any(steps > 0):
        return False, False, 0, False
    usual = np.median(steps[steps > 0])
    evenness = round(float(np.mean(abs(steps - usual) < usual / 4)), 1)
    return True, bool(unit_s or stamps.unix_unit_s(times[-1])), evenness, bool(unit_s)
