"""The usual alternative: triple modular redundancy (TMR), with a protected majority."""

from dataclasses import replace

import numpy as np

from evolith.families.examples import Inputs
from evolith.families.retraining import examples_for
from evolith.families.training import boost, fur
from evolith.faults.examples import CodedExamples
from evolith.model.design import Design
from evolith.model.netlist.faults import Flags, draw_faults
from evolith.model.port import Integers
from evolith.model.stages.boost import Boost
from evolith.model.stages.fur import Fur
from evolith.sim.harness import SimulatedDevice

COPIES = 3


def can_shrink(design: Design) -> bool:
    """A fixed array's area does not follow from its shape, and nor does that of other stages."""
    is_array = len(design.stages) == 1 and isinstance(design.classifier, Boost | Fur)
    return is_array and design.form == "programmable"


def third_of(design: Design, examples: CodedExamples, seed: int, jobs: int) -> Design:
    """An array trained afresh with a third of the trees or rows, so that three copies take about
    the design's area."""
    stage = design.classifier
    assert isinstance(stage, Boost | Fur)
    taught = replace(examples_for(design, examples.data), features=Inputs(design.scaling))
    if isinstance(stage, Boost):
        options = boost.Options(
            trees=_third(len(stage.trees)),
            nodes=stage.nodes,
            weight_bits=stage.weight_bits,
            seed=seed,
            jobs=jobs,
        )
        return design.replace(stages=boost.train(taught, options).stages)
    shape = fur.Options(rows=_third(stage.rows), units=stage.units, seed=seed, jobs=jobs)
    return design.replace(stages=fur.train(taught, shape).stages)


def majority(
    device: SimulatedDevice, exposed: Flags, rate: float, codes: Integers, rng: np.random.Generator
) -> Integers:
    """Each copy has faults of its own. If all three differ, the first decides."""
    classes = []
    for copy in rng.spawn(COPIES):
        device.inject(draw_faults(exposed, rate, copy))
        classes.append(device.run(codes).classes)
    first, second, third = classes
    return np.where(second == third, second, first)


def _third(count: int) -> int:
    return max(1, round(count / COPIES))
