"""FUR's unit, row and counter, and the estimate of an array. Its vote is the common one."""

from dataclasses import replace

import numpy as np
from amaranth import Cat

from evolith.cost.cost import Cost, activities, activity
from evolith.cost.energy_table import EnergyTable
from evolith.hw.arithmetic import total
from evolith.hw.fur import programmable_unit
from evolith.model.port import Integers, Word
from evolith.model.stage import Form
from evolith.model.stages.fur import Fur, Unit
from evolith.model.stages.fur_switched import SwitchedFur
from evolith.synth.parts import Part, bits_read, estimate, holding
from evolith.synth.parts.common import BIT, settings_cost, vote_cost

_WIDTHS = (2, 4, 6, 8, 12, 16)
_SIZES = (2, 3, 4, 8, 16, 32)


def _units(bits: int) -> list[Part]:
    word, constant = Word(bits=bits), 0x9A5A >> 16 - bits & ~1
    return [
        Part("fur_unit_fixed", bits, [word], lambda m, x: x > constant),
        Part(
            "fur_unit_programmable",
            bits,
            [word, Word(bits=bits + 1)],
            lambda m, x, setting: programmable_unit(m, [x], setting, word),
            holding({1: constant}),
        ),
    ]


PARTS = [
    *(part for bits in _WIDTHS for part in _units(bits)),
    *(Part("fur_row", n, [BIT] * n, lambda m, *units: Cat(units).all()) for n in _SIZES[:-1]),
    *(Part("fur_counter", n, [BIT] * n, lambda m, *rows: total(rows)) for n in _SIZES),
]


def compared_bits(unit: Unit, word: Word) -> int:
    """A mask of the bits that a fixed unit reads: those above its constant's trailing ones."""
    limit = unit.constant + 1 - word.low
    return word.encode(-(limit & -limit))


@estimate.register
def _array(fur: Fur, form: Form, table: EnergyTable, x: Integers) -> Cost:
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
                    bits = compared_bits(unit, fur.word).bit_count()
                    cost += table.cost("fur_unit_fixed", bits, driven) * (bits > 1)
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


@estimate.register
def _switched(stage: SwitchedFur, form: Form, table: EnergyTable, x: Integers) -> Cost:
    """Every row is built and clocked, and only those that are on toggle."""
    running = _array(stage.running(), form, table, x)
    if form == "fixed":
        return running
    gates = Cost()
    for busy in activities(x, stage.takes):
        gates += table.cost("and", stage.array.word.bits, busy / 2) * np.size(stage.on)
    built = _array(stage.array, form, table, x) + settings_cost(stage.registers()[-1:], table)
    return replace(built, data_pj=running.data_pj) + gates.used(float(np.mean(stage.on)))


@bits_read.register
def _read_switched(stage: SwitchedFur, form: Form) -> list[int]:
    return _read(stage.running(), form)


@bits_read.register
def _read(fur: Fur, form: Form) -> list[int]:
    masks = [-(form == "programmable")] * fur.inputs
    for rows in fur.categories:
        for row in rows:
            for unit in fur.conditions(row) or []:
                masks[unit.select] |= compared_bits(unit, fur.word)
    return masks
