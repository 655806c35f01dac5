"""CGP on Daphnet: node evaluations a second, one run, what predictors save, and a whole fit."""

import importlib
import importlib.util
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import cgp_plain
from benchmarks.common import cpu_seconds, run_evolith, show
from benchmarks.signals import daphnet
from evolith.evo.cgp import kernel
from evolith.evo.cgp.grid import COLUMNS, ROWS, Genes, alleles
from evolith.evo.cgp.kernel import Batch
from evolith.evo.cgp.prices import prices_of
from evolith.evo.cgp.search import CgpResult, Run, coevolve
from evolith.evo.cgp.views import Centring
from evolith.families.examples import Examples
from evolith.model.bounds import MAX_WINDOW
from evolith.model.port import Word
from evolith.synth.energy_tables import energy_table

SEEDS, EXAMPLES, REPEATS = 5, 512, 40


def daphnet_run() -> Run:
    """On every window, without a budget."""
    data = daphnet()
    y = data.class_indices(["none", "freeze"])
    inputs = Examples(data=data, y=y, classes=2, positive=1).scaled(Word(bits=8, signed=True))
    codes = inputs.run(data)
    view = Centring.of(inputs.gives, codes, y)
    x = view.signal(codes)
    return Run(
        x=x,
        is_positive=y == 1,
        window=MAX_WINDOW,
        warm_up=MAX_WINDOW,
        prices=prices_of(view, x, energy_table(), MAX_WINDOW, data.decisions_hz),
        budget_pj=np.inf,
        generations=10_000,
        seed=(0,),
    )


def runs(run: Run, name: str, seeds: int) -> tuple[list[CgpResult], float]:
    results: list[CgpResult] = []
    seconds = [
        cpu_seconds(lambda seed=seed: results.append(coevolve(replace(run, seed=(seed,)))))  # type: ignore[misc]
        for seed in range(seeds)
    ]
    target = 10 if run.predictors else None
    show(
        f"{name}, the slowest of {seeds} runs of 10,000 generations", max(seconds), "s", most=target
    )
    show(f"{name}, mean", np.mean(seconds), "s")
    show(f"{name}, training AUC", np.mean([result.fitness for result in results]))
    show(f"{name}, examples evaluated", np.mean([r.evaluations for r in results]) / 1e6, "million")
    return results, float(np.mean(seconds))


def node_rates(pairs: list[Genes], batch: Batch) -> None:
    """Both sides run the active nodes of the same evolved pairs, on 16-bit integers."""
    _, samples, examples = batch.x.shape
    grids = [cgp_plain.grids(pair, batch) for pair in pairs]
    work = sum(len(e.nodes) * samples + len(c.nodes) * (samples - batch.warm_up) for e, c in grids)
    differ = [
        not np.array_equal(kernel.scores(p, batch), cgp_plain.scores(p, batch)) for p in pairs
    ]
    plain, ours = (
        work * examples * REPEATS / cpu_seconds(partial(list, map(run, pairs * REPEATS)))
        for run in (partial(cgp_plain.scores, batch=batch), partial(kernel.scores, batch=batch))
    )
    show("NumPy", plain / 1e9, "billion node evaluations/s")
    show("ours", ours / 1e9, "billion node evaluations/s")
    show("ratio", ours / plain, least=10)
    show("pairs whose scores differ", sum(differ), most=0)


def generation_rates(run: Run, pair: Genes) -> None:
    """A classifier's epoch, on as many examples as a predictor holds."""
    rows = [np.flatnonzero(run.is_positive == side)[::7][:48] for side in (True, False)]
    task = (
        kernel.CLASSIFIER,
        alleles(run.window),
        200,
        run.batch(np.concatenate(rows)),
        run.prices,
    )
    plain, ours = (
        cpu_seconds(partial(evolve, pair.copy(), *task, np.inf, True, np.random.default_rng(0)))
        for evolve in (cgp_plain.evolve, kernel.evolve)
    )
    show("generations/s, as a ratio to plain DEAP and NumPy", plain / ours)


def hal_cgp_rate(values: int) -> None:
    """Random grids of the same shape. It has floats only, and so no saturation to pay for."""
    if not importlib.util.find_spec("cgp"):
        print("  hal-cgp is not installed (pip install --no-deps hal-cgp)")
        return
    hal, rng = importlib.import_module("cgp"), np.random.RandomState(0)
    x, nodes, seconds = rng.normal(size=(MAX_WINDOW, values)), 0, 0.0
    for _ in range(10 * REPEATS):
        genome = hal.Genome(MAX_WINDOW, 1, COLUMNS, ROWS, (hal.Add, hal.Sub, hal.Mul))
        genome.randomize(rng)
        graph = hal.CartesianGraph(genome)
        nodes += sum(node._active for node in graph.hidden_nodes)
        seconds += cpu_seconds(partial(graph.to_numpy(), *x))
    show("hal-cgp", nodes * values / seconds / 1e9, "billion node evaluations/s")


def whole_fit() -> None:
    data = daphnet()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "daphnet.npz")
        np.savez(path, X=data.x, y=data.required_labels(), groups=np.array(data.groups), rate=64)
        fit = ("fit", path, "-o", path.with_suffix(".json"), "--model", "cgp", "--jobs", "2")
        show("a default fit with its front, wall time", run_evolith(*fit)[0], "s", most=180)


def main() -> None:
    run = daphnet_run()
    coevolve(replace(run, generations=200))  # so that nothing is timed while it loads
    results, helped_s = runs(run, "with predictors", SEEDS)
    batch = run.batch(np.arange(EXAMPLES))
    node_rates([result.pair for result in results], batch)
    generation_rates(run, results[0].pair)
    hal_cgp_rate(batch.x[0].size)
    _, alone_s = runs(replace(run, predictors=False), "without predictors", 2)
    show("time without predictors, as a ratio", alone_s / helped_s)
    whole_fit()
