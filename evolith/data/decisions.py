"""What a design makes of each example of a set, whether it takes windows or a bare stream."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.runs import Runs, runs_of
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.running import outputs_at
from evolith.model.scaling import Scaling
from evolith.model.stage import Stage


class CodedRuns(NamedTuple):
    """A set as a streaming circuit is given it."""

    runs: Runs
    codes: list[Integers]  # for each run, samples × channels

    @classmethod
    def of(cls, scaling: Scaling, data: Dataset) -> Self:
        runs = runs_of(data)
        return cls(runs, [scaling.codes(samples) for samples in runs.samples])

    def read(self, work: Callable[[Integers], Integers]) -> Integers:
        """`work` gives a row for each sample of a run. These are the rows at the windows' ends."""
        return self._gathered(lambda codes, at: work(codes)[at])

    def through(self, stages: Sequence[Stage]) -> Integers:
        """What the last of `stages` gives at the windows' ends."""
        return self._gathered(partial(outputs_at, stages))

    def scores(self, design: Design) -> Integers:
        if design.classifier.kept():
            return self.read(design.scores)
        return design.classifier.scores(self.through(design.stages[:-1]))

    def _gathered(self, rows_at: Callable[[Integers, Integers], Integers]) -> Integers:
        order = np.argsort(self.runs.run, kind="stable")
        lasts = np.split(self.runs.last[order], np.bincount(self.runs.run).cumsum()[:-1])
        return np.concatenate(list(map(rows_at, self.codes, lasts)))[order.argsort()]


def scores_on(design: Design, data: Dataset) -> Integers:
    """Examples × classes."""
    if design.has_state:
        return CodedRuns.of(design.scaling, data).scores(design)
    return np.concatenate([design.scores(design.scaling.codes(x)) for x in data.batches()])
