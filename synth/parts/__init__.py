"""The components of the energy table, and the estimates made from them.

Each module here is found by its name. It lists its `PARTS`, and registers an `estimate` for its
stages; docs/energy-tables.md shows one.
"""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, singledispatch

from amaranth import Value

from evolith.cost.cost import Cost
from evolith.cost.energy_table import EnergyTable
from evolith.model.port import Integers, Word
from evolith.model.stage import Form, Stage


@dataclass(frozen=True)
class Part:
    """One row of the table. `bits` is its size: a width, or else a count such as of inputs.

    `circuit(m, *inputs)` builds it and returns its output; it may use `m.d.sync`. Each clock it
    is given random words, as vectors × inputs, which `stimulus` may first change: to hold a
    configuration still, say. `warm_up` clocks pass before energy is counted.
    """

    component: str
    bits: int
    inputs: Sequence[Word]
    circuit: Callable[..., Value]
    stimulus: Callable[[Integers], Integers] = lambda x: x
    warm_up: int = 2


def holding(values: dict[int, int]) -> Callable[[Integers], Integers]:
    """A stimulus that keeps some inputs, by index, at values that synthesis does not know."""

    def stimulus(x: Integers) -> Integers:
        x[:, list(values)] = list(values.values())
        return x

    return stimulus


@singledispatch
def estimate(stage: Stage, form: Form, table: EnergyTable, x: Integers) -> Cost | None:
    """What a stage costs for one decision, given typical inputs `x`. None if nobody knows."""
    return None


@singledispatch
def bits_read(stage: Stage, form: Form) -> list[int]:
    """For each input word, a mask of the bits that matter. Only those get a register."""
    return [-1] * len(stage.takes.words)


@cache
def all_parts() -> dict[str, dict[int, Part]]:
    """By component and bits, both in order. Finding them also registers every estimate."""
    modules = pkgutil.iter_modules(__path__, f"{__name__}.")
    parts = [part for module in modules for part in importlib.import_module(module.name).PARTS]
    found: dict[str, dict[int, Part]] = {}
    for part in sorted(parts, key=lambda part: (part.component, part.bits)):
        if found.setdefault(part.component, {}).setdefault(part.bits, part) is not part:
            raise ValueError(f"two parts are named {part.component} at {part.bits} bits")
    return found
