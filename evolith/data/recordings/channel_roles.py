"""What a channel's name, or its entry in a header, says of it."""

import re
from collections.abc import Sequence

from evolith.data.names import left_out_note
from evolith.data.recordings.recording import WindowOptions

# These mark a channel wherever they stand in its name, as in `Shimmer_Event_Marker_CAL`.
_ANYWHERE = re.compile(
    r"trig(ger)?s?|status|markers?|counters?|packets?|annotations?|checksum"
    r"|cq|hsi|sqi"  # the quality of a contact or a signal
)
# These do so only with no other word but fillers: `index_flex` is a finger.
_ALONE = re.compile(
    r"sti|stim(ul(us|i|ations?))?|events?|evt|mar?ks?|mkr|sync|ttl|dio|din|digital|flags?|crc"
    r"|index|idx|ix|seq(uence|no|num)?|cnt|ctr|pkt|package|frames?|rows?|ids?|nr|num(ber)?"
    r"|trials?|blocks?|sessions?|runs?|reps?|repetitions?|segments?|unused|used|reserved"
    r"|comments?|notes?|elements|batt(ery)?|interpolated|photic|quality|accuracy"
    r"|(sample|packet|frame|event|stim)(index|idx|id|no|nr|num|number|count|counter|code)"
)
_FILLER = re.compile(
    r"\d+|ch(an(nel)?)?|codes?|values?|types?|in(put)?|out(put)?|lines?|word|byte|port|samples?"
    r"|data|level|percent|count|record|sub|not?|d|eeg|edf|bdf|raw|cal|ref"
)
_AXES = {"x", "y", "z"}  # motion capture follows markers
_TAKE = re.compile(
    r"(trial|session|run|take|rep(etition)?|segment|series|record(ing)?|file)"
    r" ?(id|no|nr|num(ber)?|name)?"
)
_QUANTITY = re.compile(
    r"temp(erature)?|therm(istor|ocouple)?|skin|resp(iration)?|breath(ing)?|eda|gsr|pressure"
    r"|humidity|altitude|angle|encoder|yaw|heading|force|flex|strain|volt(age|s)?"
)
# EDF+ starts a label with its signal's type, and lets a hypnogram be stored as a signal.
_NO_SIGNAL = re.compile(
    r"(?i)event\b.*|.*hypnogram.*|(sleep[ _]?)?stag(es?|ing)|labels?|class"
    r"|time([ _]?stamp)?([ _]+\(?[mu]?s\)?)?"
)
_TRANSDUCER = re.compile(r"(?i).*\b(triggers?|status|marker)\b.*|events?( button)?|counter")
_LENGTHS = ("m", "cm", "mm")  # motion capture follows markers


def words_of(name: str) -> list[str]:
    """In lower case: `SampleTimeFine2` gives sample, time, fine and 2."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_auxiliary(name: str) -> bool:
    """Whether it is the name of a trigger, status, marker or counter, and so of no signal."""
    words = words_of(name)
    if _AXES.intersection(words):
        return False
    telling = [word for word in words if not _FILLER.fullmatch(word)]
    return any(map(_ANYWHERE.fullmatch, telling)) or all(
        map(_ALONE.fullmatch, telling or ["".join(words)])
    )


def is_no_signal(name: str, unit: str, transducer: str = "") -> bool:
    """BioSemi gives its triggers the transducer `Triggers and Status` and the unit `Boolean`."""
    return bool(
        is_auxiliary(name)
        or _NO_SIGNAL.fullmatch(name)
        or unit.lower() == "boolean"
        or (_TRANSDUCER.fullmatch(transducer) and unit not in _LENGTHS)
    )


def is_take(name: str) -> bool:
    """Whether it tells apart the takes that one file holds."""
    return bool(_TAKE.fullmatch(" ".join(words_of(name))))


def is_quantity(name: str) -> bool:
    """Whether it names a measurement that may drift or wrap around as counters do."""
    return any(map(_QUANTITY.fullmatch, words_of(name)))


def notes_on(left_out: Sequence[str], options: WindowOptions) -> tuple[str, ...]:
    note = left_out_note(dict.fromkeys(left_out, "no signal"))
    return (note,) if left_out and not options.channels else ()
