"""The estimate of a stage with state, for one sample."""

import numpy as np

from evolith.cost.blocks import flag_cost, register_cost
from evolith.cost.cost import Cost, activity
from evolith.cost.energy_table import EnergyTable
from evolith.cost.graph import graph_cost, node_activities
from evolith.model.bounds import Form
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers
from evolith.model.running import states_after
from evolith.model.stage import Stage
from evolith.model.stages.stream import StateMachine

# Set from the gate-level energy of nine fitted designs; docs/energy-tables.md says which.
_STIRS = 1.8  # against a graph between two registers, for which the rules were fitted
_LEAKAGE = 0.8  # the lowering has each state's enable, which a register's row has too, or gates


def stateful_cost(
    stage: Stage, form: Form, table: EnergyTable, x: Integers, read: list[int] | None = None
) -> Cost:
    """By its lowering, which is one step. `x` is a run.

    `read` has a mask for each output. Synthesis removes what only the unread ones depend on.
    """
    kept, builder = stage.kept(), Builder(stage.lowered().inputs)
    nodes = stage.lower(builder, builder.all_inputs())
    outputs, nexts = nodes[: -len(kept)], nodes[-len(kept) :]
    outputs = [node for number, node in enumerate(outputs) if not read or read[number]]
    live = _states_behind(builder, outputs, nexts)
    cost = flag_cost(1, 0, table)  # `valid`
    if not outputs:
        return cost
    start = np.array([state.start for state in kept], np.int64)
    states = np.vstack([start, states_after(stage, x, start)])
    given = np.hstack([x, states[:-1]])
    holding = _holding(stage, given)
    for number in live:
        bits = kept[number].word.bits
        cost += register_cost(bits, activity(states[:, number], bits), table)
        cost -= Cost(data_pj=register_cost(bits, 0, table).data_pj * holding[number])
    graph = builder.graph([*outputs, *(nexts[number] for number in live)])
    logic = graph_cost(graph, table, node_activities(graph, given))
    return cost + logic.used(_STIRS).leaking(_LEAKAGE)


def _holding(stage: Stage, given: Integers) -> list[float]:
    """For each state, the share of samples at which its enable is low, and a gate stops it."""
    count = len(stage.kept())
    if not isinstance(stage, StateMachine):
        return [0.0] * count
    return list(np.mean(stage.step.run(given)[:, -count:] <= 0, axis=0))


def _states_behind(builder: Builder, outputs: list[int], nexts: list[int]) -> list[int]:
    """By number, the states on which the outputs depend, however many samples later."""
    states = builder.all_inputs()[-len(nexts) :]
    becomes, reached, pending = dict(zip(states, nexts, strict=True)), set[int](), list(outputs)
    while pending:
        if (node := pending.pop()) not in reached:
            reached.add(node)
            pending += [becomes[node]] if node in becomes else builder.nodes[node].arguments
    return [number for number, node in enumerate(states) if node in reached]
