"""What a streaming search is given, and how its examples are weighed and held out."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evolith.cost.energy_table import EnergyTable
from evolith.errors import InputError
from evolith.model.port import Integers, Port, Word
from evolith.model.scaling import Floats

GENERATIONS = 100
_FOLDS, _FOLDS_OF_FEW, _FEW_SUBJECTS = 3, 5, 5
_BLOCKS = 12  # of time, which stand in for subjects where there are none
_CLUMPS = 48  # in which a subject's examples of a class are kept
_GAP_WINDOWS = 2  # after which an integrator has all but forgotten a sample
_FEW_EXAMPLES = 10  # a subject with so many of a class counts half as much as one with plenty


class StreamBudget(NamedTuple):
    """Limits on the whole circuit. The front reaches a little past them, as sizes are estimates."""

    gates: int | None = None
    area_um2: float | None = None
    power_nw: float | None = None  # on a clock at the sample rate


@dataclass(frozen=True, kw_only=True)
class StreamTask:
    """Example n has the class `y[n]`, and is read after sample `end_of[n]` of run `run_of[n]`.

    A run is a whole continuous recording, as samples × channels of codes in `word`, and starts
    from reset. Examples of one subject are held out together; with fewer than two subjects,
    blocks of time are. `generations` of 0 leaves the greedy seeds unrefined.
    """

    runs: Sequence[NDArray[np.integer]]
    word: Word
    run_of: Integers
    end_of: Integers
    y: Integers
    classes: int
    window: int  # samples that a label describes; a circuit remembers about so many
    table: EnergyTable
    class_weights: Sequence[float] | None = None  # of one example of each class
    subjects: Integers | None = None
    rate_hz: float | None = None
    budget: StreamBudget = StreamBudget()  # noqa: RUF009
    generations: int = GENERATIONS
    seed: int = 0

    def __post_init__(self) -> None:
        if not len(self.y) or not len(self.y) == len(self.run_of) == len(self.end_of):
            raise InputError("a streaming search needs examples, each with its run and its end")
        if any(run.ndim != 2 or run.shape[1] != self.runs[0].shape[1] for run in self.runs):
            raise InputError("every run must be samples × the same channels")
        if not 0 <= self.run_of.min() <= self.run_of.max() < len(self.runs):
            raise InputError("an example names a run that does not exist")
        lengths = np.array([len(run) for run in self.runs])
        if np.any((self.end_of < 0) | (self.end_of >= lengths[self.run_of])):
            raise InputError("an example ends outside its run")
        if self.budget.power_nw is not None and not self.rate_hz:
            raise InputError("a budget of power needs the sample rate")

    @property
    def port(self) -> Port:
        return Port(words=(self.word,) * self.runs[0].shape[1])

    def subset(self, examples: Integers) -> Self:
        return replace(
            self,
            run_of=self.run_of[examples],
            end_of=self.end_of[examples],
            y=self.y[examples],
            subjects=None if self.subjects is None else self.subjects[examples],
        )

    def thinned(self, most: int) -> Self:
        """About so many examples, in clumps so that they need little of the runs.

        The largest classes of the longest recordings give way first, and each class keeps its
        weight.
        """
        if len(self.y) <= most:
            return self
        counts, cells = self.counts(), self.units() * self.classes + self.y
        cap = bisect(range(counts.max()), most, key=lambda cap: np.minimum(counts, cap).sum())
        order, kept = np.lexsort((self.end_of, self.run_of, cells)), []
        for members in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1):
            size = -(-cap // _CLUMPS)
            firsts = np.linspace(0, max(len(members) - size, 0), cap // size).astype(int)
            chosen = np.unique(firsts[:, None] + np.arange(size))
            kept.append(members if len(members) <= cap else members[chosen])
        fewer = self.subset(np.sort(np.concatenate(kept)))
        left = np.maximum(np.bincount(fewer.y, minlength=self.classes), 1)
        return replace(fewer, class_weights=(self._class_totals() / left).tolist())

    @property
    def has_subjects(self) -> bool:
        return self.subjects is not None and len(np.unique(self.subjects)) > 1

    def units(self) -> Integers:
        """Each example's subject, numbered from 0; or its block of time within its class."""
        if self.subjects is not None and self.has_subjects:
            return np.unique(self.subjects, return_inverse=True)[1]
        return self._blocks(_BLOCKS)

    def _blocks(self, count: int) -> Integers:
        order, blocks = np.lexsort((self.end_of, self.run_of)), np.zeros(len(self.y), np.int64)
        for label in np.unique(self.y):
            members = order[self.y[order] == label]
            blocks[members] = np.arange(len(members)) * count // len(members)
        return np.unique(blocks, return_inverse=True)[1]

    def counts(self) -> Integers:
        """Units × classes."""
        units = self.units()
        counts = np.zeros((units.max() + 1, self.classes), np.int64)
        np.add.at(counts, (units, self.y), 1)
        return counts

    def weights(self) -> Floats:
        """They sum to 1. A class has its weight, which its subjects share alike.

        So a long recording does not outvote the others, and telling subjects apart gains nothing.
        """
        counts = self.counts()
        weights = 1 / (counts[self.units(), self.y] + _FEW_EXAMPLES)
        weights *= self._class_totals()[self.y] / np.bincount(self.y, weights)[self.y]
        normalised: Floats = weights / weights.sum()
        return normalised

    def _class_totals(self) -> Floats:
        each = np.ones(self.classes) if self.class_weights is None else self.class_weights
        totals: Floats = np.bincount(self.y, minlength=self.classes) * np.asarray(each, float)
        return totals

    def grouped(self, most: int) -> Integers:
        """Each example's group, of at most so many that hold whole units and share each class."""
        counts = self.counts()
        shares = counts / np.maximum(counts.sum(axis=0), 1)
        held = np.zeros((min(most, len(shares)), self.classes))
        groups = np.zeros(len(shares), np.int64)
        for unit in np.argsort(-shares.max(axis=1), kind="stable"):
            groups[unit] = np.lexsort((held.sum(axis=1), held @ shares[unit] * held.any(axis=1)))[0]
            held[groups[unit]] += shares[unit]
        return groups[self.units()]

    def folds(self) -> Integers:
        """Each example's fold: every subject has its own, unless there are many."""
        if not self.has_subjects:
            return self._blocks(_FOLDS)
        return self.grouped(_FOLDS_OF_FEW if self.units().max() < _FEW_SUBJECTS else _FOLDS)

    def apart_from(self, held_out: Integers) -> Self:
        """The other examples, but for those whose integrators hold some of the same samples.

        If that left a class with none, its near ones stay.
        """
        gap = _GAP_WINDOWS * self.window
        places = self.run_of * (self.end_of.max() + 2 * gap) + self.end_of
        held = np.sort(places[held_out])
        is_far = np.searchsorted(held, places - gap, "right") == np.searchsorted(held, places + gap)
        is_kept = is_far | ~np.isin(self.y, self.y[is_far])
        return self.subset(np.setdiff1d(np.flatnonzero(is_kept), held_out))
