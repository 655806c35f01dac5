"""The tally's heaps of adders, and its estimate. Its comparators and conjunctions are FUR's."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from amaranth import Cat, Module, Value

from evolith.cost.cost import Cost, activities, activity
from evolith.cost.energy_table import EnergyTable
from evolith.cost.graph import uncollapsed
from evolith.hw.tally import Heap, add_up, reaches
from evolith.model.port import Integers
from evolith.model.stage import Form
from evolith.model.stages.tally import Tally
from evolith.synth.parts import Part, bits_read, estimate
from evolith.synth.parts.common import BIT, vote_cost
from evolith.synth.parts.fur import compared_bits

_SIZES = (2, 4, 8, 16, 32)


def _heap(bits: Sequence[Value]) -> Heap:
    """Half the bits are worth one point, and the rest two or four."""
    half = (len(bits) + 1) // 2
    return defaultdict(
        list, {0: list(bits[:half]), 1: list(bits[half::2]), 2: list(bits[half + 1 :: 2])}
    )


def _sum(m: Module, *bits: Value) -> Value:
    return Cat(add_up(m, _heap(bits), 0, (2 * len(bits)).bit_length()))


def _threshold(m: Module, *bits: Value) -> Value:
    return reaches(m, _heap(bits), len(bits))


PARTS = [
    Part(name, size, [BIT] * size, circuit)
    for name, circuit in (("tally_sum", _sum), ("tally_threshold", _threshold))
    for size in _SIZES
]


@estimate.register
def _tally(tally: Tally, form: Form, table: EnergyTable, x: Integers) -> Cost:
    busy, cost = activities(x, tally.takes), Cost()
    units = {unit[:2]: unit for c in tally.cards for rule in c.rules for unit in rule.conditions}
    for unit in units.values():
        bits = compared_bits(unit, tally.word).bit_count()
        cost += table.cost("fur_unit_fixed", bits, busy[unit.select]) * (bits > 1)
    deciding, terms = Cost(), 0
    for card in tally.cards:
        summed = []
        for select, drop, bits, _ in card.ramps:
            steps = np.minimum(x[:, select] - tally.word.low >> drop, 2**bits - 1)
            summed += [activity(steps, bits)] * bits
        for rule in card.rules:
            holds = np.array([(x[:, s] > c) == g for s, c, g in rule.conditions], np.int64)
            summed.append(activity(rule.holds(x).astype(np.int64), 1))
            if len(holds) > 1:
                cost += table.cost("fur_row", len(holds), activity(holds, 1))
        terms += len(summed)
        if len(summed) > 1:
            heap = "tally_threshold" if tally.is_threshold else "tally_sum"
            deciding += table.cost(heap, len(summed), float(np.mean(summed)))
    if tally.is_threshold:
        return cost + deciding
    scores = tally.scores(x).T[tally.contenders]
    bits = int(np.ptp(scores)).bit_length() or 1
    deciding += vote_cost(max(len(scores), 2), bits, activity(scores, bits), table)
    return cost + deciding * uncollapsed(terms)


@bits_read.register
def _read(tally: Tally, form: Form) -> list[int]:
    masks = [0] * tally.inputs
    for card in tally.cards:
        for ramp in card.ramps:
            masks[ramp.select] |= tally.word.encode(-1 << ramp.drop)
        for unit in (unit for rule in card.rules for unit in rule.conditions):
            masks[unit.select] |= compared_bits(unit, tally.word)
    return masks
