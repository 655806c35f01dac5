"""A stimulus from a table: a column for each input port, and a row for each clock."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

import numpy as np

from evolith.data.cells import check_limit, read_cells
from evolith.data.names import find, listed
from evolith.data.table import Table
from evolith.errors import InputError
from evolith.model.port import Bits
from evolith.tools.files import AnyPath

MAX_VECTORS = 1_000_000
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16, "x": 16}
_INTEGER = re.compile(r"([-+]?)(?:(?:0(?=[box])|\d*'s?)([bodhx]))?([0-9a-f][0-9a-f_]*)(?:\.0*)?")

_SCIENTIFIC = re.compile(r"[-+]?\d(\.\d+)?e\+?\d{1,3}")
_TRUTHS = {"false": 0, "true": 1}


def table_vectors(
    path: AnyPath, widths: Mapping[str, int], clock: str | None, reset: str | None
) -> dict[str, Bits]:
    """Other columns, such as the time or the expected outputs, are passed over."""
    table = Table.of(read_cells(path), named=True)
    check_limit(path, "vectors", len(table.rows), MAX_VECTORS)
    found = _columns(table, [*widths, *filter(None, (reset, clock))])
    if reset and reset in found:
        widths = {**widths, reset: 1}
    if not widths:
        raise InputError(f"{path}: the circuit has no input for a table to drive")
    if missing := [port for port in widths if port not in found]:
        raise InputError(
            f"{path}: no column is named for the input {listed(missing)}; "
            f"the first row has {listed(table.header)}"
        )
    if clock and (column := found.get(clock)) and len(set(table.cells(column))) > 1:
        raise InputError(
            f"{path}: each row is one whole clock, so leave out the column {column!r}, and keep "
            "only the rows before its edges"
        )
    return {port: _column_bits(table, found[port], bits) for port, bits in widths.items()}


def bits_of(values: Sequence[int], width: int) -> Bits:
    """Values × bits, lowest first, in two's complement."""
    size, mask = -(-width // 8), (1 << width) - 1
    packed = b"".join((value & mask).to_bytes(size, "little") for value in values)
    rows = np.frombuffer(packed, np.uint8).reshape(len(values), size)
    return np.unpackbits(rows, axis=1, count=width, bitorder="little")


def integer_of(text: str) -> int | None:
    """From decimal, from `0x1f` or `0b101`, or from Verilog's `8'h1f`; or as NumPy and pandas
    write one."""
    text = text.lower().replace("−", "-")
    if _SCIENTIFIC.fullmatch(text):
        # A spreadsheet's 1.23457E+11 has lost its last digits.
        whole, places = int(value := Decimal(text)), int(value.as_tuple().exponent)
        return whole if whole == value and places <= 0 else None
    if not (found := _INTEGER.fullmatch(text)):
        return _TRUTHS.get(text)
    sign, base, digits = found.groups()
    try:
        return int(sign + digits.replace("_", ""), _BASES[base or "d"])
    except ValueError:
        return None


def _columns(table: Table, ports: Sequence[str]) -> dict[str, str]:
    """For those that have one. `RST N` will do for `rst_n`, and `a[7:0]` for `a`."""
    names = [re.sub(r"^#\s*|\s*\[\d+:\d+\]$", "", name) for name in table.header]
    names = [name if name in ports else re.sub("[ -]", "_", name) for name in names]
    places = {port: find(port, names) for port in ports}
    # A port `A` may not borrow the column of a port `a`.
    found = {
        port: table.header[place]
        for port, place in places.items()
        if place is not None and (names[place] == port or names[place] not in ports)
    }
    if twice := [column for column in found.values() if f"{column}#2" in table.header]:
        raise InputError(f"{table.source}: there are two columns {twice[0]!r}")
    return found


def _column_bits(table: Table, column: str, width: int) -> Bits:
    cells, values = table.cells(column), {}
    for cell in dict.fromkeys(cells):
        value = integer_of(cell)
        if value is None:
            cause = "is not an integer, such as 12, -3, 0x1f or 0b101"
        elif re.fullmatch(r"0\d+", cell) and value > 1:
            cause = (
                "may be decimal, binary or hex; drop the leading zero, or write 0b or 0x before it"
            )
        elif not -(1 << width - 1) <= value < 1 << width:
            cause = f"does not fit the port's {width} bit{'s' * (width > 1)}"
        else:
            values[cell] = value
            continue
        raise table.error(table.lines[cells.index(cell)], column, f"{cell[:40]!r} {cause}")
    return bits_of([values[cell] for cell in cells], width)
