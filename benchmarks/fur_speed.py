"""Generations a second of `--paper` at 10 × 4, against plain DEAP and NumPy."""

import numpy as np

from benchmarks.common import Table, cpu_seconds, pima, show, thyroid
from benchmarks.fur_plain import plain_search
from evolith.evo.fur.paper import paper_toolbox
from evolith.evo.fur.problem import Ladders, Problem
from evolith.evo.fur.search import FurTask, search_as_published
from evolith.model.port import Word
from evolith.model.scaling import Scaling

PLAIN_GENERATIONS, KERNEL_GENERATIONS = 2000, 100_000


def compare(name: str, table: Table) -> None:
    values, y = table
    word, classes = Word(bits=8), int(y.max()) + 1
    names = [""] * values.shape[1]
    x = Scaling.spanning(values, names, word, values.min(axis=0), values.max(axis=0)).codes(values)

    plain_search(x, y, 10, 4, 1, 0)  # so that neither side is timed while it loads
    history: list[float] = []
    plain = cpu_seconds(lambda: history.extend(plain_search(x, y, 10, 4, PLAIN_GENERATIONS, 0)[1]))
    toolbox = paper_toolbox(Problem.of(x, y, classes, Ladders.of(x, word)), 10, 4, seed=0)
    genes = toolbox.individual().genes
    ours = [toolbox.evolve(genes, min(step, 1)) for step in range(len(history))]
    task = FurTask(x=x, y=y, classes=classes, word=word, rows=10, units=4, seed=0)
    kernel = cpu_seconds(lambda: search_as_published(task, KERNEL_GENERATIONS))

    rates = PLAIN_GENERATIONS / plain, KERNEL_GENERATIONS / kernel
    show(f"{name}, plain", rates[0], "generations/s")
    show(f"{name}, ours", rates[1], "generations/s")
    show(f"{name}, ratio", rates[1] / rates[0], least=50)
    show(f"{name}, generations whose fitness differs", np.sum(np.not_equal(ours, history)), most=0)


def main() -> None:
    compare("Pima", pima())
    compare("thyroid", thyroid())
