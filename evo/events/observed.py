"""The events that a detector really finds, with their classes and any formula's values at them."""

import numpy as np

from evolith.data.matching import UNMATCHED
from evolith.evo.events import kernel
from evolith.evo.events.course import Course, excerpts
from evolith.evo.events.detection import FoundDetector
from evolith.evo.events.task import UNLABELLED, EventTask
from evolith.evo.stream import kernel as stream_kernel
from evolith.evo.stream.formulas import Formula
from evolith.evo.stream.kernel import Array
from evolith.evo.stream.recent import Recent
from evolith.evo.stream.signals import TickSignals
from evolith.model.port import Integers

FALSE = -2  # as a class: a trigger at which nothing happened
_MOST_INTERVALS, _MOST_TICKS, _EXCERPT = 80_000, 8 * 10**6, 2000
_CACHED_BYTES = 160 * 2**20


class ObservedEvents(TickSignals):
    """Here a tick is a trigger. `truth` is its class, `FALSE` or `UNLABELLED`; in `y`, a false one
    has the `usual` class, so that it raises no alarm."""

    def __init__(self, task: EventTask, found: FoundDetector) -> None:
        self.task, self.detector = task, (detector := found.detector)
        samples = min(_MOST_INTERVALS * task.interval, _MOST_TICKS * detector.decimation)
        passages = excerpts(task, samples, _EXCERPT * task.interval)
        self.course = course = Course(task, passages, detector.decimation)
        self._ticks = ticks = detector.triggers(course)
        partners = course.matched(ticks, found.lag).partners
        self.truth = np.full(len(ticks), FALSE)
        self.truth[partners[partners != UNMATCHED]] = course.y[partners != UNMATCHED]
        self.missed = course.y[(partners == UNMATCHED) & (course.y != UNLABELLED)]
        self.usual = int(np.bincount(course.y[course.y != UNLABELLED], minlength=1).argmax())
        self.y = np.where(self.truth == FALSE, self.usual, self.truth)
        starts = np.searchsorted(ticks, course.starts)
        self.subjects = np.repeat([each.subject for each in passages], np.diff(starts))
        self._windows = Recent[Array](
            _CACHED_BYTES // (2 * len(ticks) * (detector.refractory + 1) + 1) + 1
        )
        super().__init__(np.empty((0, len(ticks))), starts)

    def sums(self, source: Formula, first: int, stop: int, fine: int) -> Array:
        """Whole, before they are rounded or wrap around."""
        window = self._windows.get(source, lambda: self._window(source))
        sums: Array = kernel.summed(window[first:stop], fine - source.step)
        return sums

    def deviations(self, values: Array, learns: Formula | None, start: int, bits: int) -> Array:
        gate = self.values(learns) if learns else np.ones(len(values), np.int16)
        result: Array = kernel.deviations(values.astype(np.int32), gate, self.starts, start, bits)
        return result

    def _window(self, source: Formula) -> Array:
        """Ticks from the trigger × events."""
        after = np.arange(self.detector.refractory + 1)[:, None]
        return self.course.signals.values(source).take(self._ticks + after, mode="clip")

    def _intervals(self) -> Integers:
        """The timer leaves reset as if the refractory time had just passed."""
        firsts = np.repeat(self.course.starts[:-1], np.diff(self.starts))
        before = np.r_[-1, self._ticks[:-1]]
        before = np.where(before < firsts, firsts - self.detector.refractory - 1, before)
        intervals: Integers = self._ticks - before - 1
        return intervals

    def _computed(self, formula: Formula) -> Array:
        function, arguments, parameters, low, high, step = formula
        match function:
            case "stretch":
                sums = self.sums(arguments[0], *parameters) >> step - parameters[2]
                result = (sums - low & high - low) + low
            case "interval":
                result = np.minimum(self._intervals(), parameters[0]) >> step
            case "deviation":
                a, learns = arguments
                gate = None if learns == a else learns
                result = self.deviations(self.values(a), gate, parameters[0], formula.bits)
            case "previous":
                result = stream_kernel.delayed(self.values(arguments[0]), self.starts, 1)
            case "usual":
                result = stream_kernel.lowpassed(
                    self.values(arguments[0]), self.starts, *parameters
                )
            case _:
                return super()._computed(formula)
        return result.astype(np.int16)
