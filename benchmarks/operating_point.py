"""How near held-out figures come to the sensitivity or specificity that was asked for."""

import sys

import numpy as np

import evolith
from benchmarks.common import data_path, pima, show
from evolith.data.dataset import Dataset

GOALS = {"sensitivity": 0.9, "specificity": 0.95}
MODELS = {
    "tally": {"generations": 60},
    "fur": {"generations": 2000},
    "boost": {},
    "svm": {"kernel": "linear"},
}


def tables() -> dict[str, Dataset]:
    wine = np.loadtxt(data_path("white-wine/train.csv"), delimiter=",", skiprows=1)
    good = wine[:, -1] > np.median(wine[:, -1])
    return {"Pima": Dataset.from_arrays(*pima()), "wine": Dataset.from_arrays(wine[:, :-1], good)}


def main(seeds: int = 3) -> None:
    for name, data in tables().items():
        for model, options in MODELS.items():
            for goal, share in GOALS.items():
                asked = {"model": model, "holdout": 0.5, goal: share, **options}
                designs = (evolith.fit(data, seed=seed, **asked) for seed in range(seeds))
                found = [100 * getattr(evolith.score(design, data), goal) for design in designs]
                span = f"%, from {min(found):.1f} to {max(found):.1f}"
                show(f"{name}, {model}, {goal} {100 * share:g} %", float(np.mean(found)), span)
                sys.stdout.flush()
