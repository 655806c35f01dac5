"""What the experiments share: the kinds of their settings, their data, and their folds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from evolith.data.dataset import Dataset, Indices
from evolith.data.inputs import training_data
from evolith.data.labels import classes_of
from evolith.data.public_data import fetch_data
from evolith.data.split import Split, folds_of
from evolith.errors import InputError
from evolith.families.examples import Examples
from evolith.model.frozen import Frozen

Item = TypeVar("Item")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: tuple[Item, ...]) -> tuple[Item, ...]:
    if len(set(map(repr, values))) < len(values):
        raise ValueError("it lists a value twice")
    return values


Count = Annotated[int, Field(ge=1)]
Listed = Annotated[tuple[Item, ...], BeforeValidator(_listed), AfterValidator(_distinct)]
Several = Annotated[Listed[Item], Field(min_length=1)]


class Seeded(Frozen):
    seed: int = Field(default=0, ge=0, lt=2**31)

    def seed_for(self, *place: int) -> int:
        return int(np.random.SeedSequence([self.seed, *place]).generate_state(1)[0] >> 1)


_TABLES = {"pima": ("pima", "*.csv"), "thyroid": ("ann-thyroid", "ann-*.data")}


def tables(names: Sequence[str]) -> dict[str, Dataset]:
    """Each is `pima`, `thyroid`, or a file with its label last."""
    found = {name: _public_table(name) if name in _TABLES else own_file(name) for name in names}
    for data in found.values():
        if data.x.ndim != 2:
            raise InputError(f"{data.source}: this study takes a table, not windows")
    return found


def own_file(name: str) -> Dataset:
    return training_data(Path(name))[0]


def _public_table(name: str) -> Dataset:
    folder, pattern = _TABLES[name]
    parts = [training_data(path)[0] for path in sorted(fetch_data(folder).glob(pattern))]
    labels = np.concatenate([part.required_labels() for part in parts])
    return replace(parts[0], x=np.concatenate([p.x for p in parts]), labels=labels, source=name)


def fold(data: Dataset, folds: int, number: int, seed: int) -> Split:
    """Past the last fold the examples are dealt anew."""
    deal, own = divmod(number, folds)
    if np.bincount(class_indices(data)).min() < folds:
        raise InputError(f"{data.source}: too few examples of a class for {folds} folds")
    return folds_of(data, folds, seed + deal)[own]


def class_indices(data: Dataset) -> Indices:
    return data.class_indices(classes_of(data.required_labels(), data.source))


def examples_of(data: Dataset, split: Split) -> Examples:
    """The training part. The rarest class is the positive one."""
    y = class_indices(data)
    sizes = np.bincount(y)
    train = data.subset(split.train)
    return Examples(data=train, y=y[split.train], classes=len(sizes), positive=int(sizes.argmin()))
