"""The one way to run independent work."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed

from evolith.tools import progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], *, jobs: int, description: str
) -> list[Result]:
    """Results in the order of `items`. Each item must carry its own seed.

    Workers are processes, because DEAP draws from the global `random`.
    """
    results = []
    with progress.task(description, len(items)) as advance:
        workers = Parallel(n_jobs=min(jobs, max(len(items), 1)), return_as="generator")
        for result in workers(delayed(function)(item) for item in items):
            results.append(result)
            advance(1)
    return results
