"""The estimates of the two GP accelerators."""

from collections import Counter
from dataclasses import replace

import numpy as np

from evolith.cost.blocks import (
    counter_cost,
    flag_cost,
    gate_cost,
    mac_cost,
    register_cost,
    settings_cost,
)
from evolith.cost.cost import Cost, activities
from evolith.cost.energy_table import EnergyTable
from evolith.cost.graph import graph_cost
from evolith.model.bounds import Form
from evolith.model.graph.schedule import Schedule
from evolith.model.port import Integers
from evolith.model.stages.gp import GpFeatures
from evolith.model.stages.gp_datapath import datapath_of

_BYTE = 8
_STIRS = 2  # a unit rests at zero, so one use changes its operands twice
_STIRRED_WORDS = 16  # a read through one-hot selects costs as a multiplexer of so many
_BANK_TAPS = 8  # share the gates that keep the stream and the counter away from them
_COUNTED_BITS = 8 / 3  # of the engine's counter, that take a clock for an average sample
_MATCHES = 0.75  # bytes that each tap of a bank compares, for each that the bank stores
_COUNTER_GATES, _CONTROL_GATES = 3, 3  # on the free-running clock
_CONTROL_BITS = 40  # the engine's addresses, operation and weight, which load at every step
_GLITCHES = 2  # at a unit's output, for each change; set from seven synthesized datapaths

_Wire = tuple[object, int]  # a bit of a unit, an operand or the store; None is the stream


def features_pj(stage: GpFeatures, form: Form, table: EnergyTable, x: Integers) -> float:
    """The dynamic energy of the stage and the input register, for one example."""
    samples, busy = stage.inputs.samples or 1, float(np.mean(activities(x, stage.inputs)))
    register = register_cost(stage.inputs.payload_bits + 1, busy, table).used(samples)
    register += gate_cost(table)
    clocks = samples + 1 + (stage.clocks(stage.active) if stage.is_engine(form) else 0)
    return (features_cost(stage, form, table, x) + register).energy_pj(clocks, 0)


def features_cost(stage: GpFeatures, form: Form, table: EnergyTable, x: Integers) -> Cost:
    busy = float(np.mean(activities(x, stage.inputs)))
    return (_engine if stage.is_engine(form) else _datapath)(stage, table, busy)


def bits_read(stage: GpFeatures, form: Form) -> list[int]:
    tapped = {site + channel for site, _ in stage.sites for channel, _ in stage.taps}
    return [-(stage.is_engine(form) or n in tapped) for n in range(len(stage.inputs.words))]


def _datapath(stage: GpFeatures, table: EnergyTable, busy: float) -> Cost:
    _, schedule, closing = datapath_of(stage)
    graph, samples = schedule.graph, stage.inputs.samples or 1
    cost = table.cost("gp_position", samples.bit_length()).used(samples)
    cost += flag_cost(1, 0, table) + gate_cost(table) * _COUNTER_GATES
    for node in graph.nodes:
        for argument in node.arguments:
            cost += _data(table.cost("mux", graph.spans[argument].bits))
    for register, loads in Counter(schedule.kept.values()).items():
        bits = schedule.register_bits[register]
        cost += register_cost(bits, 1, table).used(loads)
        cost += _data(table.cost("mux", bits)).used(loads)
    cost += _gates(len(schedule.register_bits), table)
    # A closed gate still loads its source: the stream at every clock, and a unit at every use.
    uses, reached = Counter[object](schedule.units), set()
    streamed, closed = (table.cost("gp_gate", _BYTE, n) * (1 / _BYTE) for n in (busy, 1))
    for source, target in _routes(schedule):
        changes = _STIRS * (_GLITCHES * uses[source[0]] or 1)
        gate = streamed.used(samples) if source[0] is None else closed.used(changes)
        cost += gate if target in reached else _data(gate)  # the first merges into its target
        reached.add(target)
    shared = len(set(schedule.units) - {None}) / max(graph.operations, 1)
    units = (graph_cost(graph, table) * shared).used(_STIRS / (shared or 1))
    return cost + units + graph_cost(closing, table).used(_STIRS)


def _routes(schedule: Schedule) -> list[tuple[_Wire, _Wire]]:
    """Each gate from a bit of the stream, a unit or a flip-flop, to an operand or a flip-flop."""
    graph, routes = schedule.graph, list[tuple[_Wire, _Wire]]()

    def wires(node: int, *, stored: bool) -> list[_Wire]:
        if stored and node not in schedule.kept:
            return []
        owner = schedule.kept[node] if stored else schedule.units[node]
        return [(owner, bit) for bit in range(graph.spans[node].bits)]

    for node, unit in enumerate(schedule.units):
        for side, argument in enumerate(graph.nodes[node].arguments):
            word = wires(argument, stored=schedule.times[argument] < schedule.times[node])
            routes += [(wire, ((unit, side), bit)) for bit, wire in enumerate(word)]
        routes += zip(wires(node, stored=False), wires(node, stored=True), strict=False)
    return list(dict.fromkeys(routes))


def _engine(stage: GpFeatures, table: EnergyTable, busy: float) -> Cost:
    level, sites, samples = stage.active, len(stage.sites), stage.inputs.samples or 1
    sample_bits, word_bits = stage.inputs.words[0].bits, stage.arithmetic.word.bits
    nodes, weights = sites * level.nodes, sites * stage.models * level.genes
    taps, registers = sites * len(stage.taps), stage.registers()
    steps, values = nodes + weights, 1 + taps + len(stage.nodes)
    cost = settings_cost(registers, table) + _gates(values + stage.features, table)
    stored = sites * _live_taps(stage)
    cost += register_cost(taps * sample_bits, 1, table).used(stored / taps)
    cost += register_cost(len(stage.taps) + 2, 0, table).used(0)  # which taps are live
    cost += register_cost(stage.features * stage.word.bits, 1, table)
    cost += register_cost(len(stage.nodes) * word_bits, 1, table).used(
        nodes / (len(stage.nodes) or 1)
    )
    cost += gate_cost(table) * (_COUNTER_GATES + _CONTROL_GATES)
    counter_bits = samples.bit_length()
    cost += register_cost(counter_bits, 1, table).used(samples * _COUNTED_BITS / counter_bits)
    # Each tap compares its own time with the counter, but only while one in its bank is near.
    matching = table.cost("xor", _BYTE, 0.5) * taps
    cost += matching.used(_MATCHES * stored * min(_BANK_TAPS / taps, 1))
    cost += (table.cost("gp_gate", sample_bits, busy) * (taps / _BANK_TAPS)).used(samples)
    cost += (counter_cost(steps, table) + register_cost(_CONTROL_BITS, 0.5, table)).used(steps)
    operand = table.cost("selector", values) * (word_bits / _BYTE)
    operand = operand.used(min(1, _STIRRED_WORDS / values))
    cost += operand.used(steps) + operand.used(nodes)
    program_bytes = sum(register.bits for register in registers) / _BYTE
    program = table.cost("selector", program_bytes)
    cost += program.used(steps * min(1, _STIRRED_WORDS / program_bytes))
    cost += table.cost("gp_unit", sample_bits).used(nodes)
    factors = word_bits, stage.weight_bits
    return cost + mac_cost("mac", factors, sum(factors) + 4, 1, table).used(weights)


def _live_taps(stage: GpFeatures) -> int:
    """How many the level reads."""
    nodes = stage.nodes[: stage.active.nodes]
    read = {node.a for node in nodes} | {node.b for node in nodes if node.operation != "narrow"}
    read |= {value for genes in stage.genes for value in genes[: stage.active.genes]}
    return len(read.intersection(range(1, 1 + len(stage.taps))))


def _gates(registers: int, table: EnergyTable) -> Cost:
    """A clock gate for each. Under parents, only about 2√n of them take a pulse in a cycle."""
    gates = gate_cost(table) * registers
    return replace(gates, clock_pj=gates.clock_pj * min(1, 2 / (registers or 1) ** 0.5))


def _data(cost: Cost) -> Cost:
    """A further use of what is already there."""
    return Cost(data_pj=cost.data_pj)
