"""A task's runs as a circuit sees them after decimation, and any formula's values on them."""

from typing import NamedTuple

import numpy as np

from evolith.evo.stream import kernel
from evolith.evo.stream.formulas import Formula
from evolith.evo.stream.kernel import Array
from evolith.evo.stream.signals import TickSignals
from evolith.evo.stream.task import StreamTask
from evolith.model.port import Integers

_MEMORY = 6  # time constants, beyond which the past counts for nothing


class TickTiming(NamedTuple):
    """A tick is every `decimation`th sample, and integrators forget in 2^`leak` ticks."""

    decimation: int
    leak: int

    @property
    def samples(self) -> int:
        return self.decimation << self.leak


class Ticks(TickSignals):
    """The stretches of the runs that the examples depend on, end to end."""

    def __init__(self, task: StreamTask, timing: TickTiming) -> None:
        self.timing = timing
        decimation, reach = timing.decimation, _MEMORY << timing.leak
        order = np.lexsort((task.end_of, task.run_of))
        runs, ends = task.run_of[order], (task.end_of[order] + 1) // decimation
        self._fresh = np.r_[True, (np.diff(runs) != 0) | (np.diff(ends) > 2 * reach)]
        firsts = np.where(self._fresh, np.maximum(ends - reach, 0), np.roll(ends, 1))
        self._ends = np.cumsum(ends - firsts)
        self._firsts = self._ends - (ends - firsts)
        starts = np.r_[self._firsts[self._fresh], self._ends[-1]]
        self._places = np.argsort(order)
        lasts = ends[np.roll(self._fresh, -1)]
        stretches = [
            task.runs[run][decimation - 1 :: decimation][first:last]
            for run, first, last in zip(runs[self._fresh], firsts[self._fresh], lasts, strict=True)
        ]
        # A spare tick, which nothing reads, serves examples that all end before the first.
        stretches.append(task.runs[runs[0]][:1])
        kind = np.int32 if task.word.bits < 31 else np.int64
        channels = np.concatenate([s.T for s in stretches], axis=1, dtype=kind, casting="unsafe")
        starts[-1] += 1
        super().__init__(channels, starts)
        kept = 1 - 0.5**timing.leak
        self._fading = ((1 - kept) * kept ** np.arange(2 * reach)[::-1]).astype(np.float32)
        self._carried = (~self._fresh * kept ** (ends - firsts)).astype(np.float32)
        self._unfilled = 1 - self._averaged(np.ones(self.starts[-1], np.int16))

    def feature(self, term: Formula) -> Array:
        """For each example, the term's leaky average. After reset that is its typical value."""
        values = self.values(term, keep=False)
        feature: Array = self._averaged(values) + self._unfilled * np.float32(self.typical(values))
        return feature

    def integrated(self, total: Array, leak: int, start: int) -> Integers:
        """For each example, exactly what an integrator holds."""
        held = kernel.integrated(total, self._firsts, self._ends, self._fresh, leak, start)
        return held[self._places]

    def _averaged(self, values: Array) -> Array:
        held = kernel.averaged(values, self._firsts, self._ends, self._carried, self._fading)
        return held[self._places]
