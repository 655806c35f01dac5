"""A plain fit with only a budget of gates, scored on subjects that it never saw."""

import tempfile
import time
from pathlib import Path

import numpy as np

import evolith
from benchmarks.common import data_path, run_evolith, show
from benchmarks.signals import bonn, daphnet, hapt
from evolith.data.dataset import Dataset
from evolith.data.decisions import CodedRuns
from evolith.data.split import folds_of
from evolith.model.design import Design


def fitted(train: Dataset, gates: int) -> Design:
    return evolith.fit(train, max_gates=gates, holdout=0, jobs=2)


def show_sizes(designs: list[Design], data: Dataset, gates: int, flip_flops: int | None) -> None:
    costs = [evolith.energy(design, data) for design in designs]
    show("fits that picked a stream", sum(design.has_state for design in designs))
    show("most gates", max(cost.total_gates for cost in costs), most=gates)
    show("most flip-flops", max(cost.total_flip_flops for cost in costs), most=flip_flops)
    show("most power", max(cost.power_nw for cost in costs), "nW")


def gait() -> None:
    data = daphnet()
    freezers = np.unique(data.groups[data.labels == "freeze"])
    for gates, flip_flops, auc in ((1000, 130, 0.945), (500, None, 0.92)):
        print(f"Daphnet within {gates} gates, each patient who freezes left out")
        designs = [fitted(data.subset(data.groups != name), gates) for name in freezers]
        aucs = [
            evolith.score(design, data.subset(data.groups == name)).auc
            for design, name in zip(designs, freezers, strict=True)
        ]
        print("  AUCs:", *(f"{each:.3f}" for each in aucs))
        show("mean AUC", np.mean(aucs), least=auc)
        show_sizes(designs, data, gates, flip_flops)


def seizures() -> None:
    print("Bonn within 250 gates, five folds by segment")
    data, designs, right = bonn(rate_hz=None), [], 0.0
    for train, test, _ in folds_of(data, 5, seed=0):
        designs.append(fitted(data.subset(train), 250))
        right += evolith.score(designs[-1], data.subset(test)).accuracy * len(test)
    show("accuracy", 100 * right / len(data), "%", least=97.5)
    show_sizes(designs, data, 250, 40)


def activities() -> None:
    train, test = hapt()
    for gates, flip_flops, least in ((1200, 130, 95), (2500, None, 97)):
        print(f"HAPT within {gates} gates, on its nine test subjects")
        start = time.perf_counter()
        design = fitted(train, gates)
        show("the fit", time.perf_counter() - start, "s", most=300)
        accuracy = 100 * evolith.score(design, test).accuracy
        show("accuracy", accuracy, "%", least=least)
        show("lost in the steady state", accuracy - steady_accuracy(design, test), "points", most=1)
        show_sizes([design], test, gates, flip_flops)


def steady_accuracy(design: Design, data: Dataset) -> float:
    """Each labelled stretch alone from reset, twice, and read in the second pass. It exposes a
    circuit that only remembers how the activity began."""
    (runs, codes), y = CodedRuns.of(design.scaling, data), data.class_indices(design.labels)
    apart = (np.diff(runs.run) != 0) | (np.diff(y) != 0) | (np.diff(runs.last) != data.hop)
    right = 0
    for rows in np.split(np.arange(len(y)), np.flatnonzero(apart) + 1):
        lasts = runs.last[rows]
        first = lasts[0] + 1 - data.samples
        stretch = codes[runs.run[rows[0]]][first : lasts[-1] + 1]
        decided = design.classify(np.tile(stretch, (2, 1)))[len(stretch) + lasts - first]
        right += np.count_nonzero(decided == y[rows])
    return 100 * right / len(y)


def effort() -> None:
    """Whole commands on two cores. The memory is that of the largest process."""
    with tempfile.TemporaryDirectory() as folder:
        gait_set, design = Path(folder, "gait.npz"), Path(folder, "design.json")
        cut = "--window", "4s", "--hop", "0.5s", "--map", "1=none,2=freeze"
        ankle = "--channels", "ankle_x,ankle_y,ankle_z"
        run_evolith("windows", data_path("daphnet"), *cut, *ankle, "-o", gait_set)
        for name, options in (("--max-gates 1000", ["--max-gates", "1000"]), ("no budget", [])):
            seconds, gigabytes = run_evolith("fit", gait_set, *options, "-o", design)
            show(f"a fit on Daphnet, {name}", seconds, "s", most=120)
            show("its memory", gigabytes, "GB", most=2)


def main() -> None:
    gait()
    seizures()
    activities()
    effort()
