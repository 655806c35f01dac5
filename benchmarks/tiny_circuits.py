"""Accuracy of the default search under a budget of gates, on small tables."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.model_selection import train_test_split

import evolith
from benchmarks.common import Table, data_path, pima, show

SEEDS = range(10)


def splits(table: Table, bits: int) -> Iterator[tuple[Table, Table]]:
    """Stratified 70/30, with each column scaled to `bits` on the training part."""
    for seed in SEEDS:
        train, test, y, truth = train_test_split(
            *table, test_size=0.3, stratify=table[1], random_state=seed
        )
        low, span = train.min(axis=0), np.where(np.ptp(train, axis=0), np.ptp(train, axis=0), 1)
        train, test = (
            np.rint(((x - low) / span).clip(0, 1) * (2**bits - 1)) for x in (train, test)
        )
        yield (train, y), (test, truth)


def white_wine(part: str) -> Table:
    rows = np.loadtxt(data_path(f"white-wine/{part}.csv"), delimiter=",", skiprows=1)
    return rows[:, :-1], rows[:, -1].astype(np.int64)


def measure(
    name: str, parts: Iterable[tuple[Table, Table]], gates: int, percent: float, seconds: int
) -> None:
    accuracies, sizes, times, kinds = [], [], [], Counter[str]()
    for train, (test, truth) in parts:
        start = time.perf_counter()
        design = evolith.fit(*train, max_gates=gates, holdout=0, jobs=2)
        times.append(time.perf_counter() - start)
        assert np.array_equal(design.scaling.codes(test), test)
        accuracies.append(100 * evolith.score(design, test, truth).accuracy)
        sizes.append(design.training.confirmed.gates)
        kinds[design.classifier.kind] += 1
    show(f"{name}, mean accuracy", np.mean(accuracies), "%", least=percent)
    show(f"{name}, the largest circuit, of {dict(kinds)}", max(sizes), "gates", most=gates)
    show(f"{name}, the median fit", np.median(times), "s", most=seconds)


def main() -> None:
    measure("breast cancer", splits(load_breast_cancer(return_X_y=True), 4), 20, 96.0, 60)
    measure("Pima", splits(pima(), 4), 50, 75.8, 60)
    measure("digits", splits(load_digits(return_X_y=True), 3), 700, 95.5, 300)
    measure("white wine", [(white_wine("train"), white_wine("test"))], 46, 52.5, 120)
