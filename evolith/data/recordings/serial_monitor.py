"""What Arduino's tools add to a row of numbers: the monitor's time, and the plotter's names."""

import re
from collections.abc import Sequence

_ARROW = r"\d\d:\d\d:\d\d\.\d+ -> *"
_MONITORED = re.compile(r"(?m)^(\d\d:\d\d:\d\d\.\d+) ->(?= *(\S?)) *")
_NAME = re.compile(r"([A-Za-z][\w.]*)[:=] *-?\d")


def without_arrows(text: str, delimiter: str) -> str:
    """With the monitor's time as a first column."""
    if not _MONITORED.search(text, 0, 10_000):
        return text
    return _MONITORED.sub(lambda found: found[1] + delimiter if found[2] else "", text)


def plotted_names(head: str) -> tuple[str, ...]:
    """Those of rows such as `x:1,y:2`. In `x: 1 y: 2`, the numbers are cells already."""
    *_, line, _ = ["", "", *head.strip().split("\n")[-2:]]  # the last may be cut short
    names = tuple(_NAME.findall(line))
    are_cells = re.search("[:=] ", line) and not re.search("[,;\t]", line)
    return names if names and not are_cells and _row(names).match(line) else ()


def without_names(text: str, names: Sequence[str]) -> str:
    """A row with other names keeps them, so that it is never taken for one of these samples."""
    return _row(names).sub(lambda row: row[1] + ",".join(row.groups()[1:]), text) if names else text


def _row(names: Sequence[str]) -> re.Pattern[str]:
    pairs = (rf"{re.escape(name)}[:=] *([^\s,;]+)" for name in names)
    return re.compile(rf"(?m)^((?:{_ARROW})?) *" + r"[,;\t ]+".join(pairs) + r"[,;\t ]*$")
