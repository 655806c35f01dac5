"""What a whole design costs, from the energy table and without synthesis."""

from itertools import zip_longest

import numpy as np

from evolith.cost.blocks import counter_cost, register_cost
from evolith.cost.cost import Cost, activity
from evolith.cost.energy_table import EnergyTable
from evolith.cost.stages import bits_read, estimate_for, stage_cost
from evolith.cost.stream import stateful_cost
from evolith.model.design import Design
from evolith.model.port import Integers, Port

_BYTE = 8
_VALID_BITS = _ERROR_BITS = 2


def design_cost(
    design: Design, table: EnergyTable, codes: Integers, *, idles: bool = False
) -> Cost:
    """For one decision on typical `codes`; with state, for one sample of the run `codes`.

    `idles` says that the circuit rests between decisions, so that its enables toggle.
    """
    cost, given = Cost(), codes
    for stage, reader in zip_longest(design.stages, design.stages[1:]):
        if reader and stage.kept():
            part = stateful_cost(stage, design.form, table, codes, bits_read(reader, design.form))
        else:
            part = stage_cost(stage, design.form, table, codes)
        if estimate_for(stage).is_prunable:
            part *= float(np.mean(np.array(bits_read(reader, design.form)) != 0))
        cost, codes = cost + part, stage.run(codes)
    if design.has_state:  # it has no input and no output register
        return cost
    cost += _register(given, design.takes, bits_read(design.stages[0], design.form), table, idles)
    cost += _register(codes, design.classifier.gives, [-1], table, idles)
    if samples := design.takes.samples:  # the check of each frame's length
        cost += counter_cost(samples, table).used(samples) + register_cost(_ERROR_BITS, 0, table)
    flags = _VALID_BITS + design.takes.is_stream
    return cost + register_cost(flags, 2.0 * idles, table)


def _register(x: Integers, port: Port, masks: list[int], table: EnergyTable, idles: bool) -> Cost:
    bits = toggling = 0.0
    for index, (word, mask) in enumerate(zip(port.words, masks, strict=True)):
        if mask:
            bits += word.encode(mask).bit_count()
            toggling += activity(x[:, index] & np.int64(mask), word.bits) * word.bits
    byte = table.cost("register", _BYTE, toggling / max(bits, 1)).used(port.samples or 1)
    if idles:  # two toggles a decision are four times what a random enable has
        byte += Cost(data_pj=4 * table.cost("register_enable", _BYTE).data_pj)
    return byte * (bits / _BYTE)
