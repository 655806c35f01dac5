"""Finding what a user means by the name of a column or channel."""

from collections import Counter
from collections.abc import Mapping, Sequence

from evolith.errors import InputError

_SHOWN = 24


def find(name: str, names: Sequence[str]) -> int | None:
    """Where that name stands; failing that, the only one that differs in case."""
    if name in names:
        return names.index(name)
    wanted = name.strip().casefold()
    alike = [index for index, other in enumerate(names) if other.casefold() == wanted]
    return alike[0] if len(alike) == 1 else None


def position(name: str, names: Sequence[str], kind: str, source: object) -> int:
    if (index := find(name, names)) is None:
        raise InputError(f"{source}: there is no {kind} {name!r}; it has {listed(names)}")
    return index


def chosen(name: str, names: Sequence[str], kind: str, source: object) -> int:
    """As `position`, but a number counted from 1 will do too."""
    if name not in names and name.isdecimal() and 1 <= int(name) <= len(names):
        return int(name) - 1
    return position(name, names, kind, source)


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:_SHOWN])) + (", ..." if len(names) > _SHOWN else "")


def left_out_note(causes: Mapping[str, str]) -> str:
    """From each channel's name to why it is no input."""
    alike = {why: [name for name in causes if causes[name] == why] for why in causes.values()}
    lists = "; ".join(f"{listed(names)} ({why})" for why, names in alike.items())
    return f"Left out unless --channels names them: {lists}."


def distinct(names: Sequence[str]) -> tuple[str, ...]:
    """With each repeat of a name numbered, as in `x`, `x#2`. Other names stay as they are."""
    taken, counts, result = set(names), Counter[str](), []
    for name in names:
        counts[name] += 1
        while counts[name] > 1 and f"{name}#{counts[name]}" in taken:
            counts[name] += 1
        result.append(f"{name}#{counts[name]}" if counts[name] > 1 else name)
    return tuple(result)
