"""The area that `energy` finds, beside the first release, whose ABC searches without a bound."""

import tempfile
from pathlib import Path

from benchmarks.command_rows import provide
from benchmarks.commands import LIMIT_S
from benchmarks.common import show
from benchmarks.versions import Version

CASES = {
    "small.json": "small.csv",
    "large.json": "large.csv",
    "large-fur.json": "large.csv",
    "small-svm.json": "small.csv",
    "small-rbf.json": "small.csv",
    "engine.json": "ecg.npz",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        today, release = Version.both(Path(folder), LIMIT_S)
        for design, data in CASES.items():
            provide([design, data], today, release)
            given = f"load('{design}'), '{data}'"
            # The release gates no clocks.
            ours = today.value_of(f"energy({given}, gating=False).area_um2")
            theirs = release.value_of(f"energy({given}).area_um2")
            print(f"{design}: {ours:,.0f} µm²; the release {theirs:,.0f} µm²")
            show("the ratio", ours / theirs, most=1.1)
