"""The usual alternative: triple modular redundancy (TMR), with a protected majority."""

from dataclasses import replace

import numpy as np

from evolith.families.examples import Inputs
from evolith.families.family import ClassifierFamily
from evolith.families.retraining import examples_for, repeating
from evolith.flows.coded_examples import CodedExamples
from evolith.model.design import Design
from evolith.model.port import Integers

COPIES = 3


def a_third(design: Design) -> ClassifierFamily | None:
    """The options for an array of which three copies take about the design's area. A fixed
    array's area does not follow from its shape, and nor does that of other stages."""
    is_array = len(design.stages) == 1 and design.form == "programmable"
    options = repeating(design.classifier) if is_array else None
    return options.divided(COPIES) if options else None


def trained_afresh(design: Design, options: ClassifierFamily, examples: CodedExamples) -> Design:
    taught = replace(examples_for(design, examples.data), features=Inputs(design.scaling))
    return design.replace(stages=options.train(taught).stages)


def majority(first: Integers, second: Integers, third: Integers) -> Integers:
    """If all three differ, the first decides."""
    return np.where(second == third, second, first)
