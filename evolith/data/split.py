"""Splitting data so that what is scored was never trained on: no subject, no stretch of time and
no copy of an example is on both sides."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from evolith.data.dataset import Dataset, Indices
from evolith.data.labels import classes_of
from evolith.data.timeline import Mask, Timeline
from evolith.errors import InputError

Folds = int | Literal["subjects"]
_GROUP_DRAWS = 200
_ADVICE = "or pass --holdout 0"
_MOST_NAMED = 24  # subjects, in one line


class Split(NamedTuple):
    """Examples too close in time to a held-out one, or copies of one, are on neither side."""

    train: Indices
    test: Indices
    method: str


def hold_out(data: Dataset, fraction: float, seed: int, turn: int = 0) -> Split:
    """Set about `fraction` aside, with every class on both sides. A class that is too rare for
    that is only trained on, as long as two others can be scored.

    One group, or windows without groups, are cut by time. Each `turn` takes an earlier stretch.
    """
    if fraction == 0:
        return Split(np.arange(len(data)), np.arange(0), "no held-out part")
    classes, y = _classes(data)
    rng = np.random.default_rng(seed)
    if data.subject_count > 1:
        split = _by_group(data, y, classes, fraction, rng)
    elif data.is_ordered:
        split = _by_time(data, y, classes, fraction, turn)
    else:
        split = _by_row(data, y, classes, fraction, rng)
    if len(lost := np.setdiff1d(y, y[split.train])):
        raise InputError(
            f"{data.source}: no split has every class on both sides ({classes[lost[0]]!r} is too "
            f"short, or only repeats itself); add more of it, {_ADVICE}"
        )
    if untested := [repr(classes[label]) for label in np.setdiff1d(y, y[split.test])]:
        return split._replace(method=f"{split.method}; too rare to hold out: {', '.join(untested)}")
    return split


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


def folds_of(data: Dataset, folds: Folds, seed: int) -> list[Split]:
    """Splits that hold out every example exactly once. A fold may lack a class on either side."""
    _, y = _classes(data)
    if folds == "subjects":
        if data.subject_count < 2:
            raise InputError(
                f"{data.source}: --folds subjects needs at least two; name them with --group, "
                "or give a number of folds"
            )
        count, fold_of, method = data.subject_count, data.subject_indices(), "one group"
    elif data.subject_count > 1:
        count, method = folds, "whole groups"
        fold_of = _dealt(data.subject_indices(), y, count, seed)
    elif data.is_ordered:
        count, line = folds, Timeline.of(data)
        fold_of, method = line.folds(y, count)
    else:
        count, fold_of, method = folds, _dealt(data.twins, y, folds, seed), _rows_method(data)
    if (filled := len(np.unique(fold_of))) < count:
        what = "subjects" if data.subject_count > 1 else "distinct examples"
        raise InputError(f"{data.source}: {filled} {what} are too few for {count} folds")
    splits = [
        _split(data, fold_of == fold, f"fold {fold + 1} of {count}, {method}")
        for fold in range(count)
    ]
    for split in splits:
        if len(np.unique(y[split.train])) < min(2, y.max() + 1):
            raise InputError(
                f"{data.source}: {split.method} leaves fewer than two classes to train on"
            )
    return splits


def named(split: Split, data: Dataset) -> Split:
    """With the held-out subjects in its method. That is for showing: a design stores no names."""
    return split._replace(method=naming(split.method, data.subjects(split.test)))


def naming(method: str, subjects: Iterable[str]) -> str:
    names = list(subjects)
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return f"{method}; held out: {', '.join(names[:_MOST_NAMED])}{more}" if names else method


def _classes(data: Dataset) -> tuple[tuple[str, ...], Indices]:
    """Beats of one class can still train a detector."""
    classes = classes_of(data.required_labels(), data.source, allows_one=data.beat_at is not None)
    return classes, data.class_indices(classes)


def _split(data: Dataset, held: Mask, method: str) -> Split:
    trained = ~held
    if data.is_ordered and data.subject_count < 2:
        trained = Timeline.of(data).clear_of(held)
        method += f", with a gap of {len(data) - held.sum() - trained.sum()}"
    copies = trained & np.isin(data.twins, data.twins[held])
    if copies.any():
        method += f", and {copies.sum()} copies of them left out of training"
    return Split(np.flatnonzero(trained & ~copies), np.flatnonzero(held), method)


def _rarest_class(units: Indices, y: Indices) -> Indices:
    """For each example, the rarest class among the examples of its unit."""
    by_size = np.argsort(np.bincount(y), kind="stable")
    rarest = np.full(units.max() + 1, len(by_size) - 1)
    np.minimum.at(rarest, units, np.argsort(by_size)[y])
    return by_size[rarest[units]]


def _dealt(units: Indices, y: Indices, count: int, seed: int) -> Indices:
    """Each example's fold. Units are dealt in turn, class by class, so the folds are alike."""
    _, first, member = np.unique(units, return_index=True, return_inverse=True)
    luck = np.random.default_rng(seed).permutation(len(first))
    return np.argsort(np.lexsort((luck, _rarest_class(units, y)[first])))[member] % count


def _rows_method(data: Dataset) -> str:
    repeats = np.any(data.twins != np.arange(len(data)))
    return "random rows, stratified by class" + ", with repeated rows kept together" * int(repeats)


def _by_row(
    data: Dataset, y: Indices, classes: tuple[str, ...], fraction: float, rng: np.random.Generator
) -> Split:
    sizes, stratum = np.bincount(data.twins, minlength=len(y)), _rarest_class(data.twins, y)
    chosen = []
    for label in range(len(classes)):
        units = rng.permutation(np.flatnonzero((sizes > 0) & (stratum == label)))
        if len(units) > 1:
            taken = np.cumsum(sizes[units])
            last = np.abs(taken[:-1] - round(taken[-1] * fraction)).argmin()
            chosen += units[: last + 1].tolist()
    held = np.isin(data.twins, chosen)
    if len(np.unique(y[held])) < 2:
        raise InputError(
            f"{data.source}: class {classes[np.setdiff1d(y, y[held])[0]]!r} has one example, or "
            f"only copies of one, which cannot be both trained on and held out; add more, {_ADVICE}"
        )
    return _split(data, held, _rows_method(data))


def _by_time(
    data: Dataset, y: Indices, classes: tuple[str, ...], fraction: float, turn: int
) -> Split:
    line = Timeline.of(data)
    order = "time" if data.times_s is not None else "the order of the examples"
    if stretches := line.stretches(y, fraction):
        return _split(data, stretches[turn % len(stretches)], f"one stretch by {order}")
    if np.count_nonzero((counts := np.bincount(y)) > 1) < 2:
        raise InputError(
            f"{data.source}: class {classes[counts.argmin()]!r} has one example, which cannot "
            f"be both trained on and held out; add more, {_ADVICE}"
        )
    held = line.stretch_of_each(y, fraction, turn)
    return _split(data, held, f"a stretch of each class by {order}")


def _by_group(
    data: Dataset, y: Indices, classes: tuple[str, ...], fraction: float, rng: np.random.Generator
) -> Split:
    """The first random choice of groups that leaves no class out of either side."""
    member, total = data.subject_indices(), data.subject_count
    counts = np.zeros((total, len(classes)), int)
    np.add.at(counts, (member, y), 1)
    spread = np.count_nonzero(counts, axis=0)
    for draw in range(_GROUP_DRAWS if np.count_nonzero(spread > 1) >= min(2, len(classes)) else 0):
        # Later draws take more groups, for classes that few groups have.
        size = max(1, round(total * fraction)) + draw // 50
        chosen = rng.permutation(total)[:size]
        held = counts[chosen].sum(axis=0)
        if np.all(((held > 0) == (spread > 1)) & (held < counts.sum(axis=0))):
            return _split(data, np.isin(member, chosen), f"whole groups, {size} of {total}")
    raise InputError(
        f"{data.source}: no split by group has every class on both sides "
        f"({classes[spread.argmin()]!r} is in {spread.min()} of them); add groups, {_ADVICE}"
    )
