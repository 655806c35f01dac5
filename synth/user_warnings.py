"""Those of Yosys's warnings that mean that a circuit is probably not what its author meant."""

import re

from evolith.synth.user_sources import Sources
from evolith.tools import progress

_SHOWN = 3
_SLIPS = {
    r"Identifier `\\?(\S+)' is implicitly declared": "'{}' is not declared, so it has one bit",
    r"out of bounds on signal `\\?(\S+?)':": "a bit is selected that '{}' does not have",
    # A plain number has 32 bits.
    r"Resizing cell port \S*?([^\s\\]+) from (?!32 )(\d+) bits to (\d+) bits": (
        "the {2}-bit port '{0}' is given a {1}-bit signal"
    ),
}


def slips_in(log: str, sources: Sources) -> list[str]:
    slips = (
        f"{sources.place(line)}: {words.format(*found.groups())}"
        for line in re.findall(r"(?m)^(?:\S+ )?Warning: .*", log)
        for warning, words in _SLIPS.items()
        if (found := re.search(warning, line))
    )
    return list(dict.fromkeys(slips))


def announce_slips(slips: list[str]) -> None:
    for slip in slips[:_SHOWN]:
        progress.announce(f"{slip}.")
    if len(slips) > _SHOWN:
        progress.announce(f"Yosys has {len(slips) - _SHOWN:,} more such warnings.")
