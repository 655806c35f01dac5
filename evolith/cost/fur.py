"""The estimate of a FUR array."""

from dataclasses import replace

import numpy as np

from evolith.cost.blocks import settings_cost, vote_cost
from evolith.cost.cost import Cost, activities, activity
from evolith.cost.energy_table import EnergyTable
from evolith.model.bounds import Form
from evolith.model.port import Integers, Word
from evolith.model.stages.fur import Fur, Unit
from evolith.model.stages.fur_switched import SwitchedFur


def compared_bits(unit: Unit, word: Word) -> int:
    """A mask of the bits that a fixed unit reads: those above its constant's trailing ones."""
    limit = unit.constant + 1 - word.low
    return word.encode(-(limit & -limit))


def comparator_cost(unit: Unit, word: Word, busy: float, table: EnergyTable) -> Cost:
    """Of a fixed unit. One that reads a single bit is a wire."""
    bits = compared_bits(unit, word).bit_count()
    return table.cost("fur_unit_fixed", bits, busy) * (bits > 1)


def array_cost(fur: Fur, form: Form, table: EnergyTable, x: Integers) -> Cost:
    busy, fired = activities(x, fur.takes), fur.fired(x).astype(np.int64)
    fixed = form == "fixed"
    cost = Cost()
    built: set[tuple[int, int]] = set()
    for category, rows in enumerate(fur.categories):
        counted = []
        for number, row in enumerate(rows):
            units = (fur.conditions(row) or []) if fixed else row
            holds = []
            for unit in units:
                reads = unit.select < fur.inputs
                holds.append(activity(1 * (x[:, unit.select] > unit.constant), 1) if reads else 0)
                driven = busy[unit.select] if reads else 0
                if not fixed:
                    cost += table.cost("fur_unit_programmable", fur.word.bits, driven)
                elif unit[:2] not in built:
                    built.add(unit[:2])
                    cost += comparator_cost(unit, fur.word, driven, table)
            if len(holds) > 1:
                cost += table.cost("fur_row", len(holds), float(np.mean(holds)))
            if holds:
                counted.append(activity(fired[:, category, number], 1))
        if len(counted) > 1:
            cost += table.cost("fur_counter", len(counted), float(np.mean(counted)))
    bits, scores = fur.rows.bit_length(), fired.sum(axis=2).T
    cost += vote_cost(fur.classes, bits, activity(scores, bits), table)
    if fixed:
        return cost
    if fur.inputs > 1:
        selector = table.cost("selector", fur.inputs, float(np.mean(busy)))
        cost += selector * (len(fur.registers()) * fur.word.bits / 8)
    return cost + settings_cost(fur.registers(), table)


def switched_cost(stage: SwitchedFur, form: Form, table: EnergyTable, x: Integers) -> Cost:
    """Every row is built and clocked, and only those that are on toggle."""
    running = array_cost(stage.running(), form, table, x)
    if form == "fixed":
        return running
    gates = Cost()
    for busy in activities(x, stage.takes):
        gates += table.cost("and", stage.array.word.bits, busy / 2) * np.size(stage.on)
    built = array_cost(stage.array, form, table, x) + settings_cost(stage.registers()[-1:], table)
    return replace(built, data_pj=running.data_pj) + gates.used(float(np.mean(stage.on)))


def switched_bits_read(stage: SwitchedFur, form: Form) -> list[int]:
    return bits_read(stage.running(), form)


def bits_read(fur: Fur, form: Form) -> list[int]:
    masks = [-(form == "programmable")] * fur.inputs
    for rows in fur.categories:
        for row in rows:
            for unit in fur.conditions(row) or []:
                masks[unit.select] |= compared_bits(unit, fur.word)
    return masks
