"""What a design makes of each example of a set, whether it takes windows or a bare stream."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.runs import Runs, runs_of
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.scaling import Scaling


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
        order = np.argsort(self.runs.run, kind="stable")
        lasts = np.split(self.runs.last[order], np.bincount(self.runs.run).cumsum()[:-1])
        rows = np.concatenate(
            [work(codes)[at] for codes, at in zip(self.codes, lasts, strict=True)]
        )
        return rows[order.argsort()]


def scores_on(design: Design, data: Dataset) -> Integers:
    """Examples × classes."""
    if design.has_state:
        return CodedRuns.of(design.scaling, data).read(design.scores)
    return np.concatenate([design.scores(design.scaling.codes(x)) for x in data.batches()])
