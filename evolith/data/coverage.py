"""Which stretches of its runs a set of beats stands for, once some windows have been taken out.

A subset keeps its runs whole, with every annotation. To train or to score on all of those would
reach across a split. So each window stands for the samples that are nearer to it than to any other.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Dataset, Indices, Texts

if TYPE_CHECKING:
    from evolith.data.runs import StoredRuns


@dataclass(frozen=True)
class Coverage:
    """Places count all the stored samples."""

    anchors: Indices  # rising: the beats of the set's windows, and of those that it has lost
    is_own: NDArray[np.bool_]
    labels: Texts  # of each annotated beat, as the windows now have them

    @classmethod
    def of(cls, stored: "StoredRuns", data: Dataset) -> Self:
        assert stored.beats is not None
        (places, labels), last = stored.beats, data.samples - stored.held - 1
        before = last // 2 if data.beat_at is None else data.beat_at
        own = stored.ends - (last - before)
        anchors = own if stored.all_ends is None else stored.all_ends - (last - before)
        if np.isin(own, places).all():
            labels = _relabelled(places, labels, own, data.labels)
            if not data.thinned:  # then a beat that could have a window has lost it to the user
                run, place = stored.placed(places)
                fits = (before <= place) & (places + last - before < stored.edges[run + 1])
                anchors = np.r_[anchors, places[fits & (stored.beats.labels != "")]]
        anchors = np.unique(anchors)
        return cls(anchors, np.isin(anchors, own), labels)

    def spans(self, first: int, stop: int) -> Indices:
        """Rows of a start and a stop, counted from `first`, in the run from there to `stop`."""
        inside = slice(*np.searchsorted(self.anchors, [first, stop]))
        anchors = self.anchors[inside]
        borders = np.r_[first, (anchors[:-1] + anchors[1:]) // 2 + 1, stop] - first
        changes = np.flatnonzero(np.diff(np.r_[False, self.is_own[inside], False]))
        spans: Indices = borders[changes].reshape(-1, 2)
        return spans


def within(spans: Indices, places: Indices) -> NDArray[np.bool_]:
    """A place before the run, where a delay may put a detection, counts as its first sample."""
    inside: NDArray[np.bool_] = np.searchsorted(spans.ravel(), places.clip(0), "right") % 2 == 1
    return inside


def _relabelled(places: Indices, labels: Texts, own: Indices, given: Texts | None) -> Texts:
    """If the windows were given other labels, a beat without one follows those of its kind."""
    at = np.searchsorted(places, own)
    if given is None or np.array_equal(labels[at], given):
        return labels
    pairs = set(zip(labels[at].tolist(), given.tolist(), strict=True))
    kinds = [old for old, _ in pairs]
    renamed = {old: new for old, new in pairs if old and kinds.count(old) == 1}
    result = np.array([renamed.get(label, "") for label in labels.tolist()], given.dtype)
    result[at] = given
    return result
