"""Where a recording's windows start, and what label each gets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Floats, Indices, Texts
from evolith.data.labels import label_key
from evolith.data.recordings.recording import Annotation, Recording, WindowOptions, samples_in
from evolith.data.recordings.stretches import Stretches, run_edges
from evolith.data.runs import Beats
from evolith.errors import InputError

THINNED, INVALID = "by --thin", "with invalid samples"
_BEAT_WINDOW = "200samples"
_BACKGROUND, _IGNORED, _CONFLICT, _MIXED = 0, -1, -2, -3  # any other label's code is above 0


class Cuts(NamedTuple):
    starts: Indices  # among the samples that exist
    times_s: Floats
    labels: Texts | None
    events: list[Annotation]
    spacings: Indices  # between windows, before any was dropped
    dropped: Counter[str]  # by cause
    invalid: Indices  # where the windows start that were dropped for invalid samples
    beats: Beats | None  # all that lie on a sample, if the windows are cut around them


@dataclass(frozen=True, kw_only=True)
class Cutter:
    """Lengths are in samples. Either `hop` or `beat_at` is set."""

    options: WindowOptions
    rate_hz: float
    window: int
    hop: int | None
    beat_at: int | None

    @classmethod
    def of(cls, options: WindowOptions, rate_hz: float) -> Self:
        window = samples_in(options.window or _BEAT_WINDOW, rate_hz, "--window")
        hop = beat_at = None
        if not options.beats:
            hop = samples_in(options.hop, rate_hz, "--hop") if options.hop else window
        elif options.before is None:
            beat_at = window // 2
        elif (beat_at := samples_in(options.before, rate_hz, "--before", least=0)) >= window:
            raise InputError("--before must be shorter than the window")
        return cls(options=options, rate_hz=rate_hz, window=window, hop=hop, beat_at=beat_at)

    def cut(self, recording: Recording, valid: NDArray[np.bool_]) -> Cuts:
        """`valid` says for each sample whether every channel has a value."""
        own = recording.spans or ()
        renamed = {name: self._renamed(name, recording) for name in {span.label for span in own}}
        background = self._renamed(self.options.background, recording)
        names = list(dict.fromkeys([background, *sorted(filter(None, renamed.values()))]))
        code = {old: names.index(new) if new else _IGNORED for old, new in renamed.items()}
        events: list[Annotation] = []
        annotated = None
        stretches = Stretches.of(recording, self.rate_hz)
        if self.beat_at is None:
            starts = stretches.window_starts(self.window, self.hop or self.window)
            track = self._track(own, code, stretches)
            codes = self._sliding_codes(track, starts)
            codes = self._with_points(codes, stretches.places(starts), own, code)
            events = self._events(track, names, stretches)
        else:
            beats = sorted(own, key=lambda span: span.start_s)
            places = np.array([round(span.start_s * self.rate_hz) for span in beats], int)
            starts = stretches.indices(places) - self.beat_at
            codes = np.array([code[span.label] for span in beats], int)
            at = starts + self.beat_at
            exists = (stretches.places(at) == places) & (at >= 0) & (at < len(valid))
            annotated = Beats(at[exists], np.array([renamed[b.label] for b in beats], str)[exists])
        if recording.spans is not None and not background:
            codes[codes == _BACKGROUND] = _IGNORED
        causes = {
            "too near an end": (starts < 0) | (starts + self.window > len(valid)),
            "across a gap": stretches.holding(starts) < stretches.holding(starts + self.window - 1),
            "with an ignored label": codes == _IGNORED,
            "with annotations that disagree": codes == _CONFLICT,
            "with more than one label": codes == _MIXED,
            INVALID: self.count(~valid, starts) > 0,
        }
        kept, dropped = np.ones(len(starts), bool), Counter[str]()
        for cause, unusable in causes.items():
            unusable &= kept  # each window is counted once, under its first cause
            dropped[cause] = int(unusable.sum())
            kept &= ~unusable
        steps = {label_key(str(label)): step for label, step in self.options.thin.items()}
        for number, name in enumerate(names):
            rows = np.flatnonzero(kept & (codes == number))
            surplus = np.delete(rows, np.s_[:: steps.get(label_key(name), 1)])
            dropped[THINNED] += len(surplus)
            kept[surplus] = False
        labels = None if recording.spans is None else np.array(names)[codes[kept]]
        times_s = stretches.places(starts[kept]) / self.rate_hz
        invalid = starts[causes[INVALID]]
        spacings = np.diff(starts)
        return Cuts(starts[kept], times_s, labels, events, spacings, dropped, invalid, annotated)

    def count(self, marked: NDArray[np.bool_], starts: Indices) -> Indices:
        """How many marked samples each window holds."""
        edges = run_edges(marked)
        totals = np.append(0, np.cumsum(np.diff(edges) * marked[edges[:-1]]))
        before, through = np.interp([starts, starts + self.window], edges, totals)
        return np.array(through - before, np.int64)

    def _renamed(self, label: str, recording: Recording) -> str:
        """Blank if the label is ignored."""
        mapping = {label_key(str(old)): str(new) for old, new in self.options.map.items()}
        ignored = {label_key(str(name)) for name in self.options.ignore}
        key = label_key(label)
        if key not in mapping and (key in recording.ignored or "*" in ignored):
            return ""
        new = mapping.get(key, mapping.get("*", label))
        return "" if {key, label_key(new)} & ignored else new

    def _places(self, times_s: Floats) -> Indices:
        """Of the first sample at or after each time, less what rounding may have added to it."""
        exact = np.clip(times_s, 0, 2**62 / self.rate_hz) * self.rate_hz
        return np.ceil(exact * (1 - 1e-15) - 1e-6).astype(np.int64)

    def _track(
        self, spans: Sequence[Annotation], code: dict[str, int], stretches: Stretches
    ) -> Indices:
        """The label of each sample."""
        track = np.full(stretches.edges[-1], _BACKGROUND, np.int64)
        times_s = np.array([(span.start_s, span.stop_s) for span in spans], float)
        for span, (first, last) in zip(
            spans, stretches.indices(self._places(times_s)), strict=True
        ):
            if (label := code[span.label]) != _BACKGROUND:
                part = track[first:last]
                part[:] = np.where((part == _BACKGROUND) | (part == label), label, _CONFLICT)
        return track

    def _sliding_codes(self, track: Indices, starts: Indices) -> Indices:
        codes: Indices = track[starts + self.window - 1]
        labels = np.unique(track[run_edges(track)[:-1]]).tolist()
        counts = {label: self.count(track == label, starts) for label in labels}
        share = np.zeros(len(starts), int)  # of the last sample's label, which wins a tie
        for label, count in counts.items():
            share[codes == label] = count[codes == label]
        if self.options.mixed == "drop":
            codes[share < self.window] = _MIXED
        for label, count in counts.items() if self.options.mixed == "majority" else ():
            codes[count > share] = label
            share = np.maximum(share, count)
        for label in counts.keys() & {_CONFLICT, _IGNORED}:
            codes[counts[label] > 0] = label
        return codes

    def _with_points(
        self, codes: Indices, starts: Indices, spans: Sequence[Annotation], code: dict[str, int]
    ) -> Indices:
        """An annotation without a duration labels the windows around it that have no label."""
        unlabelled = codes == _BACKGROUND
        for span in spans:
            if span.start_s == span.stop_s and (label := code[span.label]) != _BACKGROUND:
                at = round(span.start_s * self.rate_hz)
                around = slice(*np.searchsorted(starts, [at - self.window + 1, at + 1]))
                agrees = (codes[around] == _BACKGROUND) | (codes[around] == label)
                np.copyto(
                    codes[around], np.where(agrees, label, _CONFLICT), where=unlabelled[around]
                )
        return codes

    def _events(
        self, track: Indices, names: Sequence[str], stretches: Stretches
    ) -> list[Annotation]:
        edges = run_edges(track)
        starts_s = stretches.places(edges[:-1]) / self.rate_hz
        stops_s = (stretches.places(edges[1:] - 1) + 1) / self.rate_hz
        runs = zip(track[edges[:-1]], starts_s.tolist(), stops_s.tolist(), strict=True)
        return [
            Annotation(names[label], start_s, stop_s)
            for label, start_s, stop_s in runs
            if label >= 0 and names[label]
        ]
