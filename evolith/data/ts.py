"""The `.ts` files of the UEA and UCR archives, as the table that their ARFF twin would give."""

import re
from datetime import datetime

import numpy as np

from evolith.data.arff import refuse_undeclared, statements
from evolith.data.numerals import is_number, number
from evolith.data.table import Declared, Table
from evolith.errors import InputError
from evolith.tools.files import AnyPath

_BETWEEN_CHANNELS = re.compile(r":(?![^()]*\))")  # a stamp in brackets may hold colons too
_STAMPED = re.compile(r"\(([^(),]*),([^(),]*)\)")


def read_ts(path: AnyPath) -> Table:
    source, lines = str(path), statements(path, "#%")
    tags: dict[str, list[str]] = {}
    for _, text in lines:
        keyword, *words = text.split()
        if keyword.lower() == "@data":
            break
        tags[keyword.lower().replace("_", "")] = words
    else:
        raise InputError(f"{source}: there is no @data line")
    is_set = {tag for tag, words in tags.items() if words and words[0].lower() == "true"}
    if "@targetlabel" in is_set:
        raise InputError(f"{source}: @targetLabel marks numbers to predict, but classes are needed")
    is_labelled, is_stamped = "@classlabel" in is_set, "@timestamps" in is_set
    rows, numbers = [], []
    for line, text in lines:
        place = f"{source}: row {line}"
        channels = _BETWEEN_CHANNELS.split(text) if is_stamped else text.split(":")
        label = [channels.pop().strip()] if is_labelled else []
        if not channels:
            raise InputError(f"{place} has no colon with its label after it")
        if is_stamped:
            channels = _without_stamps(channels, place)
        _check_shape(channels, tags, place)
        rows.append(["\n".join(channels), *label])
        numbers.append(line)
    if not rows:
        raise InputError(f"{source}: there is a header but no rows")
    classes = tuple(tags["@classlabel"][1:]) if is_labelled else ()
    declared = Declared(categories={"class": classes} if classes else {}, series={"series": ()})
    table = Table(source, ("series", "class")[: len(rows[0])], True, rows, numbers, declared)
    refuse_undeclared(table)
    return table


def _check_shape(channels: list[str], tags: dict[str, list[str]], place: str) -> None:
    found = {"@dimensions": len(channels), "@seriesLength": channels[0].count(",") + 1}
    for tag, count in found.items():
        stated = "".join(tags.get(tag.lower(), ()))
        if number(stated) > 0 and number(stated) != count:  # -1 stands for "varies"
            raise InputError(f"{place}: {tag} is {stated}, but this row has {count}")


def _without_stamps(channels: list[str], place: str) -> list[str]:
    """The stamps say nothing more only if all channels share them, and they are evenly spaced."""
    pairs = [_STAMPED.findall(channel) for channel in channels]
    if not all(pairs) or any(_STAMPED.sub("", channel).strip(", \t") for channel in channels):
        raise InputError(f"{place}: with @timeStamps true, each sample is written (time,value)")
    times = [[_time(stamp.strip(), place) for stamp, _ in channel] for channel in pairs]
    steps = np.diff(times[0])
    is_even = np.all(steps > 0) and np.allclose(steps, steps[:1], rtol=0.25, atol=0)
    if not is_even or times.count(times[0]) < len(times):
        raise InputError(f"{place}: its samples are not evenly spaced in time; resample them")
    return [",".join(value for _, value in channel) for channel in pairs]


def _time(stamp: str, place: str) -> float:
    if is_number(stamp):
        return number(stamp)
    try:
        return (datetime.fromisoformat(stamp).replace(tzinfo=None) - datetime.min).total_seconds()
    except ValueError as error:
        raise InputError(f"{place}: {stamp[:40]!r} is neither a number nor an ISO date") from error
