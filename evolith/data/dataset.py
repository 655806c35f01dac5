"""Examples in memory, whatever they were read from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolith.data.labels import indices_of, label_key
from evolith.data.twins import row_hashes, rows_drift, twin_sets
from evolith.errors import InputError
from evolith.model.large_tables import batches, compacted

if TYPE_CHECKING:
    from evolith.data.runs import StoredRuns

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Texts = NDArray[np.str_]

LARGEST_VALUE = np.float64(1e150)  # sums of squares stay finite
_BATCH_VALUES = 2**21
_WITNESSES = 32
_STRETCHES = 10
_PER_EXAMPLE = ("labels", "groups", "recordings", "times_s")


class Event(NamedTuple):
    """A stretch of a recording that has one label, such as a seizure."""

    recording: str
    label: str
    start_s: float
    stop_s: float


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """`x` is examples × columns, or examples × channels × samples.

    A large table may be in single precision, if that holds it exactly: see `large_tables`.
    """

    x: Floats
    labels: Texts | None
    columns: tuple[str, ...]
    groups: Texts | None = None  # each example's subject
    source: str = "the data"
    allows_missing: bool = False  # as NaN, for which the scaling has a stand-in or a code

    # What is known of windows: where each came from, and how they were cut.
    recordings: Texts | None = None
    times_s: Floats | None = None  # of each window's first sample, from its recording's start
    events: tuple[Event, ...] = ()
    rate_hz: float | None = None
    hop: float | None = None  # samples from one window to the next; around beats, the mean
    beat_at: int | None = None  # the sample of each window at which its beat is annotated
    resampled_from_hz: tuple[float, ...] = ()
    thinned: bool = False
    units: tuple[str, ...] = ()  # of each channel
    runs: "StoredRuns | None" = None  # read them through `runs_of`, which checks them against `x`

    def __post_init__(self) -> None:
        if self.runs and not self.runs.has_shape_for(self.x):
            object.__setattr__(self, "runs", None)  # left behind by `replace(data, x=...)`
        for name, values in self._per_example().items():
            if values.shape != (len(self.x),):
                raise InputError(f"{self.source}: {len(self.x)} examples but {values.size} {name}")
        if -LARGEST_VALUE <= self.x.min(initial=0) <= self.x.max(initial=0) <= LARGEST_VALUE:
            return
        usable = (np.abs(self.x) <= LARGEST_VALUE) | (np.isnan(self.x) & self.allows_missing)
        if not usable.all():
            place = np.unravel_index(usable.argmin(), usable.shape)
            raise InputError(
                f"{self.source}: example {place[0] + 1}, column {self.columns[place[1]]!r}: "
                f"{self.x[place]} is not a usable number"
            )

    @classmethod
    def from_arrays(
        cls,
        X: ArrayLike,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        rate_hz: float | None = None,
        *,
        allows_missing: bool = False,
    ) -> Self:
        """From arrays, or from a data frame, whose column names are kept."""
        if hasattr(X, "toarray"):
            raise InputError("X is a sparse matrix; pass X.toarray()")
        try:
            if hasattr(X, "iloc") and hasattr(X, "astype"):  # pandas has gaps of its own
                X = X.astype(np.float64)
            is_numeric = isinstance(X, np.ndarray) and X.dtype.kind in "biuf"
            x = compacted(np.asarray(X, None if is_numeric else np.float64))
        except (TypeError, ValueError) as error:
            raise InputError(f"X must hold numbers only: {error}") from error
        if x.ndim not in (2, 3) or not x.size:
            raise InputError(
                f"X must be examples × columns or examples × channels × samples, not {x.shape}"
            )
        names = tuple(map(str, getattr(X, "columns", numbered_columns(x.shape[1]))))
        if len(set(names)) < len(names):  # later data is matched by name
            raise InputError(f"X has several columns named {max(names, key=names.count)!r}")
        if rate_hz is not None and not 0 < rate_hz < np.inf:
            raise InputError(f"the sampling rate must be above 0 Hz, not {rate_hz}")
        return cls(
            x=x,
            labels=_texts(y),
            columns=names,
            groups=_texts(groups),
            rate_hz=rate_hz,
            allows_missing=allows_missing,
        )

    def __len__(self) -> int:
        return len(self.x)

    def subset(self, rows: NDArray[Any]) -> Self:
        chosen = {name: values[rows] for name, values in self._per_example().items()}
        x = self.x if np.array_equal(rows, np.arange(len(self))) else self.x[rows]
        return replace(self, x=x, runs=self.runs and self.runs.subset(rows), **chosen)

    def with_columns(self, order: Sequence[int]) -> Self:
        if list(order) == list(range(len(self.columns))):
            return self
        return replace(
            self,
            x=self.x[:, order],
            columns=tuple(self.columns[index] for index in order),
            units=self.units and tuple(self.units[index] for index in order),
            runs=self.runs and self.runs.with_columns(order),
        )

    def _per_example(self) -> dict[str, Any]:
        return {name: v for name in _PER_EXAMPLE if (v := getattr(self, name)) is not None}

    @property
    def samples(self) -> int:
        """The length of a window. A table's row counts as one sample."""
        return int(self.x.shape[2]) if self.x.ndim == 3 else 1

    @property
    def decisions_hz(self) -> float | None:
        """How often an example arrives in real time. Without a hop, windows are taken to abut."""
        return self.rate_hz and self.rate_hz / (self.hop or self.samples)

    @cached_property
    def is_ordered(self) -> bool:
        """Whether neighbours may be alike, as windows, one subject's rows or a logger's are."""
        is_stated = self.groups is not None or self.x.ndim == 3 or self.times_s is not None
        return is_stated or rows_drift(self.x, self._label_numbers)

    @cached_property
    def _label_numbers(self) -> Indices:
        labels = np.zeros(len(self)) if self.labels is None else self.labels
        return np.unique(labels, return_inverse=True)[1]

    def subjects(self, rows: Indices | slice = slice(None)) -> tuple[str, ...]:
        """Sorted. There are none without groups."""
        return () if self.groups is None else tuple(np.unique(self._subjects[rows]).tolist())

    @cached_property
    def _subjects(self) -> Texts:
        """As with labels, `2`, `2.0` and `002` name one subject."""
        assert self.groups is not None
        names, member = np.unique(self.groups, return_inverse=True)
        spellings: dict[str, str] = {}
        return np.array([spellings.setdefault(label_key(n), n) for n in names.tolist()], str)[
            member
        ]

    @cached_property
    def subject_count(self) -> int:
        return len(self.subjects())

    def subject_indices(self) -> Indices:
        return np.unique(self._subjects, return_inverse=True)[1]

    @cached_property
    def twins(self) -> Indices:
        """For each example, the first of which it is a copy, or else itself."""
        return twin_sets(self.x, self._label_numbers)

    def clusters(self) -> Indices | None:
        """Examples that are not independent: a subject's, a stretch of time's, or copies."""
        if self.subject_count > 1:
            return self.subject_indices()
        if self.is_ordered:
            return np.arange(len(self)) * min(_STRETCHES, len(self)) // len(self)
        distinct, member = np.unique(self.twins, return_inverse=True)
        return member if len(distinct) < len(self) else None

    def required_labels(self) -> Texts:
        if self.labels is None:
            raise InputError(f"{self.source}: there is no label column")
        return self.labels

    def class_indices(self, classes: Sequence[str]) -> Indices:
        return indices_of(self.required_labels(), classes, self.source)

    def batches(self) -> list[Floats]:
        """`x` in pieces, so that their codes take little memory."""
        return batches(self.x, _BATCH_VALUES)

    @cached_property
    def _hashes(self) -> NDArray[np.bytes_]:
        return row_hashes(self.x, map(label_key, self.required_labels().tolist()))

    def canonical_order(self) -> Indices:
        """An order of the examples that does not depend on their order in the file."""
        return np.argsort(self._hashes, kind="stable")

    def fingerprint(self) -> str:
        """The same for the same examples, in any order and however they were saved."""
        return hashlib.sha256(np.sort(self._hashes).tobytes()).hexdigest()

    def witnesses(self, rows: Indices) -> tuple[str, ...]:
        """Short hashes of a few of `rows`, by which to notice them among other examples."""
        return tuple(map(_witness, np.unique(self._hashes[rows])[:_WITNESSES]))

    def share_of(self, witnesses: Sequence[str]) -> float:
        """About what share of the rows that gave the `witnesses` is among these examples."""
        found = set(witnesses).intersection(map(_witness, self._hashes)) if witnesses else ()
        return len(found) / max(len(witnesses), 1)


def _witness(digest: bytes) -> str:
    return digest[4:10].hex()  # the first bytes chose it, and so are nearly zero


def numbered_columns(count: int) -> tuple[str, ...]:
    return tuple(f"column {number}" for number in range(1, count + 1))


def has_names(columns: tuple[str, ...]) -> bool:
    return columns != numbered_columns(len(columns))


def _texts(values: ArrayLike | None) -> Texts | None:
    """None is a missing value, not a word."""
    if values is None:
        return None
    array = np.asarray(values).reshape(-1)
    if array.dtype == object:
        return np.array(["" if value is None else str(value) for value in array], str)
    return array.astype(str)
