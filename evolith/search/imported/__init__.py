"""A model trained with scikit-learn, XGBoost or LightGBM, as a design."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import NotFittedError

from evolith.data.dataset import Indices, has_names
from evolith.data.decisions import scores_on
from evolith.data.labels import label_key
from evolith.errors import InputError
from evolith.evo.ranges import WIDER_BITS
from evolith.model.design import Design
from evolith.model.port import Word
from evolith.search.imported import lightgbm_trees, networks, scikit_trees, trees, xgboost_trees
from evolith.search.imported.ensemble import Ensemble
from evolith.search.imported.pipelines import ModelInputs, unwrapped

_HARMLESS = 0.01  # of the predictions
# By the package of a model's class, so that neither is imported for the sake of another model.
_BOOSTERS = {"xgboost": xgboost_trees.ensemble_of, "lightgbm": lightgbm_trees.ensemble_of}


@dataclass(frozen=True)
class Conversion:
    design: Design
    changed: int  # predictions on the examples given that differ from the model's own
    examples: int


def from_sklearn(
    model: Any,
    X: ArrayLike,
    *,
    labels: Sequence[Any] | None = None,
    missing: bool | None = None,
    input_bits: int | None = None,
    weight_bits: int = 8,
) -> Conversion:
    """Convert a fitted classifier: trees of scikit-learn, XGBoost or LightGBM, a linear model or a
    ReLU network. It may stand in a search, or behind steps that scale and pick columns.

    `X` sets the inputs' ranges, and is best the training data. `labels` names the classes, in the
    model's order. With `missing`, which is the default if `X` has a gap, trees take missing values.
    Inputs get 8 bits, or as many more as it takes to keep the model's predictions on `X`.
    """
    if input_bits not in (None, *range(1, 17)) or weight_bits not in range(2, 25):
        raise InputError("input_bits must be 1 to 16, and weight_bits 2 to 24")
    steps, final = unwrapped(model)
    try:
        boosted = _boosted(final)
        if not boosted:
            _check_kind(final)
        if boosted and not steps:
            inputs = _booster_inputs(boosted, X, missing)
            assert boosted.margins
            classes = getattr(final, "classes_", np.arange(boosted.classes))
            predicted = classes[boosted.margins(inputs.data.x).argmax(axis=1)]
        else:
            inputs = ModelInputs.of(steps, X, missing)
            classes, predicted = final.classes_, _predicted(model, X)
    except NotFittedError as error:
        raise InputError(f"the model is not fitted: {error}") from error
    names = _class_names(classes, labels)
    if boosted or scikit_trees.accepts(final):
        convert = partial(trees.convert, boosted or scikit_trees.ensemble_of(final))
    else:
        convert = partial(networks.convert, networks.layers_of(final))

    tried, data = [], inputs.data
    for bits in (input_bits,) if input_bits else (8, *WIDER_BITS):
        scaling, stage = convert(inputs, Word(bits=bits), weight_bits)
        design = Design(labels=names, positive=names[-1], scaling=scaling, stages=(stage,))
        decided = classes[scores_on(design, data).argmax(axis=1)]
        tried.append(Conversion(design, int(np.sum(decided != predicted)), len(data)))
        if tried[-1].changed <= _HARMLESS * len(data):
            break
    enough = min(each.changed for each in tried) + _HARMLESS * len(data) / 2
    return next(each for each in tried if each.changed <= enough)


def _boosted(model: Any) -> Ensemble | None:
    packages = {owner.__module__.partition(".")[0] for owner in type(model).__mro__}
    if not (known := packages & _BOOSTERS.keys()):
        return None
    name = type(model).__name__
    if name != "Booster" and not (isinstance(model, BaseEstimator) and is_classifier(model)):
        raise InputError(f"only a classifier or a Booster can become a circuit, not {name}")
    return _BOOSTERS[known.pop()](model)


def _check_kind(model: Any) -> None:
    name = type(model).__name__
    if not (isinstance(model, BaseEstimator) and hasattr(model, "predict")):
        raise InputError(
            f"the model must be a scikit-learn classifier, XGBoost or LightGBM, not {name}"
        )
    if not is_classifier(model):
        raise InputError(f"only a classifier can become a circuit, not {name}")
    if not hasattr(model, "classes_"):
        raise InputError(f"the model is not fitted: this {name} knows no classes")
    if not (scikit_trees.accepts(model) or networks.accepts(model)):
        raise InputError(
            f"{name} cannot be converted; a decision tree, random forest, extra trees, AdaBoost, "
            "gradient boosting, a linear model or an MLPClassifier can"
        )


def _booster_inputs(booster: Ensemble, X: Any, missing: bool | None) -> ModelInputs:
    """Named as the booster names them, unless `X` has names. Those must then be the same."""
    for name, kind in X.dtypes.items() if hasattr(X, "iloc") and X.ndim == 2 else ():
        if kind == "category":
            raise InputError(
                f"column {name!r} is a pandas category, and a circuit takes numbers; "
                f"give the codes that the model sees, X[{name!r}].cat.codes, with NaN for -1"
            )
    inputs = ModelInputs.of([], X, missing)
    if len(columns := inputs.data.columns) != booster.inputs:
        raise InputError(f"X has {len(columns)} columns, but the model takes {booster.inputs}")
    if not has_names(columns):
        return inputs._replace(data=replace(inputs.data, columns=booster.names or columns))
    for given, own in zip(columns, booster.names, strict=False):
        if given.replace(" ", "_") != own.replace(" ", "_"):  # as LightGBM writes a space
            raise InputError(f"X has the column {given!r} where the model has {own!r}")
    return inputs


def _predicted(model: Any, X: ArrayLike) -> Any:
    try:
        predicted = model.predict(X)
    except ValueError as error:
        raise InputError(f"the model cannot predict X: {error}") from error
    if np.ndim(predicted) != 1:
        raise InputError("only a classifier with one output can become a circuit")
    return predicted


def _class_names(classes: Indices, labels: Sequence[Any] | None) -> tuple[str, ...]:
    names = tuple(map(str, classes if labels is None else labels))
    if len(classes) < 2:
        raise InputError("the model knows only one class; at least two are needed")
    if not len(classes) == len(names) == len(set(map(label_key, names))):
        raise InputError(f"labels must be {len(classes)} different names, one for each class")
    return names
