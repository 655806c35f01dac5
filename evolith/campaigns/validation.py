"""Whether a retrained configuration may replace the one that a chip holds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evolith.data.objective import Measure
from evolith.data.split import validation_splits
from evolith.errors import InputError
from evolith.flows.coded_examples import CodedExamples
from evolith.flows.measure import measure_for
from evolith.model.design import Design
from evolith.model.port import Integers

_BLUR, _BLURRED_EXAMPLES = 0.3, 2000  # in standard deviations
_DIGITS = 12  # so that the order of a sum breaks no tie

Decide = Callable[[CodedExamples], Integers]  # a chip's real classes for them


@dataclass(frozen=True, kw_only=True)
class Validation:
    """The old configuration may have been trained on the examples that are `checked`, and the
    trial that it is compared with never is. So any bias is towards keeping the old."""

    learned: CodedExamples  # all that the trial may see
    checked: CodedExamples
    blurred: CodedExamples | None  # copies of them; a window in a run cannot be blurred alone
    measure: Measure

    @classmethod
    def of(cls, design: Design, examples: CodedExamples, seed: int) -> Self:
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
        checked = examples.subset(rows)
        return cls(
            learned=examples.subset(learned),
            checked=checked,
            blurred=None if examples.runs else _blurred(design, checked, examples, seed),
            measure=measure_for(design, checked.y),
        )

    def merit(self, decide: Decide) -> list[float]:
        """Higher is better. A damaged chip often still gets right the few examples that it was
        trained on, and then ties with a mended one; blurred copies of them tell the two apart."""
        return [
            round(self.measure.score(examples.y, decide(examples)), _DIGITS)
            for examples in (self.checked, self.blurred)
            if examples is not None
        ]


def _blurred(
    design: Design, checked: CodedExamples, among: CodedExamples, seed: int
) -> CodedExamples:
    copies = max(1, _BLURRED_EXAMPLES * among.data.x.shape[1] // checked.codes.size)
    spread, shape = _BLUR * among.codes.std(axis=0), (copies, *checked.codes.shape)
    noise = np.rint(np.random.default_rng(seed).normal(0, spread, shape)).astype(np.int64)
    codes = np.concatenate(checked.codes + noise).clip(*design.takes.extremes())
    return checked._replace(codes=codes, y=np.tile(checked.y, copies))
