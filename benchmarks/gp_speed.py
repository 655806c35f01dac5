"""One feature at the paper's settings, against plain DEAP and NumPy, gplearn and pyoperon."""

import importlib.util
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
from scipy.signal import resample_poly

from benchmarks import signals
from benchmarks.common import cpu_seconds, show
from benchmarks.gp_plain import plain_search, unexplained
from evolith.evo.bands import Bands
from evolith.evo.gp.search import GpTask, search

PLAIN_GENERATIONS = 20  # by then its individuals have all their genes
PEER_SECONDS = 15


def problem() -> tuple[np.ndarray, np.ndarray]:
    """2,000 Bonn epochs at 256 Hz in eight bits, and the energy of their 3 to 6 Hz band."""
    x = resample_poly(np.random.default_rng(0).permutation(signals.bonn().x)[:2000], 4, 1, axis=2)
    codes = np.rint(x * 127 / np.percentile(np.abs(x), 99.9)).clip(-128, 127).astype(np.int64)
    return codes, Bands.fit(codes, 256)(codes)[:, 1]


def ours() -> tuple[float, float, float, list[float]]:
    """In a process of its own: CPU and wall seconds, peak GB, and each generation's error."""
    x, target = problem()
    task = GpTask(x=x, targets=target[:, None], sample_bits=8, genes=10, depth=4)
    search(replace(task, generations=1))  # loads the kernels, or compiles them
    wall, cpu = time.perf_counter(), time.process_time()
    errors = search(task).logbook.select("error")
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return cpu, wall, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, errors


def gplearn_outputs(x, target):
    """Its seconds and best output, generation by generation. It has no `square` or `exp`."""
    from gplearn.genetic import SymbolicTransformer

    model = SymbolicTransformer(
        population_size=500,
        tournament_size=10,
        function_set=("add", "sub", "mul", "sqrt", "log"),
        parsimony_coefficient=1e-4,
        hall_of_fame=100,
        n_components=10,
        generations=0,
        warm_start=True,
        random_state=0,
    )
    seconds = 0.0
    while seconds < PEER_SECONDS:
        model.generations += 5
        seconds += cpu_seconds(lambda: model.fit(x, target))
        yield seconds, model.transform(x)


def operon_outputs(x, target):
    """Runs of doubling length, with trees as large as ten of our genes."""
    from pyoperon.sklearn import SymbolicRegressor

    seconds, generations = 0.0, 25
    while seconds < PEER_SECONDS / 2:
        model = SymbolicRegressor(
            allowed_symbols="add,sub,mul,square,sqrtabs,logabs,exp,constant,variable",
            population_size=500,
            pool_size=500,
            tournament_size=10,
            generations=generations,
            max_evaluations=10**9,
            max_length=150,
            max_depth=14,
            n_threads=1,
            random_state=0,
        )
        seconds = cpu_seconds(lambda model=model: model.fit(np.asfortranarray(x), target))
        yield seconds, model.predict(np.asfortranarray(x))[:, None]
        generations *= 2


def race(peer: str, outputs, x, target, errors: list[float], generation_s: float) -> None:
    """The peer's best training quality, and how soon each side first had it."""
    if not importlib.util.find_spec(peer):
        print(f"  {peer} is not installed, so it is left out")
        return
    trials = [(unexplained(out.T, target), seconds) for seconds, out in outputs(x, target)]
    error, seconds = min(trials)
    show(f"{peer}, its best quality", 100 * (1 - error), "%")
    show(f"{peer}, CPU time to reach it", seconds, "s")
    if reached := [n for n, own in enumerate(errors, 1) if own <= error]:
        show(f"{peer}, our CPU time to reach it", reached[0] * generation_s, "s")
        return
    print(f"  {peer}: we never reach it")
    sooner = min(seconds for own, seconds in trials if own <= errors[-1])
    show(f"{peer}, its CPU time to pass our final quality, at most", sooner, "s")


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        cpu, wall, peak_gb, errors = process.submit(ours).result()
    generation_s = cpu / len(errors)
    show("1,000 generations, CPU time", cpu, "s", most=20)
    show("1,000 generations, wall time", wall, "s")
    show("peak memory", peak_gb, "GB", most=2)
    show("training quality", 100 * (1 - errors[-1]), "%")

    codes, target = problem()
    x, history = codes[:, 0].astype(float), []
    settings = {"genes": 10, "depth": 4, "population": 500, "seed": 0}
    plain = cpu_seconds(
        lambda: history.extend(plain_search(x, target, generations=PLAIN_GENERATIONS, **settings))
    )
    plain_s = plain / (PLAIN_GENERATIONS + 1)
    show("ours, a generation", 1e3 * generation_s, "ms")
    show("plain, a generation", 1e3 * plain_s, "ms")
    show("ratio", plain_s / generation_s, least=30)
    show(f"quality after {PLAIN_GENERATIONS}, ours", 100 * (1 - errors[PLAIN_GENERATIONS]), "%")
    show(f"quality after {PLAIN_GENERATIONS}, plain", 100 * (1 - history[-1]), "%")
    race("gplearn", gplearn_outputs, x / x.std(), target, errors, generation_s)
    race("pyoperon", operon_outputs, x / x.std(), target, errors, generation_s)
