"""Whether CGP picks a lower-part-OR adder under an energy budget, and what that gains."""

import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer

import evolith
from benchmarks.agreement import show_agreement
from benchmarks.common import pima, show
from evolith.data.dataset import Dataset
from evolith.model.design import Design
from evolith.model.graph.graph import Graph
from evolith.model.graph.operators import CGP_BITS

ADDER = Path(__file__).with_name("lower_or_adder.v")
VARIANTS = {"exact": None, "offered": "loa", "replacing": "sat_add=loa,average=loa"}
BUDGET_PJ, SEEDS = 1.5, 5
SHORT = {"model": "cgp", "budgets": 1, "restarts": 4, "generations": 3000}


def operators(design: Design) -> Counter[str]:
    graphs = (stage for stage in design.stages if isinstance(stage, Graph))
    return Counter(node.operator for graph in graphs for node in graph.nodes)


def main() -> None:
    sets = {"breast cancer": load_breast_cancer(return_X_y=True), "Pima": pima()}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        table = evolith.characterize(
            path, verilog=evolith.Verilog(ADDER), widths={"WIDTH": CGP_BITS}
        )
        for bits in (4, 8, 12):
            share = table.row("loa", bits).energy_pj / table.row("add", bits).energy_pj
            show(f"its energy at {bits} bits, against the exact adder's", share)
        pairs = []
        for (name, arrays), variant in product(sets.items(), VARIANTS):
            print(f"  {name}, within {BUDGET_PJ} pJ, {variant}")
            pairs += fits(Dataset.from_arrays(*arrays), path, variant)
        show_agreement("designs with the adder", pairs)


def fits(data: Dataset, table: Path, variant: str) -> list[tuple[float, float]]:
    """The estimate and the gate-level energy of those designs that use the adder."""
    options = {"table": table, "components": VARIANTS[variant], "max_energy_pj": BUDGET_PJ}
    designs = [evolith.fit(data, seed=seed, **options, **SHORT) for seed in range(SEEDS)]
    used = list(map(operators, designs))
    energies = [evolith.energy(design, data, table=table) for design in designs]
    show(f"  designs of {SEEDS} that use it", sum(each["component"] > 0 for each in used))
    show("  its copies in all", sum(each["component"] for each in used))
    show("  exact adders in all", sum(each["sat_add"] + each["average"] for each in used))
    show("  held-out AUC", np.mean([evolith.score(design, data).auc for design in designs]))
    show("  estimate", np.mean([each.table_energy_pj for each in energies]), "pJ")
    show("  gate level", np.mean([each.energy_pj for each in energies]), "pJ")
    return [
        (found.table_energy_pj or 0, found.energy_pj)
        for found, nodes in zip(energies, used, strict=True)
        if nodes["component"]
    ]
