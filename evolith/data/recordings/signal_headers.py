"""Which of the channels that an EDF, BDF or WFDB header lists are no signals."""

import re
from collections.abc import Sequence

from evolith.data.names import listed
from evolith.data.recordings.channel_roles import is_auxiliary
from evolith.data.recordings.recording import WindowOptions

# EDF+ starts a label with its signal's type, and lets a hypnogram be stored as a signal.
_NAME = re.compile(
    r"(?i)event\b.*|.*hypnogram.*|(sleep[ _]?)?stag(es?|ing)|labels?|class"
    r"|time([ _]?stamp)?([ _]+\(?[mu]?s\)?)?"
)
_TRANSDUCER = re.compile(r"(?i).*\b(triggers?|status|marker)\b.*|events?( button)?|counter")
_LENGTHS = ("m", "cm", "mm")  # motion capture follows markers


def is_no_signal(name: str, unit: str, transducer: str = "") -> bool:
    """BioSemi gives its triggers the transducer `Triggers and Status` and the unit `Boolean`."""
    return bool(
        is_auxiliary(name)
        or _NAME.fullmatch(name)
        or unit.lower() == "boolean"
        or (_TRANSDUCER.fullmatch(transducer) and unit not in _LENGTHS)
    )


def notes_on(left_out: Sequence[str], options: WindowOptions) -> tuple[str, ...]:
    note = f"Left out unless --channels names them: {listed(left_out)} (no signal)."
    return (note,) if left_out and not options.channels else ()
