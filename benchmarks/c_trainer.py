"""The C trainer against its Python twin, and on the MSP430, on thyroid's 21 features twice over."""

import numpy as np

import evolith
from benchmarks.common import show, thyroid

# By nodes: the kB and the billions of cycles in Fig. 6 of the EACB paper.
PUBLISHED = {1: (7.2, 0.33), 4: (10.4, 2.8), 7: (13.6, 2.6)}
CHIPS, SEED = 40, 2  # no choice was made on these chips


def compare(design: evolith.Design, data: evolith.Dataset) -> None:
    """Both trainers meet the same chips, and the examples in the same order."""
    common = {
        "rates": [0.03],
        "instances": CHIPS,
        "trainers": ["paper"],
        "tmr": False,
        "seed": SEED,
    }
    python = evolith.faults(design, data, low_memory=True, estimate_labels=True, **common).rates[0]
    c = evolith.faults(design, data, c_trainer=True, **common).rates[0]
    for measure in ("accuracy", "balanced_accuracy"):
        twin, own = python.figures(measure), c.figures(measure)
        what = f"3 % stuck, {measure.replace('_', ' ')}"
        show(f"{what}, unaware", 100 * np.mean(own["unaware"]), "%")
        show(f"{what}, Python", 100 * np.mean(twin["paper"]), "%")
        show(f"{what}, C", 100 * np.mean(own["paper"]), "%")
        losses = 100 * np.subtract(twin["paper"], own["paper"])
        show(f"{what}, C's loss", losses.mean(), "points", most=1)
        show(f"{what}, its standard error", losses.std(ddof=1) / CHIPS**0.5, "points")
        show(f"{what}, Python's worst chip", 100 * min(twin["paper"]), "%")
        show(f"{what}, C's worst chip", 100 * min(own["paper"]), "%")


def measure(nodes: int) -> None:
    x, y = thyroid()
    data = evolith.Dataset.from_arrays(np.hstack([x, x]), y)
    design = evolith.fit(data, model="boost", nodes=nodes, holdout=1 - 5000 / len(data))
    print(f"  {design.summary()}")
    cost, (kilobytes, billions) = evolith.msp430_training(design, data), PUBLISHED[nodes]
    show("RAM", cost.ram_bytes / 1e3, "kB", most=kilobytes)
    show("cycles", cost.cycles / 1e9, "× 10⁹", most=billions)
    show("code and constants", cost.code_bytes / 1e3, "kB")
    compare(design, data)


def main() -> None:
    for nodes in PUBLISHED:
        measure(nodes)
