"""Splitting data so that what is scored was never trained on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Dataset, Indices
from evolith.data.labels import classes_of
from evolith.errors import InputError

_GROUP_DRAWS = 200


class Split(NamedTuple):
    train: Indices
    test: Indices
    method: str


def hold_out(data: Dataset, fraction: float, seed: int) -> Split:
    """Set about `fraction` aside, with every class on both sides and no group on both."""
    if fraction == 0:
        return Split(np.arange(len(data)), np.arange(0), "no held-out part")
    classes = classes_of(data.required_labels(), data.source)
    y = data.class_indices(classes)
    rng = np.random.default_rng(seed)
    if data.groups is None:
        if (counts := np.bincount(y)).min() < 2:
            raise InputError(
                f"{data.source}: class {classes[counts.argmin()]!r} has one example, which cannot "
                "be both trained on and held out; add more, or pass --holdout 0"
            )
        held = np.zeros(len(data), bool)
        for label, count in enumerate(counts):
            share = np.clip(round(count * fraction), 1, count - 1)
            held[rng.permutation(np.flatnonzero(y == label))[:share]] = True
        return _split(held, "random rows, stratified by class")
    in_held_groups = _whole_groups(data.groups, y, fraction, rng)
    if in_held_groups is None:
        raise InputError(
            f"{data.source}: no split by group has every class on both sides; "
            "add groups, or pass --holdout 0"
        )
    return _split(in_held_groups, "whole groups")


def validation_splits(data: Dataset, count: int, seed: int) -> list[Split]:
    """Up to `count` splits that each validate on a fifth. None if the data is too small."""
    try:
        return [hold_out(data, 0.2, seed * count + repeat) for repeat in range(count)]
    except InputError:
        return []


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
