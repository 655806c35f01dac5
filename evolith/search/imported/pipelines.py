"""What stands around a classifier: searches, pipelines, and steps that scale and pick columns."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from evolith.data.dataset import Dataset, Floats, Indices
from evolith.errors import InputError

_OFF_THE_LINE = 1e-3  # of a column's range, since a scaler may round to single precision


def unwrapped(model: Any) -> tuple[list[Any], Any]:
    """The steps before the classifier, and the classifier."""
    if isinstance(model, Pipeline):
        *before, last = (step for _, step in model.steps)
        steps, final = unwrapped(last)
        return [step for step in before if step not in (None, "passthrough")] + steps, final
    if isinstance(model, FrozenEstimator):
        return unwrapped(model.estimator)
    if hasattr(model, "refit") and hasattr(model, "estimator") and hasattr(model, "error_score"):
        if not hasattr(model, "best_estimator_"):
            raise InputError(f"this {type(model).__name__} is not fitted, or has refit=False")
        return unwrapped(model.best_estimator_)
    return [], model


class ModelInputs(NamedTuple):
    """Each of the classifier's inputs is a column of `data`, times a slope, plus an intercept."""

    data: Dataset  # which allows missing values if the design is to take them
    given: Floats  # to the classifier, for each example
    sources: Indices
    slopes: Floats
    intercepts: Floats

    @classmethod
    def of(cls, steps: list[Any], X: Any, missing: bool | None) -> "ModelInputs":
        """Of a data frame, only the columns that reach the classifier are kept."""
        is_picked = bool(steps) and hasattr(X, "iloc")
        numeric = X.select_dtypes(["number", "bool"]) if is_picked else X
        data = Dataset.from_arrays(numeric, allows_missing=True)
        if data.x.ndim != 2:
            raise InputError("X must be a table")
        count = len(data.columns)
        found: ModelInputs = cls(data, data.x, np.arange(count), np.ones(count), np.zeros(count))
        given, probes = X, _probes(X, numeric, data.x) if steps else None
        for step in steps:
            found, given, probes = _through(step, found, given, probes)
        if is_picked:
            used, sources = np.unique(found.sources, return_inverse=True)
            found = found._replace(data=data.with_columns(used.tolist()), sources=sources)
        has_gaps = bool(np.isnan(found.data.x).any())
        if has_gaps and missing is False:
            raise InputError("X has missing values, but missing=False")
        if missing and steps:
            _check_gaps_pass(steps, _as_given(X, numeric, np.full((1, count), np.nan)))
        return found._replace(data=replace(found.data, allows_missing=has_gaps or bool(missing)))


def _ends(x: Floats) -> tuple[Floats, Floats]:
    """Two different values of each column."""
    with warnings.catch_warnings(action="ignore"):  # a column may be all gaps
        low, high = np.nan_to_num([np.nanmin(x, axis=0), np.nanmax(x, axis=0)]).astype(float)
    return low, np.where(high > low, high, low + 1 + np.abs(low))


def _probes(X: Any, numeric: Any, x: Floats) -> Any:
    """A row of each column's lowest value, and then one for each column in which only it rises."""
    low, high = _ends(x)
    return _as_given(X, numeric, np.where(np.eye(1 + len(low), len(low), -1, bool), high, low))


def _as_given(X: Any, numeric: Any, rows: Floats) -> Any:
    """In a data frame like `X`, if that is one, with any text of its first row."""
    if not hasattr(X, "iloc"):
        return rows
    frame = X.iloc[[0] * len(rows)].reset_index(drop=True)
    frame[list(numeric.columns)] = rows
    return frame


def _through(
    step: Any, before: ModelInputs, given: Any, probes: Any
) -> tuple[ModelInputs, Any, Any]:
    """The inputs behind a step, and what it makes of the data and of the probes."""
    refusal = InputError(
        "only steps that scale and shift each numeric column, or pick some, can come before the "
        f"classifier; this {type(step).__name__} does more"
    )
    try:
        given = step.transform(given)
    except NotFittedError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"the model cannot predict X: {error}") from error
    try:
        probes = step.transform(probes)
        seen, moved = np.asarray(given, float), np.asarray(probes, float)
    except (ValueError, TypeError) as error:  # unknown categories, text, or a sparse matrix
        raise refusal from error
    low, high = _ends(before.data.x)
    rises = moved[1:] - moved[0]
    sources, rise = rises.argmax(axis=0), rises.max(axis=0)
    slopes = rise / (high - low)[sources]
    intercepts = moved[0] - slopes * low[sources]
    expected = before.data.x[:, sources] * slopes + intercepts
    if not np.all(rise > 0) or np.any(np.count_nonzero(rises, axis=0) > 1):
        raise refusal
    if np.any(np.isnan(expected) & ~np.isnan(seen)):
        raise _fills(step)
    if np.any(np.abs(expected - seen) > _OFF_THE_LINE * rise):
        raise refusal
    return ModelInputs(before.data, seen, sources, slopes, intercepts), given, probes


def _check_gaps_pass(steps: list[Any], gaps: Any) -> None:
    for step in steps:
        try:
            gaps = step.transform(gaps)
        except ValueError as error:
            raise InputError(f"this {type(step).__name__} takes no missing values") from error
        if not np.isnan(np.asarray(gaps, float)).all():
            raise _fills(step)


def _fills(step: Any) -> InputError:
    return InputError(
        f"this {type(step).__name__} fills missing values, which the circuit would not; "
        "fill them in X, and in later data"
    )
