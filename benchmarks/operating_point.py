"""How near held-out figures come to the operating point asked for, and what hysteresis saves."""

import numpy as np

import evolith
from benchmarks import signals
from benchmarks.common import data_path, pima, show
from evolith.data.dataset import Dataset
from evolith.flows.energy import size
from evolith.flows.threshold import without_hysteresis
from evolith.hw.verilog import emit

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


def on_tables(seeds: int = 3) -> None:
    for name, data in tables().items():
        for model, options in MODELS.items():
            for goal, share in GOALS.items():
                asked = {"model": model, "holdout": 0.5, goal: share, **options}
                designs = (evolith.fit(data, seed=seed, **asked) for seed in range(seeds))
                found = [100 * getattr(evolith.score(design, data), goal) for design in designs]
                span = f"%, from {min(found):.1f} to {max(found):.1f}"
                show(f"{name}, {model}, {goal} {100 * share:g} %", float(np.mean(found)), span)


def on_patients() -> None:
    """Each Daphnet patient left out in turn: by default, and at a sensitivity of 90 %."""
    data = signals.daphnet()
    for patient in data.subjects():
        train, test = data.subset(data.groups != patient), data.subset(data.groups == patient)
        design = evolith.fit(train, features="stream", holdout=0)
        for name, each in (
            ("without", without_hysteresis(design) or design),
            ("as fitted", design),
        ):
            found = evolith.score(each, test)
            events = found.events
            assert events
            print(
                f"  {patient}, {name}: {events.false_alarms} false alarms in {events.hours:.2f} h, "
                f"{events.detected} of {events.events} events, AUC {found.auc or np.nan:.4f}, "
                f"accuracy {found.accuracy:.3f}, {size(emit(each)).gates} gates"
            )
        found = evolith.score(
            evolith.fit(train, features="stream", holdout=0, sensitivity=0.9), test
        )
        print(f"  {patient}, for 90 %: {found.sensitivity} at specificity {found.specificity}")


def main() -> None:
    on_tables()
    on_patients()
