"""Trees and their ensembles as a graph of comparators, multiplexers and adders."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial, reduce

import numpy as np

from evolith.data.dataset import Dataset, Floats
from evolith.errors import InputError
from evolith.model.graph.graph import GraphClassifier
from evolith.model.graph_builder import Builder
from evolith.model.large_tables import columns_of
from evolith.model.port import Word
from evolith.model.scaling import Column, Scaling
from evolith.search.imported.ensemble import DecisionTree, Ensemble, TreeFork, leaf_of
from evolith.search.imported.pipelines import ModelInputs

_MARGIN = 1 / 64  # of a code; more than the error of an export's scaling in integers
_ROUNDING = 1e-13  # so that a value equal to a threshold stays left when a scaler is undone
_NOISE = 1e-9  # a boosted tree that never split has a leaf of about zero, which sets no scale
_CHECKED_ROWS, _AGREEMENT = 16, 1e-3


def convert(
    ensemble: Ensemble, inputs: ModelInputs, word: Word, weight_bits: int
) -> tuple[Scaling, GraphClassifier]:
    data = inputs.data
    if data.allows_missing and not ensemble.takes_missing:
        raise InputError("this model has no direction for a missing value")
    if data.allows_missing and word.bits < 2:
        raise InputError("input_bits must be at least 2, since a missing value takes a code")
    base, unscaled = _base_scores(ensemble, inputs), _unscaling(inputs)
    trees: list[DecisionTree] = [
        {
            n: unscaled(node) if isinstance(node, TreeFork) else _relative(node)
            for n, node in tree.items()
        }
        for tree in ensemble.trees
    ]
    scaling = _scaling(trees, data, word)
    leaves = (node for tree in trees for node in tree.values() if not isinstance(node, TreeFork))
    largest = max(_NOISE, *(np.abs(leaf).max() for leaf in leaves))
    unit = largest / 2 ** (weight_bits - 1)  # a power of two, so that halves stay exact
    starts = np.rint(_relative(base) / unit).astype(np.int64)
    starts[-1] += len(base) == 2 and ensemble.second_wins_ties

    builder = Builder(scaling.gives)
    test = _tests(builder, scaling, data.x)
    roots = [_lowered(builder, tree, test, unit, alone=len(trees) == 1) for tree in trees]
    terms = [[builder.constant(start), *own] for start, *own in zip(starts, *roots, strict=True)]
    return scaling, builder.classifier([builder.total(score) for score in terms])


def _relative(scores: Floats) -> Floats:
    """Of two classes only the difference counts."""
    return scores - scores[:1] if len(scores) == 2 else scores


def _base_scores(ensemble: Ensemble, inputs: ModelInputs) -> Floats:
    """What the model adds to its trees. If that varies, we have misread them."""
    if not ensemble.margins:
        return np.zeros(ensemble.classes)
    rows = inputs.given[:: 1 + len(inputs.data) // _CHECKED_ROWS].astype(float)
    sums = [np.sum([leaf_of(tree, row) for tree in ensemble.trees], axis=0) for row in rows]
    margins = ensemble.margins(rows)
    rests: Floats = margins - sums
    if np.ptp(rests, axis=0).max() > _AGREEMENT * (1 + np.abs(margins).max()):
        raise InputError("the model's own scores are not the sums of its leaves and a constant")
    return rests[0]  # type: ignore[no-any-return]


def _columns(x: Floats) -> Iterator[Floats]:
    """Sorted, and without their missing values."""
    return (np.sort(column[~np.isnan(column)]) for column in columns_of(x))


def _unscaling(inputs: ModelInputs) -> Callable[[TreeFork], TreeFork]:
    """To the user's columns and units. Between whole numbers, a cut is the last below it."""
    own, given = list(_columns(inputs.data.x)), list(_columns(inputs.given))
    is_whole = list(map(_are_whole, own))

    @cache
    def unscaled(column: int, cut: float) -> float:
        source = inputs.sources[column]
        slope, intercept = inputs.slopes[column], inputs.intercepts[column]
        if (slope, intercept) != (1, 0) and np.isfinite(cut):
            # A scaler rounds in its own way, so the examples show on which side each belongs.
            below, values = given[column].searchsorted(cut, "right"), own[source]
            low = values[below - 1] if below else -np.inf
            high = np.nextafter(values[below], -np.inf) if below < len(values) else np.inf
            cut = (cut + _ROUNDING * (abs(cut) + abs(intercept)) - intercept) / slope
            cut = min(max(cut, low), high)
        return float(np.floor(cut) if is_whole[source] else cut)

    return lambda fork: fork._replace(
        column=int(inputs.sources[fork.column]),
        cuts=tuple(unscaled(fork.column, cut) for cut in fork.cuts),
    )


def _are_whole(values: Floats) -> bool:
    return np.array_equal(values, np.rint(values))


def _scaling(trees: list[DecisionTree], data: Dataset, word: Word) -> Scaling:
    """Only thresholds matter, so each column's codes span just those."""
    cuts = defaultdict[int, set[float]](set)
    for fork in (node for tree in trees for node in tree.values() if isinstance(node, TreeFork)):
        cuts[fork.column].update(filter(np.isfinite, fork.cuts))
    top = word.high - data.allows_missing
    each = enumerate(zip(data.columns, _columns(data.x), strict=True))
    columns = tuple(_coding(name, values, cuts[index], top) for index, (name, values) in each)
    return Scaling(columns=columns, word=word, has_missing_code=data.allows_missing)


def _coding(name: str, values: Floats, cuts: set[float], top: int) -> Column:
    """For codes from 0 to `top`."""
    is_whole = _are_whole(values)
    if not cuts or (is_whole and np.all((values >= 0) & (values <= top))):
        return Column(name=name)
    lowest, span = min(cuts), max(cuts) - min(cuts)
    if is_whole and span < top:
        return Column(name=name, offset=lowest)
    gain = max(top - 1, 1) / (span or float(np.ptp(values)) or 1.0)
    # Code 0 ends beside the lowest cut, on the side where no value sits. XGBoost's sit just above.
    before, at, after = values.searchsorted(lowest + np.r_[-1, 0, 1] * _MARGIN / gain, "right")
    margin = -_MARGIN if after - at > at - before else _MARGIN
    return Column(name=name, offset=lowest - (0.5 - margin) / gain, gain=gain)


def _tests(builder: Builder, scaling: Scaling, x: Floats) -> Callable[[TreeFork], int]:
    """Gives the node that is 1 where a fork goes right."""
    values, top = list(_columns(x)), scaling.highest_code

    @cache
    def codes_of(index: int) -> Floats:
        alone = scaling.replace(columns=scaling.columns[index : index + 1])
        return alone.codes(values[index][:, None])[:, 0].astype(float)

    @cache
    def last_below(index: int, cut: float) -> int:
        """A cut's own code is below it, unless most of the values in `x` that share it are not."""
        column = scaling.columns[index]
        code = int(np.clip(np.floor((cut - column.offset) * column.gain + 0.5), -1, top))
        first, end = codes_of(index).searchsorted([code, code + 1])
        above = values[index].searchsorted(cut, "right")
        return code - int(end - above > above - first)

    def test(fork: TreeFork) -> int:
        limits = [last_below(fork.column, cut) for cut in fork.cuts]
        # The missing code is above every cut, so one more just below it turns only it around.
        if scaling.has_missing_code and len(limits) % 2 != fork.missing_goes_right:
            limits.append(top)
        above = [builder.compared(builder.input(fork.column), limit) for limit in limits]
        return reduce(partial(builder.apply, "xor"), above, builder.constant(0))

    return test


def _lowered(
    builder: Builder,
    tree: DecisionTree,
    test: Callable[[TreeFork], int],
    unit: float,
    *,
    alone: bool,
) -> list[int]:
    """The node of each score."""
    nodes: dict[int, list[int]] = {}
    for number, node in reversed(tree.items()):
        if isinstance(node, TreeFork):
            goes_right = test(node)
            sides = zip(nodes.pop(node.right), nodes.pop(node.left), strict=True)
            nodes[number] = [builder.apply("mux", goes_right, *pair) for pair in sides]
        else:
            points, winner = np.rint(node / unit).astype(np.int64), node.argmax()
            points[winner] += alone and points.argmax() != winner  # rounding must make no tie
            nodes[number] = list(map(builder.constant, points))
    return nodes[0]
