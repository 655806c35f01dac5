"""An energy table as a CSV file."""

import re
from dataclasses import asdict
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from evolith.cost.energy_table import CALM, DEFAULT_CLOCK_HZ, LOGIC, Conditions, EnergyTable, Row
from evolith.data.cells import read_cells
from evolith.data.dataset import Floats
from evolith.data.table import Table
from evolith.errors import InputError
from evolith.tools.files import AnyPath
from evolith.tools.spreadsheet import csv_text


def table_text(table: EnergyTable) -> str:
    """Plain CSV. Every row repeats the conditions, so that any reader and any extract has them."""
    further = (column for cells in table.texts.values() for column in cells)
    conditions = asdict(table.conditions)
    usual = conditions | {column: "" for column in further if column not in conditions}
    lines: list[list[object]] = [["component", "bits", *Row._fields, *usual]]
    for component, sizes in table.rows.items():
        for bits, row in sizes.items():
            own = table.texts.get((component, bits), {})
            cells = usual | {column: _as_cell(text) for column, text in own.items()}
            lines.append([component, bits, *row, *cells.values()])
    return csv_text(lines)


def _as_cell(text: str) -> object:
    """A negative number is no formula, and so needs no guard."""
    return Decimal(text) if re.fullmatch(r"-\d+(\.\d+)?([eE]-?\d{1,3})?", text) else text


def read_table(path: AnyPath) -> EnergyTable:
    """Without the optional columns, all energy is dynamic and in proportion to activity."""
    table = Table.of(read_cells(path, wordy=LOGIC), named=True)

    def numbers(name: str, default: Floats | None = None) -> Floats:
        if default is not None and not table.find(name):
            return default
        values = table.numbers(table.column(name))
        refuse(values < 0, f"{name} is negative")
        return values

    def refuse(wrong: NDArray[np.bool_], cause: str) -> None:
        if wrong.any():
            raise InputError(f"{path}: row {table.lines[wrong.argmax()]}: {cause}")

    components, bits = table.texts(table.column("component")), numbers("bits")
    refuse((bits < 1) | (bits % 1 > 0), "bits must be a whole number above 0")
    energy = numbers("energy_pj")
    refuse((energy == 0) & (numbers("area_um2") > 0), "a component with area must take energy")
    dynamic, clock = numbers("dynamic_pj", energy), numbers("clock_pj", 0 * energy)
    refuse(clock > dynamic, "clock_pj is a part of dynamic_pj, and cannot exceed it")
    defaults = {
        "dynamic_pj": dynamic,
        "clock_pj": clock,
        "glitch_pj": 0 * energy,
        "calm_pj": clock + CALM * (dynamic - clock),
        "leakage_nw": 0 * energy,
    }
    columns = [numbers(name, defaults.get(name)) for name in Row._fields]
    rows: dict[str, dict[int, Row]] = {}
    figures = np.column_stack(columns).tolist()
    for line, name, size, row in zip(table.lines, components.tolist(), bits, figures, strict=True):
        if int(size) in rows.setdefault(name, {}):
            raise InputError(f"{path}: row {line}: a second row for {name!r} at {size:g} bits")
        rows[name][int(size)] = Row(*row)
    clock_hz = numbers("clock_hz", np.full_like(energy, DEFAULT_CLOCK_HZ))
    refuse(clock_hz == 0, "clock_hz must be above 0")
    texts = {
        name: table.rows[0][table.header.index(column)]
        for name in ("library", "corner", "stimulus", "tools")
        if (column := table.find(name))
    }
    conditions = Conditions(clock_hz=float(clock_hz[0]), **texts)
    keys = zip(components.tolist(), map(int, bits), strict=True)
    return EnergyTable(rows, conditions, dict(zip(keys, _further_cells(table), strict=True)))


def _further_cells(table: Table) -> list[dict[str, str]]:
    """Of each row: those in other columns than ours, and conditions unlike the first row's."""
    ours = {table.find(name): name for name in (*asdict(Conditions()), LOGIC)}
    figures = {table.find(name) for name in ("component", "bits", *Row._fields)}
    return [
        {
            ours.get(column, column): cell
            for column, cell, first in zip(table.header, row, table.rows[0], strict=True)
            if column not in figures and (cell != first or ours.get(column, LOGIC) == LOGIC)
        }
        for row in table.rows
    ]
