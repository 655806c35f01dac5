"""What programmable arrays keep of their accuracy with stuck nets, on 20 chips a rate."""

import numpy as np
from sklearn.datasets import load_breast_cancer

import evolith
from benchmarks.common import Table, pima, show, thyroid
from evolith.campaigns.campaign import faults
from evolith.campaigns.results import Campaign
from evolith.report.faults import measures

RATES, INSTANCES = (0.03, 0.1), 20
HARSH = 0.2  # a further rate, for the first array alone
TARGETS = {0.03: 1.0, 0.1: 3.0, HARSH: 4.0}  # points below fault-free
THYROID_TARGET = 5.0  # likewise, in balanced accuracy at 10 %
SPLITS = range(3)


def campaign(
    table: Table, seed: int = 0, nodes: int = 4, model: str = "boost", **options: object
) -> Campaign:
    data = evolith.Dataset.from_arrays(*table)
    shape = {"nodes": nodes} if model == "boost" else {}
    design = evolith.fit(data, model=model, seed=seed, **shape).in_form("programmable")
    options = {"rates": RATES, "jobs": 2} | options
    return faults(design, data, instances=INSTANCES, seed=seed, **options)


def report(name: str, runs: list[Campaign], measure: str = "figure") -> dict[float, float]:
    """Prints the means over `runs`, and returns what `adaptive` loses at each rate."""
    sound = 100 * np.mean([getattr(run.fault_free, measure) for run in runs])
    trivial = 100 * np.mean([getattr(run.always_one_class, measure) for run in runs])
    what = measures(runs[0]).get(measure, runs[0].measure)
    print(f"  {name}: fault-free {what} {sound:.2f} %, one class {trivial:.2f} %; {runs[0].array}")
    losses = {}
    for index, rate in enumerate(result.rate for result in runs[0].rates):
        figures = [
            run.rates[index].figures(measure) | {"TMR": run.rates[index].redundant(measure)}
            for run in runs
        ]
        values = {key: 100 * np.ravel([f[key] for f in figures]) for key in figures[0]}
        cells = (
            f"{key} {v.mean():.2f} (worst {v.min():.1f})" for key, v in values.items() if len(v)
        )
        print(f"    {rate:.0%}: {', '.join(cells)}", flush=True)
        losses[rate] = sound - values["adaptive"].mean()
    return losses


def main() -> None:
    cancer = load_breast_cancer(return_X_y=True)
    runs = [campaign(cancer, seed, rates=(*RATES, HARSH)) for seed in SPLITS]
    for rate, loss in report("cancer, 22 trees of 4 nodes, three splits", runs).items():
        show(f"adaptive's loss at {rate:.0%}", loss, "points", most=TARGETS[rate])
    show("gates exposed", 100 * (1 - runs[0].conditions.protected_share), "%", least=80)
    report("its first split, which the rest use", runs[:1])
    report("NAND only", [campaign(cancer, library="nand", tmr=False)])
    report("64 stumps", [campaign(cancer, nodes=1, tmr=False)])
    report("19 trees of 7 nodes", [campaign(cancer, nodes=7, tmr=False)])
    rare = [campaign(thyroid(), tmr=False)]
    report("thyroid", rare)
    loss = report("thyroid", rare, "balanced_accuracy")[0.1]
    show("adaptive's loss at 10%", loss, "points", most=THYROID_TARGET)
    rows = [campaign(pima(), seed, model="fur", tmr=False) for seed in SPLITS]
    report("Pima, FUR of 10 × 4, three splits", rows)
