"""The estimate of a stage with state, for one sample."""

import numpy as np

from evolith.cost.blocks import register_cost
from evolith.cost.cost import Cost, activity
from evolith.cost.energy_table import EnergyTable
from evolith.cost.graph import graph_cost, node_activities
from evolith.model.bounds import Form
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers
from evolith.model.stage import Stage


def stateful_cost(stage: Stage, form: Form, table: EnergyTable, x: Integers) -> Cost:
    """By its lowering, which is one step. `x` is a run."""
    graph, after = stage.lowered(), _states_after(stage, x)
    before = np.vstack([[state.start for state in stage.kept()], after[:-1]])
    logic = graph_cost(graph, table, node_activities(graph, np.hstack([x, before])))
    return logic + _registers(stage, after, table)


def _registers(stage: Stage, states: Integers, table: EnergyTable) -> Cost:
    cost = register_cost(1, 0, table)  # `valid`
    for state, values in zip(stage.kept(), states.T, strict=True):
        cost += register_cost(state.word.bits, activity(values, state.word.bits), table)
    return cost


def _states_after(stage: Stage, x: Integers) -> Integers:
    from evolith.model.graph import interpreter  # Numba is slow to import

    graph, count = stage.lowered(), len(stage.kept())
    builder = Builder(graph.inputs)
    values = graph.lower(builder, builder.all_inputs())[-count:]
    step = builder.graph([*values, *[builder.constant(1)] * count])
    start = np.array([state.start for state in stage.kept()], np.int64)
    return interpreter.iterate(step, x, start, np.arange(len(x)))
