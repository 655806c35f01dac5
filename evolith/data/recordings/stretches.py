"""The unbroken stretches of a recording, which lie end to end in memory but not in time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolith.data.dataset import Indices
from evolith.data.recordings.recording import Recording


@dataclass(frozen=True)
class Stretches:
    """An *index* counts the samples that exist. A *place* also counts those that gaps lost."""

    edges: Indices  # the index at which each stretch begins, and then the number of samples
    lost: Indices  # samples, in all the gaps before each stretch

    @classmethod
    def of(cls, recording: Recording, rate_hz: float) -> Self:
        gaps = recording.gaps
        edges_s = np.r_[0, gaps.recorded_s, recording.duration_s - gaps.lengths_s.sum()]
        lost_s = np.r_[0, gaps.lengths_s.cumsum()]
        return cls(*(np.rint(seconds * rate_hz).astype(np.int64) for seconds in (edges_s, lost_s)))

    def holding(self, indices: ArrayLike) -> Indices:
        """The stretch of each."""
        return np.searchsorted(self.edges[1:-1], np.asarray(indices), "right")

    def places(self, indices: Indices) -> Indices:
        return indices + self.lost[self.holding(indices)]

    def indices(self, places: Indices) -> Indices:
        """A place inside a gap gives the first sample after it."""
        stretch = np.searchsorted(self.edges[1:-1] + self.lost[1:], places, "right")
        ends = np.r_[self.edges[1:-1], np.iinfo(np.int64).max]
        indices: Indices = np.minimum(places - self.lost[stretch], ends[stretch])
        return indices

    def window_starts(self, window: int, hop: int) -> Indices:
        """Sliding windows start afresh in each stretch."""
        counts = np.maximum((np.diff(self.edges) - window) // hop + 1, 0)
        within: Indices = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        return np.repeat(self.edges[:-1], counts) + within * hop


def run_edges(values: NDArray[np.generic]) -> Indices:
    """Where each run of one value begins, and where the last one ends."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return np.concatenate([[0], changes, [len(values)]]) if len(values) else np.zeros(1, np.int64)
