"""A recording's runs: what lies between its gaps and its invalid samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolith.data.converter import Converter
from evolith.data.dataset import Indices
from evolith.data.recordings.cutting import Cuts
from evolith.data.recordings.stretches import Stretches, run_edges
from evolith.data.runs import Beats, StoredRuns


class Unbroken(NamedTuple):
    """Places count only the recording's valid samples."""

    lengths: Indices  # of its runs
    ends: Indices  # of its windows
    beats: Beats | None


def unbroken(stretches: Stretches, valid: NDArray[np.bool_], cuts: Cuts, window: int) -> Unbroken:
    edges = np.union1d(stretches.edges, run_edges(valid))
    lengths = np.diff(edges) * valid[edges[:-1]]
    invalid_before = edges - np.r_[0, lengths.cumsum()]

    def among_valid(indices: Indices) -> Indices:
        places: Indices = indices - invalid_before[np.searchsorted(edges, indices, "right") - 1]
        return places

    beats = cuts.beats
    if beats is not None:
        kept = valid[beats.places]
        beats = Beats(among_valid(beats.places[kept]), beats.labels[kept])
    return Unbroken(lengths[lengths > 0], among_valid(cuts.starts + window - 1), beats)


def end_to_end(parts: Sequence[Unbroken], converters: tuple[Converter | None, ...]) -> StoredRuns:
    """All recordings' runs, as yet without their samples."""
    firsts = np.cumsum([0, *(part.lengths.sum() for part in parts[:-1])])
    placed = list(zip(parts, firsts, strict=True))
    beats = [(p.beats.places + first, p.beats.labels) for p, first in placed if p.beats]
    return StoredRuns(
        samples=np.empty((0, len(converters)), np.float32),
        edges=np.r_[0, np.concatenate([part.lengths for part in parts]).cumsum()],
        ends=np.concatenate([part.ends + first for part, first in placed]),
        converters=converters,
        beats=Beats(*map(np.concatenate, zip(*beats, strict=True))) if beats else None,
    )
