"""Examples in memory, whatever they were read from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolith.data.labels import indices_of, label_key
from evolith.errors import InputError

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Texts = NDArray[np.str_]

LARGEST_VALUE = 1e150  # sums of squares stay finite


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """`x` is examples × columns, or examples × channels × samples."""

    x: Floats
    labels: Texts | None
    columns: tuple[str, ...]
    groups: Texts | None = None
    source: str = "the data"

    def __post_init__(self) -> None:
        for name, values in (("labels", self.labels), ("groups", self.groups)):
            if values is not None and values.shape != (len(self.x),):
                raise InputError(f"{self.source}: {len(self.x)} examples but {values.size} {name}")
        usable = np.abs(self.x) <= LARGEST_VALUE
        if not usable.all():
            place = np.unravel_index(usable.argmin(), usable.shape)
            raise InputError(
                f"{self.source}: example {place[0] + 1}, column {self.columns[place[1]]!r}: "
                f"{self.x[place]} is not a usable number"
            )

    @classmethod
    def from_arrays(
        cls, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """From arrays, or from a data frame, whose column names are kept."""
        try:
            x = np.asarray(X, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"X must hold numbers only: {error}") from error
        if x.ndim not in (2, 3) or not x.size:
            raise InputError(
                f"X must be examples × columns or examples × channels × samples, not {x.shape}"
            )
        names = tuple(map(str, getattr(X, "columns", numbered_columns(x.shape[1]))))
        return cls(x=x, labels=_texts(y), columns=names, groups=_texts(groups))

    def __len__(self) -> int:
        return len(self.x)

    def subset(self, rows: NDArray[Any]) -> Self:
        return replace(
            self,
            x=self.x[rows],
            labels=None if self.labels is None else self.labels[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def required_labels(self) -> Texts:
        if self.labels is None:
            raise InputError(f"{self.source}: there is no label column")
        return self.labels

    def class_indices(self, classes: Sequence[str]) -> Indices:
        return indices_of(self.required_labels(), classes, self.source)

    @cached_property
    def _hashes(self) -> NDArray[np.bytes_]:
        rows = self.x.astype("<f8") + 0.0  # adding zero merges -0 with 0
        return np.array(
            [
                hashlib.sha256(row.tobytes() + label_key(label).encode()).digest()[:16]
                for row, label in zip(rows, self.required_labels().tolist(), strict=True)
            ],
            "S16",
        )

    def canonical_order(self) -> Indices:
        """An order of the examples that does not depend on their order in the file."""
        return np.argsort(self._hashes, kind="stable")

    def fingerprint(self) -> str:
        """The same for the same examples, in any order and however they were saved."""
        return hashlib.sha256(np.sort(self._hashes).tobytes()).hexdigest()


def numbered_columns(count: int) -> tuple[str, ...]:
    return tuple(f"column {number}" for number in range(1, count + 1))


def _texts(values: ArrayLike | None) -> Texts | None:
    return None if values is None else np.asarray(values).astype(str)
