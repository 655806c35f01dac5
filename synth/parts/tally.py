"""The estimate of a tally, which is built of the same parts as a fixed FUR array."""

import numpy as np

from evolith.model.cost import Cost, activities, activity
from evolith.model.energy_table import EnergyTable
from evolith.model.port import Integers
from evolith.model.stage import Form
from evolith.model.tally import Tally
from evolith.synth.parts import Part, bits_read, estimate
from evolith.synth.parts.common import vote_cost
from evolith.synth.parts.fur import compared_bits

PARTS: list[Part] = []


@estimate.register
def _tally(tally: Tally, form: Form, table: EnergyTable, x: Integers) -> Cost:
    busy, cost = activities(x, tally.takes), Cost()
    units = {unit[:2]: unit for c in tally.cards for rule in c.rules for unit in rule.conditions}
    for unit in units.values():
        bits = compared_bits(unit, tally.word).bit_count()
        cost += table.cost("fur_unit_fixed", bits, busy[unit.select]) * (bits > 1)
    for card in tally.cards:
        summed = []
        for select, drop, bits, _ in card.ramps:
            steps = np.minimum(x[:, select] - tally.word.low >> drop, 2**bits - 1)
            summed += [activity(steps, bits)] * bits
        for conditions, _ in card.rules:
            holds = np.array([(x[:, s] > c) == greater for s, c, greater in conditions], np.int64)
            summed.append(activity(holds.prod(axis=0), 1))
            if len(holds) > 1:
                cost += table.cost("fur_row", len(holds), activity(holds, 1))
        if len(summed) > 1:  # a heap of bits costs about what counting as many does
            cost += table.cost("fur_counter", len(summed), float(np.mean(summed)))
    if tally.classes == 2 and not (tally.cards[0].ramps or tally.cards[0].rules):
        return cost
    scores = tally.scores(x).T
    bits = int(np.ptp(scores)).bit_length() or 1
    return cost + vote_cost(tally.classes, bits, activity(scores, bits), table)


@bits_read.register
def _read(tally: Tally, form: Form) -> list[int]:
    masks = [0] * tally.inputs
    for card in tally.cards:
        for ramp in card.ramps:
            masks[ramp.select] |= tally.word.encode(-1 << ramp.drop)
        for unit in (unit for rule in card.rules for unit in rule.conditions):
            masks[unit.select] |= compared_bits(unit, tally.word)
    return masks
