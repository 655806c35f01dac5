"""Which energy table to use: the user's, that of their cell library, or the one that ships."""

from functools import cache
from pathlib import Path

import numpy as np
from joblib import cpu_count

import evolith.synth
from evolith.cost.energy_table import DEFAULT_CLOCK_HZ, EnergyTable
from evolith.cost.table_file import read_table, table_text
from evolith.errors import InputError
from evolith.tools.files import AnyPath, AnyPaths, check_output, write_text

DEFAULT_TABLE = Path(evolith.synth.__file__).with_name("sky130_compact.csv")


def energy_table(
    *, table: AnyPath | None = None, liberty: AnyPaths | None = None, jobs: int = 1
) -> EnergyTable:
    """The user's table; or else that of their library, built once; or else the default."""
    if table is not None:
        return read_table(table)
    return _default_table() if not liberty else characterize(liberty=liberty, jobs=jobs)


def table_on_demand(liberty: AnyPaths | None) -> EnergyTable:
    """A library's table for a few look-ups: a row is measured when it is first needed."""
    from evolith.synth.characterize import on_demand

    return _default_table() if not liberty else on_demand(liberty, DEFAULT_CLOCK_HZ)


def characterize(
    output: AnyPath | None = None,
    *,
    liberty: AnyPaths | None = None,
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
