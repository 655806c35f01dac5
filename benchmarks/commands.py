"""The CPU time of every command and of its Python function, beside the first release.

`python -m benchmarks.commands NAME ...` runs the rows whose names begin so; see its `--help`.
A command's time includes its imports, and a function's does not. Both include the tools that they
run. Each starts with nothing synthesized, but with the kernels and Verilator's runtime compiled.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.command_rows import ROWS, Row, provide
from benchmarks.common import show
from benchmarks.versions import Timed, Version

LIMIT_S = 300


def measure(row: Row, today: Version, release: Version, *, functions: bool) -> dict[str, Timed]:
    """Today's timings. Where a version is given up on the command, its function is not tried."""
    for line in (row.before, row.command):
        provide(line.split(), today, release)
    versions = [today] if row.is_new else [today, release]
    commands = [each.time_command(row.command, row.before) for each in versions]
    print(f"{row.name}: evolith {row.command}")
    _compare("the command", *commands, wall=row.by_wall)
    if functions and row.call:
        calls = [
            command if command.problem else each.time_call(row.call, row.before)
            for each, command in zip(versions, commands, strict=True)
        ]
        _compare("the function", *calls, wall=row.by_wall)
    seconds = [each.seconds(row.by_wall) for each in commands]
    if row.most_s and not commands[0].problem:
        show("the command", seconds[0], "s", most=row.most_s)
    if row.least_gain and not any(each.problem for each in commands):
        show("the gain", seconds[1] / seconds[0], "times", least=row.least_gain)
    return {row.name: commands[0]}


def _compare(what: str, ours: Timed, theirs: Timed | None = None, *, wall: bool) -> None:
    line = f"  {what}: {ours.in_words(wall)}; the release "
    line += theirs.in_words(wall) if theirs else "lacks it"
    if theirs and not (ours.problem or theirs.problem):
        line += f"; {theirs.seconds(wall) / ours.seconds(wall):.1f} times as fast"
    print(line, flush=True)


def main(names: Sequence[str] = (), limit_s: float = LIMIT_S, functions: bool = True) -> None:
    rows = [row for row in ROWS if row.name.startswith(tuple(names) or "")]
    print(f"A run is given up after {limit_s:g} s of wall time.")
    timed: dict[str, Timed] = {}
    with tempfile.TemporaryDirectory() as folder:
        today, release = Version.both(Path(folder), limit_s)
        for row in rows:
            timed |= measure(row, today, release, functions=functions)
    many, few = timed.get("fit-boost-50-classes"), timed.get("fit-boost-5-classes")
    if many and few and not (many.problem or few.problem):
        show("boosting ten times the classes", many.cpu_s / few.cpu_s, "times as long", most=15)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(epilog="Rows: " + ", ".join(row.name for row in ROWS))
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--limit", type=float, default=LIMIT_S, help="wall seconds for one run")
    parser.add_argument("--functions", action=argparse.BooleanOptionalAction, default=True)
    given = parser.parse_args()
    for name in given.names:
        if not any(row.name.startswith(name) for row in ROWS):
            parser.error(f"no row begins with {name!r}")
    main(given.names, given.limit, given.functions)
