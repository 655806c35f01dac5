"""A circuit that `characterize` measures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from amaranth import Value

from evolith.model.port import Integers, Word

BIT = Word(bits=1)


@dataclass(frozen=True)
class TablePart:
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
