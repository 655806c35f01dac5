"""Splitting data so that what is scored was never trained on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Dataset, Indices
from evolith.data.labels import classes_of
from evolith.data.timeline import Timeline
from evolith.errors import InputError

_GROUP_DRAWS = 200


class Split(NamedTuple):
    """A cut by time leaves a gap, whose examples are on neither side."""

    train: Indices
    test: Indices
    method: str


def hold_out(data: Dataset, fraction: float, seed: int, turn: int = 0) -> Split:
    """Set about `fraction` aside, with every class on both sides and no group on both.

    One group, or windows without groups, are cut by time. Each `turn` takes an earlier stretch.
    """
    if fraction == 0:
        return Split(np.arange(len(data)), np.arange(0), "no held-out part")
    classes = classes_of(data.required_labels(), data.source)
    y = data.class_indices(classes)
    rng = np.random.default_rng(seed)
    if (counts := np.bincount(y)).min() < 2:
        raise InputError(
            f"{data.source}: class {classes[counts.argmin()]!r} has one example, which cannot "
            "be both trained on and held out; add more, or pass --holdout 0"
        )
    if data.groups is None and data.x.ndim == 2 and data.times_s is None:
        held = np.zeros(len(data), bool)
        for label, count in enumerate(counts):
            share = np.clip(round(count * fraction), 1, count - 1)
            held[rng.permutation(np.flatnonzero(y == label))[:share]] = True
        return _split(held, "random rows, stratified by class")
    if data.groups is None or np.all(data.groups == data.groups[0]):
        return _by_time(data, y, classes, fraction, turn)
    in_held_groups = _whole_groups(data.groups, y, fraction, rng)
    if in_held_groups is None:
        spread = [len(set(data.groups[y == label].tolist())) for label in range(len(classes))]
        raise InputError(
            f"{data.source}: no split by group has every class on both sides "
            f"({classes[np.argmin(spread)]!r} is in {min(spread)} of them); "
            "add groups, or pass --holdout 0"
        )
    taken, total = (len(np.unique(groups)) for groups in (data.groups[in_held_groups], data.groups))
    return _split(in_held_groups, f"whole groups, {taken} of {total}")


def validation_splits(data: Dataset, count: int, seed: int) -> list[Split]:
    """Up to `count` different splits that each validate on a fifth. None if none is possible."""
    splits: dict[bytes, Split] = {}
    for turn in range(4 * count):  # with few groups, draws repeat
        try:
            split = hold_out(data, 0.2, seed * count + turn, turn)
        except InputError:
            break
        splits.setdefault(split.test.tobytes(), split)
        if len(splits) == count:
            break
    return list(splits.values())


def _by_time(
    data: Dataset, y: Indices, classes: tuple[str, ...], fraction: float, turn: int
) -> Split:
    line = Timeline.of(data)
    order = "time" if data.times_s is not None else "the order of the examples"
    if stretches := line.stretches(y, fraction):
        held, method = stretches[turn % len(stretches)], f"one stretch by {order}"
    else:
        held, method = (
            line.stretch_of_each(y, fraction, turn),
            f"a stretch of each class by {order}",
        )
    trained = line.clear_of(held)
    if len(lost := np.setdiff1d(y, y[trained])):
        raise InputError(
            f"{data.source}: no split by time has every class on both sides "
            f"({classes[lost[0]]!r} is too short); add recordings, or pass --holdout 0"
        )
    gap = len(data) - held.sum() - trained.sum()
    return Split(np.flatnonzero(trained), np.flatnonzero(held), f"{method}, with a gap of {gap}")


def _split(held: NDArray[np.bool_], method: str) -> Split:
    return Split(np.flatnonzero(~held), np.flatnonzero(held), method)


def _whole_groups(
    groups: NDArray[np.str_], y: Indices, fraction: float, rng: np.random.Generator
) -> NDArray[np.bool_] | None:
    """The first random choice of groups that leaves no class out of either side."""
    names, member = np.unique(groups, return_inverse=True)
    counts = np.zeros((len(names), y.max() + 1), int)
    np.add.at(counts, (member, y), 1)
    for draw in range(_GROUP_DRAWS):
        # Later draws take more groups, for classes that few groups have.
        size = max(1, round(len(names) * fraction)) + draw // 50
        chosen = rng.permutation(len(names))[:size]
        held = counts[chosen].sum(axis=0)
        if np.all((held > 0) & (held < counts.sum(axis=0))):
            return np.isin(member, chosen)
    return None
