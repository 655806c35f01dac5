"""The verdict and the CPU time of the proofs of table, streaming and framed designs."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import RandomForestClassifier

import evolith
from benchmarks import heartbeats, streaming
from benchmarks.common import pima, show, thyroid
from benchmarks.signals import bonn, daphnet, hapt
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.proof.prove import prove
from evolith.proof.reference import has_reference


def measure(name: str, design: Design) -> None:
    rtl, start = emit(design), sum(os.times()[:4])  # with Yosys's and ABC's
    verdict = prove(design, rtl).verdict
    print(f"{name}: {design.summary()}")
    is_plain = has_reference(design)  # any other need only be bounded, and has no limit on time
    enough = ("proved",) if is_plain else ("proved", "bounded")
    show(f"its verdict is {verdict}", verdict in enough, least=1)
    show("its proof", sum(os.times()[:4]) - start, "s", most=10 if is_plain else None)


def table_designs() -> Iterator[tuple[str, Design]]:
    tables = {
        "breast cancer": (load_breast_cancer(return_X_y=True), 43),
        "Pima": (pima(), 66),
        "thyroid": (thyroid("train"), 300),
        "digits": (load_digits(return_X_y=True), 800),
    }
    for name, ((x, y), gates) in tables.items():
        yield f"{name} within {gates} gates", evolith.fit(x, y, max_gates=gates)
        for model in ("tally", "fur", "boost"):
            yield name, evolith.fit(x, y, model=model, form="fixed")
        forest = RandomForestClassifier(10, max_depth=4, random_state=0).fit(x, y)
        yield f"{name}, an imported forest", evolith.from_sklearn(forest, x).design


def streaming_designs() -> Iterator[tuple[str, Design]]:
    yield "Daphnet", streaming.fitted(daphnet(), 1000)
    yield "Bonn", streaming.fitted(bonn(rate_hz=None), 250)
    for gates in (1200, 2500):
        yield f"HAPT within {gates} gates", streaming.fitted(hapt()[0], gates)
    with tempfile.TemporaryDirectory() as folder:
        beats = heartbeats.cut("DS1", heartbeats.VENTRICULAR, Path(folder))
        yield "MIT-BIH", heartbeats.fitted(beats, 1500)


def framed_designs() -> Iterator[tuple[str, Design]]:
    activities = hapt()[1]
    yield "HAPT", evolith.fit(activities, features="bands", model="svm")
    yield "HAPT", evolith.fit(activities, features="bands", model="boost", form="programmable")
    with tempfile.TemporaryDirectory() as folder:
        beats = heartbeats.cut("DS1", heartbeats.VENTRICULAR, Path(folder))
        yield "MIT-BIH", evolith.fit(beats, features="dwt-pca", model="svm", kernel="poly")
        yield "MIT-BIH", evolith.fit(beats, model="cgp")
        for form in ("fixed", "programmable"):
            yield "MIT-BIH", evolith.fit(beats, features="gp", model="svm", form=form)


def main() -> None:
    for designs in (table_designs(), streaming_designs(), framed_designs()):
        for name, design in designs:
            measure(name, design)


if __name__ == "__main__":
    for path in sys.argv[1:]:
        measure(path, evolith.load(path))
