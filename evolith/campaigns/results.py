"""What a campaign finds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from evolith.data.metrics import entropy_bits
from evolith.data.objective import Measure
from evolith.families.adaptation import ArrayFigures
from evolith.flows.under_test import FaultConditions
from evolith.model.design import Design
from evolith.model.device import NO_ANSWER
from evolith.model.port import Integers


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One chip after one trainer. `design` holds its configuration, if it had a trainer."""

    figure: float  # by the measure that the fit optimised
    accuracy: float
    balanced_accuracy: float
    information_bits: float  # the mutual information of the output and the true class
    rounds: int | None = None  # that the paper's boosting took to converge
    kept: bool = False  # the old configuration, since no new one proved better
    design: Design | None = field(default=None, repr=False)

    @classmethod
    def of(cls, classes: Integers, y: Integers, measure: Measure) -> Self:
        shared_bits = entropy_bits(y) + entropy_bits(classes) - entropy_bits(y, classes)
        return cls(
            figure=measure.score(y, classes),
            accuracy=float(np.mean(classes == y)),
            balanced_accuracy=float(np.mean([np.mean(classes[y == c] == c) for c in np.unique(y)])),
            information_bits=max(shared_bits, 0.0),
        )

    @classmethod
    def trivial(cls, y: Integers, measure: Measure) -> Self:
        """By each measure, the best that a chip reaches by always giving one class."""
        if len(measure.weights) == 1:  # a bare detector, which then finds nothing
            return cls.of(np.full_like(y, NO_ANSWER), y, measure)
        commonest = cls.of(np.full_like(y, np.bincount(y).argmax()), y, measure)
        return replace(commonest, figure=measure.trivial(y))


@dataclass(frozen=True)
class Instance:
    faults: dict[str, int] = field(repr=False)  # the level of each stuck net
    outcomes: dict[str, Outcome]  # by trainer
    redundant: Outcome | None


@dataclass(frozen=True)
class RateResult:
    rate: float
    instances: list[Instance]

    def figures(self, name: str = "accuracy") -> dict[str, list[float]]:
        """A field of `Outcome`: for each trainer, its value for each instance."""
        return {
            trainer: [getattr(instance.outcomes[trainer], name) for instance in self.instances]
            for trainer in self.instances[0].outcomes
        }

    def kept(self) -> list[bool]:
        """For each instance, whether `adaptive` left its configuration as it was."""
        return [bool(kept) for kept in self.figures("kept").get("adaptive", ())]

    def redundant(self, name: str = "accuracy") -> list[float]:
        return [getattr(chip.redundant, name) for chip in self.instances if chip.redundant]


@dataclass(frozen=True, kw_only=True)
class Redundancy:
    copy: str  # what each of the three is
    area_ratio: float  # to the design, in NAND equivalents
    flip_flops: int  # of all three


@dataclass(frozen=True, kw_only=True)
class Campaign:
    conditions: FaultConditions
    basis: str  # what was scored
    estimated_labels: bool
    low_memory: bool
    c_trainer: bool
    retrained_off_chip: bool  # a protected classifier, behind faulty features
    has_no_trainer: bool  # a streaming design, whose classifier no family can train again
    measure: str  # the name of what each `figure` is
    fault_free: Outcome
    always_one_class: Outcome
    class_entropy_bits: float
    rates: Sequence[RateResult]
    redundancy: Redundancy | None
    array: ArrayFigures | None

    def as_dict(self) -> dict[str, Any]:
        """For JSON. The faults and the adapted designs are left out."""
        measures = ("accuracy", "figure", "balanced_accuracy", "information_bits")
        rates = [
            {
                "rate": result.rate,
                **result.figures(),
                "stuck_nets": [len(instance.faults) for instance in result.instances],
                **{name: result.figures(name) for name in measures[1:]},
                "kept": result.kept(),
            }
            for result in self.rates
        ]
        tripled = [
            {"rate": result.rate, **{name: result.redundant(name) for name in measures}}
            for result in self.rates
        ]
        return {
            **asdict(self.conditions),
            "basis": self.basis,
            "estimated_labels": self.estimated_labels,
            "low_memory": self.low_memory,
            "c_trainer": self.c_trainer,
            "retrained_off_chip": self.retrained_off_chip,
            "measure": self.measure,
            "trivial": self.always_one_class.figure,
            "fault_free": {name: getattr(self.fault_free, name) for name in measures},
            "class_entropy_bits": self.class_entropy_bits,
            "rates": rates,
            "redundancy": self.redundancy and asdict(self.redundancy) | {"rates": tripled},
            "array": self.array and asdict(self.array),
        }
