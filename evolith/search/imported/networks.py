"""A linear model or a ReLU network as a graph of constant multipliers and adders."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.neural_network import MLPClassifier

from evolith.data.dataset import Floats
from evolith.errors import InputError
from evolith.model.graph.graph import GraphClassifier
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Word
from evolith.model.scaling import Scaling
from evolith.search.imported.pipelines import ModelInputs

_LARGEST_SUM = 2**59  # so that a score fits a graph's widest word
_MOST_WEIGHTS = 50_000  # of a network; each is a multiplier and an adder
_LEAST_HIDDEN_BITS = 8
_HEADROOM = 4  # a neuron saturates at about so many times its largest value on the examples


class DenseLayer(NamedTuple):
    weights: Floats  # outputs × inputs
    biases: Floats


class _Coded(NamedTuple):
    """Nodes, their values on the examples, and what one step of each is worth."""

    nodes: list[int]
    codes: Integers
    steps: Floats


def accepts(model: Any) -> bool:
    return isinstance(model, MLPClassifier) or hasattr(model, "coef_")


def layers_of(model: Any) -> list[DenseLayer]:
    """Each but the last is followed by a ReLU."""
    if not isinstance(model, MLPClassifier):
        if len(model.classes_) > 2 and hasattr(model, "decision_function_shape"):
            raise InputError("SVC votes between pairs of classes; LinearSVC has a score for each")
        weights = model.coef_.toarray() if issparse(model.coef_) else model.coef_
        return [DenseLayer(np.atleast_2d(weights), model.intercept_)]
    if model.activation != "relu":
        raise InputError(f"an MLPClassifier needs activation='relu', not {model.activation!r}")
    if (count := sum(weights.size for weights in model.coefs_)) > _MOST_WEIGHTS:
        raise InputError(f"the network has {count:,} weights, and the limit is {_MOST_WEIGHTS:,}")
    return [DenseLayer(w.T, b) for w, b in zip(model.coefs_, model.intercepts_, strict=True)]


def convert(
    layers: list[DenseLayer], inputs: ModelInputs, word: Word, weight_bits: int
) -> tuple[Scaling, GraphClassifier]:
    x, sources = inputs.data.x, inputs.sources
    if inputs.data.allows_missing:
        raise InputError("only trees have a direction for a missing value")
    ends = x.min(axis=0).astype(float), x.max(axis=0).astype(float)
    scaling = Scaling.spanning(x, inputs.data.columns, word, *ends)
    builder, gains = Builder(scaling.gives), np.array([each.gain for each in scaling.columns])
    nodes, steps = list(map(builder.input, sources)), inputs.slopes / gains[sources]
    coded, exact = _Coded(nodes, scaling.codes(x)[:, sources], steps), inputs.given
    for layer in layers:
        exact, is_last = exact @ layer.weights.T + layer.biases, layer is layers[-1]
        coded = _sums(builder, coded, layer.weights, exact, weight_bits, in_one_unit=is_last)
        if not is_last:
            coded = _rectified(builder, coded, max(word.bits, _LEAST_HIDDEN_BITS))
            exact = np.maximum(exact, 0)
    scores = [builder.constant(0)] * (len(coded.nodes) == 1) + coded.nodes
    return scaling, builder.classifier(scores)


def _sums(
    builder: Builder, given: _Coded, weights: Floats, exact: Floats, bits: int, *, in_one_unit: bool
) -> _Coded:
    """`exact` are the model's own sums on the examples."""
    spans, highs = np.ptp(given.codes, axis=0), [builder.spans[node].high for node in given.nodes]
    # An input that never varied has no scale, so it only adds to the bias.
    weights = weights * given.steps * (spans > 0)
    # By how far each input moves the sum. By its weight alone, a column of 0 and 1 would leave no
    # precision to those that use all their codes.
    units = np.abs(weights * spans).max(axis=1) / max(spans.max(), 1) / (2 ** (bits - 1) - 1)
    reach = np.maximum(np.abs(weights) @ highs, np.abs(exact).max(axis=0))
    units = np.maximum(units, reach / _LARGEST_SUM)
    units = np.full_like(units, units.max()) if in_one_unit else units
    units[units == 0] = 1
    rounded = _significant(weights / units[:, None], bits - 1)
    # The bias makes up for what rounding does to the mean sum.
    products = given.codes @ rounded.T
    biases = np.rint((exact / units - products).mean(axis=0)).astype(np.int64)
    nodes = [
        builder.total(
            [builder.apply("scale", node, w) for node, w in zip(given.nodes, row, strict=True) if w]
            + [builder.constant(bias)]
        )
        for row, bias in zip(rounded, biases, strict=True)
    ]
    return _Coded(nodes, products + biases, units)


def _rectified(builder: Builder, sums: _Coded, bits: int) -> _Coded:
    """Each keeps so many bits of its largest value. One that never fired may yet, so it stays."""
    largest = np.where(sums.codes.max(axis=0) > 0, sums.codes.max(axis=0), np.ptp(sums.codes, 0))
    drops, top = np.maximum(np.frexp(largest)[1] - bits, 0), (_HEADROOM << bits) - 1
    nodes = [
        builder.apply("clip", builder.apply("shift", node, -drop), 0, top)
        for node, drop in zip(sums.nodes, drops, strict=True)
    ]
    return _Coded(nodes, np.clip(sums.codes >> drops, 0, top), sums.steps * 2.0**drops)


def _significant(values: Floats, bits: int) -> Integers:
    """The nearest whole numbers with no more than that many significant bits."""
    step = 2.0 ** np.maximum(np.frexp(values)[1] - bits, 0)
    rounded: Integers = (np.rint(values / step) * step).astype(np.int64)
    return rounded
