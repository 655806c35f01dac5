"""What a graph costs, from the energy table."""

from math import sqrt
from typing import NamedTuple

from evolith.model.cost import Cost, activity
from evolith.model.energy_table import EnergyTable
from evolith.model.graph import Graph
from evolith.model.operators import signed_digits
from evolith.model.port import Integers

SCALE_ADDERS = 3  # in the table's `scale`
_WIRING = {"input", "constant", "shift", "half", "quarter"}


class Use(NamedTuple):
    """The rows of the table that stand for one node."""

    component: str
    bits: float
    copies: float = 1.0


def uses(graph: Graph) -> list[Use | None]:
    found: list[Use | None] = []
    for (name, arguments, parameters), span in zip(graph.nodes, graph.spans, strict=True):
        widths = [graph.spans[a].bits for a in arguments]
        if name in _WIRING:
            found.append(None)
        elif name == "scale":
            adders = len(signed_digits(parameters[0])) - 1
            found.append(Use(name, widths[0], max(adders, 0.5) / SCALE_ADDERS))
        elif name in {"mul", "sat_mul"}:
            found.append(Use(name, sqrt(widths[0] * widths[1])))
        elif name in {"exp2", "clip", "mux", "select"}:
            found.append(Use(name, span.bits))
        else:
            found.append(Use(name, sum(widths) / len(widths)))
    return found


def node_activities(graph: Graph, x: Integers) -> list[float]:
    return [activity(v, span.bits) for v, span in zip(graph.trace(x), graph.spans, strict=True)]


def graph_cost(graph: Graph, table: EnergyTable, activities: list[float] | None = None) -> Cost:
    """For one decision. Without the `node_activities` on real data, signals count as random."""
    busy = activities or [1.0] * len(graph.nodes)
    total = Cost()
    for node, use in zip(graph.nodes, uses(graph), strict=True):
        if use:
            driven = sum(busy[a] for a in node.arguments) / len(node.arguments)
            total += table.cost(use.component, use.bits, driven) * use.copies
    return total.used(graph.inputs.samples or 1)


def bits_read(graph: Graph) -> list[int]:
    """For each input word, a mask of the bits that the graph reads."""
    used = {node.parameters[0] for node in graph.nodes if node.operator == "input"}
    return [-(index in used) for index in range(len(graph.inputs.words))]
