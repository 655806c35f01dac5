"""Passages end to end, on which detectors are tried; and the mishaps that they must get over."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evolith.data.matching import UNMATCHED, match
from evolith.evo.events import kernel
from evolith.evo.events.task import UNLABELLED, EventTask, Passage
from evolith.evo.stream.signals import TickSignals
from evolith.model.port import Integers
from evolith.model.scaling import Floats

RECOVERY = 8  # usual intervals, after a mishap
_EXCERPT = 150  # intervals
_PAUSED, _PAUSE_EVERY = 48, 8  # intervals
_RARE, _RARE_MISS = 4, 2.0  # in a class with under one event in 4, a miss counts as 2 errors
_JITTER = 0.1  # the share of an error that a trigger at the edge of the tolerance counts for
# Each gain lasts so many intervals. A gain of 0 is a flat line, and an infinite one a rail.
_MISHAPS = ((1, 4), (10, 24), (1, 24), (0.1, 32), (1, 12), (0, 12), (1, 16), (np.inf, 6), (1, 16))


class Matches(NamedTuple):
    lag: int  # samples from an event to its trigger, as a rule
    partners: Integers  # for each event, its trigger or `UNMATCHED`
    errors: Floats  # of each subject: missed and false events, for each true one


class Course:
    """A tick is the last of every `decimation` samples. Places count samples from the start."""

    def __init__(self, task: EventTask, passages: Sequence[Passage], decimation: int) -> None:
        self.task, self.decimation = task, decimation
        pieces = [each.codes[decimation - 1 :: decimation].T for each in passages]
        self.starts = np.cumsum([0, *(piece.shape[1] for piece in pieces)])
        kind = np.int16 if task.word.bits < 15 else np.int32 if task.word.bits < 31 else np.int64
        channels = np.concatenate(pieces, axis=1, dtype=kind, casting="unsafe")
        self.signals = TickSignals(channels, self.starts)
        placed = list(zip(passages, self.starts * decimation, strict=False))
        self.places = np.sort(np.concatenate([each.places + first for each, first in placed]))
        self.y = np.concatenate([each.y for each in passages])
        spans = [
            (
                first + min(edge, len(each.codes) & -decimation),
                task.subjects if number % 2 else each.subject,
            )
            for each, first in placed
            for number, edge in enumerate([0, *np.ravel(each.excused)])
        ]
        # A classifier cannot mend a missed event, and those of rare classes are few to spare.
        sizes = np.bincount(self.y - UNLABELLED, minlength=1)
        is_rare = (self.y != UNLABELLED) & (_RARE * sizes[self.y - UNLABELLED] < len(self.y))
        self._misses = np.where(is_rare, _RARE_MISS, 1.0)
        self._edges, self._owners = np.array(spans, np.int64).T
        self._subjects = self.subjects_at(self.places)
        self.counts = self._by_subject(self._subjects)

    def subjects_at(self, places: Integers) -> Integers:
        """Past the last subject's number where errors are excused."""
        lengths = np.diff(np.searchsorted(places, self._edges[1:]), prepend=0, append=len(places))
        return np.repeat(self._owners, lengths)

    def matched(self, ticks: Integers, lag: int | None = None) -> Matches:
        found, tolerance = (ticks + 1) * self.decimation - 1, self.task.tolerance
        if lag is None:
            lag = kernel.usual_lag(self.places, found, self.task.interval // 2)
        found -= lag
        partners = match(self.places, found, tolerance)
        is_found, is_false = partners != UNMATCHED, np.ones(len(found), bool)
        is_false[partners[is_found]] = False
        faults = self._misses.copy()
        offsets = found[partners[is_found]] - self.places[is_found]
        faults[is_found] = _JITTER * (offsets / tolerance) ** 2
        errors = self._by_subject(self._subjects, faults)
        errors += self._by_subject(self.subjects_at(found[is_false]))
        return Matches(lag, partners, (errors / np.maximum(self.counts, 1))[self.counts > 0])

    def _by_subject(self, subjects: Integers, weights: Floats | None = None) -> Floats:
        return np.bincount(subjects, weights, self.task.subjects + 1)[:-1].astype(float)


def excerpts(task: EventTask, samples: int, length: int | None = None) -> list[Passage]:
    """About so many samples, shared alike by the subjects and spread over each one's time."""
    length, chosen = length or _EXCERPT * task.interval, []
    subjects = np.unique([each.subject for each in task.passages])
    count = max(samples // length, 1)
    for subject in subjects[np.unique(np.linspace(0, len(subjects) - 1, count).astype(int))]:
        own = [each for each in task.passages if each.subject == subject]
        pieces = [
            each.between(first, first + length)
            for each in own
            for first in range(0, max(len(each.codes) - length // 2, 1), length)
        ]
        wanted = max(samples // len(subjects) * len(pieces) // sum(len(p.codes) for p in pieces), 1)
        if wanted >= len(pieces):
            chosen += own if length >= _EXCERPT * task.interval else pieces
        else:
            chosen += [pieces[(2 * n + 1) * len(pieces) // (2 * wanted)] for n in range(wanted)]
    return chosen


def with_mishaps(task: EventTask, samples: int) -> list[Passage]:
    """Excerpts whose amplitude changes tenfold, which go flat, and which stick at a rail."""
    gains, lengths = zip(*_MISHAPS, strict=True)
    edges, word = np.cumsum([0, *lengths]) * task.interval, task.word
    spoilt = []
    for number, each in enumerate(excerpts(task, samples, int(edges[-1]))):
        codes, middle = each.codes.astype(np.int64), np.median(each.codes, axis=0)
        excused = []
        for gain, first, stop in zip(gains, edges, edges[1:], strict=False):
            part = codes[first:stop]
            if gain == np.inf:
                part[:] = (word.high, word.low)[number % 2]
            else:
                part[:] = np.rint(middle + gain * (part - middle)).clip(word.low, word.high)
            end = first + RECOVERY * task.interval if 0 < gain < np.inf else stop
            excused.append(tuple(np.clip([first - task.tolerance, end], 0, len(codes))))
        edges_excused = np.maximum.accumulate(np.ravel(excused)).reshape(-1, 2)
        spoilt.append(each._replace(codes=codes, excused=tuple(map(tuple, edges_excused))))
        spoilt.append(_with_pauses(each.between(0, _PAUSED * task.interval), task.interval))
    return spoilt


def _with_pauses(passage: Passage, interval: int) -> Passage:
    """Now and then the quiet between two events is played to and fro, for two more intervals."""
    order, places = np.arange(len(passage.codes)), passage.places.copy()
    for number in reversed(range(RECOVERY, len(places) - 1, _PAUSE_EVERY)):
        place, gap = places[number], passage.places[number + 1] - places[number]
        if gap >= max(0.9 * interval, 8):
            last, swing = place + gap * 7 // 10, max(gap // 8, 1)
            there_and_back = last - swing + np.abs(np.arange(-swing, swing))
            pause = np.tile(there_and_back, interval // swing)
            order = np.insert(order, last, pause)
            places[number + 1 :] += len(pause)
    excused = ((0, RECOVERY * interval),) if len(order) > RECOVERY * interval else ()
    return passage._replace(codes=passage.codes[order], places=places, excused=excused)
