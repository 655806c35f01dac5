"""`table_energy_pj` against the gate-level energy of whole designs, on real data.

The estimate's constants were fitted on other designs, and on wine, breast cancer, digits and Bonn.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.stats import spearmanr

import evolith
from benchmarks.common import cpu_seconds, pima, show, thyroid
from benchmarks.signals import daphnet, mitbih
from benchmarks.varied_designs import graphs
from evolith.data.dataset import Floats
from evolith.flows.energy_table import energy_table
from evolith.model.design import Design
from evolith.model.graph_cost import graph_cost, node_activities

GRAPHS, FUR_ARRAYS, EXAMPLES = 100, 30, 1024


def judge(name: str, cases: Iterable[tuple[Design, Floats]]) -> None:
    """Any family's designs, each with its data."""
    results = [evolith.energy(design, x) for design, x in cases]
    show_agreement(name, [(r.table_energy_pj, r.energy_pj) for r in results])


def show_agreement(name: str, pairs: list[tuple[float, float]]) -> None:
    estimated, measured = np.array(pairs, float).T
    errors = 100 * np.abs(estimated / measured - 1)
    print(f"  {len(pairs)} {name}, from {measured.min():.3g} to {measured.max():.3g} pJ")
    show(f"{name}, rank correlation", spearmanr(estimated, measured).statistic, least=0.95)
    show(f"{name}, median error", np.median(errors), "%", most=15)
    show(f"{name}, 90th percentile of the error", np.percentile(errors, 90), "%")


def fur_arrays(count: int) -> Iterator[tuple[Design, Floats]]:
    """Briefly evolved, by both methods; a quarter are programmable."""
    rng, tables = np.random.default_rng(2), (pima(), thyroid("train"))
    for number in range(count):
        x, y = tables[number % 2]
        fixed = rng.random() < 0.75
        options = {
            "rows": int(rng.integers(1, 17 if fixed else 7)),
            "units": int(rng.integers(1, 6 if fixed else 5)),
            "input_bits": int(rng.integers(3, 11)),
            "form": "fixed" if fixed else "programmable",
            "paper": bool(rng.integers(2)),
        }
        x, y = x[:EXAMPLES], y[:EXAMPLES]
        yield evolith.fit(x, y, model="fur", generations=300, seed=number, **options), x


def main() -> None:
    tables = {
        "Pima": pima()[0],
        "thyroid": thyroid("train")[0][:EXAMPLES, 16:],  # its measurements
        "Daphnet": daphnet().x[::8, 1, :32][:EXAMPLES],
        "MIT-BIH": mitbih(EXAMPLES)[0].x[:, 0, ::5],
    }
    cases = list(graphs(tables, GRAPHS, seed=2))
    judge("graphs", cases)
    judge("FUR arrays", fur_arrays(FUR_ARRAYS))

    table = energy_table()
    work = [(design.classifier.graph, design.scaling.codes(x)[:512]) for design, x in cases]
    nodes, known = sum(len(graph.nodes) for graph, _ in work), []
    counting = cpu_seconds(lambda: known.extend((g, node_activities(g, x)) for g, x in work))
    adding = cpu_seconds(lambda: [graph_cost(g, table, busy) for g, busy in known * 10]) / 10
    show("an estimate", 1e6 * adding / len(work), "µs")
    show("an estimate, for each node", 1e6 * adding / nodes, "µs")
    show("counting activities on 512 examples, for each node", 1e6 * counting / nodes, "µs")
