"""Data-driven hardware resilience: a protected classifier learns a chip's faulty features.

Such a classifier computes exactly what its model does, so the model stands in for it.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from evolith.families.retraining import can_retrain, examples_for, retrained
from evolith.faults.examples import CodedExamples
from evolith.faults.trainers import Trainer, can_adapt
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.design import Design
from evolith.model.device import NO_ANSWER, Device, Outputs
from evolith.model.port import Integers
from evolith.model.stage import Classifier

REGION = "classifier"


def needs_protection(design: Design) -> bool:
    """Whether the classifier can learn around faulty features, but not around its own faults."""
    return len(design.stages) > 1 and not can_adapt(design) and can_retrain(design.classifier)


def is_protected(subject: CircuitUnderTest) -> bool:
    """The user can still expose a part of the classifier, or list a fault in it by name."""
    return not subject.exposed[subject.netlist.within([REGION])].any()


def trainers_for(design: Design, examples: CodedExamples) -> dict[str, Trainer]:
    return {
        "paper": partial(_retrain, design, examples, False),
        "adaptive": partial(_retrain, design, examples, True),
    }


def _retrain(
    design: Design, examples: CodedExamples, tuned: bool, device: Device, seed: int
) -> Classifier:
    taught = replace(examples_for(design, examples.data), y=examples.y)
    features = device.run(examples.codes).tap("features")
    return retrained(design.classifier, features, taught, seed, tuned=tuned)


def decisions(classifier: Classifier, outputs: Outputs) -> Integers:
    """No training mends a broken handshake: a chip that gave no answer still gives none."""
    decided = classifier.run(outputs.tap("features"))[:, 0]
    return np.where(outputs.classes == NO_ANSWER, NO_ANSWER, decided)
