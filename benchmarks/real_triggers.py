"""Framed designs behind a detector, from DS1 to DS2: what training on real triggers gains."""

from functools import partial

import numpy as np

import evolith
from benchmarks.common import data_path, show
from evolith.data.dataset import Dataset
from evolith.data.recordings.heartbeats import record_names
from evolith.data.triggers import at_triggers
from evolith.model.design import Design

SEEDS = range(3)
COMMON = {"model": "svm", "kernel": "poly", "penalty": 1, "objective": "accuracy", "holdout": 0}
THIN = {"other": 10, "V": 10}


def beats(part: str, **options) -> Dataset:
    records = [data_path(f"mitdb/{name}") for name in record_names([part])]
    labels = {"V": "V", "E": "V", "*": "other"}
    return evolith.windows(records, beats=True, channels=["MLII"], map=labels, **options)


def f1(what: str, design: Design, test: Dataset) -> float:
    found = evolith.score(design, test).beats
    own, detector = found.classes["V"], found.detector
    print(
        f"  {what}: F1 {own.f1:.3f}, sensitivity {own.sensitivity:.1%}, predictivity "
        f"{own.predictivity:.1%}; finding beats {detector.sensitivity:.2%} at "
        f"{detector.predictivity:.2%}",
        flush=True,
    )
    return own.f1


def f1_at_annotations(design: Design, test: Dataset) -> float:
    (_, false), (missed, right) = np.flip(evolith.score(design, test).confusion)
    return 2 * right / (2 * right + false + missed)


def main() -> None:
    train, test = beats("DS1", thin=THIN), beats("DS2")
    print(f"  {len(train):,} training windows")
    first = evolith.fit(train, features="gp", detector=True, **COMMON)
    moved = at_triggers(train, first.detector, "other")  # so that the other fits need no search
    for name, seeds in (("gp", SEEDS), ("dwt-pca", [0])):
        rows = []
        for seed in seeds:
            fit = partial(evolith.fit, features=name, seed=seed, **COMMON)
            aware = first if (name, seed) == ("gp", 0) else evolith.join(fit(moved), first)
            alone = fit(train)
            assert alone.labels == ("V", "other")
            rows.append(
                (
                    f1_at_annotations(alone, test),
                    f1(f"{name}, seed {seed}, annotations", evolith.join(alone, first), test),
                    f1(f"{name}, seed {seed}, triggers", aware, test),
                )
            )
        ways = "with no detector", "trained on annotations", "trained on triggers"
        for way, mean in zip(ways, np.mean(rows, axis=0), strict=True):
            show(f"{name}, mean F1 {way}", mean)
    cost = evolith.energy(first, test)
    show("gp, the classifier", cost.gates, "gates")
    show("gp, the detector and the scaling", cost.detector.gates, "gates")
    show("gp, in all", cost.total_gates, "gates")
    show("gp, in all", cost.total_flip_flops, "flip-flops")
    show("gp, power", cost.power_nw, "nW")
    show("gp, power if `idle` stops the clock", cost.stopped_power_nw, "nW")
