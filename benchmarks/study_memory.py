"""The peak memory of a study, its report included, against its number of runs."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import run_evolith, show

STUDY = "study", "fur-resize", "--jobs", "1"
SETTINGS = "data=pima", "schemes=random", "generations=10", "gradual_runs=1"


def peak_mb(runs: int) -> float:
    changes = (*SETTINGS, f"radical_runs={runs - 1}")
    with TemporaryDirectory() as scratch:
        _, gigabytes = run_evolith(
            *STUDY, *(f"--set={each}" for each in changes), "-o", Path(scratch)
        )
    return 1024 * gigabytes


def main() -> None:
    peak_mb(2)  # compiling takes memory too
    few, many = peak_mb(20), peak_mb(2000)
    show("20 runs", few, "MB")
    show("2,000 runs", many, "MB", most=round(1.02 * few))
