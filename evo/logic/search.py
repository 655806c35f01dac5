"""CGP on gates: rewire, remove or insert one gate at a time, at a price for each gate.

A change is chosen on one block of the distillation set and accepted on all the others, so that
the luck of the best among thousands of changes is not taken for a gain.
"""

from collections.abc import Iterator

import numpy as np

from evolith.evo.bits import Words, pack
from evolith.evo.logic import kernel
from evolith.evo.logic.kernel import BUF, ITSELF, NOTHING
from evolith.model.netlist.gates import Nets
from evolith.model.port import Integers
from evolith.model.stages.logic import FIRST_INPUT, Logic

DISTILLED_EXAMPLES = 2**17
_BLOCKS = 8
_SPARE_GATES = 64
_LEAST_VISITS = 300  # in a sweep


class EvolvingNetlist:
    """A netlist under change, with every net's level on every example."""

    def __init__(self, stage: Logic, x: Integers, y: Integers) -> None:
        self.stage, self.first = stage, stage.first_gate
        self.gates = np.zeros((self.first + len(stage.gates) + _SPARE_GATES, 3), np.int32)
        self.gates[self.first : -_SPARE_GATES] = np.reshape(stage.gates, (-1, 3))
        self.outputs = np.array(stage.outputs, np.int32)
        self.order = kernel.live(self.gates, self.outputs, self.first)
        self.wanted = _planes(y, len(self.outputs))
        self.values = np.zeros((len(self.gates), len(y) // 64), np.uint64)
        self.values[1] = ~self.values[0]
        self.values[FIRST_INPUT : self.first] = np.concatenate(
            [_planes(column, stage.word.bits) for column in x.T]
        )
        varies = np.ptp(self.values[: self.first], axis=1) > 0
        self.sources = np.array([0, 1, *np.flatnonzero(varies)], np.int32)
        self.scratch = np.empty_like(self.values)
        kernel.simulate(self.gates, self.order, self.values)

    def errors(self) -> int:
        wrong = np.bitwise_or.reduce(self.values[self.outputs] ^ self.wanted)
        return int(np.bitwise_count(wrong).sum())

    def logic(self) -> Logic:
        place = np.arange(len(self.gates))
        place[self.order] = self.first + np.arange(len(self.order))
        gates = np.column_stack([self.gates[self.order, 0], place[self.gates[self.order, 1:]]])
        return self.stage.replace(gates=gates.tolist(), outputs=place[self.outputs].tolist())

    def visit(self, price: float, free: int, rng: np.random.Generator) -> None:
        """Make the best change to a random gate, unless it loses.

        `price` is in errors, for each gate beyond the `free` ones: without those, a high price
        would make it pay to remove the whole circuit.
        """
        if not len(self.order):
            return
        net, paid = int(rng.choice(self.order)), max(len(self.order) - free, 0)
        netlist, values, scratch = (self.gates, self.order, self.outputs), self.values, self.scratch
        at_stake, after = kernel.stakes(*netlist, net, values, self.wanted, scratch)
        words = values.shape[1] // _BLOCKS
        start = words * int(rng.integers(_BLOCKS))
        block = (start, start + words)
        sources = np.concatenate([self.sources, self.order[~after[self.order]]])
        moves = kernel.best_moves(
            *netlist, net, sources, values, at_stake, block, price / _BLOCKS, paid, rng
        )
        best, chosen = 0.0, None
        for kind, (op, source) in enumerate(moves.tolist()):
            base = (*self.gates[net, 1:], net, source)[kind]
            kernel.apply(op, values[base], values[source], scratch[net])
            mended = kernel.gain(values[net], scratch[net], at_stake, *block)
            if changed := self._changed(net, kind, (op, base, source)):
                order = kernel.live(*changed, self.first)
                merit = mended * _BLOCKS / (_BLOCKS - 1) + price * (
                    paid - max(len(order) - free, 0)
                )
                if merit >= best:  # a neutral change is taken too, as in CGP
                    best, chosen = merit, (*changed, order)
        if chosen:
            after[np.setdiff1d(chosen[2], self.order, assume_unique=True)] = True
            self.gates, self.outputs, self.order = chosen
            kernel.simulate(self.gates, self.order[after[self.order]], values)

    def _changed(self, net: int, kind: int, gate: tuple[int, int, int]) -> tuple[Nets, Nets] | None:
        """The gates and outputs after a move, if it is possible."""
        gates, outputs, (op, _, source) = self.gates.copy(), self.outputs.copy(), gate
        if kind == NOTHING:
            for readers in (gates[:, 1:], outputs):
                readers[readers == net] = source
            return (gates, outputs) if op == BUF else None
        if kind == ITSELF:
            spare = np.setdiff1d(np.arange(self.first, len(gates)), self.order, assume_unique=True)
            if not len(spare):
                return None
            gates[spare[0]], gate = gates[net], (op, spare[0], source)
        gates[net] = gate
        return gates, outputs


def shrink(
    circuit: EvolvingNetlist, budget: int, sweeps: int, rng: np.random.Generator
) -> Iterator[None]:
    """Steer the price so that the gates fall to `budget` and stay near. Yields after each sweep."""
    start, price = len(circuit.order), 0.3 * (1 + circuit.errors()) / budget
    visits, slack = max(budget, _LEAST_VISITS), 2 + budget // 40
    for sweep in range(sweeps):
        for visit in range(visits):
            left = max(0.0, 1 - (sweep + visit / visits) / sweeps / 0.6)
            aim = budget + round((start - budget) * left)
            circuit.visit(price, aim - slack, rng)
            price *= 1 + min(max((len(circuit.order) - aim) / slack, -1), 1) / visits
        yield


def trim(circuit: EvolvingNetlist, budget: int, rng: np.random.Generator) -> None:
    """Raise the price until just `budget` gates are left."""
    price = 1.0
    while len(circuit.order) > budget:
        circuit.visit(price, budget, rng)
        price *= 1 + 2 / len(circuit.gates)


def _planes(values: Integers, bits: int) -> Words:
    return pack((values >> np.arange(bits)[:, None] & 1).astype(bool))
