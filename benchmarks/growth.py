"""How time and memory grow from a usual size to ten times that."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification

import evolith
from benchmarks.common import run_evolith
from evolith.model.graph_builder import Builder
from evolith.model.port import Word
from evolith.model.scaling import Column, Scaling
from evolith.synth.liberty import DEFAULT_LIBERTY

Command = list[str | Path]


def table(folder: Path, rows: int = 5000, columns: int = 30, classes: int = 2) -> Path:
    data = make_classification(rows, columns, n_informative=8, n_classes=classes, random_state=0)
    np.savetxt(folder / "table.csv", np.column_stack(data), fmt="%.6g", delimiter=",")
    return folder / "table.csv"


def fit(folder: Path, **shape: int) -> Command:
    return ["fit", table(folder, **shape), "--jobs", "1", "-o", folder / "design.json"]


def predict(folder: Path, rows: int) -> Command:
    evolith.save(evolith.fit(table(folder, 500), model="boost"), folder / "design.json")
    return ["predict", folder / "design.json", table(folder, rows)]


def export_chain(folder: Path, nodes: int) -> Command:
    """Each node reads the one before, so the graph is as deep as it is large."""
    scaling = Scaling(columns=(Column(name="a"), Column(name="b")), word=Word(bits=8, signed=True))
    builder = Builder(scaling.gives)
    last = builder.input(0)
    for number in range(nodes):
        last = builder.cgp(("sat_add", "xor")[number % 2], last, builder.input(1), bits=8)
    stages = (builder.classifier([builder.input(0), last]),)
    design = evolith.Design(labels=("0", "1"), positive="1", scaling=scaling, stages=stages)
    evolith.save(design, folder / "design.json")
    return ["export", folder / "design.json", "-o", folder]


def energy(folder: Path, copies: int) -> Command:
    """On a library with many renamed copies of each cell."""
    head, _, cells = DEFAULT_LIBERTY.read_text().rstrip()[:-1].partition("cell (")
    renamed = (f"cell ({cells}".replace('cell ("', f'cell ("c{n}_') for n in range(copies))
    (folder / "cells.lib").write_text(f"{head}{''.join(renamed)}}}\n")
    design = evolith.fit(table(folder, 500), model="boost", trees=3, form="fixed")
    evolith.save(design, folder / "design.json")
    options = ["--liberty", folder / "cells.lib", "--no-glitches"]
    return ["energy", folder / "design.json", folder / "table.csv", *options]


JOBS: dict[str, tuple[int, Callable[[Path, int], Command]]] = {
    "predict, rows": (20_000, predict),
    "fit, rows": (5000, lambda folder, rows: fit(folder, rows=rows)),
    "fit --model boost, columns": (30, lambda f, n: [*fit(f, columns=n), "--model", "boost"]),
    "fit --model fur, classes": (2, lambda f, n: [*fit(f, classes=n), "--rows", "2"]),
    "export, nodes in a chain": (500, export_chain),
    "energy, copies of 25 Liberty cells": (10, energy),
}


def main() -> None:
    for name, (usual, command) in JOBS.items():
        for size in (usual, 10 * usual):
            with tempfile.TemporaryDirectory() as folder:
                arguments = command(Path(folder), size)
                before = sum(os.times()[2:4])
                _, gigabytes = run_evolith(*arguments)
                seconds = sum(os.times()[2:4]) - before
            print(f"  {name} {size:,}: {seconds:.1f} s of CPU, {gigabytes:.2f} GB", flush=True)
