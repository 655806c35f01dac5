"""A study with two jobs against one, from the command's start to its end. Needs two idle cores."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import run_evolith, show

STUDY = "study", "fur-resize", "--set", "data=pima", "--set", "radical_runs=4"


def main() -> None:
    with TemporaryDirectory() as scratch:
        run_evolith(*STUDY, "--quick", "--jobs", "1", "-o", Path(scratch, "to compile"))
        seconds, tables = [], set()
        for jobs in "12":
            folder = Path(scratch, jobs)
            wall, _ = run_evolith(*STUDY, "--set", "gradual_runs=8", "--jobs", jobs, "-o", folder)
            show(f"--jobs {jobs}", wall, "s")
            seconds.append(wall)
            tables.add((folder / "results.csv").read_bytes())
    show("two jobs against one", seconds[0] / seconds[1], "times", least=1.7)
    show("different results.csv files", len(tables), most=1)
