"""A plain `fit` with only a budget of LUTs, scored on the published test sets."""

import os
import tempfile
from pathlib import Path

import evolith
from benchmarks.common import data_path, run_evolith, show

MNIST = "mnist/train-images-idx3-ubyte.gz", "mnist/t10k-images-idx3-ubyte.gz"
PENDIGITS = "pendigits/pendigits.tra", "pendigits/pendigits.tes"
WARPS = "--image", "28x28"


def measure(
    name: str, files: tuple[str, str], luts: int, percent: float | None, *options: str
) -> None:
    train, test = map(data_path, files)
    with tempfile.TemporaryDirectory() as folder:
        path, before = Path(folder, "design.json"), os.times()
        budget = "--max-luts", str(luts), "--holdout", "0", "--jobs", "2"
        seconds, gigabytes = run_evolith("fit", train, "-o", path, *budget, *options)
        cpu_seconds = sum(os.times()[2:4]) - sum(before[2:4])
        design = evolith.load(path)
    is_timed = luts == 900 and options == WARPS
    print(f"  {name} in {luts} LUTs: {design.summary()}")
    show("  accuracy", 100 * evolith.score(design, test).accuracy, "%", least=percent)
    show("  size", design.training.confirmed.luts, "LUTs", most=luts)
    show("  the fit", seconds, "s", most=300 if is_timed else None)
    show("  its CPU time, with synthesis", cpu_seconds, "s")
    show("  its peak memory", gigabytes, "GB", most=3 if is_timed else None)


def main() -> None:
    for luts, percent in ((450, 97.3), (900, 98.5), (1800, 99.0)):
        measure("MNIST", MNIST, luts, percent, *WARPS)
    measure("MNIST without warps", MNIST, 900, None)
    measure("pendigits", PENDIGITS, 400, 97.0)
