"""Each family's resources and clock on each board, and the time and bytes of a small build."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from sklearn.datasets import load_digits

import evolith
from benchmarks import signals
from benchmarks.common import pima, run_evolith, show
from evolith.flows.build import build
from evolith.model.design import Design

BOARDS = ("icebreaker", "ulx3s-85f", "xc7")


def on_pima(**options: object) -> Design:
    return evolith.fit(evolith.Dataset.from_arrays(*pima()), **options)


def cgp() -> Design:
    short = {"budgets": 1, "restarts": 2, "generations": 300}
    return evolith.fit(signals.daphnet(), model="cgp", holdout=0, **short)


def always_on() -> Design:
    return evolith.fit(signals.daphnet(), features="stream", holdout=0)


def gp_engine() -> Design:
    features = {"features": "gp", "fitness": "information", "genes": 3, "gene_depth": 3}
    short = {"generations": 30, "population": 100, "penalty": 1, "holdout": 0}
    design = evolith.fit(signals.bonn(), model="svm", kernel="linear", **features, **short)
    return design.in_form("programmable")


def logic() -> Design:
    design = evolith.fit(
        *load_digits(return_X_y=True), model="tally", max_gates=300, generations=60, holdout=0
    )
    assert design.classifier.kind == "logic"
    return design


def fault_array() -> Design:
    return on_pima(model="boost", trees=3, nodes=3, input_bits=6, weight_bits=5)


DESIGNS: dict[str, Callable[[], Design]] = {
    "tally": lambda: on_pima(model="tally"),
    "evolved logic": logic,
    "FUR": lambda: on_pima(model="fur", generations=2000),
    "boosted trees": lambda: on_pima(model="boost").in_form("fixed"),
    "CGP": cgp,
    "always-on": always_on,
    "GP engine": gp_engine,
    "SVM": lambda: on_pima(model="svm", support_vectors=16, penalty=1),
}


def measure(name: str, design: Design, board: str, **options: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        try:
            built = build(design, board, folder, **options)
        except evolith.CheckError as error:
            print(f"  {name}: MISSED: {error}", flush=True)
            return
    print(
        f"  {name}, {board}: {built.luts} LUTs, {built.registers} registers, "
        f"{built.memories} memories, {built.multipliers} multipliers, "
        f"{built.fault_nets} fault multiplexers; {built.usage}",
        flush=True,
    )
    if built.fmax_mhz:
        show(f"{name}, {board}, maximum clock", built.fmax_mhz, "MHz", least=built.clock_mhz)


def small_build(design: Design) -> None:
    """Nothing of a build is cached, so the second run repeats all of it."""
    with tempfile.TemporaryDirectory() as name:
        path, runs = Path(name, "design.json"), (Path(name, "first"), Path(name, "second"))
        evolith.save(design, path)
        for folder in runs:
            before = sum(os.times()[2:4])
            wall_s, _ = run_evolith("build", path, "--board", "icebreaker", "-o", folder)
            show("a small build, wall time", wall_s, "s", most=60)
            show("a small build, CPU time", sum(os.times()[2:4]) - before, "s")
        different = {(folder / "classifier.bin").read_bytes() for folder in runs}
        show("different bitstreams from two runs", len(different), most=1)


def main() -> None:
    designs = {name: make() for name, make in DESIGNS.items()}
    for name, design in designs.items():
        print(f"  {name}: {design.summary()}; takes {design.takes}")
        for board in BOARDS:
            measure(name, design, board)
    array = fault_array()
    print(f"  with fault multiplexers: {array.summary()}")
    measure("with fault multiplexers", array, "ulx3s-85f", fault_muxes=True)
    small_build(designs["FUR"])
