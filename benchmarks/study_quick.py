"""The wall time of every study with --quick, on one job."""

from tempfile import TemporaryDirectory

from benchmarks.common import run_evolith, show
from evolith.studies.runner import EXPERIMENTS


def main() -> None:
    for name in EXPERIMENTS:
        with TemporaryDirectory() as scratch:
            wall, _ = run_evolith("study", name, "--quick", "--jobs", "1", "-o", scratch)
        show(name, wall, "s", most=120)
