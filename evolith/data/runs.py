"""The continuous runs that a set's windows were cut from, as a streaming design takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from evolith.data.converter import WHOLE_NUMBERS, Converter
from evolith.data.coverage import Coverage, within
from evolith.data.dataset import Dataset, Floats, Indices, Texts
from evolith.data.stitching import stitched
from evolith.errors import InputError

_BATCH_VALUES = 2**18


class Beats(NamedTuple):
    """Annotated beats in the order of time, with or without a window. An ignored label is blank."""

    places: Indices
    labels: Texts

    def between(self, first: int, stop: int) -> "Beats":
        """With their places counted from `first`."""
        inside = slice(*np.searchsorted(self.places, [first, stop]))
        return Beats(self.places[inside] - first, self.labels[inside])


@dataclass(frozen=True, kw_only=True, eq=False)
class Runs:
    """Unbroken stretches of samples, and where each window of a set ends in them.

    A streaming circuit takes each run from cleared state, and its decision on window `w` is its
    result at sample `last[w]` of `samples[run[w]]`. `runs_of` makes these. The arrays may be the
    set's own, so do not write to them.
    """

    samples: list[Floats]  # for each run, samples × channels
    run: Indices  # for each window
    last: Indices  # for each window, counted from the start of its run
    subjects: Texts | None  # for each run, as `Dataset.subjects` spells them
    beats: list[Beats] | None  # for each run, if the set keeps them
    note: str | None  # a sentence for the user, unless these are the recordings' own runs
    is_pieced: bool = False  # from the windows, for lack of the recordings' own runs
    # With `beats`, for each run the rows of start and stop that the set stands for. That is the
    # whole run, unless windows were taken out. The beats outside them are blank.
    covered: list[Indices] | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class StoredRuns:
    """What a set keeps of its recordings: all runs end to end, shared by all its subsets.

    Nothing ties them to the set's `x`, which anyone may replace, so read them through `runs_of`.
    """

    samples: NDArray[Any]  # samples × channels, in the type that they were saved in
    edges: Indices  # where each run begins, and then the number of samples
    ends: Indices  # each window's last sample
    converters: tuple[Converter | None, ...]  # of each channel
    beats: Beats | None = None
    held: int = 0  # samples by which each window was lengthened, by holding its last value
    note: str | None = None
    all_ends: Indices | None = None  # in a subset, the `ends` of the whole set

    def subset(self, rows: NDArray[Any]) -> Self:
        all_ends = self.ends if self.all_ends is None else self.all_ends
        return replace(self, ends=self.ends[rows], all_ends=all_ends)

    def with_columns(self, order: Sequence[int]) -> Self:
        converters = tuple(self.converters[index] for index in order)
        return replace(self, samples=self.samples[:, order], converters=converters)

    def scaled(self, factors: Sequence[float]) -> Self:
        pairs = zip(self.converters, factors, strict=True)
        converters = tuple(converter and converter.scaled(factor) for converter, factor in pairs)
        return replace(self, samples=self.samples * np.array(factors), converters=converters)

    def lengthened(self, by: int) -> Self:
        """For windows that hold their last value that much longer, or lose their last samples."""
        held = self.held + by
        all_ends = None if self.all_ends is None else self.all_ends + min(held, 0)
        return replace(self, ends=self.ends + min(held, 0), held=max(held, 0), all_ends=all_ends)

    def has_shape_for(self, x: Floats) -> bool:
        return x.ndim == 3 and x.shape[:2] == (len(self.ends), self.samples.shape[1])

    def placed(self, indices: Indices) -> tuple[Indices, Indices]:
        """The run of each sample, and its place there."""
        run = np.searchsorted(self.edges, indices, "right") - 1
        return run, indices - self.edges[run]

    def first_stray(self, x: Floats) -> int | None:
        """The first window that is not what the runs hold in its place, to float32's precision."""
        length = x.shape[2] - self.held
        if len(outside := np.flatnonzero((self.placed(self.ends)[1] < length - 1) | (length < 1))):
            return int(outside[0])
        step = max(1, _BATCH_VALUES // (x.shape[1] * x.shape[2]))
        for first in range(0, len(x), step):
            starts = self.ends[first : first + step] - (length - 1)
            ours = sliding_window_view(self.samples, length, axis=0)[starts]
            theirs = x[first : first + step, :, :length]
            if not np.array_equal(ours, theirs):
                agree = np.isclose(ours, theirs, rtol=2.0**-23, atol=0).all(axis=(1, 2))
                if not agree.all():
                    return first + int(agree.argmin())
        return None


def runs_of(data: Dataset) -> Runs:
    """The runs that some window lies in, whole and in the order of the recordings.

    They are the stored ones if these agree with every window. Otherwise they are pieced together
    by the windows' times, or failing that each window is a run, and the note says so.
    """
    return _unpacked(checked_runs(data), data)


def require_signal(data: Dataset, runs: Runs) -> None:
    if runs.is_pieced:
        cause = "its runs no longer hold its windows" if data.runs else "it keeps only windows"
        raise InputError(
            f"{data.source}: to find beats, a circuit needs the continuous signal, but {cause}; "
            "cut the set again with `evolith windows --beats`, without --no-runs"
        )


def annotations_of(data: Dataset, runs: Runs) -> list[Beats]:
    """Each run's, for a set on which beats can be learnt or scored. Any other is refused."""
    require_signal(data, runs)
    if runs.beats is None:
        raise InputError(
            f"{data.source}: it has no annotated beats; cut it with `evolith windows --beats`, "
            "or save it with beat_runs, beat_places and beat_labels"
        )
    if not data.rate_hz:
        raise InputError(f"{data.source}: to match beats in time, it needs a sampling rate")
    return runs.beats


def converters_of(data: Dataset) -> tuple[Converter, ...] | None:
    """For each channel, what turns its runs into the integers that were recorded.

    Plain whole numbers have a gain of 1. None if any channel holds neither kind.
    """
    stored = checked_runs(data)
    runs, found = _unpacked(stored, data).samples, []
    for channel, stated in enumerate(stored.converters):
        pieces = [samples[:, channel] for samples in runs]
        converter = pieces and (
            (stated and stated.covering(pieces)) or WHOLE_NUMBERS.covering(pieces)
        )
        if not converter:
            return None
        found.append(converter)
    return tuple(found)


def checked_runs(data: Dataset) -> StoredRuns:
    """The set's own if they are still those of its windows, or else the best that these give."""
    if data.x.ndim != 3:
        raise InputError(f"{data.source}: a table has no runs; cut some with `evolith windows`")
    cause, stray = "The set keeps no continuous runs", None
    if data.runs is not None:
        if (stray := data.runs.first_stray(data.x)) is None:
            return data.runs
        cause = f"The set's runs do not hold window {stray + 1:,}, as if only X had been changed"
    samples, edges, ends, how = stitched(data, trust_times=stray is None)
    converters = (None,) * data.x.shape[1]
    return StoredRuns(
        samples=samples, edges=edges, ends=ends, converters=converters, note=f"{cause}, so {how}."
    )


def _unpacked(stored: StoredRuns, data: Dataset) -> Runs:
    """A run is one subject's, so it is cut wherever its windows' group changes."""
    order = np.argsort(stored.ends, kind="stable")
    ends = stored.ends[order]
    source = stored.placed(ends)[0]
    subject = np.zeros_like(ends) if data.groups is None else data.subject_indices()[order]
    opens_run = np.diff(source, prepend=-1) != 0
    opens = opens_run | (np.diff(subject, prepend=-1) != 0)
    firsts, stops = stored.edges[source[opens]], stored.edges[source[opens] + 1]
    cuts, at = np.flatnonzero(~opens_run[opens]), np.flatnonzero(opens & ~opens_run)
    stops[cuts - 1] = ends[at - 1] + 1
    firsts[cuts] = np.minimum(stops[cuts - 1], ends[at] + 1 - (data.samples - stored.held))
    run = np.empty_like(ends)
    run[order] = opens.cumsum() - 1
    spans = list(zip(firsts.tolist(), stops.tolist(), strict=True))
    notes = [stored.note, "A run starts afresh where the subject changes." if len(cuts) else None]
    beats, covered = (None, None) if stored.beats is None else _own_beats(stored, data, spans)
    return Runs(
        samples=[np.ascontiguousarray(stored.samples[a:b], np.float64) for a, b in spans],
        run=run,
        last=stored.ends - firsts[run],
        subjects=None if data.groups is None else np.array(data.subjects(), str)[subject[opens]],
        beats=beats,
        note=" ".join(filter(None, notes)) or None,
        is_pieced=stored is not data.runs,
        covered=covered,
    )


def _own_beats(
    stored: StoredRuns, data: Dataset, runs: Sequence[tuple[int, int]]
) -> tuple[list[Beats], list[Indices]]:
    assert stored.beats is not None
    coverage = Coverage.of(stored, data)
    every = Beats(stored.beats.places, coverage.labels)
    covered = [coverage.spans(*run) for run in runs]
    beats = [
        Beats(places, np.where(within(spans, places), labels, ""))
        for (places, labels), spans in zip(starmap(every.between, runs), covered, strict=True)
    ]
    return beats, covered
