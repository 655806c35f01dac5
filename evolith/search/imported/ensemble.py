"""Decision trees in one form, whichever library grew them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from evolith.data.dataset import Floats


class TreeFork(NamedTuple):
    """A value goes right if it is above an odd number of the `cuts`. One is a plain threshold."""

    column: int
    cuts: tuple[float, ...]
    left: int
    right: int
    missing_goes_right: bool

    def goes_right(self, value: float) -> bool:
        if np.isnan(value):
            return self.missing_goes_right
        return sum(value > cut for cut in self.cuts) % 2 == 1

    def with_missing_between(self, low: float, high: float) -> Self:
        """So that values above `low`, and up to `high`, go the way of missing ones."""
        cuts = [cut for cut in self.cuts if not low <= cut <= high]
        below = sum(cut < low for cut in self.cuts) % 2 == 1
        above = sum(cut <= high for cut in self.cuts) % 2 == 1
        ends = (
            end for end, side in ((low, below), (high, above)) if side != self.missing_goes_right
        )
        return self._replace(cuts=(*cuts, *ends))


# By node, from the root at 0, and each after its parent. A leaf is what it adds to each score.
DecisionTree: TypeAlias = dict[int, TreeFork | Floats]


@dataclass(frozen=True, kw_only=True)
class Ensemble:
    """A class's score is the sum of its leaves. For boosting, the library's own `margins` of some
    rows show what it adds to that, however it stores its base scores."""

    trees: list[DecisionTree]
    classes: int
    inputs: int
    names: tuple[str, ...] = ()  # of the inputs
    margins: Callable[[Floats], Floats] | None = None  # examples × classes
    takes_missing: bool = True
    second_wins_ties: bool = False


def grown(node_at: Callable[[int], TreeFork | Floats]) -> DecisionTree:
    """The nodes that the root leads to."""
    tree, waiting = DecisionTree(), [0]
    while waiting:
        number = waiting.pop()
        tree[number] = node = node_at(number)
        if isinstance(node, TreeFork):
            waiting += [node.right, node.left]
    return tree


def leaf_of(tree: DecisionTree, row: Floats) -> Floats:
    node = tree[0]
    while isinstance(node, TreeFork):
        node = tree[node.right if node.goes_right(row[node.column]) else node.left]
    return node


def for_each_class(margins: Floats) -> Floats:
    """Two classes have one margin, which is the second's."""
    return margins if margins.ndim == 2 else np.column_stack([np.zeros(len(margins)), margins])


def last_below(single: float) -> float:
    """The largest double that is below a single-precision number once it is rounded to one."""
    if not np.isfinite(upper := np.float32(single)):
        return single
    with np.errstate(over="ignore"):
        middle = (float(np.nextafter(upper, np.float32(-np.inf))) + float(upper)) / 2
    return middle if np.float32(middle) < upper else float(np.nextafter(middle, -np.inf))


def last_up_to(value: float) -> float:
    """The largest double that is at most `value` once it is rounded to single precision."""
    single = np.float32(value)
    return last_below(float(single if float(single) > value else np.nextafter(single, np.inf)))


def cuts_around(categories: Iterable[int]) -> tuple[float, ...]:
    """By which just these go right. A fraction counts as the whole number below it."""
    members = set(categories)
    return tuple(map(last_below, sorted(members ^ {member + 1 for member in members})))
