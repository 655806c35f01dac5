"""Reading a cell library from its Liberty files, which must fit together and have the cells."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import combinations
from pathlib import Path

from evolith.errors import InputError
from evolith.synth.liberty_files import text_of
from evolith.synth.liberty_group import DELAY_TABLES, NO_WIRES, GroupReader, LibraryPart
from evolith.synth.liberty_syntax import parse_libraries
from evolith.synth.library import Cell, Library
from evolith.tools.files import AnyPaths, listed

DEFAULT_LIBERTY = Path(__file__).with_name("sky130_compact.lib")

_NEEDED: dict[str, Callable[[Cell], object]] = {
    "`internal_power` tables": lambda cell: all(
        any(energy.rise_pj or energy.fall_pj for energy in pin.energies) for pin in cell.outputs()
    ),
    "delay and transition tables": lambda cell: all(
        set(DELAY_TABLES) <= {name for arc in pin.arcs for name in arc.tables}
        for pin in cell.outputs()
    ),
    "a `capacitance` on each input": lambda cell: all(
        pin.function or pin.capacitance_pf > 0 for pin in cell.pins.values()
    ),
    "a leakage figure": lambda cell: cell.leakage_nw or cell.leakage_when,
    "an `area`": lambda cell: cell.area_um2 > 0,
}
_ELSEWHERE = "; if another file has one, give --liberty for each"
_BASIC_GATES = {
    "inverter": {"10"},
    "two-input NAND, NOR, AND or OR": {"1110", "1000", "0001", "0111"},
}


def read_liberty(paths: AnyPaths | None = None) -> Library:
    """One library from one file or several, gzipped or not. Without any, the compact default."""
    files = listed(paths) or (DEFAULT_LIBERTY,)
    return _library(tuple((str(file), text_of(file)) for file in files))


@lru_cache(maxsize=4)
def _library(files: tuple[tuple[str, bytes], ...]) -> Library:
    """Each file has its own units and templates. Their order decides only the unit of time, which
    other tools also take from the first."""
    parts: list[LibraryPart] = []
    for file, text in files:
        with _blaming(file):
            digest = hashlib.sha256(text).hexdigest()
            parts += [GroupReader(top).part(file, digest) for top in parse_libraries(text)]
    first, cells = parts[0], dict[str, Cell]()
    parts.sort(key=lambda part: (part.name, part.digest))
    for one, other in combinations(parts, 2):
        if one.corner.differs_from(other.corner):
            raise InputError(
                f"{one.file} and {other.file} are of different corners: "
                f"{one.corner}, and {other.corner}"
            )
    with _blaming(", ".join(file for file, _ in files)):
        for cell in (cell for part in parts for cell in part.cells):
            if cells.setdefault(cell.name, cell) != cell:
                raise ValueError(f"the cell {cell.name} is defined twice, with different figures")
        usable = _characterised(list(cells.values()))
    resets = {name: c for name, c in usable.items() if c.flip_flop and c.flip_flop.overrides}
    if not any(cell.flip_flop and name not in resets for name, cell in usable.items()):
        resets = {}  # synthesis needs them
    return Library(
        name=" + ".join(dict.fromkeys(part.name for part in parts)),
        corner=next((part.corner.name for part in parts if part.corner.name), "nominal"),
        voltage_v=parts[0].corner.voltage_v,
        time_unit_ns=first.time_unit_ns,
        cells={name: cell for name, cell in usable.items() if name not in resets},
        reset_flip_flops=resets,
        wire_loads=next((part.wire_loads for part in parts if part.wire_loads), (NO_WIRES,)),
        digest="".join(part.digest for part in parts),
    )


@contextmanager
def _blaming(files: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError, OSError) as error:
        raise InputError(f"{files}: {' '.join(str(error).split())}") from error


def _characterised(cells: list[Cell]) -> dict[str, Cell]:
    """The cells for which every figure is there. A missing one would read as free."""
    for figure, has in _NEEDED.items():
        kept = [cell for cell in cells if has(cell)]
        if cells and not kept:
            raise ValueError(f"no usable cell has {figure}")
        if any(cell.flip_flop for cell in cells) and not any(cell.flip_flop for cell in kept):
            raise ValueError(f"no usable flip-flop has {figure}")
        cells = kept
    if not any(cell.flip_flop for cell in cells):
        raise ValueError(f"the library has no usable rising-edge D flip-flop{_ELSEWHERE}")
    tables = {cell.truth_table() for cell in cells}
    for gate, choices in _BASIC_GATES.items():
        if not tables & choices:
            raise ValueError(f"the library has no usable {gate}{_ELSEWHERE}")
    return {cell.name: cell for cell in cells}
