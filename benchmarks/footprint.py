"""Start-up time, the demo's time, and the memory of a large fit."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.datasets import make_classification

from benchmarks.common import run_evolith, show
from evolith.tools import programs


def main() -> None:
    show("evolith --help", min(run_evolith("--help")[0] for _ in range(5)), "s", most=0.5)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "large.csv")
        rows = np.column_stack(make_classification(100_000, 50, n_informative=8, random_state=0))
        np.savetxt(table, rows, fmt="%.10g", delimiter=",")
        seconds, gigabytes = run_evolith("fit", table, "--model", "fur", "-o", Path(folder, "d"))
        show("a FUR fit on 100,000 × 50, peak memory", gigabytes, "GB", most=2)
        show("the same, time", seconds, "s")

        # The tools are installed, but nothing that they build is cached. Nor, at first, a kernel.
        tools = {name.upper(): str(programs.require(name).path) for name in programs.OLDEST}
        for run, most in (("first", 120), ("later", 90)):
            caches = {"EVOLITH_CACHE": f"{folder}/{run}", "NUMBA_CACHE_DIR": f"{folder}/kernels"}
            with patch.dict(os.environ, tools | caches):
                show(f"a {run} demo", run_evolith("demo", "-o", folder)[0], "s", most=most)
