"""Simulated annealing of a netlist: its errors on a distillation set, plus a price for each gate.

The price rises while the netlist is over its aim and falls while it is under.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from evolith.evo.bits import Words, pack
from evolith.evo.logic.moves import walk
from evolith.evo.logic.netlist import GateList, gate_count
from evolith.evo.logic.stakes import BLOCK, Blocks, error_rate
from evolith.evo.tally.teacher import DistillationSet
from evolith.model.port import Port
from evolith.tools import interrupt

MOVES_A_SWEEP = 200
HOT, WARM, _COLD = 0.35, 0.1, 0.05  # of the error rate over the gates
_SHRINKING = 0.7  # the share of a run in which a netlist that is too large comes down to its aim
_PROHIBITIVE = 100.0  # a price far above any error rate
_DECISIVENESS = 2  # a power of the teacher's odds, so that gates go to decisions, not to doubts


class Annealed(NamedTuple):
    errors: float  # as a share of the examples
    netlist: GateList


def anneal(
    netlist: GateList,
    blocks: Blocks,
    aim: int,
    *,
    sweeps: int,
    heat: float,
    rng: np.random.Generator,
    advance: Callable[[int], object] = lambda _: None,
) -> Annealed:
    """The best netlist of at most `aim` gates that a run from `heat` downwards passes."""
    start, slack = max(gate_count(netlist), aim), 2 + aim // 40
    best = Annealed(np.inf, netlist)
    unit = price = (error_rate(netlist, blocks) + 1 / BLOCK) / max(aim, 1)
    for sweep in interrupt.cut_short(range(sweeps), least=1):
        done = (sweep + 1) / sweeps
        goal = aim + round((start - aim) * max(1 - done / _SHRINKING, 0))
        now = unit * heat * (_COLD / heat) ** done
        netlist = walk(netlist, blocks, MOVES_A_SWEEP, price, now, goal - slack, rng)
        gates = gate_count(netlist)
        price *= np.exp(np.clip((gates - goal) / slack, -1, 1) * min(10 / sweeps, 0.3))
        if gates <= aim and (errors := error_rate(netlist, blocks)) < best.errors:
            best, unit = Annealed(errors, netlist), (errors + 1 / BLOCK) / max(aim, 1)
        advance(1)
    return best if best.errors < np.inf else _trimmed(netlist, blocks, aim, price, rng)


def _trimmed(
    netlist: GateList, blocks: Blocks, aim: int, price: float, rng: np.random.Generator
) -> Annealed:
    """Raise the price until just `aim` gates are left, or only the inverters of outputs."""
    while gate_count(netlist) > aim and price < _PROHIBITIVE:
        netlist, price = walk(netlist, blocks, MOVES_A_SWEEP, price, 0.0, aim, rng), 1.2 * price
    return Annealed(error_rate(netlist, blocks), netlist)


def blocks_of(
    drawn: Iterable[DistillationSet], count: int, takes: Port, rng: np.random.Generator
) -> Blocks:
    """The first `count` blocks that the sets fill."""
    inputs, wrong = map(np.array, zip(*islice(_packed(drawn, takes, rng), count), strict=True))
    return Blocks(inputs, wrong, np.ptp(inputs, axis=(0, 2)) > 0)


def _packed(
    drawn: Iterable[DistillationSet], takes: Port, rng: np.random.Generator
) -> Iterator[tuple[Words, Words]]:
    """A bit cannot have a weight. So a class is an error with a probability that grows as its
    chance trails the best, and an example on which no class is an error is dropped."""
    waiting, nets = [], 2 + takes.data_bits
    for x, chances in drawn:
        chances = chances**_DECISIVENESS
        regrets = (chances.max(axis=1, keepdims=True) - chances) / chances.sum(1, keepdims=True)
        worst, classes = regrets.max(axis=1), chances.shape[1]
        allowed = np.quantile(worst, 0.9) * rng.random(len(x))
        rows = np.ones((len(x), nets + (1 << (classes - 1).bit_length())), bool)
        rows[:, 0], rows[:, 2:nets] = False, takes.to_bits(x)[:, 0]
        rows[:, nets : nets + classes] = regrets > allowed[:, None]
        waiting.append(rows[worst >= allowed])
        while len(rows := np.concatenate(waiting)) >= BLOCK:
            planes, waiting = pack(rows[:BLOCK].T), [rows[BLOCK:]]
            yield planes[:nets], planes[nets:]
