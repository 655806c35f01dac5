"""What a campaign finds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.metrics import mutual_info_score

from evolith.flows.faults.subject import Conditions
from evolith.model.design import Design
from evolith.model.port import Integers


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One chip after one trainer. `design` holds its configuration, if it was retrained."""

    accuracy: float
    balanced_accuracy: float
    information_bits: float  # the mutual information of the output and the true class
    rounds: int | None = None  # that the paper's boosting took to converge
    design: Design | None = field(default=None, repr=False)

    @classmethod
    def of(cls, classes: Integers, y: Integers) -> Self:
        return cls(
            accuracy=float(np.mean(classes == y)),
            balanced_accuracy=float(np.mean([np.mean(classes[y == c] == c) for c in np.unique(y)])),
            information_bits=float(mutual_info_score(y, classes) / np.log(2)),
        )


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

    def redundant(self, name: str = "accuracy") -> list[float]:
        return [getattr(chip.redundant, name) for chip in self.instances if chip.redundant]


@dataclass(frozen=True, kw_only=True)
class Redundancy:
    copy: str  # what each of the three is
    area_ratio: float  # to the design, in NAND equivalents


@dataclass(frozen=True, kw_only=True)
class ArrayFigures:
    """The paper's Fig. 6, for a boosted tree array. NAND equivalents leave out flip-flops."""

    rounds_to_converge: list[float]  # the median at each rate
    nand_per_tree: float
    nand_total: float
    may_be_faulty: float  # the exposed share of `nand_total`
    trainer_memory_bytes: int  # the examples that the paper's trainer holds


@dataclass(frozen=True, kw_only=True)
class Campaign:
    conditions: Conditions
    basis: str  # what was scored
    estimated_labels: bool
    low_memory: bool
    c_trainer: bool
    retrained_off_chip: bool  # a protected classifier, behind faulty features
    fault_free: Outcome
    class_entropy_bits: float
    rates: Sequence[RateResult]
    redundancy: Redundancy | None
    array: ArrayFigures | None

    def as_dict(self) -> dict[str, Any]:
        """For JSON. The faults and the adapted designs are left out."""
        measures = ("accuracy", "balanced_accuracy", "information_bits")
        rates = [
            {
                "rate": result.rate,
                **result.figures(),
                "stuck_nets": [len(instance.faults) for instance in result.instances],
                **{name: result.figures(name) for name in measures[1:]},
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
            "fault_free": {name: getattr(self.fault_free, name) for name in measures},
            "class_entropy_bits": self.class_entropy_bits,
            "rates": rates,
            "redundancy": self.redundancy and asdict(self.redundancy) | {"rates": tripled},
            "array": self.array and asdict(self.array),
        }
