"""How large a streaming circuit is, and what the energy table charges for that."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, reduce
from operator import attrgetter
from typing import NamedTuple, Protocol

import numpy as np

from evolith.cost.blocks import register_cost
from evolith.cost.energy_table import EnergyTable
from evolith.evo.stream.formulas import RECTIFIERS, Formula, filtered
from evolith.evo.stream.task import StreamBudget

FULL_ADDER = 5  # gates
_BYTE = 8
_ACTIVITY = 0.5  # of a sensor's filtered signals, against random ones
_GATES_OF_TWO_CLASSES, _GATES_OF_A_CLASS = 1000, 375  # where there is no budget


class Footprint(NamedTuple):
    gates: int
    flip_flops: int


SMALLEST = Footprint(100, 12)  # of use: a few levels and one integrator


class Piece(NamedTuple):
    """A piece of circuit. Formulas that have it in common pay for it once."""

    builds: Formula
    gates: int
    flip_flops: int


def footprint(pieces: Iterable[Piece | Footprint]) -> Footprint:
    gates = flip_flops = 0
    for piece in pieces:
        gates += piece.gates
        flip_flops += piece.flip_flops
    return Footprint(gates, flip_flops)


@lru_cache(2**16)
def pieces_of(formula: Formula) -> frozenset[Piece]:
    """Its own, and those of everything before it."""
    return frozenset(own_pieces(formula)).union(*map(pieces_of, formula.arguments))


def own_pieces(formula: Formula) -> list[Piece]:
    function, arguments, parameters, *_, step = formula
    if not arguments:
        return []
    a, bits = arguments[0], formula.bits
    if function in ("delay", "difference", "mean"):
        line = [Piece(filtered("delay", a, n + 1), 0, a.bits) for n in range(parameters[0])]
        return line if function == "delay" else [*line, Piece(formula, adder(a.bits), 0)]
    if function in ("lowpass", "highpass"):  # the high-pass is what the integrator adds
        return [Piece(filtered("lowpass", a, parameters[0]), *leaky(a.bits, parameters[0]))]
    excess = a.bits - (step - a.step) - bits
    if function == "scaled":
        centre = parameters[2] >> step
        moved = 2 * (bits + excess - _zeros(centre)) if centre else 0
        gates = moved + (2 * excess + 2 * bits + 1 if excess > 0 else 0)
    elif function in RECTIFIERS:
        excess -= a.low < 0
        gates = (
            (bits + excess) * (1 + (excess > 0))
            if function == "magnitude"
            else bits + (bits + excess) * (excess > 0)
        )
    elif function == "above":
        gates = max(a.bits - 1 - _zeros((parameters[0] >> a.step) - a.floor), 0)
    elif function in ("add", "sub"):
        gates = adder(bits - 1)
    else:
        gates = bits
    return [Piece(formula, gates, 0)]


def _zeros(value: int) -> int:
    return (value & -value).bit_length() - 1


def adder(bits: int) -> int:
    return FULL_ADDER * bits - 2


def leaky(bits: int, leak: int) -> Footprint:
    """An integrator of a word of so many bits."""
    return Footprint(2 * adder(bits) + 4 * leak - 2, bits + leak)


def integrator(addends: Sequence[int], bits: int, leak: int) -> Footprint:
    """With the sum of its addends, given by their bits, and its threshold.

    A full adder removes each bit beyond the word's. The rest was fitted to synthesis.
    """
    gates, flip_flops = leaky(bits, leak)
    summing = FULL_ADDER * max(sum(addends) - bits, 0) + bits * (len(addends) > 1)
    return Footprint(gates + summing + len(addends) + bits + 4, flip_flops)


def control(decimation: int, classes: int) -> Footprint:
    """The handshake, the counter of samples, and the logic that names the class."""
    counter = decimation.bit_length() - 1
    return Footprint(3 + 2 * counter + 2 * (classes - 2), 1 + counter)


class PricedTask(Protocol):
    @property
    def table(self) -> EnergyTable: ...
    @property
    def budget(self) -> StreamBudget: ...
    @property
    def rate_hz(self) -> float | None: ...
    @property
    def classes(self) -> int: ...


class Tariff:
    """Turns gates and flip-flops into area and power, as bits of the table's adder and register."""

    def __init__(self, task: PricedTask, decimation: int) -> None:
        self._gate = task.table.cost("add", _BYTE, _ACTIVITY) * (1 / adder(_BYTE))
        self._flip_flop = register_cost(1, _ACTIVITY, task.table)
        self._rate_hz, self._decimation, self.budget = task.rate_hz, decimation, task.budget
        if all(limit is None for limit in self.budget):
            gates = _GATES_OF_TWO_CLASSES + _GATES_OF_A_CLASS * (task.classes - 2)
            self.budget = self.budget._replace(gates=gates)
        measure = self.area_um2 if self.budget.power_nw is None else self.power_nw
        gate, flip_flop = measure(Footprint(1, 0)), measure(Footprint(0, 1))
        self.gates_a_flip_flop = flip_flop / gate if gate and flip_flop else 1.0
        measures: tuple[Callable[[Footprint], float], ...] = (
            attrgetter("gates"),
            self.area_um2,
            self.power_nw,
        )
        self._shares = [
            [measure(unit) / max(limit, 1e-9) for unit in (Footprint(1, 0), Footprint(0, 1))]
            for measure, limit in zip(measures, self.budget, strict=True)
            if limit is not None
        ]

    def price(self, size: Footprint) -> float:
        """In gates, by area; or by power, if that is what the budget limits."""
        return size.gates + self.gates_a_flip_flop * size.flip_flops

    def area_um2(self, size: Footprint) -> float:
        return size.gates * self._gate.area_um2 + size.flip_flops * self._flip_flop.area_um2

    def power_nw(self, size: Footprint) -> float:
        """On a clock at the sample rate. Without a rate, just the leakage."""
        cost = self._gate * size.gates + self._flip_flop * size.flip_flops
        sample_pj = cost.clock_pj + cost.data_pj / self._decimation
        return cost.leakage_nw + sample_pj * (self._rate_hz or 0) / 1e3

    def share(self, size: Footprint) -> float:
        """Of the tightest limit."""
        return reduce(
            np.maximum,
            (size.gates * gate + size.flip_flops * flip_flop for gate, flip_flop in self._shares),
        )
