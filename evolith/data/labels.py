"""Class labels. They are text, but `1`, `1.0` and `01` name one class."""

from collections.abc import Iterable, Sequence
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from evolith.errors import InputError

MAX_CLASSES = 256


def _as_number(label: str) -> Decimal | None:
    try:
        number = Decimal(label)
    except InvalidOperation:
        return None
    # Decimal also reads 1_0 as 10, and exponents too large to compute with.
    return (
        number if number.is_finite() and "_" not in label and abs(number.adjusted()) < 28 else None
    )


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    number = _as_number(label)
    return label if number is None else str(number.normalize() + 0)


def lookalikes(labels: Iterable[str]) -> tuple[str, str] | None:
    """Two labels that differ only in case, letter width or a full stop, and so may be one."""
    spellings: dict[str, str] = {}
    for label in labels:
        first = spellings.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
        if label_key(first) != label_key(label):
            return label, first
    return None


def classes_of(
    labels: NDArray[np.str_], source: str, *, allows_one: bool = False
) -> tuple[str, ...]:
    """The classes in circuit order: by value if all are numbers, else alphabetically."""
    spellings: dict[str, str] = {}
    for label in dict.fromkeys(labels.tolist()):
        if label in ("", "nan", "<NA>"):
            row = int(np.argmax(labels == label)) + 1
            raise InputError(f"{source}: example {row} has no label")
        spellings.setdefault(label_key(label), label)
    classes = sorted(spellings.values())
    if len(classes) == 1 and not allows_one:
        raise InputError(f"{source}: only one class ({classes[0]!r}); at least two are needed")
    if len(classes) > MAX_CLASSES or len(classes) > max(len(labels) / 2, 20):
        raise InputError(
            f"{source}: {len(classes)} different labels in {len(labels)} examples do not look "
            f"like classes (the limit is {MAX_CLASSES}); name the label column with --label"
        )
    if all(_as_number(label) is not None for label in classes):
        classes.sort(key=Decimal)
    return tuple(classes)


def indices_of(labels: NDArray[np.str_], classes: Sequence[str], source: str) -> NDArray[np.int64]:
    index = {label_key(label): number for number, label in enumerate(classes)}
    distinct, inverse = np.unique(labels, return_inverse=True)
    for label in distinct.tolist():
        if label_key(label) not in index:
            raise InputError(
                f"{source}: the label {label!r} is not one of {', '.join(map(repr, classes))}"
            )
    return np.array([index[label_key(label)] for label in distinct.tolist()])[inverse]
