"""A plain floating-point model, to put a circuit's figures in proportion."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from evolith.data.dataset import Dataset, Floats, Indices
from evolith.data.split import validation_splits
from evolith.flows.measure import Figures, Yardstick
from evolith.model.design import Design

_PENALTIES = (1.0, 0.1, 0.01)  # scikit-learn's C
_SPLITS = 3
_MOST_VALUES = 2**22  # of a table, to train on; of a larger one, a seeded sample of rows
_BANDS, _STRETCHES = 16, 64


def logistic_regression(design: Design, train: Dataset, test: Dataset) -> Figures:
    """With the circuit's class weights. Validation chooses its penalty and, on a recording, its
    features: a line through raw samples sees nothing of a rhythm whose phase varies."""
    if train.x.ndim == 2 and train.x.size > _MOST_VALUES:
        order = np.random.default_rng(0).permutation(len(train))
        each_class = np.unique(train.required_labels()[order], return_index=True)[1]
        train = train.subset(
            np.union1d(order[: _MOST_VALUES // len(train.columns)], order[each_class])
        )
    yardstick, y = Yardstick.of(design), train.class_indices(design.labels)
    weights = np.take(yardstick.measure(y).weights, y)
    weights /= weights.mean()
    views: list[Callable[[Floats], Floats]] = (
        [_spectrum, _shape, _both] if train.x.ndim == 3 else [np.asarray]
    )
    seen, splits = {view: view(train.x) for view in views}, validation_splits(train, _SPLITS, 0)

    def loss(setting: tuple[Callable[[Floats], Floats], float]) -> float:
        x, total = seen[setting[0]], 0.0
        for rows, held, _ in splits:
            model = _fitted(x[rows], y[rows], weights[rows], setting[1])
            chances = model.predict_proba(x[held])
            total += log_loss(y[held], chances, sample_weight=weights[held], labels=model.classes_)
        return total

    with threadpool_limits(1):  # on matrices this small, threads mostly wait for each other
        view, penalty = min(product(views, _PENALTIES), key=loss)
        model = _fitted(seen[view], y, weights, penalty)
    return yardstick.figures(test, model.predict_proba(view(test.x)))


def _fitted(x: Floats, y: Indices, weights: Floats, penalty: float) -> Any:
    regression = LogisticRegression(C=penalty, max_iter=2000)
    model = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), regression)
    return model.fit(x, y, logisticregression__sample_weight=weights)


def _spectrum(windows: Floats) -> Floats:
    """Each channel's mean, and the logarithm of its power in bands that widen with frequency."""
    power = np.abs(np.fft.rfft(windows - windows.mean(axis=2, keepdims=True))) ** 2
    starts = np.unique(np.geomspace(1, power.shape[2], _BANDS, endpoint=False).astype(int))
    bands = np.add.reduceat(power, starts.clip(max=power.shape[2] - 1), axis=2)
    # A silent window would lie far from all others.
    logarithms = np.log(bands + 1e-6 * bands.mean(axis=2, keepdims=True) + 1e-30)
    return np.column_stack([windows.mean(axis=2), logarithms.reshape(len(windows), -1)])


def _shape(windows: Floats) -> Floats:
    """Sums over short stretches, for windows that are aligned on an event."""
    starts = np.unique(np.arange(_STRETCHES) * windows.shape[2] // _STRETCHES)
    return np.add.reduceat(windows, starts, axis=2).reshape(len(windows), -1)


def _both(windows: Floats) -> Floats:
    return np.column_stack([_spectrum(windows), _shape(windows)])
