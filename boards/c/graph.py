"""A stage's graph in C: a line for each node, but conditions are tested only when needed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from evolith.boards.c import operators, scores
from evolith.boards.c.function import Function
from evolith.boards.c.value import Value, as_value
from evolith.model.graph.graph import Graph
from evolith.model.graph.operators import Span
from evolith.model.stage import Classifier, Stage

_BIT = Span(0, 1)
_LONGEST, _LONGEST_REPEATED = 600, 80  # characters of a condition that gets no name


def write_graph(stage: Stage, f: Function) -> None:
    if isinstance(stage, Graph) and stage.inputs.samples:
        _map_samples(stage, f, stage.inputs.samples)
        return
    graph = stage.lowered()
    values, results = _values(graph, f), len(graph.outputs) - len(f.members)
    for member, node in zip(f.members, graph.outputs[results:], strict=True):
        f.add(f"state->{member} = {values[node]};")  # the old values were all read before
    if isinstance(stage, Classifier):
        _classify(graph, graph.outputs[:results], values, f)
    else:
        f.add(*(f"y[{n}] = {values[node]};" for n, node in enumerate(graph.outputs[:results])))


def _values(graph: Graph, f: Function, sample: str = "") -> list[Value]:
    conditions = [node for node, span in zip(graph.nodes, graph.spans, strict=True) if span == _BIT]
    readers = Counter(argument for node in conditions for argument in node.arguments)
    values: list[Value] = []
    for number, (name, arguments, parameters) in enumerate(graph.nodes):
        if name == "input":
            values.append(f.input(parameters[0], sample))
            continue
        given = [values[a] for a in arguments]
        if component := graph.component(number):
            value = operators.component_call(f, parameters[0], component, *given)
        else:
            value = operators.expression(f, name, given, parameters)
        longest = _LONGEST if readers[number] < 2 else _LONGEST_REPEATED
        is_condition = value.span == _BIT and name in ("greater", "and", "or", "mux")
        values.append(value if is_condition and len(value.code) < longest else f.let(value))
    return values


def _map_samples(graph: Graph, f: Function, samples: int) -> None:
    rows = [
        f.buffer(f"row{n}", graph.spans[output], samples, f.y_type).name
        for n, output in enumerate(graph.outputs)
    ]
    with f.loop("t", samples):
        values = _values(graph, f, "t")
        f.add(*(f"{row}[t] = {values[n]};" for row, n in zip(rows, graph.outputs, strict=True)))
    f.add(*(f"y[{n}] = {row};" for n, row in enumerate(rows)))


def _classify(graph: Graph, outputs: Sequence[int], values: Sequence[Value], f: Function) -> None:
    """A term that a condition decides is added only if that holds, for all classes at once."""
    starts, spans = [], []
    readers = Counter(argument for node in graph.nodes for argument in node.arguments)
    gains = defaultdict[int, list[str]](list)
    for label, output in enumerate(outputs):
        start, reach = as_value(0), 0
        for term in _terms(graph, output, readers):
            if choice := _choice(graph, term):
                test, otherwise, then = choice
                start, reach = start + otherwise, reach + abs(then - otherwise)
                gains[test].append(f"scores[{label}] += {then - otherwise};")
            else:
                start += values[term]
            start = f.let(start)
        starts.append(start if reach else values[output])
        spans.append(Span(starts[-1].span.low - reach, starts[-1].span.high + reach))
    scores.declare(f, starts, *spans)
    for test, lines in gains.items():
        with f.block(f"if ({values[test]})"):
            f.add(*lines)
    scores.decide(f, len(starts))


def _terms(graph: Graph, node: int, readers: Counter[int]) -> Iterator[int]:
    """What a sum adds up. A partial sum that others share stays whole."""
    waiting = [node]
    while waiting:
        term = waiting.pop()
        if graph.nodes[term].operator == "add" and readers[term] < 2:
            waiting += reversed(graph.nodes[term].arguments)
        else:
            yield term


def _choice(graph: Graph, node: int) -> tuple[int, int, int] | None:
    """If one condition decides a node: that condition, and the node's values without and with."""
    _, arguments, parameters = graph.nodes[node]
    varying = {a for a in arguments if graph.spans[a].low != graph.spans[a].high}
    if graph.spans[node] == _BIT:
        return node, 0, 1
    if [graph.spans[a] for a in varying] != [_BIT]:
        return None
    ends = zip(*(graph.spans[argument] for argument in arguments), strict=True)
    otherwise, then = (int(graph.operator(node).function(*end, *parameters)) for end in ends)
    return (varying.pop(), otherwise, then) if otherwise != then else None
