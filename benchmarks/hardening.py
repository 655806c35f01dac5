"""The decisions lost to single stuck nets that hardening removes, on held-out examples."""

import tempfile
from pathlib import Path

import evolith
from benchmarks.common import show
from benchmarks.signals import daphnet
from evolith.data.builtin import breast_cancer_csv
from evolith.data.dataset import Dataset
from evolith.data.inputs import data_for
from evolith.flows.hardening import hardened
from evolith.flows.hardening_gain import gain
from evolith.hw.interface import hardening_table
from evolith.model.bounds import HARDENED_AREA
from evolith.model.design import Design
from evolith.report.demo import DEMO_GATES


def measured(name: str, design: Design, data: Dataset) -> None:
    """Areas are of cells after synthesis. A loss is a sum over all faults, the voters' included."""
    for area, ranked_on in ((1.25, data), (HARDENED_AREA, data), (2, data), (HARDENED_AREA, None)):
        figures = gain(hardened(design, area, ranked_on), data)
        print(f"{name}, --harden {area}, {'with' if ranked_on else 'without'} data to rank on:")
        for row in hardening_table(figures):
            print("   ", " | ".join(row))
        if area == HARDENED_AREA and ranked_on:
            circuit = figures["circuits"]["hardened"]
            show("area", circuit["area_ratio"], "times", most=area)
            show("removed, voters exposed", circuit["removed"]["voters_exposed"], least=0.5)
            show("removed, voters protected", circuit["removed"]["voters_protected"])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        (table := Path(folder, "breast_cancer.csv")).write_text(breast_cancer_csv())
        for gates in (DEMO_GATES, 64):
            tally = evolith.fit(table, max_gates=gates)
            measured(f"A tally in {gates} gates", tally, data_for(tally, table, labelled=True))
    gait = daphnet()
    measured("Daphnet", evolith.fit(gait, features="stream"), gait)
