"""What a search for events is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evolith.cost.energy_table import EnergyTable
from evolith.data.matching import tolerance_samples
from evolith.errors import InputError
from evolith.evo.stream.task import GENERATIONS, StreamBudget
from evolith.model.port import Integers, Port, Word

UNLABELLED = -1
_FEWEST_INTERVALS = 8


class Passage(NamedTuple):
    """Samples that a circuit takes from reset, and all the events in them."""

    codes: NDArray[np.integer]  # samples × channels
    places: Integers  # rising
    y: Integers  # each event's class, or `UNLABELLED`
    subject: int
    excused: tuple[tuple[int, int], ...] = ()  # spans in which errors do not count

    def between(self, first: int, stop: int) -> "Passage":
        inside = slice(*np.searchsorted(self.places, [first, stop]))
        return Passage(
            self.codes[first:stop], self.places[inside] - first, self.y[inside], self.subject
        )


@dataclass(frozen=True, kw_only=True)
class EventTask:
    """Subjects are numbered from 0. Without `class_weights`, two classes are judged by the F1 of
    the `positive` one, and more by their plain accuracy."""

    passages: Sequence[Passage]
    word: Word
    classes: int
    rate_hz: float
    table: EnergyTable
    positive: int = 0
    class_weights: Sequence[float] | None = None  # of one event of each class, for an accuracy
    budget: StreamBudget = StreamBudget()  # noqa: RUF009
    generations: int = GENERATIONS
    seed: int = 0

    def __post_init__(self) -> None:
        if len(self.intervals) < _FEWEST_INTERVALS:
            raise InputError(
                f"to learn to find events, the training part needs more than {_FEWEST_INTERVALS} "
                "of them in continuous runs"
            )

    def scaled(self, trials: int) -> int:
        """Fewer generations than usual also draw fewer random beginnings."""
        return trials * min(max(self.generations, GENERATIONS // 8), GENERATIONS) // GENERATIONS

    def figure(self, confusion: Integers) -> float:
        """Its first row has the false events, and its first column the missed ones."""
        if self.class_weights is None and self.classes == 2:
            own = 1 + self.positive
            return float(
                2 * confusion[own, own] / max(confusion[own].sum() + confusion[:, own].sum(), 1)
            )
        weights = self.class_weights or [1.0] * self.classes
        weighted = confusion * np.array([min(weights), *weights])[:, None]
        return float(weighted.trace() / weighted.sum())

    def without_samples(self) -> Self:
        """Light enough to send to a worker that gets its own excerpts."""
        return replace(self, passages=[p._replace(codes=p.codes[:0]) for p in self.passages])

    @property
    def port(self) -> Port:
        return Port(words=(self.word,) * self.passages[0].codes.shape[1])

    @property
    def subjects(self) -> int:
        return 1 + max(each.subject for each in self.passages)

    @cached_property
    def intervals(self) -> Integers:
        """In samples, from each event to the next."""
        gaps = np.concatenate([np.zeros(0, np.int64), *(np.diff(p.places) for p in self.passages)])
        return gaps[gaps > 0]

    @cached_property
    def interval(self) -> int:
        """The usual one, from which the search takes all its times."""
        return int(np.median(self.intervals))

    @property
    def tolerance(self) -> int:
        """In samples: as a score has it, but well short of the next event."""
        return max(min(tolerance_samples(self.rate_hz), self.interval // 3), 1)
