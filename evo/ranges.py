"""The range and width of a table's codes, chosen so that they keep what tells the classes apart.

A linear scale gives most of a heavy-tailed column one code. A small decision tree on the exact
values shows where the precision is needed; it is used for nothing else.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom
from sklearn.tree import DecisionTreeClassifier

from evolith.evo.remembered import remembered
from evolith.model.large_tables import columns_of
from evolith.model.port import Integers, Word
from evolith.model.scaling import (
    FEWEST_EXAMPLES,
    Column,
    Floats,
    Scaling,
    are_codes,
    discreet,
    typical_range,
)

WIDER_BITS = (12, 16, 20, 24)
_MOST_EXAMPLES = 5000
_CROWDED = 0.03  # of the examples, with different values in one code
_SIGNIFICANT = 4  # examples' worth of impurity that a split of the tree must remove
_HARMLESS, _WORTH_MORE_BITS = 0.0025, 0.0075  # of weighted accuracy
_MARGINS = (0.1, 0.01)  # of the examples, between a threshold and the end of the range
_PURE, _BY_CHANCE = 0.9, 1e-4  # of the far part of a tail
_BULK, _ARTEFACT = 0.8, 8  # a quantile of a class's amplitudes, and a multiple of it


@remembered
def table_scaling(
    x: Floats,
    names: Sequence[str],
    y: Integers,
    weights: Floats,
    words: Sequence[Word],
    sources: Integers | None = None,
) -> Scaling:
    """In the first of `words` that loses next to nothing. `weights` are the examples'."""
    low, high = typical_range(x, y, sources)
    for index, column in enumerate(columns_of(x)):
        low[index] = -_past_telling_tail(-column, y, -low[index])
        high[index] = _past_telling_tail(column, y, high[index])
    plain = Scaling.spanning(x, names, words[0], low, high, sources)
    if are_codes(x, words[0]):  # each value has its own
        return plain
    rows = np.random.default_rng(0).permutation(len(x))[:_MOST_EXAMPLES]
    sample = np.where(np.isnan(x[rows]), [each.missing or 0 for each in plain.columns], x[rows])
    codes = plain.codes(sample)
    crowded = [n for n in range(len(names)) if _is_crowded(sample[:, n], codes[:, n])]
    if not crowded:
        return plain
    guide = _Guide(sample, y[rows], weights[rows])
    tried: list[tuple[float, Scaling]] = []
    for word in words:
        scaling = Scaling.spanning(x, names, word, low, high, sources)
        columns, lost = list(scaling.columns), 0.0
        for index in crowded:
            loss, columns[index] = guide.best_coding(index, columns[index], word)
            lost += loss
        tried.append((lost, scaling.replace(columns=columns)))
        if lost <= _WORTH_MORE_BITS:
            break
    least = min(lost for lost, _ in tried)
    return next(scaling for lost, scaling in tried if lost <= least + _HARMLESS)


def ordinary_windows(x: Floats, y: Integers) -> NDArray[np.bool_]:
    """The windows that ranges should follow: all, unless artefacts would set a channel's range.

    An artefact is far larger than the bulk of every class, since a large class of signal, such as
    seizures, is none.
    """
    middle = np.median(x.mean(axis=2), axis=0)
    amplitudes = np.maximum(x.max(axis=2) - middle, middle - x.min(axis=2))
    classes = [y == label for label in np.flatnonzero(np.bincount(y) >= FEWEST_EXAMPLES)]
    bulks = [np.quantile(amplitudes[own], _BULK, axis=0, method="lower") for own in classes]
    limits = _ARTEFACT * np.max([np.zeros_like(middle), *bulks], axis=0)
    spoilt = (limits > 0) & (np.quantile(amplitudes, 0.99, axis=0) > limits)
    ordinary: NDArray[np.bool_] = (amplitudes <= limits)[:, spoilt].all(axis=1)
    return ordinary if ordinary.sum() >= FEWEST_EXAMPLES else np.ones(len(x), bool)


def _past_telling_tail(values: Floats, y: Integers, end: float) -> float:
    """The upper end of a range, moved out if clipping would merge two classes: one that has the
    far part of the tail to itself, and others in the near part."""
    tail = np.flatnonzero(values > end)
    tail = tail[np.argsort(-values[tail], kind="stable")]
    if len(tail) <= FEWEST_EXAMPLES:
        return end
    own = y[tail] == np.bincount(y[tail[:FEWEST_EXAMPLES]]).argmax()
    found, sizes = np.cumsum(own), np.arange(1, len(tail) + 1)
    is_cut = np.diff(values[tail], append=end) < 0
    best = int(np.where(is_cut, 2 * found - sizes, -len(tail)).argmax())
    far = best + 1
    if far < FEWEST_EXAMPLES or found[best] < _PURE * far or own[far:].sum() > len(own[far:]) / 4:
        return end
    if hypergeom.sf(found[best] - 1, len(tail), found[-1], far) > _BY_CHANCE:
        return end
    return float(values[tail[far // 2 : far]].mean())


def _is_crowded(values: Floats, codes: Integers) -> bool:
    """Whether one code hides far more different values than its share. A column that fills a few
    codes evenly is only as coarse as the user asked for."""
    _, first, repeats = np.unique(values, return_index=True, return_counts=True)
    own = codes[first] - codes.min()
    commonest = np.zeros(own.max() + 1, int)
    np.maximum.at(commonest, own, repeats)
    hidden = (np.bincount(own, repeats) - commonest).max() / len(values)
    return bool(hidden > max(_CROWDED, min(8 / len(commonest), 0.5)))


class _Guide:
    """The tree sees ranks, since scikit-learn cannot split values that are very close."""

    def __init__(self, x: Floats, y: Integers, weights: Floats) -> None:
        self.sorted, self.y, self.weights = np.sort(x, axis=0).T, y, weights / weights.sum()
        self.ranks = np.array(list(map(np.searchsorted, self.sorted, x.T)), np.float32).T.copy()
        self.tree = DecisionTreeClassifier(
            max_leaf_nodes=16, min_impurity_decrease=_SIGNIFICANT / len(y), random_state=0
        ).fit(self.ranks, y, weights)
        self.exact = self._accuracy()
        marks = np.stack([x.min(axis=0), x.max(axis=0), np.full(x.shape[1], np.nan)])
        self.extremes = discreet(marks, x, np.ptp(x, axis=0))[:2].T.tolist()

    def best_coding(self, index: int, plain: Column, word: Word) -> tuple[float, Column]:
        """The widest range that loses about the least, and what it loses."""
        ranks = self.tree.tree_.threshold[self.tree.tree_.feature == index]
        if not len(ranks):
            return 0.0, plain
        if (loss := self._loss(index, plain, word)) <= _HARMLESS:
            return loss, plain
        values = self.sorted[index]
        below = values[ranks.astype(int)]
        limits = (below + values[np.searchsorted(values, below, "right")]) / 2
        shares = np.add.outer(ranks / len(values), [*_MARGINS, *np.negative(_MARGINS)])
        beyond = [shares <= 0, shares >= 1]
        margins = np.select(beyond, self.extremes[index], np.quantile(values, shares.clip(0, 1)))
        ends = np.unique([*limits, *margins.ravel()])
        # Each end lies between the outermost code and the next, where a comparison can use it.
        steps = max(word.high - word.low - 1, 1)
        codings = [plain]
        for low, high in product(ends, ends):
            if high - low > 1e-150 and np.any((low <= limits) & (limits <= high)):
                gain = steps / (high - low)
                codings.append(plain.replace(gain=gain, offset=low - (word.low + 0.5) / gain))
        losses = np.array([self._loss(index, coding, word) for coding in codings])
        good = np.flatnonzero(losses <= losses.min() + _HARMLESS / 2)
        best = min(good, key=lambda number: codings[number].gain)
        return losses[best], codings[best]

    def _loss(self, index: int, coding: Column, word: Word) -> float:
        """What the tree loses if all examples of a code go the way of their middle one."""
        codes = Scaling(columns=(coding,), word=word).codes(self.sorted[index][:, None])[:, 0]
        middles = (np.searchsorted(codes, codes) + np.searchsorted(codes, codes, "right") - 1) // 2
        exact = self.ranks[:, index].copy()
        stand_ins = np.searchsorted(self.sorted[index], self.sorted[index][middles])
        self.ranks[:, index] = stand_ins[exact.astype(int)]
        loss = self.exact - self._accuracy()
        self.ranks[:, index] = exact
        return max(loss, 0.0)

    def _accuracy(self) -> float:
        return float(self.weights @ (self.tree.predict(self.ranks, check_input=False) == self.y))
