"""Windows in the order of time, and the stretches of them that a split may hold out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Dataset, Floats, Indices
from evolith.data.overlap import apparent_starts

Mask = NDArray[np.bool_]

_PLACES = 200  # at which a stretch is tried


@dataclass(frozen=True)
class Timeline:
    """Where each example starts, in window lengths. Recordings lie end to end, well apart."""

    starts: Floats

    @classmethod
    def of(cls, data: Dataset) -> Self:
        if data.times_s is None or data.rate_hz is None:
            firsts, member = np.unique(data.twins, return_inverse=True)  # a copy lies at its first
            distinct = data.x if len(firsts) == len(data) else data.x[firsts]
            return cls(apparent_starts(distinct, data.hop)[member] / data.samples)
        starts = data.times_s * data.rate_hz / data.samples
        if data.recordings is not None:
            starts += np.unique(data.recordings, return_inverse=True)[1] * (np.ptp(starts) + 4)
        return cls(starts)

    def clear_of(self, held: Mask) -> Mask:
        """The examples with at least a window's length between them and every held one."""
        edges = np.concatenate([[-np.inf], np.sort(self.starts[held]), [np.inf]])
        after = np.searchsorted(edges, self.starts)
        distance = np.minimum(edges[after] - self.starts, self.starts - edges[after - 1])
        clear: Mask = distance >= 2 - 1e-9
        return clear

    def stretches(self, y: Indices, fraction: float) -> list[Mask]:
        """Stretches that leave each class a fair share on both sides, the latest first.

        Those that cut no event in two are preferred, since its halves would be alike.
        """
        order = np.argsort(self.starts, kind="stable")
        labels, counts = y[order], np.bincount(y)
        length = int(np.clip(round(len(y) * fraction), 1, len(y) - 1))
        same_event = (labels[1:] == labels[:-1]) & (labels[1:] != counts.argmax())
        cuts_event = np.concatenate([[False], same_event, [False]])
        firsts = np.unique(np.linspace(0, len(y) - length, _PLACES).astype(int))[::-1]
        for may_cut in (False, True):
            found: list[Mask] = []
            free = len(y)
            for first in firsts:
                last = first + length
                if last > free or (not may_cut and cuts_event[[first, last]].any()):
                    continue
                if np.any(
                    np.bincount(labels[first:last], minlength=len(counts)) < counts * fraction / 2
                ):
                    continue
                held = np.zeros(len(y), bool)
                held[order[first:last]] = True
                trained = np.bincount(y[self.clear_of(held)], minlength=len(counts))
                if np.all(trained >= counts * (1 - fraction) / 2):
                    found.append(held)
                    free = first + length // 10
            if found:
                return found
        return []

    def stretch_of_each(self, y: Indices, fraction: float, turn: int) -> Mask:
        """For classes that follow one another, so that no one stretch has them all."""
        order = np.argsort(self.starts, kind="stable")
        held = np.zeros(len(y), bool)
        for label, count in enumerate(np.bincount(y)):
            if length := min(max(round(count * fraction), 1), count - 1):
                last = count - turn % (count // length) * length
                held[order[y[order] == label][last - length : last]] = True
        return held

    def folds(self, y: Indices, count: int) -> tuple[Indices, str]:
        """Each example's fold, and how they were cut: one stretch each, unless that would take
        most of a class out of training."""
        order, sizes = np.argsort(self.starts, kind="stable"), np.bincount(y)
        fold_of = np.argsort(order) * count // len(y)
        most = sizes * (1 + 1 / count) / 2
        if all(np.all(np.bincount(y, fold_of == fold) <= most) for fold in range(count)):
            return fold_of, "one stretch"
        for label, size in enumerate(sizes):
            fold_of[order[y[order] == label]] = np.arange(size) * count // size
        return fold_of, "a stretch of each class"
