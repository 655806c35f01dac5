"""The annotation signals of EDF+ (Kemp and Olivan 2003, section 2.2).

edfio's own parser takes only UTF-8, loses annotations of several lines, and does not tell when
each data record starts.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from evolith.data.recordings.recording import Annotation, decoded

_SECONDS = rb"\d{1,12}(?:\.\d*)?|\.\d+"
_LIST = re.compile(rb"([-+](?:%b))(?:\x15(%b)?)?\x14([^\0]*)" % (_SECONDS, _SECONDS))


class _List(NamedTuple):
    """Texts that share an onset and a duration."""

    onset_s: float
    duration_s: float
    texts: list[bytes]


@dataclass(frozen=True)
class Annotations:
    """Times are in seconds from the start that the file's header gives."""

    spans: list[Annotation]
    record_starts_s: list[float | None]
    damaged_records: int  # which hold bytes that are no annotation

    @classmethod
    def of(cls, signals: Sequence[Sequence[bytes]]) -> Self:
        """From each annotation signal's bytes in each data record."""
        records = [record for signal in signals for record in signal]
        lists = [list(_lists(record)) for record in records]
        spans = [
            Annotation(label, onset_s, onset_s + duration_s)
            for record in lists
            for onset_s, duration_s, texts in record
            for label in filter(None, map(_label, texts))
        ]
        # The first annotation of the first signal is empty, and keeps the time.
        timekeeping = lists[: len(signals[0])] if signals else []
        starts_s = [own[0].onset_s if own and not own[0].texts[0] else None for own in timekeeping]
        damaged = sum(bool(_LIST.sub(b"", record).strip(b"\0 ")) for record in records)
        return cls(spans, starts_s, damaged)


def _lists(record: bytes) -> Iterator[_List]:
    for onset, duration, texts in _LIST.findall(record):
        yield _List(float(onset), float(duration or 0), texts.split(b"\x14"))


def _label(text: bytes) -> str:
    """Without the channel that `spike@@C3` links it to, and on one line."""
    return re.sub(r"\s*[\t\n\r]\s*", " ", decoded(text.partition(b"@@")[0]))
