"""The time that each kind of campaign takes on a streaming design's whole runs."""

from functools import partial

import evolith
from benchmarks.common import cpu_seconds, show
from benchmarks.signals import daphnet, hapt
from evolith.data.dataset import Dataset
from evolith.model.design import Design


def timed(name: str, design: Design, data: Dataset) -> None:
    """In CPU time, once Yosys's netlist and Numba's kernels are in their caches."""
    first = evolith.faults(design, data, rates=[0.01], instances=1)
    size = first.conditions
    print(f"{name}: {size.gates} gates, {size.flip_flops} flip-flops; {first.basis}")
    for job in (evolith.faults, evolith.single_faults, evolith.upsets):
        show(job.__name__, cpu_seconds(partial(job, design, data)), "s")


def main() -> None:
    gait, (train, test) = daphnet(), hapt()
    trees = {"model": "boost", "trees": 8, "nodes": 2, "form": "programmable"}
    timed("Daphnet", evolith.fit(gait, features="stream"), gait)
    timed("Daphnet, with trees", evolith.fit(gait, features="stream", **trees), gait)
    timed("HAPT", evolith.fit(train, features="stream"), test)
