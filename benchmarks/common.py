"""Data, timing and verdicts for the benchmarks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Table = tuple[NDArray[np.float64], NDArray[np.int64]]


def data_path(name: str) -> Path:
    if not os.environ.get("EVOLITH_DATA"):
        sys.exit("This benchmark needs EVOLITH_DATA; see docs/figures.md.")
    return Path(os.environ["EVOLITH_DATA"], name)


def pima() -> Table:
    rows = np.loadtxt(data_path("pima/pima-indians-diabetes.data.csv"), delimiter=",")
    return rows[:, :-1], rows[:, -1].astype(np.int64)


def thyroid(*parts: str) -> Table:
    files = [data_path(f"ann-thyroid/ann-{part}.data") for part in parts or ("train", "test")]
    rows = np.vstack([np.loadtxt(file) for file in files])
    return rows[:, :-1], rows[:, -1].astype(np.int64) - 1


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def run_evolith(*arguments: str | Path) -> tuple[float, float]:
    """The wall time in seconds and the peak memory in GB of one command."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "evolith", *arguments]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"evolith {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def show(
    what: str,
    value: float,
    unit: str = "",
    *,
    most: float | None = None,
    least: float | None = None,
) -> None:
    verdict = ""
    if most is not None:
        verdict = f"  (target ≤ {most:g}: {'met' if value <= most else 'MISSED'})"
    if least is not None:
        verdict = f"  (target ≥ {least:g}: {'met' if value >= least else 'MISSED'})"
    print(f"  {what}: {value:.4g} {unit}{verdict}", flush=True)
