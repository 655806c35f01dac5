"""A DEAP individual whose genes are an array, which a kernel changes in place."""

from dataclasses import dataclass, field
from typing import Any

from deap import base
from numpy.typing import NDArray


class Fitness(base.Fitness):  # type: ignore[misc]
    weights = (1.0,)


@dataclass
class Individual:
    genes: NDArray[Any]
    fitness: Fitness = field(default_factory=Fitness)
