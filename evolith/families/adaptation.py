"""The ways in which a design can learn around its faults. None is told where they are."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from evolith.evo.boost.low_memory import Budget
from evolith.families import family_of
from evolith.families.retraining import can_retrain, examples_for, retrained
from evolith.flows.coded_examples import CodedExamples
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.design import Design
from evolith.model.device import NO_ANSWER, Device, DeviceOutputs
from evolith.model.port import Integers
from evolith.model.stage import Classifier
from evolith.sim.harness import SimulatedDevice

# From a device, as `CodedExamples.through` gives it, and a seed to the classifier to load into it.
Trainer: TypeAlias = Callable[[Device, int], Classifier]


class TrainerSettings(NamedTuple):
    budget: Budget | None = None  # makes `paper` the low-memory trainer
    in_c: bool = False  # and runs that as C
    seed: int = 0
    jobs: int = 1


@dataclass(frozen=True, kw_only=True)
class ArrayFigures:
    """The boosting paper's Fig. 6. NAND equivalents leave out flip-flops."""

    rounds_to_converge: list[float]  # the median at each rate
    nand_per_tree: float
    flip_flops_per_tree: int
    nand_total: float
    may_be_faulty: float  # the exposed share of `nand_total`
    trainer_memory_bytes: int  # the examples that the paper's trainer holds


@dataclass(frozen=True)
class Adaptation(ABC):
    """How one design retrains through a device. By default its own registers take the result."""

    design: Design
    is_on_chip: ClassVar[bool] = True
    has_low_memory_trainer: ClassVar[bool] = False

    @abstractmethod
    def trainers(self, examples: CodedExamples, settings: TrainerSettings) -> dict[str, Trainer]:
        """`paper` and `adaptive`."""

    def decisions(
        self, device: SimulatedDevice, retrained: Design, examples: CodedExamples
    ) -> Integers:
        """The device is left holding the new configuration."""
        device.program([register.value for register in retrained.registers()])
        return examples.classes_on(device)

    def rounds(self, device: Device, retrained: Design, examples: CodedExamples) -> int | None:
        """How many the paper's trainer took to converge. The device holds its result."""
        return None

    def figures(
        self, circuit: CircuitUnderTest, rounds: list[float], budget: Budget | None, examples: int
    ) -> ArrayFigures | None:
        return None


class FeatureAdaptation(Adaptation):
    """Data-driven hardware resilience: a protected classifier learns a chip's faulty features.

    Such a classifier computes exactly what its model does, so the model stands in for it.
    """

    is_on_chip = False

    def trainers(self, examples: CodedExamples, settings: TrainerSettings) -> dict[str, Trainer]:
        return {
            "paper": partial(self._retrain, examples, False),
            "adaptive": partial(self._retrain, examples, True),
        }

    def decisions(
        self, device: SimulatedDevice, retrained: Design, examples: CodedExamples
    ) -> Integers:
        """No training mends a broken handshake: a chip that gave no answer still gives none."""

        def decided(outputs: DeviceOutputs) -> Integers:
            classes = retrained.classifier.run(outputs.tap("features"))[:, 0]
            return np.where(outputs.classes == NO_ANSWER, NO_ANSWER, classes)

        if retrained.classifier.kept():  # it needs the samples between the windows' ends too
            return examples.rows_of(lambda run: decided(device.run(run)))
        return decided(examples.through(device).run(examples.codes))

    def _retrain(
        self, examples: CodedExamples, tuned: bool, device: Device, seed: int
    ) -> Classifier:
        taught = replace(examples_for(self.design, examples.data), y=examples.y)
        features = device.run(examples.codes).tap("features")
        return retrained(self.design.classifier, features, taught, seed, tuned=tuned)


def adaptation_of(design: Design) -> Adaptation | None:
    """Its family's own, if it has one; or else, behind features, a protected classifier's."""
    family = family_of(design.classifier.kind)
    if family and design.form == "programmable" and (own := family.adaptation(design)):
        return own
    can_learn = len(design.stages) > 1 and can_retrain(design.classifier)
    return FeatureAdaptation(design) if can_learn else None
