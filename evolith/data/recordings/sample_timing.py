"""A text recording's rate and gaps, from all that speaks of them: the time column, counters, empty
lines, the rows above the samples, and `--rate`."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from evolith.data.dataset import Floats, Indices
from evolith.data.rates import same_rate
from evolith.data.recordings.clock import MOST_LOST, Clock, Stamps
from evolith.data.recordings.recording import DeviceClock
from evolith.data.recordings.sample_columns import Columns
from evolith.data.recordings.sample_roles import NO_TIME, Roles
from evolith.data.recordings.sample_values import counts_rows
from evolith.data.recordings.stamps import DECIMAL_UNITS_S, unix_unit_s
from evolith.errors import InputError

_LONGEST_UNIX_STEP_S = 2  # a slower "Unix time" is a finer unit, counted since the device started
_UNITS_S = {
    "days": 86400,
    "seconds": 1,
    "milliseconds": 1e-3,
    "microseconds": 1e-6,
    "nanoseconds": 1e-9,
}


class SampleTiming:
    """Of some rows of a file. `given_hz` is the user's rate, and `stated_hz` the file's."""

    def __init__(
        self,
        columns: Columns,
        rows: slice,
        roles: Roles,
        spare: Iterable[str],
        given_hz: float | None,
        stated_hz: float | None,
    ) -> None:
        self.rate_hz, self.start_s = given_hz or stated_hz, 0.0
        self.gaps = self.lost = self.restarts = np.empty(0, np.int64)  # as a `Clock` has them
        self.device_clock: DeviceClock | None = None
        self.notes: list[str] = []
        self.why_no_rate = "the sampling rate is not in the file; pass it, as in --rate 64Hz"
        self._columns, self._rows, self._is_given = columns, rows, bool(given_hz)
        is_clocked = self._read_clock(roles.time, roles.unit_s) if roles.time else False
        if given_hz and stated_hz and not is_clocked and not same_rate(given_hz, stated_hz):
            raise self._contradiction("the rows above the samples give", stated_hz, given_hz)
        if stated_hz and not (given_hz or is_clocked):
            self.notes.append(f"The rate of {stated_hz:g} Hz is from the rows above the samples.")
        # An empty line is a gap, unless one follows every row. With no clock, it is a lost sample.
        steps = columns.line_steps(rows)
        usual = steps.min(initial=2**60)
        empty = np.flatnonzero(steps >= 2 * usual)
        self._add_gaps(empty + 1, (steps[empty] // usual - 1) * (not is_clocked))
        for name in roles.takes if not is_clocked else ():  # a clock shows if they follow on
            starts = np.flatnonzero(np.diff(columns.marks[name].codes[rows])) + 1
            self._add_gaps(starts, np.zeros_like(starts))
        for name in (name for name in spare if name not in roles.times):
            if name in columns.values and counts_rows(counter := columns.values[name][rows]):
                self._add_gaps(*_skips(counter))

    def places(self, rows: Indices) -> Indices:
        """Of these rows, among evenly spaced samples."""
        lost: Indices = np.append(0, self.lost.cumsum())
        return rows + lost[np.searchsorted(self.gaps, rows, "right")]

    def _add_gaps(self, rows: Indices, lost: Indices) -> None:
        """Where two sources know of a gap, the longer one holds."""
        self.gaps, places = np.unique(np.append(self.gaps, rows), return_inverse=True)
        most = np.zeros(len(self.gaps), np.int64)
        np.maximum.at(most, places, np.append(self.lost, lost))
        self.lost = most

    def _read_clock(self, name: str, named_s: float | None) -> bool:
        """Whether the column says anything."""
        times, called = self._columns.values[name][self._rows], self._columns.called(name)
        known = np.isfinite(times)
        if not known.any():
            _, cell = self._columns.faults.get(name, (0, ""))
            cause = f"{called} holds no times that can be read, but {cell[:40]!r}"
            self.why_no_rate = f"{cause}; pass the sampling rate, as in --rate 64Hz"
            self.notes.append(f"The times in {called} cannot be read, so they show no gaps.")
            return False
        stamps = Stamps.of(times)
        self._check_order(stamps, called)
        if not np.any(stamps.steps > 0):
            return False
        first = float(times[known.argmax()])
        unit_s = named_s or _unix_unit_s(first + stamps.times[len(times) // 2], stamps.steps)
        clocks = stamps.clocks(unit_s, self.rate_hz)
        if (clock := next(clocks, None)) is None:
            return False
        units_s = (named_s,) if named_s else DECIMAL_UNITS_S
        if agreed := self._agreeing(chain([clock], clocks), units_s):
            clock, unit_s = agreed
        elif unit_s and self.rate_hz and self._is_given:
            raise self._contradiction(f"{called} gives", clock.rate_hz(unit_s), self.rate_hz)
        elif unit_s:
            self.rate_hz = clock.rate_hz(unit_s)
            other = next(clocks, None) if len(clock.gaps) >= 3 and not clock.is_uneven else None
            if other and not len(other.gaps):
                self.notes.append(
                    f"The gaps in {called} are regular; if they are only delays in stamping, "
                    f"pass --rate {other.rate_hz(unit_s):g}Hz."
                )
        else:
            offers = _offers(clock, first)
            self.why_no_rate = f"{called} names no unit, so pass the rate: {offers}"
            if self.rate_hz:
                self.notes.append(
                    f"No usual unit makes {called} agree with the rate: it suggests {offers}."
                )
        if unit_s and (named_s or unit_s == 1):
            self.start_s = first * unit_s
        if unit_s and self.rate_hz:
            first_s = first * unit_s + self._columns.origins_s.get(name, 0)
            self.device_clock = DeviceClock(first_s, self.rate_hz / clock.rate_hz(unit_s))
        self._follow(clock, called)
        return True

    def _agreeing(
        self, clocks: Iterable[Clock], units_s: Iterable[float]
    ) -> tuple[Clock, float] | None:
        """The reading of the stamps, and the unit, that give the rate which is expected."""
        for clock in clocks if self.rate_hz else ():
            for unit_s in units_s:
                if self.rate_hz and same_rate(clock.rate_hz(unit_s), self.rate_hz):
                    return clock, unit_s
        return None

    def _follow(self, clock: Clock, called: str) -> None:
        self.gaps, self.lost, self.restarts = clock.gaps, clock.lost, clock.gaps[clock.lost == 0]
        notes = {
            f"The stamps in {called} are uneven, and their long steps are taken for delays; "
            "if those are pauses, pass the rate between them as --rate.": (
                clock.is_uneven and not self._is_given
            ),
            f"The pace of {called} changes by more than a tenth, "
            "but the rows are taken as evenly spaced.": not clock.is_steady,
            f"The time in {called} starts again, which counts as a gap of 0 s; "
            "if a column tells subjects apart there, name it with --group.": len(self.restarts),
        }
        self.notes += [note for note, holds in notes.items() if holds]

    def _check_order(self, stamps: Stamps, called: str) -> None:
        """Jitter makes fewer steps go back, and smaller ones, than a reversed or mixed file has."""
        back = stamps.steps < 0
        if not back.any() or len(back) < 4:
            return
        across = stamps.times[4:] - stamps.times[:-4]
        is_mixed = back.mean() > 0.3 and -np.median(stamps.steps[back]) > np.median(across)
        if is_mixed or np.count_nonzero(back) > np.count_nonzero(stamps.steps > 0):
            line = self._columns.lines[self._rows][back.argmax() + 1]
            raise InputError(
                f"{self._columns.source}: row {line}, {called}: time does not go on; sort the rows "
                f"and give each sensor its own file, or if they are in order, pass --time {NO_TIME}"
            )

    def _contradiction(self, witness: str, own_hz: float, given_hz: float) -> InputError:
        return InputError(
            f"{self._columns.source}: {witness} {own_hz:g} Hz, not {given_hz:g}; "
            f"leave out --rate, or if the file is wrong, add --time {NO_TIME}"
        )


def _unix_unit_s(time: float, steps: Floats) -> float | None:
    unit_s = unix_unit_s(time)
    return (
        unit_s if unit_s and np.median(steps[steps > 0]) * unit_s <= _LONGEST_UNIX_STEP_S else None
    )


def _offers(clock: Clock, first: float) -> str:
    """Rates for a column without a unit, the most ordinary first."""
    unit = min(_UNITS_S, key=lambda unit: abs(np.log(clock.rate_hz(_UNITS_S[unit]) / 100)))
    offers = [f"--rate {clock.rate_hz(_UNITS_S[unit]):g}Hz if it counts {unit}"]
    if (unix_s := unix_unit_s(first)) and unix_s != _UNITS_S[unit]:
        offers.append(f"--rate {clock.rate_hz(unix_s):g}Hz if it is Unix time")
    return ", or ".join(offers)


def _skips(counter: Floats) -> tuple[Indices, Indices]:
    steps = np.diff(counter)
    odd = np.flatnonzero((steps != 1) & (steps != 0) & np.isfinite(steps))
    lost = (steps[odd] - 1) % (np.nanmax(counter) - np.nanmin(counter) + 1)
    real = lost >= 1  # or it merely wrapped around
    return odd[real] + 1, np.minimum(lost[real], MOST_LOST).astype(np.int64)
