"""The range and width of a table's codes, chosen so that they keep what tells the classes apart.

A linear scale gives most of a heavy-tailed column one code. A small decision tree on the exact
values shows where the precision is needed; it is used for nothing else.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from evolith.model.port import Integers, Word
from evolith.model.scaling import Column, Floats, Scaling, typical_range

WIDER_BITS = (12, 16, 20, 24)
_MOST_EXAMPLES = 5000
_CROWDED = 0.03  # of the examples, with different values in one code
_SIGNIFICANT = 4  # examples' worth of impurity that a split of the tree must remove
_HARMLESS, _WORTH_MORE_BITS = 0.0025, 0.0075  # of weighted accuracy
_MARGINS = (0.1, 0.01)  # of the examples, between a threshold and the end of the range


def table_scaling(
    x: Floats, names: Sequence[str], y: Integers, weights: Floats, words: Sequence[Word]
) -> Scaling:
    """In the first of `words` that loses next to nothing. `weights` are the examples'."""
    low, high = typical_range(x, y)
    plain = Scaling.spanning(x, names, words[0], low, high)
    rows = np.random.default_rng(0).permutation(len(x))[:_MOST_EXAMPLES]
    sample = np.where(np.isnan(x[rows]), [each.missing or 0 for each in plain.columns], x[rows])
    codes = plain.codes(sample)
    crowded = [n for n in range(len(names)) if _is_crowded(sample[:, n], codes[:, n])]
    if not crowded:
        return plain
    guide = _Guide(sample, y[rows], weights[rows])
    tried: list[tuple[float, Scaling]] = []
    for word in words:
        scaling = Scaling.spanning(x, names, word, low, high)
        columns, lost = list(scaling.columns), 0.0
        for index in crowded:
            loss, columns[index] = guide.best_coding(index, columns[index], word)
            lost += loss
        tried.append((lost, scaling.replace(columns=columns)))
        if lost <= _WORTH_MORE_BITS:
            break
    least = min(lost for lost, _ in tried)
    return next(scaling for lost, scaling in tried if lost <= least + _HARMLESS)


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
        ends = np.unique([*limits, *np.quantile(values, shares.clip(0, 1)).ravel()])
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
