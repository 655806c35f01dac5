"""A whole energy table from an empty cache, and the compact library against full sky130."""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.common import run_evolith, show
from evolith.synth.energy_tables import DEFAULT_TABLE, characterize, energy_table
from evolith.tools import programs


def from_nothing() -> None:
    path = f"{programs.require('yosys').path.parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        table, before = Path(folder, "table.csv"), sum(os.times()[2:4])
        with patch.dict(os.environ, EVOLITH_CACHE=folder, PATH=path):
            seconds, _ = run_evolith("characterize", "-o", table, "--jobs", "2")
        show("rows", len(table.read_text().splitlines()) - 1)
        show("wall time with two jobs", seconds, "s", most=180)
        show("CPU time", sum(os.times()[2:4]) - before, "s")
        show(
            "equal to the shipped table", table.read_bytes() == DEFAULT_TABLE.read_bytes(), least=1
        )


def against(liberty: str) -> None:
    full, compact = characterize(liberty=liberty), energy_table()
    pairs = [
        (compact.row(name, bits), row)
        for name, rows in full.rows.items()
        for bits, row in rows.items()
        if row.area_um2
    ]
    for figure in ("energy_pj", "area_um2"):
        apart = [100 * abs(getattr(a, figure) / getattr(b, figure) - 1) for a, b in pairs]
        show(f"{figure}, median distance from full sky130", np.median(apart), "%", most=15)
        show(f"{figure}, 90th percentile", np.percentile(apart, 90), "%")


def main() -> None:
    if not os.environ.get("EVOLITH_SKY130"):
        sys.exit("This benchmark needs EVOLITH_SKY130; see docs/figures.md.")
    from_nothing()
    against(os.environ["EVOLITH_SKY130"])
