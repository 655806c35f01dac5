"""From imperfect time stamps to evenly spaced samples: their rate, and where some were lost.

Stamps jitter, come in bursts and step back, but they keep returning to the straight line that the
samples follow. Only a loss leaves them late for good.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Floats, Indices

MOST_LOST = 2**40  # samples in one gap, so that their sum stays exact
_LONG = 1.5  # times the usual step
_LONGEST_BURST_S = 2.0
_QUICK_S = 2.5e-3  # a computer stamps the rows of one packet no further apart
_SMALL_PACKET = 16  # rows: too few to be a take of their own
_CATCHING_UP = 32, 4096  # the fewest and the most rows within which a delay must be made up
_MANY_ROWS = 10**6

_Number = TypeVar("_Number", np.float64, np.int64)


@dataclass(frozen=True, kw_only=True)
class Clock:
    """One reading of the stamps, in their own unit."""

    step: float  # from sample to sample
    precision: float  # of the step, as a share of it
    gaps: Indices  # the rows that follow one
    lost: Indices  # samples, in each gap; 0 where the clock starts again
    is_uneven: bool  # so that long steps were taken for delays
    is_steady: bool  # whether the rate holds throughout

    def rate_hz(self, unit_s: float) -> float:
        """The roundest that the stamps allow."""
        rate_hz = 1 / (self.step * unit_s)
        rounded = [float(f"{rate_hz:.{digits}g}") for digits in range(1, 6)]
        return next((r for r in rounded if abs(r / rate_hz - 1) <= self.precision), rounded[-1])


@dataclass(frozen=True)
class Stamps:
    times: Floats
    steps: Floats

    @classmethod
    def of(cls, times: Floats) -> Self:
        """A row without a stamp shares the last one. One wild stamp gives way to its neighbours."""
        known = np.isfinite(times)
        if not known.all():
            times = times[
                np.maximum.accumulate(np.where(known, np.arange(len(times)), known.argmax()))
            ]
        times = times - times[0]
        before, own, after = times[:-2], times[1:-1], times[2:]
        wild = np.flatnonzero((before <= after) & ((own < before) | (own > after)))
        own[wild] = np.clip(own[wild], before[wild], after[wild])
        return cls(times, np.diff(times))

    def clocks(self, unit_s: float | None, rate_hz: float | None) -> Iterator[Clock]:
        """The likelier reading first. Long steps are losses in one, and delays in the other.

        Either hint says how long a second is.
        """
        usual = max(float(np.median(_some(self.steps))), 0.0)
        ends = np.flatnonzero(self.steps > _LONG * usual)  # of bursts, if that is what they are
        guesses = {}
        if usual:
            ordinary = (self.steps >= 0) & (self.steps <= _LONG * usual)
            guesses[False] = float(self.steps.mean(where=ordinary))
        if len(ends) >= 3 or not usual:
            guesses[True] = self._step_across(np.r_[ends, len(self.steps)])
        uneven = len(guesses) == 2 and self._are_delays(ends, usual, unit_s, rate_hz)
        for is_uneven, step in sorted(guesses.items(), reverse=uneven):
            if step > 0:
                second = 1 / (step * unit_s) if unit_s else rate_hz or 100
                clock = self._fitted(step, second)
                if abs(clock.step / step - 1) > 1e-3:
                    clock = self._fitted(clock.step, second)
                yield replace(clock, is_uneven=is_uneven)

    def _step_across(self, ends: Indices) -> float:
        """Over as few bursts as give a steady figure, since a span with a loss in it is off."""
        step = 0.0
        for lag in (1, 4, 16, 64):
            if len(ends) > max(lag, 4 * lag - 4):
                spans = (self.times[ends[lag:]] - self.times[ends[:-lag]]) / (
                    ends[lag:] - ends[:-lag]
                )
                low, step, high = np.percentile(spans, [25, 50, 75])
                if high - low < step / 20:
                    break
        return float(step)

    def _are_delays(
        self, ends: Indices, usual: float, unit_s: float | None, rate_hz: float | None
    ) -> bool:
        sizes = np.diff(ends)
        size, period = float(np.median(sizes)), float(np.median(np.diff(self.times[ends])))
        if period <= 0 or 4 * size * len(ends) < len(self.steps):  # they do not recur throughout
            return False
        unit_s = unit_s or size / period / (rate_hz or 100)
        if size > _SMALL_PACKET and period * unit_s > _LONGEST_BURST_S:
            return False
        are_made_up_for = 2 * np.count_nonzero(self.steps < usual / _LONG) >= len(ends)
        are_bursts = period / size > _LONG * usual
        are_rounded = size <= 50 and np.mean(abs(sizes - size) <= 1) > 0.9  # as in 1, 1, 1, 2 ms
        are_quick = size <= _SMALL_PACKET or usual * unit_s <= _QUICK_S
        return bool(are_made_up_for or (are_quick and (are_bursts or are_rounded)))

    def _fitted(self, step: float, second: float) -> Clock:
        """`second` is in samples."""
        excess = self.steps / step - 1
        back = np.flatnonzero(excess < -2)
        to_the_start = (self.times[back + 1] <= 0) & (excess[back] < -_SMALL_PACKET / 2)
        restarts = back[(excess[back] < -second) | to_the_start]
        excess[restarts] = 0
        delays = _Delays.of(excess)
        losses, lost = delays.losses()
        gaps = np.append(losses, restarts)
        seams = np.union1d(gaps, back[excess[back] < -delays.scatter])
        anchors = delays.anchors(seams)
        slope, precision = _slope(anchors, delays.late[anchors], np.searchsorted(seams, anchors))
        excess[seams] = 0
        order = np.argsort(gaps)
        return Clock(
            step=step * (1 + slope) if slope > -0.9 else step,
            precision=min(precision, 0.005),
            gaps=gaps[order] + 1,
            lost=np.append(lost, np.zeros_like(restarts))[order],
            is_uneven=False,
            is_steady=all(
                abs(part.sum()) <= len(part) / 10 + 4 * delays.wait + delays.scatter
                for part in np.array_split(excess, 4)
            ),
        )


@dataclass(frozen=True, kw_only=True)
class _Delays:
    """How the stamps stray from a straight line, in samples."""

    excess: Floats  # of each step
    late: Floats  # of each stamp
    ends: Indices  # the rows before long steps
    in_bursts: bool
    wait: float  # the ordinary step, or that between bursts
    scatter: float  # which jitter seldom passes

    @classmethod
    def of(cls, excess: Floats) -> Self:
        late, ends = np.append(0, excess.cumsum()), np.flatnonzero(excess > _LONG - 1)
        in_bursts = len(ends) > 1 and bool(np.median(_some(excess)) < -0.4)
        jitter = abs(np.diff(late[ends]) if in_bursts else _some(excess))
        return cls(
            excess=excess,
            late=late,
            ends=ends,
            in_bursts=in_bursts,
            wait=1 + float(np.median(excess[ends])) if in_bursts else 1,
            scatter=max(0.5, 4.5 * float(np.quantile(jitter, 0.5, method="lower"))),
        )

    def losses(self) -> tuple[Indices, Indices]:
        """The rows after which the stamps never catch up, and by how much."""
        rows = self.ends[self.excess[self.ends] + 1 > _LONG * self.wait]
        reach = np.clip(4 * self.wait + 2 * self.excess[rows], *_CATCHING_UP).astype(int)
        bounds = np.c_[rows + 1, np.minimum(rows + 1 + reach, len(self.late))].ravel()
        after = np.minimum.reduceat(np.append(self.late, np.inf), bounds)[::2]
        before = self.late[rows]
        if self.in_bursts:  # the file may end before its last burst has caught up
            before += (rows == self.ends[-1]) * np.quantile(
                self.excess[self.ends], 0.9, method="lower"
            )
        else:  # one early stamp is no reason
            before = np.maximum(before, self.late[np.maximum(rows - 1, 0)])
        is_loss = after - before > self.scatter
        lost = np.rint(np.minimum(after - self.late[rows], MOST_LOST)).astype(np.int64)
        return rows[is_loss], lost[is_loss]

    def anchors(self, seams: Indices) -> Indices:
        """The rows that follow the line best. In a burst it is the last, which has waited least."""
        if self.in_bursts:
            return np.setdiff1d(self.ends, seams)
        rows = _some(np.arange(len(self.late)))
        return rows[self.excess[np.minimum(rows, len(self.excess) - 1)] >= -self.scatter]


def _some(values: NDArray[_Number]) -> NDArray[_Number]:
    """Enough for a statistic, from all over the run. The stride shares no period with packets."""
    return values[:: 1 if len(values) < _MANY_ROWS else 23]


def _slope(x: Indices, y: Floats, stretches: Indices) -> tuple[float, float]:
    """The one slope that fits all stretches best, and how much of it their scatter could hide."""
    sizes = np.maximum(np.bincount(stretches), 1)
    dx, dy = (v - (np.bincount(stretches, v) / sizes)[stretches] for v in (x, y))
    if not (spread := np.sum(dx * dx)):
        return 0.0, np.inf
    slope = np.sum(dx * dy) / spread
    return float(slope), 2.5 * float(np.sqrt(np.sum((dy - slope * dx) ** 2) / spread))
