"""The measure by which a design's decisions are judged."""

from evolith.data.dataset import Indices
from evolith.data.objective import Measure
from evolith.model.design import Design


def measure_for(design: Design, y: Indices) -> Measure:
    """The measure that its fit optimised, to score the examples `y` by.

    A design that does not record one gets the measure that a fit on `y` would take.
    """
    training = design.training
    if training and training.class_weights and training.objective is None:
        weights = training.class_weights
        return Measure("weighted accuracy" if len(set(weights)) > 1 else "accuracy", weights)
    return Measure.of(y, len(design.labels), training.objective if training else None)
