"""From recordings to labelled windows, one file at a time."""

import math
import os
import shlex
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evolith.data.converter import Converter, shared
from evolith.data.dataset import Dataset, Event
from evolith.data.labels import label_key, lookalikes
from evolith.data.names import left_out_note, listed
from evolith.data.recordings.cutting import INVALID, THINNED, Cuts, Cutter
from evolith.data.recordings.heartbeats import (
    NAMED_MAPS,
    NAMED_RECORDS,
    SHARED_PERSON,
    named_map,
)
from evolith.data.recordings.interval_files import read_intervals
from evolith.data.recordings.montage import Montage, Samples
from evolith.data.recordings.recording import Recording, WindowOptions
from evolith.data.recordings.recording_files import find_recordings, read_recordings
from evolith.data.recordings.stretches import Stretches
from evolith.data.recordings.subjects import subjects_of
from evolith.data.recordings.unbroken import Unbroken, end_to_end, unbroken
from evolith.data.window_file import LIMIT_GB, write_window_file
from evolith.errors import InputError
from evolith.tools import progress
from evolith.tools.files import AnyPath, check_output, readable, replacing

_BATCH_VALUES = 2**22
_RUN_BATCH_VALUES = 2**17  # which are transposed, and so should fit the cache
_HELD_BYTES = 2**30  # of text recordings, which would otherwise be parsed a second time
_GAPS_NAMED = 5
_NOTED_GB = 0.5  # of runs

_Keep = Callable[[Samples], object]


@dataclass(frozen=True, kw_only=True)
class WindowSummary:
    windows: int
    samples: int
    rate_hz: float
    decisions_hz: float | None
    channels: tuple[str, ...]
    labels: dict[str, int]
    recordings: int
    subjects: list[str]
    subjects_by: list[str]
    dropped: dict[str, int]  # by cause
    notes: list[str]


def windows(recordings: AnyPath | Sequence[AnyPath], **options: Any) -> Dataset:
    """Cut windows from files or folders. The options are the fields of `WindowOptions`."""
    job, batches = _Job(recordings, options), list[Samples]()
    run_values = bytearray()  # which grows in place, where joining batches would hold them twice
    index, summary = job.run(batches.append, lambda batch: run_values.extend(batch.data))
    for note in summary.notes:
        progress.announce(note)
    samples = np.frombuffer(run_values, np.float32).reshape(-1, len(index.columns))
    runs = index.runs and replace(index.runs, samples=samples)
    return replace(index, x=np.concatenate(batches, dtype=np.float64), runs=runs)


def write_windows(
    recordings: AnyPath | Sequence[AnyPath], path: AnyPath, **options: Any
) -> WindowSummary:
    """As `windows`, but into an `.npz`, with only one recording in memory at a time."""
    if Path(path).suffix.lower() != ".npz":
        raise InputError(f"cannot write {path}: the name must end in .npz")
    job = _Job(recordings, options)
    inputs = [file for source in job.sources.values() for file in source.files]
    check_output(path, *inputs, job.options.intervals)
    # Beside the output, because the temporary folder may be in memory.
    with (
        replacing(path) as scratch,
        tempfile.TemporaryFile(dir=scratch.parent) as values,
        tempfile.TemporaryFile(dir=scratch.parent) as run_values,
    ):
        index, summary = job.run(partial(_append, values), partial(_append, run_values))
        runs_gb = run_values.tell() / 2**30
        if runs_gb and values.tell() / 2**30 + runs_gb > 0.99 * LIMIT_GB:  # the rest is for labels
            index = replace(index, runs=None)
            summary.notes.append(f"The runs are left out, since a set holds {LIMIT_GB} GB at most.")
        elif runs_gb > _NOTED_GB:
            summary.notes.append(
                f"The continuous runs take {runs_gb:.1f} GB. Only streaming designs need them, "
                "and --no-runs leaves them out."
            )
        write_window_file(scratch, index, summary.samples, values, run_values)
    return summary


def _append(file: IO[bytes], batch: Samples) -> None:
    file.write(batch.astype("<f4", copy=False).data)


class _Part(NamedTuple):
    """What is remembered of a recording once it is cut."""

    name: str
    header: Recording  # without its channels
    labels: set[str]
    cuts: Cuts
    spoilt: Counter[str]  # the windows dropped for invalid samples, by channel
    runs: Unbroken
    converters: list[Converter | None]


class _Job:
    def __init__(self, paths: AnyPath | Sequence[AnyPath], options: dict[str, Any]) -> None:
        known = [field.name for field in fields(WindowOptions)]
        if unknown := options.keys() - set(known):
            raise InputError(f"there is no option {min(unknown)!r}; there are {listed(known)}")
        if isinstance(name := options.get("map"), str):
            options = options | {"map": named_map(name)}
        self.options = WindowOptions(**options)
        paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        self.sources = {source.path: source for source in find_recordings(paths, self.options)}
        self.files = list(self.sources)
        self.held: dict[Path, list[Recording]] = {}
        self.intervals = None
        if self.options.intervals:
            self.intervals = read_intervals(
                Path(self.options.intervals), self.options.decimal, self.files
            )
            self.intervals.check_covers(self.files)

    def run(self, keep: _Keep, keep_runs: _Keep) -> tuple[Dataset, WindowSummary]:
        """Hand over the windows and the runs, and return all else, as a set without samples."""
        montage = Montage.of(self._recordings("Reading the headers", again=True), self.options)
        cutter = Cutter.of(self.options, montage.rate_hz)
        root = Path(os.path.commonpath([file.absolute().parent for file in self.files]))
        names = _distinct_names(self.files, root)
        parts = []
        for recording in self._recordings("Cutting windows"):
            retimed = montage.retimed(recording)
            cuts, spoilt, runs = _cut(retimed, montage, cutter, keep, keep_runs)
            labels = {span.label for span in recording.spans or ()}
            name, header = names[recording.path] + recording.part, replace(recording, channels=())
            parts.append(
                _Part(name, header, labels, cuts, spoilt, runs, montage.converters(retimed))
            )
        dropped = sum((part.cuts.dropped for part in parts), Counter[str]())
        if not any(len(part.cuts.starts) for part in parts):
            causes = [
                f"no window is left ({self._why_none(parts, dropped)})",
                *_losses(parts, montage),
            ]
            raise InputError(f"{self.files[0]}: {'. '.join(causes)}")
        subjects = subjects_of([part.header for part in parts], self.options, root)
        index = _index(parts, [subject.name for subject in subjects], montage, cutter)
        return index, WindowSummary(
            windows=len(index),
            samples=cutter.window,
            rate_hz=montage.rate_hz,
            decisions_hz=index.decisions_hz,
            channels=montage.names,
            labels={} if index.labels is None else dict(Counter(index.labels.tolist())),
            recordings=len(parts),
            subjects=list(index.subjects()),
            subjects_by=sorted({subject.clue for subject in subjects}),
            dropped=dict(dropped),
            notes=[
                *_remarks(parts),
                *([left_out_note(montage.doubted)] if montage.doubted else []),
                *(f"{loss}." for loss in _losses(parts, montage)),
                *self._notes(parts, montage),
                *montage.mixed_notes,
                *[SHARED_PERSON] * any(n.upper() in NAMED_RECORDS for n in self.options.records),
            ],
        )

    def _recordings(self, description: str, *, again: bool = False) -> Iterator[Recording]:
        """If they are wanted `again`, those that are in memory anyway stay, as far as they fit."""
        room = _HELD_BYTES if len(self.files) > 1 else math.inf
        with progress.task(description, len(self.files)) as advance:
            for path in self.files:
                found = self.held.pop(path, None)
                found = found or read_recordings(self.sources[path], self.options, self.intervals)
                if again and 0 < (size := sum(each.held_bytes for each in found)) <= room:
                    self.held[path], room = found, room - size
                yield from found
                advance(1)

    def _why_none(self, parts: list[_Part], dropped: Counter[str]) -> str:
        if dropped:
            return ", ".join(f"{count:,} {cause}" for cause, count in dropped.items())
        if self.options.beats:
            return "there are no beat annotations"
        if any(len(part.header.gaps.lines) for part in parts):
            return "none fits between the gaps; shorten --window, or try --time none"
        return "it is too short"

    def _notes(self, parts: list[_Part], montage: Montage) -> list[str]:
        options = self.options
        found = {options.background, "*", *options.map.values()}.union(*(p.labels for p in parts))
        keys = {label_key(str(label)) for label in found}
        listed_anyway = {
            s for each in NAMED_MAPS.values() if each.keys() <= set(options.map) for s in each
        }
        mapped = (label for label in options.map if label not in listed_anyway)
        named = map(str, (*mapped, *options.ignore, *options.thin))
        unmatched = self.intervals.unmatched(self.files) if self.intervals else []
        unlisted = [p.name for p in parts if not p.labels] if unmatched else []
        lists = {
            f"All {options.background}, since the intervals name other recordings": unlisted,
            "Left out, since some recordings lack them": montage.left_out,
            "Resampled from": [f"{rate:g} Hz" for rate in montage.resampled_from_hz],
            f"Taken as {montage.rate_hz:g} Hz, since clocks differ": [
                f"{rate:g} Hz" for rate in montage.pooled_hz
            ],
            "No recording has these labels": [n for n in named if label_key(n) not in keys],
            "These gave no window": [part.name for part in parts if not len(part.cuts.starts)],
        }
        return [f"{text}: {listed(names)}." for text, names in lists.items() if names]


def _remarks(parts: list[_Part]) -> list[str]:
    """What the readers noted, each once, with the recordings of which it holds."""
    holders = defaultdict[str, list[str]](list)
    for part in parts:
        for note in part.header.notes:
            holders[note].append(part.name)
    return [
        note if len(names) == len(parts) else f"In {listed(names)}: {note}"
        for note, names in holders.items()
    ]


def _losses(parts: list[_Part], montage: Montage) -> Iterator[str]:
    """The channels and the gaps that cost windows."""
    if spoilt := sum((part.spoilt for part in parts), Counter[str]()):
        counts = ", ".join(f"{name!r} ({count:,})" for name, count in spoilt.most_common())
        picks = zip(montage.wanted, montage.names, strict=True)
        sound = ",".join(wanted for wanted, name in picks if name not in spoilt)
        advice = f"; to do without, pass --channels {shlex.quote(sound)}" if sound else ""
        yield f"The windows {INVALID} have them in {counts}{advice}"
    if count := sum(len(part.header.gaps.lines) for part in parts):
        gaps = (
            f"before row {line} of {part.name!r} ({length_s:.4g} s)"
            for part in parts
            for _, length_s, line in zip(*part.header.gaps, strict=True)
        )
        named = ", ".join(islice(gaps, _GAPS_NAMED)) + ", ..." * (count > _GAPS_NAMED)
        yield f"No window spans a gap, and there {'is' if count == 1 else 'are'} {count:,}: {named}"


def _cut(
    recording: Recording, montage: Montage, cutter: Cutter, keep: _Keep, keep_runs: _Keep
) -> tuple[Cuts, Counter[str], Unbroken]:
    samples = montage.read(recording)
    valid = np.ones(samples.shape[1], bool)
    for channel in samples:
        valid &= np.isfinite(channel)
    cuts = cutter.cut(recording, valid)
    step = max(1, _BATCH_VALUES // (len(samples) * cutter.window))
    for first in range(0, len(cuts.starts), step):
        every_window = sliding_window_view(samples, cutter.window, axis=1).swapaxes(0, 1)
        keep(np.ascontiguousarray(every_window[cuts.starts[first : first + step]]))
    step = max(1, _RUN_BATCH_VALUES // len(samples))
    for first in range(0, len(valid), step) if cutter.options.runs else ():
        batch, kept = samples[:, first : first + step].T, valid[first : first + step]
        keep_runs(np.ascontiguousarray(batch if kept.all() else batch[kept]).ravel())
    spoilt = Counter[str]()
    for name, channel in zip(montage.names, samples, strict=True) if len(cuts.invalid) else ():
        spoilt[name] = int(np.count_nonzero(cutter.count(~np.isfinite(channel), cuts.invalid)))
    stretches = Stretches.of(recording, montage.rate_hz)
    return cuts, spoilt, unbroken(stretches, valid, cuts, cutter.window)


def _index(parts: list[_Part], subjects: list[str], montage: Montage, cutter: Cutter) -> Dataset:
    labels = [part.cuts.labels for part in parts if part.cuts.labels is not None]
    if labels and (bare := [part.name for part in parts if part.cuts.labels is None]):
        raise InputError(f"some recordings have labels, but not {listed(bare)}")
    # Single letters are beat symbols, in which case matters.
    words = sorted({name for names in labels for name in names.tolist() if len(name) > 1})
    if pair := lookalikes(words):
        raise InputError(f"the labels {listed(pair)} may be one; join or rename them with --map")
    counts = [len(part.cuts.starts) for part in parts]
    spacings = np.concatenate([part.cuts.spacings for part in parts])
    converters = tuple(map(shared, zip(*(part.converters for part in parts), strict=True)))
    return Dataset(
        x=np.empty((sum(counts), len(montage.names), 0)),
        columns=montage.names,
        labels=np.concatenate(labels) if labels else None,
        groups=np.repeat(subjects, counts),
        recordings=np.repeat([part.name for part in parts], counts),
        times_s=np.concatenate([part.cuts.times_s for part in parts]),
        events=tuple(Event(part.name, *span) for part in parts for span in part.cuts.events),
        rate_hz=montage.rate_hz,
        hop=float(cutter.hop or (spacings.mean() if spacings.any() else cutter.window)),
        beat_at=cutter.beat_at,
        resampled_from_hz=montage.resampled_from_hz,
        thinned=any(part.cuts.dropped[THINNED] for part in parts),
        units=montage.units,
        runs=end_to_end([p.runs for p in parts], converters) if cutter.options.runs else None,
        source="the windows",
    )


def _distinct_names(files: list[Path], root: Path) -> dict[Path, str]:
    if len({file.stem for file in files}) == len(files):
        return {file: readable(file.stem) for file in files}
    return {file: readable(file.absolute().relative_to(root).as_posix()) for file in files}
