"""A linear model as a graph of constant multipliers and adders."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from evolith.data.dataset import Dataset, Floats
from evolith.errors import InputError
from evolith.model.graph.graph import GraphClassifier
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Word
from evolith.model.scaling import Scaling

_LARGEST_SUM = 2**59  # so that a score fits a graph's widest word


def convert(
    model: Any, data: Dataset, slope: Floats, intercept: Floats, word: Word, weight_bits: int
) -> tuple[Scaling, GraphClassifier]:
    if len(model.classes_) > 2 and hasattr(model, "decision_function_shape"):
        raise InputError("SVC votes between pairs of classes; LinearSVC has a score for each")
    coefficients = np.atleast_2d(model.coef_.toarray() if issparse(model.coef_) else model.coef_)
    scaling = Scaling.spanning(data.x, data.columns, word, data.x.min(axis=0), data.x.max(axis=0))
    codes = scaling.codes(data.x)
    spans = np.ptp(codes, axis=0)
    # A column that never varied has no scale, so it only adds to the bias.
    weights = coefficients * slope / [c.gain for c in scaling.columns] * (spans > 0)
    # By how far each column moves the score. By its weight alone, a column of 0 and 1 would leave
    # no precision to those that use all their codes.
    unit = np.abs(weights * spans).max() / max(spans.max(), 1) / (2 ** (weight_bits - 1) - 1)
    unit = max(unit, np.abs(weights).sum(axis=1).max() * word.high / _LARGEST_SUM) or 1.0
    rounded = _significant(weights / unit, weight_bits - 1)
    # The bias makes up for what rounding does to the mean score.
    exact = ((data.x * slope + intercept) @ coefficients.T + model.intercept_) / unit
    biases = np.rint((exact - codes @ rounded.T).mean(axis=0)).clip(-_LARGEST_SUM, _LARGEST_SUM)

    builder = Builder(scaling.gives)
    scores = [
        builder.total(
            [builder.apply("scale", builder.input(n), w) for n, w in enumerate(row) if w]
            + [builder.constant(int(bias))]
        )
        for row, bias in zip(rounded, biases, strict=True)
    ]
    return scaling, builder.classifier([builder.constant(0)] * (len(scores) == 1) + scores)


def _significant(values: Floats, bits: int) -> Integers:
    """The nearest whole numbers with no more than that many significant bits."""
    step = 2.0 ** np.maximum(np.frexp(values)[1] - bits, 0)
    rounded: Integers = (np.rint(values / step) * step).astype(np.int64)
    return rounded
