"""How well beats are found and classified. A missed or a false beat counts against both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evolith.data.coverage import within
from evolith.data.dataset import Indices
from evolith.data.matching import UNMATCHED, inverse, match

NO_BEAT = 0  # as in the circuit's output, in which a class is its index plus 1
IGNORED = -1


class BeatMarks(NamedTuple):
    """A run's annotated or detected beats. An annotation's code may be `IGNORED`."""

    places: Indices  # rising
    codes: Indices


class Pairs(NamedTuple):
    """A code on each side for every annotated beat, and then for every false detection."""

    places: Indices
    annotated: Indices
    detected: Indices

    @classmethod
    def of(cls, annotated: BeatMarks, detected: BeatMarks, tolerance: int, spans: Indices) -> Self:
        """Those within `spans`. An ignored beat need not be found, and to find it is no error."""
        partners = match(annotated.places, detected.places, tolerance)
        false = inverse(partners, len(detected.places)) == UNMATCHED
        places = np.r_[annotated.places, detected.places[false]]
        truth = np.r_[annotated.codes, np.full(false.sum(), NO_BEAT)]
        given = np.r_[np.append(detected.codes, NO_BEAT)[partners], detected.codes[false]]
        counts = within(spans, places) & (truth != IGNORED)
        return cls(places[counts], truth[counts], given[counts])

    @classmethod
    def joined(cls, each_run: Sequence[Self]) -> Self:
        return cls._make(map(np.concatenate, zip(*each_run, strict=True)))

    @classmethod
    def counted(cls, confusion: Sequence[Sequence[int]]) -> Self:
        """Any that have this `confusion`."""
        cells = np.repeat(np.arange(len(confusion) ** 2), np.ravel(confusion))
        return cls(np.arange(len(cells)), *np.divmod(cells, len(confusion)))

    def confusion(self, classes: int) -> NDArray[np.int64]:
        cells = self.annotated * (classes + 1) + self.detected
        return np.bincount(cells, minlength=(classes + 1) ** 2).reshape(classes + 1, -1)


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """Of all beats, or of one class. A share is None if there is nothing to divide by."""

    annotated: int
    detected: int
    matched: int
    sensitivity: float | None
    predictivity: float | None  # the positive one
    f1: float | None

    @classmethod
    def of(cls, annotated: int, detected: int, matched: int) -> Self:
        return cls(
            annotated=annotated,
            detected=detected,
            matched=matched,
            sensitivity=matched / annotated if annotated else None,
            predictivity=matched / detected if detected else None,
            f1=2 * matched / (annotated + detected) if annotated else None,
        )


@dataclass(frozen=True, kw_only=True)
class BeatMetrics:
    detector: Agreement  # whatever the class
    classes: dict[str, Agreement]
    accuracy_detected: float | None  # among the annotated beats that were found
    # A row for each annotated code and a column for each detected one. So row 0 holds the false
    # beats, and column 0 the missed ones.
    confusion: list[list[int]]

    @classmethod
    def of(cls, confusion: NDArray[np.int64], labels: Sequence[str]) -> Self:
        rows, columns = confusion.sum(axis=1)[1:].tolist(), confusion.sum(axis=0)[1:].tolist()
        right, found = confusion.diagonal()[1:].tolist(), int(confusion[1:, 1:].sum())
        return cls(
            detector=Agreement.of(sum(rows), sum(columns), found),
            classes=dict(zip(labels, map(Agreement.of, rows, columns, right), strict=True)),
            accuracy_detected=sum(right) / found if found else None,
            confusion=confusion.tolist(),
        )

    def f1(self, positive: str) -> float | None:
        """Of the positive class; or, of more than two, the mean over those that are annotated."""
        if len(self.classes) <= 2:
            return self.classes[positive].f1
        return float(np.mean([each.f1 for each in self.classes.values() if each.f1 is not None]))
