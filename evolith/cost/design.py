"""What a whole design costs, from the energy table and without synthesis."""

from itertools import zip_longest

import numpy as np

from evolith.cost.blocks import counter_cost, flag_cost, gate_cost, register_cost
from evolith.cost.cost import Cost, activity
from evolith.cost.energy_table import EnergyTable
from evolith.cost.stages import bits_read, estimate_for, stage_cost
from evolith.cost.stream import stateful_cost
from evolith.model.design import Design
from evolith.model.port import Integers, Port

_BYTE = 8
_VALID_BITS = _ERROR_BITS = 2
_HANDSHAKE = 12  # times the energy of a flip-flop with random data
_FEWEST_GATED = 3  # bits of a register, below which a gate does not pay
_CHECK_MUXES = 16  # the logic that checks frames, as so many multiplexers
_STAGE_GATES = 2  # what a stage leaves on the free-running clock, as so many gates
_ROOT_FLAGS = _ROOT_GATES = 2  # that stay on that clock when the rest is under parents


def design_cost(design: Design, table: EnergyTable, codes: Integers, *, waits: float = 0) -> Cost:
    """For one decision on typical `codes`; with state, for one sample of the run `codes`.

    The circuit `waits` for so many of a decision's beats, which makes its enables toggle.
    """
    cost, given = Cost(), codes
    for stage, reader in zip_longest(design.stages, design.stages[1:]):
        if reader and stage.kept():
            part = stateful_cost(stage, design.form, table, codes, bits_read(reader, design.form))
        else:
            part = stage_cost(stage, design.form, table, codes)
        if estimate_for(stage).is_prunable:
            part *= float(np.mean(np.array(bits_read(reader, design.form)) != 0))
        if stage.kept() or stage.latency(design.form):
            part += gate_cost(table) * _STAGE_GATES + _handshake(table).used(waits)
        cost, codes = cost + part, stage.run(codes)
    if design.has_state:  # it has no input and no output register
        return cost
    if design.has_input_register:
        read = bits_read(design.stages[0], design.form)
        cost += _register(given, design.takes, read, table, waits)
    cost += _register(codes, design.classifier.gives, [-1], table, waits)
    if samples := design.takes.samples:  # the check of each frame's length
        cost += counter_cost(samples, table).used(samples) + register_cost(_ERROR_BITS, 0, table)
        cost += table.cost("mux", _CHECK_MUXES, 0) * table.is_gated  # else the rows cover that
        cost += gate_cost(table) + _handshake(table).used(waits)
    flags = _VALID_BITS + design.takes.is_stream if design.has_input_register else 1
    cost += flag_cost(flags, 0, table) + _handshake(table).used(waits)
    if table.is_gated and any(estimate_for(stage).has_parent_gates for stage in design.stages):
        return _under_parents(cost, (samples or 1) + waits + design.latency, table)
    return cost


def _under_parents(cost: Cost, busy_cycles: float, table: EnergyTable) -> Cost:
    """Parent gates keep the clock from all but the root while the circuit is idle."""
    root_pj = (flag_cost(_ROOT_FLAGS, 0, table) + gate_cost(table) * _ROOT_GATES).clock_pj
    below_pj = cost.clock_pj - root_pj
    return cost + Cost(data_pj=below_pj * busy_cycles, clock_pj=-below_pj)


def _register(x: Integers, port: Port, masks: list[int], table: EnergyTable, waits: float) -> Cost:
    bits = toggling = 0.0
    for index, (word, mask) in enumerate(zip(port.words, masks, strict=True)):
        if mask:
            bits += word.encode(mask).bit_count()
            toggling += activity(x[:, index] & np.int64(mask), word.bits) * word.bits
    busy, beats = toggling / max(bits, 1), port.samples or 1
    if not table.is_gated:  # two toggles a wait are four times what a random enable has
        stirred = Cost(data_pj=4 * table.cost("register_enable", _BYTE).data_pj * bits / _BYTE)
        return register_cost(bits, busy, table).used(beats) + stirred.used(min(waits, beats))
    if bits < _FEWEST_GATED:
        return flag_cost(bits, busy, table).used(beats)
    return register_cost(bits, busy, table).used(beats) + gate_cost(table)


def _handshake(table: EnergyTable) -> Cost:
    """Of a valid flag that rises and falls, with the enables that follow it."""
    return Cost(data_pj=_HANDSHAKE * flag_cost(1, 1, table).data_pj)
