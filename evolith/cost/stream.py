"""The estimate of a stage with state, for one sample."""

import numpy as np

from evolith.cost.blocks import register_cost
from evolith.cost.cost import Cost, activity
from evolith.cost.energy_table import EnergyTable
from evolith.cost.graph import graph_cost, node_activities
from evolith.model.bounds import Form
from evolith.model.port import Integers
from evolith.model.running import states_after
from evolith.model.stage import Stage

# Set from the gate-level energy of nine fitted designs; docs/energy-tables.md says which.
_STIRS = 1.8  # against a graph between two registers, for which the rules were fitted
_LEAKAGE = 0.8  # the lowering has each state's enable, which a register's row has too


def stateful_cost(stage: Stage, form: Form, table: EnergyTable, x: Integers) -> Cost:
    """By its lowering, which is one step. `x` is a run."""
    graph = stage.lowered()
    start = np.array([state.start for state in stage.kept()], np.int64)
    states = np.vstack([start, states_after(stage, x, start)])
    logic = graph_cost(graph, table, node_activities(graph, np.hstack([x, states[:-1]])))
    return logic.used(_STIRS).leaking(_LEAKAGE) + _registers(stage, states, table)


def _registers(stage: Stage, states: Integers, table: EnergyTable) -> Cost:
    cost = register_cost(1, 0, table)  # `valid`
    for state, values in zip(stage.kept(), states.T, strict=True):
        cost += register_cost(state.word.bits, activity(values, state.word.bits), table)
    return cost
