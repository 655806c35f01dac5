"""Refilling a network's look-up tables, through a faulty chip."""

from functools import partial
from typing import cast

import numpy as np

from evolith.evo.chip import Chip
from evolith.evo.jitter import jittered
from evolith.evo.lut.repair import repaired
from evolith.families.adaptation import Adaptation, Trainer, TrainerSettings
from evolith.flows.coded_examples import CodedExamples
from evolith.flows.measure import measure_for
from evolith.model.design import Design
from evolith.model.device import Device
from evolith.model.port import Integers
from evolith.model.stage import Classifier
from evolith.model.stages.lut import LutNetwork

_EXAMPLES = 4096  # in a sweep
_NOISE = 0.3  # in standard deviations of each column


class LutAdaptation(Adaptation):
    def trainers(self, examples: CodedExamples, settings: TrainerSettings) -> dict[str, Trainer]:
        """No paper retrains such a network, so there is only ours."""
        return {"adaptive": partial(_refill, self.design, examples)}


def _refill(design: Design, examples: CodedExamples, device: Device, seed: int) -> Classifier:
    chip, rng = Chip(device, design), np.random.default_rng(seed)

    def draw() -> tuple[Integers, Integers]:
        rows = rng.permutation(len(examples.y))[:_EXAMPLES]
        if chip.has_features:  # noise on its inputs would say nothing of that on the features
            return examples.codes[rows], examples.y[rows]
        codes, copies = jittered(examples.codes[rows], design.scaling.word, _NOISE, _EXAMPLES, rng)
        return codes, np.tile(examples.y[rows], copies)

    weights = np.array(measure_for(design, examples.y).weights)
    return repaired(chip, cast(LutNetwork, design.classifier), draw, weights)
