"""`table_energy_pj` against the gate-level energy of whole designs, on real data."""

from collections.abc import Iterator

import numpy as np

import evolith
from benchmarks.agreement import DESIGNS, Case, judge
from benchmarks.common import cpu_seconds, pima, show, thyroid
from benchmarks.signals import daphnet, mitbih
from benchmarks.varied_designs import graphs
from evolith.cost.graph import graph_cost, node_activities
from evolith.synth.energy_tables import energy_table

EXAMPLES = 1024


def fur_arrays(count: int) -> Iterator[Case]:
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
    cases = list(graphs(tables, DESIGNS, seed=2))
    judge("graphs", cases)
    judge("FUR arrays", fur_arrays(DESIGNS))

    table = energy_table()
    work = [(design.classifier.graph, design.scaling.codes(x)[:512]) for design, x in cases]
    nodes, known = sum(len(graph.nodes) for graph, _ in work), []
    counting = cpu_seconds(lambda: known.extend((g, node_activities(g, x)) for g, x in work))
    adding = cpu_seconds(lambda: [graph_cost(g, table, busy) for g, busy in known * 10]) / 10
    show("an estimate", 1e6 * adding / len(work), "µs")
    show("an estimate, for each node", 1e6 * adding / nodes, "µs")
    show("counting activities on 512 examples, for each node", 1e6 * counting / nodes, "µs")
