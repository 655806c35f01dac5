"""A linear model as a graph of constant multipliers and adders."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from evolith.data.dataset import Dataset, Floats
from evolith.errors import InputError
from evolith.model.graph import GraphClassifier
from evolith.model.graph_builder import Builder
from evolith.model.port import Word
from evolith.model.scaling import Scaling


def convert(
    model: Any, data: Dataset, slope: Floats, intercept: Floats, word: Word, weight_bits: int
) -> tuple[Scaling, GraphClassifier]:
    if len(model.classes_) > 2 and hasattr(model, "decision_function_shape"):
        raise InputError("SVC votes between pairs of classes; LinearSVC has a score for each")
    coefficients = np.atleast_2d(model.coef_.toarray() if issparse(model.coef_) else model.coef_)
    scaling = Scaling.spanning(data.x, data.columns, word, data.x.min(axis=0), data.x.max(axis=0))
    codes = scaling.codes(data.x)
    # A column that never varied has no scale, so it only adds to the bias.
    weights = coefficients * slope / [c.gain for c in scaling.columns] * (np.ptp(codes, axis=0) > 0)
    unit = np.abs(weights).max() / (2 ** (weight_bits - 1) - 1) or 1.0
    rounded = np.rint(weights / unit).astype(np.int64)
    # The bias makes up for what rounding does to the mean score.
    exact = ((data.x * slope + intercept) @ coefficients.T + model.intercept_) / unit
    biases = np.rint((exact - codes @ rounded.T).mean(axis=0)).clip(-(2**50), 2**50)

    builder = Builder(scaling.gives)
    scores = [
        builder.total(
            [builder.apply("scale", builder.input(n), w) for n, w in enumerate(row) if w]
            + [builder.constant(int(bias))]
        )
        for row, bias in zip(rounded, biases, strict=True)
    ]
    return scaling, builder.classifier([builder.constant(0)] * (len(scores) == 1) + scores)
