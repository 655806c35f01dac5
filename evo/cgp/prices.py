"""The energy table, as the kernel needs it: what each piece adds to a decision."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from evolith.cost.blocks import register_cost
from evolith.cost.cgp import accumulator_cost, warm_up_cost
from evolith.cost.cost import Cost, activity
from evolith.cost.energy_table import EnergyTable
from evolith.cost.graph import MERGED
from evolith.evo.cgp.functions import LIBRARY, FunctionSet
from evolith.evo.cgp.grid import FEWEST_BITS, FULL_BITS
from evolith.evo.cgp.kernel import Prices
from evolith.evo.cgp.machine import Signal
from evolith.evo.cgp.views import Centring
from evolith.model.graph.operators import CGP_BITS, CGP_FUNCTIONS

_MEASURED = 128  # examples, from which the activity is taken
_AMPLE_BITS, _AMPLE_NODES = 8, 12


def prices_of(
    view: Centring,
    x: Signal,
    table: EnergyTable,
    warm_up: int,
    decisions_hz: float | None,
    functions: FunctionSet = LIBRARY,
) -> Prices:
    """Every signal is taken to be as busy as the inputs `x` are at its width."""
    samples, is_stream = x.shape[2], view.port.is_stream
    seconds = 1 / decisions_hz if decisions_hz else samples / table.usual_clock_hz
    some = x[np.random.default_rng(0).permutation(len(x))[:_MEASURED]].astype(np.int64)
    busy = {bits: activity(some.swapaxes(0, 1) >> FULL_BITS - bits, bits) for bits in CGP_BITS}

    def by_width(cost: Callable[..., Cost], *arguments: object) -> NDArray[np.float64]:
        costs = (cost(*arguments, bits).used(samples) for bits in CGP_BITS)
        return np.array([0.0] * FEWEST_BITS + [c.energy_pj(samples, seconds) for c in costs])

    def piece(name: str, bits: int) -> Cost:
        return table.cost(name, bits, busy[bits])

    def node(function: int, bits: int) -> Cost:
        if (widths := functions.by_width(function)) is None:
            return piece(CGP_FUNCTIONS[function], bits)
        if not (own := widths.get(bits)):
            return Cost()
        return piece(own.component.name, bits) + piece("clip", bits) * (MERGED * own.saturates)

    def reading(index: int, bits: int) -> Cost:
        word = view.port.words[index].bits
        unread = 0 if view.differences else max(view.bits[index] - bits, 0)
        cost = register_cost(word - min(unread, word - 1), busy[bits], table)
        if view.differences:
            cost += cost + table.cost("sub", word, busy[bits])
        return cost

    def output(bits: int) -> Cost:
        if not is_stream:
            return register_cost(3, 0, table) + piece("greater", bits) * 0.5
        wide = bits + (samples - warm_up - 1).bit_length()
        control = register_cost(8, 0, table) + warm_up_cost(table, warm_up)
        return control + accumulator_cost(table, bits, wide, busy[bits])

    return Prices(
        node=np.array([by_width(node, function) for function in range(functions.count)]),
        input=np.array([by_width(reading, index) for index in range(len(view.bits))]),
        register=by_width(lambda bits: register_cost(bits, busy[bits], table)) * is_stream,
        output=by_width(output),
    )


def budgets_pj(prices: Prices, window: int, count: int, most_pj: float) -> list[float]:
    """Log-spaced, from a little above the least that any design costs to what an ample one does."""

    def design_pj(bits: int, nodes: int, inputs: int, registers: int) -> float:
        logic = nodes * prices.node[:, bits].mean() + inputs * prices.input[:, bits].min()
        return float(logic + registers * prices.register[bits] + prices.output[bits])

    least = design_pj(FEWEST_BITS, 0, 1, 1)
    inputs = min(len(prices.input), _AMPLE_NODES)
    top = max(1.01 * least, min(most_pj, design_pj(_AMPLE_BITS, _AMPLE_NODES, inputs, window)))
    if top <= 0:  # a user's table may price everything at nothing
        return [top] * count
    return sorted(np.geomspace(top, max(min(1.3 * least, top), top / 100), count).tolist())
