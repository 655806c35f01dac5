"""Arguments that several commands share, and their output."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from typer import Argument, BadParameter, Option

from evolith.errors import InputError

if TYPE_CHECKING:
    from evolith.synth.user_circuit import Verilog

Ranked = TypeVar("Ranked")

DesignPath = Annotated[Path, Argument(metavar="DESIGN", help="A design file from `evolith fit`.")]
DataPath = Annotated[
    Path,
    Argument(
        metavar="DATA",
        help="A table (text, xlsx, ARFF or KEEL), IDX images, or windows (.npz or .ts).",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
CORES = min(len(os.sched_getaffinity(0)), 4)  # each process holds its own copy of the data
Jobs = Annotated[int, Option(min=1, help="Processes to use. The result does not depend on it.")]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="A Dask scheduler to run on, such as tcp://node1:8786."),
]
Label = Annotated[
    str | None,
    Option(
        metavar="COL", help="The label column, by name or by number from 1. [default: the last]"
    ),
]
Header = Annotated[
    bool | None,
    Option("--header/--no-header", help="Whether the first row holds names. [default: detected]"),
]
Decimal = Annotated[
    Literal["point", "comma"] | None,
    Option(help="The decimal mark, where 1,234 could be read either way. [default: detected]"),
]
Categorical = Annotated[
    list[str] | None, Option(metavar="COL", help="A column of categories. Repeatable.")
]
FillMissing = Annotated[
    bool, Option("--fill-missing", help="Give a missing cell its column's training median.")
]
FormOption = Annotated[
    Literal["fixed", "programmable"] | None,
    Option("--form", help="Configuration folded in, or held in registers. [default: the design's]"),
]
LeanOption = Annotated[
    Literal["register", "bits", "both"] | None,
    Option("--lean", help="Leave out the input register, the input bits that are unread, or both."),
]
Port = Annotated[
    str | None,
    Option(metavar="DEVICE", help="The serial port of a board loaded by `evolith build`."),
]
Library = Annotated[
    Literal["simple", "nand"],
    Option(help="Gates: AND, NAND, OR, NOR, XOR, XNOR and NOT; or NAND and NOT."),
]
FaultNets = Annotated[
    int | None, Option(min=1, metavar="N", help="The same, on N nets drawn by --seed.")
]
Liberty = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE",
        help="A Liberty file, gzipped or not. Repeatable. [default: compact sky130]",
    ),
]
CircuitPaths = Annotated[
    list[Path],
    Argument(
        metavar="DESIGN DATA | FILE.v...",
        help="A design file from `evolith fit` and its data, or your own Verilog files.",
    ),
]
Top = Annotated[
    str | None,
    Option(metavar="NAME", help="Verilog: the top module. [default: the only one]"),
]
StimulusFile = Annotated[
    Path | None,
    Option(
        "--stimulus",
        metavar="FILE",
        help="Verilog: its inputs, as CSV or VCD. [default: exhaustive to 16 bits, else random]",
    ),
]
ClockPort = Annotated[
    str | None, Option(metavar="NAME", help="Verilog: the clock input. [default: found]")
]
ResetPort = Annotated[
    str | None, Option(metavar="NAME", help="Verilog: the reset input. [default: found]")
]
Parameters = Annotated[
    list[str] | None,
    Option("--parameter", metavar="NAME=VALUE", help="Verilog: of the top module. Repeatable."),
]

_VERILOG_SUFFIXES = (".v", ".sv", ".vh", ".svh", ".vg", ".gv", ".vlg", ".verilog")
_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "µ": 1e-6, "m": 1e-3, "": 1}
_PREFIXES |= {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}


def with_unit(unit: str, example: str, text: str) -> float:
    """A quantity in its base unit. The unit is required, since a bare number is ambiguous."""
    found = re.fullmatch(rf"(\d*\.?\d+(?:e[-+]?\d+)?) ?(\D?){unit}", text.strip())
    if not found or found[2] not in _PREFIXES:
        raise BadParameter(f"{text!r} is not a number with a unit, such as {example}")
    return float(found[1]) * _PREFIXES[found[2]]


def hertz(text: str) -> float:
    return with_unit("Hz", "50Hz or 12MHz", text)


def picojoules(text: str) -> float:
    return float(f"{with_unit('J', '5pJ', text) * 1e12:.12g}")


def nanowatts(text: str) -> float:
    return float(f"{with_unit('W', '50nW', text) * 1e9:.12g}")


def refuse_given(options: Mapping[str, object], reason: str) -> None:
    """An option that is not given is None or False."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputError(f"{name} {reason}")


def ranked_so_far(rank: Callable[[], Ranked], output: Path | None) -> tuple[Ranked, Path | None]:
    """After Ctrl-C, the faults that were tried, and a folder in which they replace no result."""
    from evolith.campaigns.journal import RankingInterrupted
    from evolith.tools import progress
    from evolith.tools.files import unused_name

    try:
        return rank(), output
    except RankingInterrupted as stop:
        if output and output.exists() and any(output.iterdir()):
            output = unused_name(output.resolve())
        kept = f", in {output}" if output else ""
        progress.announce(f"Interrupted: kept the ranking so far{kept}. The same command resumes.")
        return stop.ranking, output


def own_verilog(
    paths: Sequence[Path],
    top: str | None,
    parameters: Sequence[str] | None,
    clock_port: str | None,
    reset_port: str | None,
    stimulus: Path | None = None,
) -> "Verilog | None":
    """The user's own circuit; or None if `paths` are a design and its data, and so just two."""
    others = [path for path in paths if path.suffix.lower() not in _VERILOG_SUFFIXES]
    if len(others) == len(paths):
        ports = {"--clock-port": clock_port, "--reset-port": reset_port}
        options = {"--top": top, "--parameter": parameters or None, "--stimulus": stimulus}
        refuse_given(options | ports, "applies only to Verilog files, which end in .v or .sv")
        if len(paths) == 1:
            hint = " A circuit is given as .v or .sv files." * (paths[0].suffix != ".json")
            raise InputError(f"Missing argument 'DATA'.{hint}")
        if len(paths) > 2:
            raise InputError(f"{paths[2]}: give one design and its data, or Verilog files")
        return None
    if others:
        raise InputError(f"{others[0]}: not a Verilog file; pass a circuit's inputs by --stimulus")
    return verilog_of(paths, top, parameters, clock_port, reset_port)


def verilog_of(
    paths: Sequence[Path],
    top: str | None,
    parameters: Sequence[str] | None,
    clock_port: str | None,
    reset_port: str | None,
) -> "Verilog":
    from evolith.synth.user_circuit import Verilog

    pairs = [each.partition("=") for each in parameters or ()]
    for name, _, value in pairs:
        if not (name and value):
            raise InputError(f"--parameter takes NAME=VALUE, not {name + value!r}")
    values = {name.strip(): value.strip() for name, _, value in pairs}
    return Verilog(tuple(paths), top, values, clock_port, reset_port)


def print_json(result: Any) -> None:
    print(json.dumps(result, default=_plain))


def _plain(value: Any) -> Any:
    """A dataclass is not copied deeply, since it may hold an entry for each of a run's samples."""
    if isinstance(value, Path):
        return str(value)
    return {field.name: getattr(value, field.name) for field in fields(value)}


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(["", *map(str.ljust, row, widths)]).rstrip())


def print_lines(lines: Mapping[str, str]) -> None:
    width = max(map(len, lines))
    for name, value in lines.items():
        print(f"  {name:<{width}}  {value}")
