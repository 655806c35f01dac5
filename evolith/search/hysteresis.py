"""Choosing the hysteresis of a streaming detector, on validation."""

from typing import NamedTuple

import numpy as np

from evolith.data.decisions import CodedRuns
from evolith.data.events import EventMetrics, Mask, measure_events
from evolith.data.metrics import auc
from evolith.data.objective import Measure
from evolith.data.runs import Runs
from evolith.evo.hysteresis import held_margins
from evolith.families.examples import Examples
from evolith.flows.threshold import AskedShare, counted
from evolith.model.design import Design
from evolith.model.operating_point import HysteresisTrial
from evolith.model.port import Integers

_WIDTHS = range(-5, -1)  # powers of two, up to half the spread: more costs new subjects accuracy
_EIGHTHS = range(4, 9)  # of the width that lie on the far side of the plain level from the alarm
_MOST_LOST_ACCURACY, _MOST_LOST_AUC = 0.003, 0.001
_MOST_DELAY = 0.1  # of a window, by which events may be found later on average
_MOST_OVERSHOOT = 0.01  # of a goal, beyond that of the plain threshold
_LEAST_GAIN, _FEWEST_SAVED = 0.1, 2  # of the false alarms, to be worth its gates


class AlarmSetting(NamedTuple):
    level: int
    width: int
    decided: Integers  # the class of each validation example


def chosen(
    design: Design,
    examples: Examples,
    plain: AlarmSetting,
    validation: Integers,
    goal: AskedShare | None,
    shift: int,
) -> tuple[AlarmSetting, HysteresisTrial | None]:
    """The setting with the fewest false alarms that is as good as `plain` in every other way.

    `validation` has the margin of each example, and levels are multiples of 2^`shift`. No trial
    is made if the set has no events.
    """
    y, positive = examples.y, examples.positive
    before = _events(examples, plain.decided)
    if not before or not before.events:
        return plain, None
    coded = CodedRuns.of(design.scaling, examples.data)
    margins = [design.classifier.margins(design.features(codes)) for codes in coded.codes]
    own, validated = _Trace(coded.runs, margins), _Trace.through(coded.runs, margins, validation)
    own_events = _detected(examples, own.held(0, 0)[0] > plain.level)  # by the design itself
    least_auc = auc(y == 1, validation) - _MOST_LOST_AUC

    best, after = plain, None
    fewest = before.false_alarms - max(_LEAST_GAIN * before.false_alarms, _FEWEST_SAVED) + 1e-9
    eighths = [8 - n if positive else n for n in _EIGHTHS]
    spread = int(validation.std()).bit_length()
    for width in sorted({1 << max(spread + power, 0) for power in _WIDTHS}):
        held, previous = validated.held(width, 1 - positive)
        levels = (
            [goal.level(held, y, positive, shift)]
            if goal
            else sorted({plain.level + (n * width // 8 >> shift << shift) for n in eighths})
        )
        for level in levels:
            decided = (held > level).astype(np.int64)
            if (
                _is_as_accurate(examples, decided, plain.decided, goal)
                and (found := _events(examples, decided))
                and found.false_alarms < fewest
                and _is_as_alert(examples, found, before)
                and auc(y == 1, validation + width * (previous > level)) >= least_auc
                and _detected(examples, own.held(width, 1 - positive)[0] > level) >= own_events
            ):
                best, after, fewest = AlarmSetting(level, width, decided), found, found.false_alarms
    trial = HysteresisTrial(
        plain_level=plain.level, before=counted(before), after=counted(after) if after else None
    )
    return best, trial


class _Trace(NamedTuple):
    """A margin for every sample of each run."""

    runs: Runs
    margins: list[Integers]

    @classmethod
    def through(cls, runs: Runs, margins: list[Integers], validation: Integers) -> "_Trace":
        """The circuit decides at every sample, but validation has margins only where windows end.
        So these are the circuit's own `margins`, moved to pass through those."""
        order, moved = np.lexsort((runs.last, runs.run)), []
        windows = np.split(order, np.bincount(runs.run).cumsum()[:-1])
        for own, rows in zip(margins, windows, strict=True):
            ends = runs.last[rows]
            moves = np.interp(np.arange(len(own)), ends, validation[rows] - own[ends])
            moved.append(own + np.rint(moves).astype(np.int64))
        return cls(runs, moved)

    def held(self, width: int, start: int) -> tuple[Integers, Integers]:
        """As hysteresis holds them: where each window ends, and a sample earlier."""
        held = np.concatenate([held_margins(own, width, start) for own in self.margins])
        firsts, last = np.cumsum([0, *map(len, self.margins)])[self.runs.run], self.runs.last
        return held[firsts + last], held[firsts + np.maximum(last - 1, 0)]


def _events(examples: Examples, decided: Integers) -> EventMetrics | None:
    label = examples.data.required_labels()[np.argmax(examples.y == examples.positive)]
    return measure_events(examples.data, decided == examples.positive, str(label))


def _detected(examples: Examples, decided: Mask) -> int:
    found = _events(examples, decided.astype(np.int64))
    return found.detected if found else 0


def _is_as_accurate(
    examples: Examples, decided: Integers, plain: Integers, goal: AskedShare | None
) -> bool:
    """Balanced too, or silence would pass where events are rare."""
    y = examples.y
    if goal:
        label = goal.label(examples.positive)
        new, old = (np.mean(each[y == label] == label) for each in (decided, plain))
        if new > old + _MOST_OVERSHOOT:
            return False
    return all(
        measure.score(y, decided) >= measure.score(y, plain) - _MOST_LOST_ACCURACY
        for measure in (examples.measure, Measure.of(y, 2, "balanced"))
    )


def _is_as_alert(examples: Examples, after: EventMetrics, before: EventMetrics) -> bool:
    """It finds as many events, and hardly later."""
    delay_s = (after.latency_s or 0) - (before.latency_s or 0)
    window_s = examples.data.samples / (examples.data.rate_hz or 1)
    return after.detected >= before.detected > 0 and delay_s <= _MOST_DELAY * window_s
