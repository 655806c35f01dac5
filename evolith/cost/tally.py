"""The estimate of a tally. Its comparators and conjunctions are FUR's."""

import numpy as np

from evolith.cost.blocks import vote_cost
from evolith.cost.cost import Cost, activities, activity
from evolith.cost.energy_table import EnergyTable
from evolith.cost.fur import comparator_cost, compared_bits
from evolith.cost.graph import uncollapsed
from evolith.model.bounds import Form
from evolith.model.port import Integers
from evolith.model.stages.tally import Tally


def tally_cost(tally: Tally, form: Form, table: EnergyTable, x: Integers) -> Cost:
    busy, cost = activities(x, tally.takes), Cost()
    units = {unit[:2]: unit for c in tally.cards for rule in c.rules for unit in rule.conditions}
    for unit in units.values():
        cost += comparator_cost(unit, tally.word, busy[unit.select], table)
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


def bits_read(tally: Tally, form: Form) -> list[int]:
    masks = [0] * tally.inputs
    for card in tally.cards:
        for ramp in card.ramps:
            masks[ramp.select] |= tally.word.encode(-1 << ramp.drop)
        for unit in (unit for rule in card.rules for unit in rule.conditions):
            masks[unit.select] |= compared_bits(unit, tally.word)
    return masks
