"""The estimates of the two GP accelerators."""

from collections import Counter

import numpy as np

from evolith.cost.blocks import counter_cost, mac_cost, register_cost, settings_cost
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
_GLITCHES = 4  # at a unit's output, for each change; set from eleven synthesized datapaths

_Wire = tuple[object, int]  # a bit of a unit, an operand or the store; None is the stream


def features_pj(stage: GpFeatures, form: Form, table: EnergyTable, x: Integers) -> float:
    """The dynamic energy of the stage and the input register, for one example."""
    samples, busy = stage.inputs.samples or 1, float(np.mean(activities(x, stage.inputs)))
    register = register_cost(stage.inputs.payload_bits + 1, busy, table).used(samples)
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
    cost += register_cost(schedule.flip_flops + 1, 0, table)
    for node in graph.nodes:
        for argument in node.arguments:
            cost += _data(table.cost("mux", graph.spans[argument].bits))
    for bits in schedule.kept.values():
        cost += _data(register_cost(len(bits), 1, table) + table.cost("mux", len(bits)))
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
        if stored:
            return [("kept", flip_flop) for flip_flop in schedule.kept.get(node, ())]
        return [(schedule.units[node], bit) for bit in range(graph.spans[node].bits)]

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
    state = taps * sample_bits + len(stage.nodes) * word_bits + stage.features * stage.word.bits
    cost = settings_cost(registers, table) + register_cost(state, 0, table)
    cost += counter_cost(samples, table).used(samples)
    # Every tap sees every sample, and compares its own time with the counter.
    watching = table.cost("gp_gate", sample_bits, busy) + table.cost("xor", _BYTE, 0.5)
    cost += watching.used(samples) * taps
    cost += counter_cost(nodes + weights, table).used(nodes + weights)
    values = table.cost("selector", 1 + taps + len(stage.nodes)) * (word_bits / _BYTE)
    cost += values.used(nodes + weights) + values.used(nodes)
    program = table.cost("selector", sum(register.bits for register in registers) / _BYTE)
    cost += program.used((nodes + weights) / 4)  # a counter's high bits seldom move
    cost += table.cost("gp_unit", sample_bits).used(nodes)
    cost += table.cost("gp_gate", word_bits).used(nodes) * len(stage.nodes)
    factors = word_bits, stage.weight_bits
    return cost + mac_cost("mac", factors, sum(factors) + 4, 1, table).used(weights)


def _data(cost: Cost) -> Cost:
    """A further use of what is already there."""
    return Cost(data_pj=cost.data_pj)
