"""The low-memory trainer against the full one: stumps, on 5,000 thyroid rows."""

import numpy as np

import evolith
from benchmarks.common import show, thyroid
from evolith.campaigns.campaign import faults


def main() -> None:
    data = evolith.Dataset.from_arrays(*thyroid())
    design = evolith.fit(data, model="boost", nodes=1, holdout=1 - 5000 / len(data))
    common = {"rates": (0, 0.03), "instances": 20, "trainers": ["paper"], "tmr": False, "jobs": 2}
    full = faults(design, data, **common)
    low = faults(design, data, low_memory=True, **common)
    estimated = faults(design, data, low_memory=True, estimate_labels=True, **common)
    print(f"  Scored on {full.basis}; {full.array}; {low.array}")
    for results in zip(full.rates, low.rates, estimated.rates, strict=True):
        means = [100 * np.mean(r.figures("balanced_accuracy")["paper"]) for r in results]
        for name, mean in zip(("full", "low-memory", "with estimated labels"), means, strict=True):
            show(f"{results[0].rate:.0%} stuck, balanced accuracy, {name}", mean, "%")
        show("the low-memory trainer's loss", means[0] - means[1], "points", most=2)
    ratio = full.array.trainer_memory_bytes / low.array.trainer_memory_bytes
    show("the full trainer's memory over the low-memory one's", ratio, "times", least=50)
