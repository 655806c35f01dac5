"""A model trained with scikit-learn, as a design."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline

from evolith.data.dataset import Dataset, Floats
from evolith.errors import InputError
from evolith.evo.ranges import WIDER_BITS
from evolith.model.design import Design
from evolith.model.port import Word
from evolith.search.imported import linear, trees

_OFF_THE_LINE = 1e-3  # of a column's range, since a scaler may round to single precision
_HARMLESS = 0.01  # of the predictions


@dataclass(frozen=True)
class Conversion:
    design: Design
    changed: int  # predictions on the examples given that differ from the model's own
    examples: int


def from_sklearn(
    model: Any, X: ArrayLike, *, input_bits: int | None = None, weight_bits: int = 8
) -> Conversion:
    """Convert a fitted tree, forest, AdaBoost, gradient-boosting or linear classifier, alone or
    behind scalers in a pipeline. `X` sets the inputs' ranges, and is best the training data.

    Inputs get 8 bits, or as many more as it takes to keep the model's predictions on `X`.
    """
    if input_bits not in (None, *range(1, 17)) or weight_bits not in range(2, 25):
        raise InputError("input_bits must be 1 to 16, and weight_bits 2 to 24")
    if not (isinstance(model, BaseEstimator) and hasattr(model, "predict")):
        raise InputError(f"the model must be a scikit-learn classifier, not {type(model).__name__}")
    data = Dataset.from_arrays(X)
    try:
        predicted = model.predict(X)
    except (NotFittedError, ValueError) as error:
        raise InputError(f"the model cannot predict X: {error}") from error
    if data.x.ndim != 2:
        raise InputError("X must be a table")
    if np.ndim(predicted) != 1 or not hasattr(model, "classes_"):
        raise InputError("only a classifier with one output can become a circuit")
    if len(model.classes_) < 2:
        raise InputError("the model knows only one class; at least two are needed")
    final, slope, intercept = _behind_scalers(model, X, data.x)
    family = trees if trees.accepts(final) else linear if hasattr(final, "coef_") else None
    if family is None:
        raise InputError(f"{type(final).__name__} is neither a model of trees nor a linear one")

    labels, tried = tuple(map(str, model.classes_)), []
    for bits in (input_bits,) if input_bits else (8, *WIDER_BITS):
        scaling, stage = family.convert(final, data, slope, intercept, Word(bits=bits), weight_bits)
        design = Design(labels=labels, positive=labels[-1], scaling=scaling, stages=(stage,))
        decided = model.classes_[design.classify(scaling.codes(data.x))]
        tried.append(Conversion(design, int(np.sum(decided != predicted)), len(data)))
        if tried[-1].changed <= _HARMLESS * len(data):
            break
    enough = min(each.changed for each in tried) + _HARMLESS * len(data) / 2
    return next(each for each in tried if each.changed <= enough)


def _behind_scalers(model: Any, X: ArrayLike, x: Floats) -> tuple[Any, Floats, Floats]:
    """The classifier, and the line by which each column reaches it."""
    slope, intercept = np.ones(x.shape[1]), np.zeros(x.shape[1])
    if not isinstance(model, Pipeline):
        return model, slope, intercept
    given = model[:-1].transform(X) if len(model) > 1 else x
    if not issparse(given) and np.shape(given) == x.shape:
        seen = np.asarray(given, float)
        columns, low, high = np.arange(x.shape[1]), x.argmin(axis=0), x.argmax(axis=0)
        rise, run = (values[high, columns] - values[low, columns] for values in (seen, x))
        slope = np.divide(rise, run, out=slope, where=run > 0)
        intercept = seen[low, columns] - slope * x[low, columns]
        allowed = _OFF_THE_LINE * np.where(run > 0, rise, 1)
        if np.all(slope > 0) and np.all(np.abs(x * slope + intercept - seen) <= allowed):
            return model[-1], slope, intercept
    raise InputError("only steps that scale and shift each column can come before the classifier")
