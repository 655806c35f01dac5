"""The estimates of a projection and of a filter bank."""

import numpy as np

from evolith.cost.blocks import bits_of, counter_cost, gate_cost, mac_cost, register_cost, rom_cost
from evolith.cost.cost import Cost, activity
from evolith.cost.energy_table import EnergyTable
from evolith.model.bounds import Form
from evolith.model.graph.operators import signed_digits
from evolith.model.port import Integers, Word
from evolith.model.stages.bands import BandSums, Biquad, differences
from evolith.model.stages.projection import Projection


def projection_cost(stage: Projection, form: Form, table: EnergyTable, x: Integers) -> Cost:
    weights, bits = np.array(stage.weights), stage.word.bits
    step = table.cost("gp_position", stage.samples.bit_length())
    step += rom_cost(weights.reshape(-1, stage.samples).T, table)
    for rows, ends in zip(weights, stage.sum_ranges(), strict=True):
        size, busy = bits_of(abs(rows)), float(np.mean(rows != 0))
        mac = mac_cost("mac_unsigned", (bits, size), Word.holding(*ends).bits, 1, table)
        step += mac.used(float(np.mean(rows.any(axis=0)))) + gate_cost(table)
        step += table.cost("add", bits + size, busy) * (size * (stage.channels - 1))
        step += table.cost("mux", bits, busy) * stage.channels
    return step.used(stage.samples)


def bands_cost(stage: BandSums, form: Form, table: EnergyTable, x: Integers) -> Cost:
    d = differences(x, stage.decimation)
    bits = stage.word.bits + (stage.decimation - 1).bit_length()
    busy = _activity_in_time(d, bits)
    tick = (
        register_cost(3 * bits + 1, busy, table) + table.cost("sub", bits, busy)
    ) * stage.channels
    for biquad in stage.biquads:
        tick += _band(stage, biquad, d, table) * stage.channels
    cost = (tick + counter_cost(stage.length, table)).used(stage.length)
    if stage.decimation > 1:
        decimator = register_cost(bits, 1, table) + table.cost("add", bits) * 2
        step = decimator * stage.channels + counter_cost(stage.decimation, table)
        cost += step.used(stage.samples)
    return cost


def _band(stage: BandSums, biquad: Biquad, d: Integers, table: EnergyTable) -> Cost:
    """Of one tick."""
    busy = _activity_in_time(biquad.run(d), biquad.bits)
    adders = len(signed_digits(biquad.first)) + len(signed_digits(biquad.second))
    cost = table.cost("add", biquad.bits + biquad.point + 1, busy) * adders
    cost += register_cost(2 * biquad.bits, busy, table) + table.cost("clip", biquad.bits, busy)
    for start, stop in stage.spans:
        bits = biquad.bits + (stop - start).bit_length() - 1
        moving = busy * biquad.bits / bits
        adding = register_cost(bits, moving, table) + table.cost("add", bits, moving)
        cost += adding.used((stop - start) / stage.length)
        if stage.logarithm:
            cost += table.cost("log2", bits).used(2 / stage.length)
    return cost


def _activity_in_time(values: Integers, bits: int) -> float:
    return activity(np.moveaxis(values, 0, -1), bits)
