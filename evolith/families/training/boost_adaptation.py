"""Boosting a tree array again, through a faulty chip."""

from itertools import accumulate
from typing import cast

import numpy as np

from evolith.boards.c import host
from evolith.boards.c.trainer import TrainerSource
from evolith.data.split import validation_splits
from evolith.evo.boost import adaptive, search
from evolith.evo.boost.low_memory import Budget, adaboost_in_batches
from evolith.evo.boost.paper import adaboost
from evolith.evo.boost.slots import Slots
from evolith.evo.boost.task import BoostTask
from evolith.evo.chip import Chip
from evolith.families.adaptation import (
    Adaptation,
    ArrayFigures,
    Trainer,
    TrainerSettings,
)
from evolith.families.retraining import objective_of
from evolith.families.training.boost import split_count
from evolith.flows.coded_examples import CodedExamples
from evolith.flows.measure import measure_for
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.design import Design
from evolith.model.device import Device
from evolith.model.port import Integers
from evolith.model.stage import Classifier
from evolith.model.stages.boost import Boost, Tree

_CONVERGED_WITHIN = 0.005  # of the final figure on the training examples


class BoostAdaptation(Adaptation):
    has_low_memory_trainer = True

    @property
    def array(self) -> Boost:
        return cast(Boost, self.design.classifier)

    def trainers(self, examples: CodedExamples, settings: TrainerSettings) -> dict[str, Trainer]:
        budget, in_c, seed, jobs = settings
        ideal = self._task(examples.rows_of(self.design.features), examples, seed)
        splits = validation_splits(examples.data, split_count(ideal), seed)
        recipe = search.validate(ideal, splits, jobs).recipe

        def start(device: Device, seed: int) -> tuple[Chip, BoostTask]:
            chip = Chip(device, self.design)
            return chip, self._task(chip.inputs(examples.codes), examples, seed)

        def as_published(device: Device, seed: int) -> Classifier:
            if budget and in_c:
                source = TrainerSource(self.design, budget)
                return host.train(source, device, examples.codes, seed).design.classifier
            chip, task = start(device, seed)
            if budget:
                return adaboost_in_batches(chip, task, examples.codes, budget)
            return adaboost(task, Slots(chip, self.array, examples.codes).realise)

        def adaptively(device: Device, seed: int) -> Classifier:
            return adaptive.adapt(*start(device, seed), examples.codes, recipe)

        return {"paper": as_published, "adaptive": adaptively}

    def rounds(self, device: Device, retrained: Design, examples: CodedExamples) -> int:
        array, measure = cast(Boost, retrained.classifier), measure_for(retrained, examples.y)
        votes = device.run(examples.codes).tap("votes").T
        sums = accumulate(map(Tree.scores, array.trees, votes))
        biases = np.array([0, *array.biases])
        curve = [measure.score(examples.y, (each + biases).argmax(axis=1)) for each in sums]
        short = np.flatnonzero(np.array(curve) < curve[-1] - _CONVERGED_WITHIN)
        return int(short.max(initial=-1)) + 2

    def figures(
        self, circuit: CircuitUnderTest, rounds: list[float], budget: Budget | None, examples: int
    ) -> ArrayFigures:
        netlist, held = circuit.netlist, budget or Budget(examples, self.array.inputs)
        return ArrayFigures(
            rounds_to_converge=rounds,
            nand_per_tree=netlist.nand_equivalents(netlist.within(["tree0"])),
            flip_flops_per_tree=int(netlist.within(["tree0"])[netlist.flop_sites].sum()),
            nand_total=netlist.nand_equivalents(),
            may_be_faulty=netlist.nand_equivalents(circuit.exposed) / netlist.nand_equivalents(),
            trainer_memory_bytes=held.bytes_for(self.array),
        )

    def _task(self, x: Integers, examples: CodedExamples, seed: int) -> BoostTask:
        objective = objective_of(self.design)
        return BoostTask(array=self.array, x=x, y=examples.y, seed=seed, objective=objective)
