"""Which energy table to use: the user's, that of their cell library, or the one that ships."""

from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import evolith.synth
from evolith.cost.energy_table import DEFAULT_CLOCK_HZ, EnergyTable
from evolith.cost.table_file import read_table, table_text
from evolith.errors import InputError
from evolith.model.design import Design
from evolith.tools.files import AnyPath, AnyPaths, check_output, write_text

if TYPE_CHECKING:
    from evolith.synth.user_circuit import CircuitSource
    from evolith.synth.user_rows import Widths

DEFAULT_TABLE = Path(evolith.synth.__file__).with_name("sky130_compact.csv")


def energy_table(
    *, table: AnyPath | None = None, liberty: AnyPaths | None = None, jobs: int = 1
) -> EnergyTable:
    """The user's table; or else that of their library, built once; or else the default."""
    if table is not None:
        return read_table(table)
    return _default_table() if not liberty else characterize(liberty=liberty, jobs=jobs)


def table_on_demand(liberty: AnyPaths | None, design: Design | None = None) -> EnergyTable:
    """A library's table for a few look-ups: a row is measured when it is first needed. The user's
    own components in the `design` are measured from the gates that it holds."""
    from evolith.synth.characterize import on_demand, with_components

    table = _default_table() if not liberty else on_demand(liberty, DEFAULT_CLOCK_HZ)
    return with_components(table, design, liberty) if design else table


def characterize(
    output: AnyPath | None = None,
    *,
    verilog: "CircuitSource | None" = None,
    widths: "Widths | None" = None,
    liberty: AnyPaths | None = None,
    clock_hz: float = DEFAULT_CLOCK_HZ,
    jobs: int | None = None,
) -> EnergyTable:
    """Synthesize and simulate every component, on all cores by default, and save the table.

    `verilog` adds your own component, a `Verilog` or an Amaranth one, to the table in `output` or
    to a new one. `widths={"WIDTH": [4, 8, 12]}` gives it a row for each value of that parameter.
    Your rows in `output` are kept either way.
    """
    return characterized(output, verilog, widths, liberty, clock_hz, jobs).table


class Characterized(NamedTuple):
    table: EnergyTable
    added: EnergyTable | None  # the rows of the user's component


def characterized(
    output: AnyPath | None,
    source: "CircuitSource | None",
    widths: "Widths | None",
    liberty: AnyPaths | None,
    clock_hz: float,
    jobs: int | None,
) -> Characterized:
    # A search on a ready table needs no hardware tools.
    from joblib import cpu_count

    from evolith.synth import characterize as parts
    from evolith.synth import table_update, user_rows
    from evolith.synth.liberty import read_liberty
    from evolith.synth.user_circuit import Verilog

    if not 0 < clock_hz < np.inf:
        raise InputError("the clock must be above 0 Hz")
    if source is None and widths is not None:
        raise InputError("--widths needs --verilog")
    if output is not None:
        check_output(output, liberty, source.files if isinstance(source, Verilog) else None)
    library, earlier, added = read_liberty(liberty), None, None
    conditions = parts.conditions_of(library, clock_hz)
    measured = partial(parts.characterize, liberty, clock_hz, jobs=jobs or cpu_count())
    if output is not None and (source is not None or table_update.has_own_rows(output)):
        earlier = table_update.table_to_extend(output, conditions)
    if source is None:
        table = table_update.updated(earlier, measured()) if earlier else measured()
    else:
        circuits = user_rows.circuits_of(source, widths, liberty)
        table_update.check_name(next(iter(circuits.values())).name, earlier)
        added = user_rows.rows_of(circuits, library, conditions)
        shipped = None if liberty else parts.reclocked(_default_table(), conditions)
        table = table_update.updated(earlier or shipped or measured(), added)
    if output is not None:
        write_text(output, table_text(table))
    return Characterized(table, added)


@cache
def _default_table() -> EnergyTable:
    return read_table(DEFAULT_TABLE)
