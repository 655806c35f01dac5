"""Comments, declarations and long lines, laid out alike in every module."""

import textwrap
from collections.abc import Sequence
from itertools import accumulate

from evolith.hw.notes import ModuleNotes

COLUMNS = 100
_ASSIGNS = (" = ", " <= ")  # which stay beside their target
_OPERATORS = "&|^+-*?:<>="  # which begin a line rather than end one


def comment(text: str, indent: str = "") -> list[str]:
    """In ASCII, which every tool reads."""
    plain = text.replace("×", "x").encode("ascii", "replace").decode()
    return [f"{indent}// {line}" for line in textwrap.wrap(plain, COLUMNS - 3 - len(indent))]


def heading(notes: ModuleNotes) -> list[str]:
    return [*comment(notes.job), *comment(f"Timing: {notes.timing}")]


def folded(line: str) -> str:
    """If it is too long, it is broken at the spaces that the fewest brackets enclose."""
    if len(line) <= COLUMNS:
        return line
    depths = list(accumulate((letter in "({") - (letter in ")}") for letter in line))
    indent, lines, start = " " * (len(line) - len(line.lstrip()) + 4), list[str](), 0
    while len(line) - start > (room := COLUMNS - len(indent) * bool(lines)):
        spaces = [n for n in range(start + room // 3, start + room) if line[n] == " "]
        if not spaces:
            break
        end = min(
            spaces,
            key=lambda n: (line.startswith(_ASSIGNS, n), depths[n], line[n - 1] in _OPERATORS, -n),
        )
        lines.append(line[start:end])
        start = end + 1
    return f"\n{indent}".join([*lines, line[start:]])


def declared(kind: str, name: str, bits: int, signed: bool = False) -> str:
    return f"{kind} {'signed ' * signed}{f'[{bits - 1}:0] ' * (bits > 1)}{name}"


def with_notes(declarations: Sequence[tuple[str, str]]) -> list[str]:
    """A line for each, with the comments in one column. A long comment goes on below."""
    width = max((len(text) for text, _ in declarations), default=0) + 4
    lines = []
    for text, note in declarations:
        first, *rest = comment(note, " " * min(width, COLUMNS // 2)) or [""]
        lines += [f"  {text}".ljust(width) + first.lstrip() if note else f"  {text}", *rest]
    return lines


def under_notes(declarations: Sequence[tuple[str, str]]) -> list[str]:
    """A comment that does not fit beside its line stands above it."""
    lines = []
    for text, note in declarations:
        beside = f"  {text}  // {note}"
        fits = note and len(beside) <= COLUMNS
        lines += [beside] if fits else [*comment(note, "  "), folded(f"  {text}")]
    return lines
