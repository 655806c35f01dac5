"""Names for the nodes of a graph, worked out from what each computes, so no stage need give any.

A node that comes from one input is named for its way from there, as `channel0_highpass_magnitude`
is. One that mixes several is named for the output that it feeds, as `class1_score_sum` is.
"""

from collections.abc import Sequence
from typing import NamedTuple

from evolith.model.graph.graph import Graph

Lineage = tuple[str, ...]  # an input, and each step that changed what it means

_MOST_STEPS = 4  # that a name tells
_LONGEST_PAIR = 40
_STEPS = {
    **{"add": "sum", "sat_add": "sum", "sub": "difference", "sat_sub": "difference"},
    **{"mul": "product", "sat_mul": "product", "average": "mean", "abs_diff": "distance"},
    **{"sat_abs": "magnitude", "square": "squared", "sqrt": "root", "min": "lesser"},
    **{"max": "greater", "greater": "test", "compare": "test", "mux": "choice", "select": "gated"},
    **{"and": "both", "or": "either", "xor": "toggled"},
    **{"register": "previous", "leak": "leaked", "sat_double": "doubled", "half": "halved"},
}
_BETWEEN = {"sub": "minus", "sat_sub": "minus", "greater": "above", "compare": "above"}
_BETWEEN |= {"mul": "times", "sat_mul": "times"}
# What a signal and a filtered copy of it make together.
_FILTERS = {("sub", "lowpass"): "highpass", ("sub", "delay"): "difference"}
_FILTERS |= {("add", "median"): "deviation", ("average", "delay"): "mean"}
_FILTERS |= {("abs_diff", "delay"): "change", ("xor", "delay"): "change"}
_FILTERS |= {("greater", "threshold"): "above_threshold"}


class NodeName(NamedTuple):
    name: str
    lineage: Lineage = ()  # empty if it mixes several inputs


def spelt(lineage: Lineage) -> str:
    return "_".join((*lineage[:1], *lineage[1:][-_MOST_STEPS:]))


def in_name(value: int) -> str:
    return str(value).replace("-", "minus")


def node_names(graph: Graph, inputs: Sequence[Lineage], outputs: Sequence[str]) -> list[NodeName]:
    """`outputs` are what the outputs serve. The names need not differ: the writer numbers them."""
    feeds = [len(outputs)] * len(graph.nodes)
    for place, node in reversed(list(enumerate(graph.outputs))):
        feeds[node] = place
    for node in reversed(range(len(graph.nodes))):
        for argument in graph.nodes[node].arguments:
            feeds[argument] = min(feeds[argument], feeds[node])
    names: list[NodeName] = []
    for node, (operator, _, parameters) in enumerate(graph.nodes):
        if operator == "input":
            names.append(NodeName(spelt(inputs[parameters[0]]), inputs[parameters[0]]))
        else:
            served = outputs[feeds[node]] if feeds[node] < len(outputs) else "unused"
            names.append(_name(graph, node, names, served))
    return names


def _name(graph: Graph, node: int, names: Sequence[NodeName], served: str) -> NodeName:
    operator, arguments, _ = graph.nodes[node]
    sources = [names[a].lineage for a in arguments if graph.nodes[a].operator != "constant"]
    step, changes_meaning = _step(graph, node, sources)
    if not sources or not all(sources):
        return NodeName(f"{served}_{step}")
    if operator == "greater" and len(sources) == 1:  # the level is in its argument's own units
        (argument,) = (a for a in arguments if names[a].lineage)
        if step == "below_1" and (level := _differs_from(graph, argument)) is not None:
            return NodeName(f"{spelt(sources[0])}_is_{level}", (*sources[0], f"is_{level}"))
        return NodeName(f"{names[argument].name}_{step}", (*sources[0], step))
    shortest, longest = min(sources, key=len), max(sources, key=len)
    if len(sources) == 2 and longest[:-1] == shortest:
        step = _FILTERS.get((operator, longest[-1].rstrip("0123456789")), "")
        if step:
            return NodeName(spelt((*shortest, step)), (*shortest, step))
    elif len(set(sources)) == 1 and (operator != "add" or len(sources) == 1):
        return NodeName(f"{spelt(longest)}_{step}", longest + (step,) * changes_meaning)
    pair = f"_{_BETWEEN.get(operator)}_".join(map(spelt, sources))
    if operator in _BETWEEN and len(pair) <= _LONGEST_PAIR:
        return NodeName(pair, (pair,))
    return NodeName(f"{served}_{_STEPS.get(operator, operator)}")


def _differs_from(graph: Graph, node: int) -> int | None:
    """If the node is 0 only where its argument equals a constant, and else above 0: that one."""
    operator, arguments, _ = graph.nodes[node]
    constants = [low for low, high in (graph.spans[a] for a in arguments) if low == high]
    return constants[0] if operator == "xor" and constants and graph.spans[node].low >= 0 else None


def _step(graph: Graph, node: int, sources: Sequence[Lineage]) -> tuple[str, bool]:
    """What a node does, and whether that gives a new signal, or only codes the same one anew."""
    operator, arguments, parameters = graph.nodes[node]
    nodes, spans = [graph.nodes[a] for a in arguments], [graph.spans[a] for a in arguments]
    constants = [each.parameters[0] for each in nodes if each.operator == "constant"]
    match operator, constants:
        case "shift", _:
            return "shifted", False
        case "scale", _:
            return f"times_{in_name(parameters[0])}", False
        case "clip", _ if spans[0].low < 0 == parameters[0] and "magnitude" not in sources[0][-1:]:
            return "negative" if nodes[0].operator == "not" else "positive", True
        case "clip", _:
            return "clipped", False
        case "greater", [level]:
            side = "below" if nodes[0].operator == "constant" else "above"
            return f"{side}_{in_name(level)}", True
        case "xor", [] if (-1, 0) in spans:  # with its own sign
            return "magnitude", True
        case "xor", [mask]:
            return "inverted" if mask & mask + 1 == 0 else "offset", False
        case "not", _:
            return "inverted", False
        case "mux", [_, _]:
            return "choice", False
        case ("and" | "or", [_]) | ("or", []):
            return "bits", False
        case "add" | "sub", [_]:
            return "offset", False
    return _STEPS.get(operator, operator), True
