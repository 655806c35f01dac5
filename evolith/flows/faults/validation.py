"""Whether a retrained configuration may replace the one that a chip holds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evolith.data.objective import Measure
from evolith.data.split import validation_splits
from evolith.errors import InputError
from evolith.flows.faults.subject import Examples
from evolith.flows.measure import measure_for
from evolith.model.design import Design
from evolith.model.port import Integers


@dataclass(frozen=True, kw_only=True)
class Validation:
    """Its methods take a chip's real decisions on all the examples that it was made of.

    The old configuration may have been trained on the validation rows, and a new one never is.
    So any bias is towards keeping the old.
    """

    learned: Examples  # all that the retraining may see
    rows: Integers
    y: Integers  # of those rows
    sound: Integers  # the decisions of a chip without faults
    measure: Measure

    @classmethod
    def of(cls, design: Design, examples: Examples, seed: int) -> Self:
        data = examples.data
        # Where a class has only one subject, that subject's examples are divided instead.
        splits = validation_splits(data, 1, seed) or validation_splits(
            replace(data, groups=None), 1, seed
        )
        if not splits:
            raise InputError(
                f"{data.source}: a class has too few examples both to retrain on and to validate "
                "`adaptive`; add more, or pass --trainers paper"
            )
        ((learned, rows, _),) = splits
        return cls(
            learned=examples.subset(learned),
            rows=rows,
            y=examples.y[rows],
            sound=design.classify(examples.codes),
            measure=measure_for(design, examples.y[rows]),
        )

    def shows_faults(self, decided: Integers) -> bool:
        """If not, there is nothing to mend, and a new configuration could win by mere luck."""
        return not np.array_equal(decided, self.sound)

    def prefers(self, new: Integers, old: Integers) -> bool:
        ours, theirs = (self.measure.score(self.y, each[self.rows]) for each in (new, old))
        return ours > theirs and not np.isclose(ours, theirs, rtol=1e-12)
