"""Accuracy of the default search under a budget of gates, on ten 70/30 splits."""

import time
from collections import Counter

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.model_selection import train_test_split

import evolith
from benchmarks.common import Table, pima, show

SPLITS = range(10)


def measure(name: str, table: Table, bits: int, gates: int, percent: float, seconds: int) -> None:
    accuracies, sizes, times, kinds = [], [], [], Counter[str]()
    for seed in SPLITS:
        train, test, y, truth = train_test_split(
            *table, test_size=0.3, stratify=table[1], random_state=seed
        )
        low, span = train.min(axis=0), np.where(np.ptp(train, axis=0), np.ptp(train, axis=0), 1)
        train, test = (
            np.rint(((x - low) / span).clip(0, 1) * (2**bits - 1)) for x in (train, test)
        )
        start = time.perf_counter()
        design = evolith.fit(train, y, max_gates=gates, holdout=0, jobs=2)
        times.append(time.perf_counter() - start)
        assert np.array_equal(design.scaling.codes(test), test)
        accuracies.append(100 * evolith.score(design, test, truth).accuracy)
        sizes.append(design.training.confirmed.gates)
        kinds[design.classifier.kind] += 1
    show(f"{name}, mean accuracy", np.mean(accuracies), "%", least=percent)
    show(f"{name}, the largest circuit, of {dict(kinds)}", max(sizes), "gates", most=gates)
    show(f"{name}, the median fit", np.median(times), "s", most=seconds)


def main() -> None:
    measure("breast cancer", load_breast_cancer(return_X_y=True), 4, 43, 95.5, 60)
    measure("Pima", pima(), 4, 66, 76.0, 60)
    measure("digits", load_digits(return_X_y=True), 3, 800, 95.5, 300)
