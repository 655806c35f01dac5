"""Energy tables as files: building, writing, reading, and choosing one for a search."""

from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

import evolith.synth
from evolith.cost.energy_table import CALM, Conditions, EnergyTable, Row
from evolith.data.cells import read_cells
from evolith.data.dataset import Floats
from evolith.data.table import Table
from evolith.errors import InputError
from evolith.tools.files import AnyPath, check_output, write_text
from evolith.tools.spreadsheet import csv_text

DEFAULT_CLOCK_HZ = Conditions().clock_hz
DEFAULT_TABLE = Path(evolith.synth.__file__).with_name("sky130_compact.csv")


def energy_table(
    *, table: AnyPath | None = None, liberty: AnyPath | None = None, jobs: int = 1
) -> EnergyTable:
    """The user's table; or else that of their library, built once; or else the default."""
    if table is not None:
        return read_table(table)
    return _default_table() if liberty is None else characterize(liberty=liberty, jobs=jobs)


def table_on_demand(liberty: AnyPath | None) -> EnergyTable:
    """A library's table for a few look-ups: a row is measured when it is first needed."""
    from evolith.synth.characterize import on_demand

    return _default_table() if liberty is None else on_demand(liberty, DEFAULT_CLOCK_HZ)


def characterize(
    output: AnyPath | None = None,
    *,
    liberty: AnyPath | None = None,
    clock_hz: float = DEFAULT_CLOCK_HZ,
    jobs: int | None = None,
) -> EnergyTable:
    """Synthesize and simulate every component, on all cores by default, and save the table."""
    from evolith.synth import characterize  # a search on a ready table needs no hardware tools

    if not 0 < clock_hz < np.inf:
        raise InputError("the clock must be above 0 Hz")
    if output is not None:
        check_output(output, liberty)
    table = characterize.characterize(liberty, clock_hz, jobs=jobs or cpu_count())
    if output is not None:
        write_text(output, table_text(table))
    return table


@cache
def _default_table() -> EnergyTable:
    return read_table(DEFAULT_TABLE)


def table_text(table: EnergyTable) -> str:
    """Plain CSV. Every row repeats the conditions, so that any reader and any extract has them."""
    conditions = asdict(table.conditions)
    rows = (
        [component, bits, *row, *conditions.values()]
        for component, sizes in table.rows.items()
        for bits, row in sizes.items()
    )
    return csv_text([["component", "bits", *Row._fields, *conditions], *rows])


def read_table(path: AnyPath) -> EnergyTable:
    """Without the optional columns, all energy is dynamic and in proportion to activity."""
    table = Table.of(read_cells(path), named=True)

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
    return EnergyTable(rows, Conditions(clock_hz=float(clock_hz[0]), **texts))
