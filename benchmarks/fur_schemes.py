"""The held-out accuracy that each scheme drops at once, on 10 × 4 arrays of the default search."""

import numpy as np
from sklearn.datasets import load_digits

import evolith
from benchmarks.common import pima, show, thyroid
from evolith.data.inputs import training_data
from evolith.evo.fur.resize import SCHEMES

SPLITS, GENERATIONS, ROWS = 5, 3000, 4


def main() -> None:
    tables = {"Pima": pima(), "thyroid": thyroid(), "digits": load_digits(return_X_y=True)}
    for name, (x, y) in tables.items():
        data, _ = training_data(x, y)
        drops: dict[str, list[float]] = {scheme: [] for scheme in SCHEMES}
        for seed in range(SPLITS):
            design = evolith.fit(data, model="fur", generations=GENERATIONS, seed=seed)
            for scheme, own in drops.items():
                done = evolith.resize(design, data, ROWS, scheme=scheme, generations=0, seed=seed)
                own.append(100 * (done.before.accuracy - done.at_once.accuracy))
        *papers, ours = (float(np.mean(own)) for own in drops.values())
        for scheme, drop in zip(SCHEMES, papers, strict=False):
            show(f"{name}, 10 to {ROWS} rows, {scheme}", drop, "points")
        show(f"{name}, 10 to {ROWS} rows, joint", ours, "points", most=min(papers))
