"""Graphs in C: a line for each node."""

from evolith.boards.c import operators, scores
from evolith.boards.c.function import Function, write
from evolith.boards.c.value import Value
from evolith.model.graph.graph import Graph, GraphClassifier


def _outputs(graph: Graph, f: Function, sample: str = "") -> list[Value]:
    values: list[Value] = []
    for name, arguments, parameters in graph.nodes:
        if name == "input":
            values.append(f.let(f.input(parameters[0], sample)))
        else:
            values.append(operators.apply(f, name, [values[a] for a in arguments], parameters))
    return [values[output] for output in graph.outputs]


@write.register
def _graph(stage: Graph, f: Function) -> None:
    samples = stage.inputs.samples
    if samples is None:
        f.add(*[f"y[{n}] = {value};" for n, value in enumerate(_outputs(stage, f))])
        return
    rows = [
        f.buffer(f"row{n}", stage.spans[output], samples, f.y_type).name
        for n, output in enumerate(stage.outputs)
    ]
    with f.loop("t", samples):
        outputs = _outputs(stage, f, "t")
        f.add(*(f"{row}[t] = {value};" for row, value in zip(rows, outputs, strict=True)))
    f.add(*(f"y[{n}] = {row};" for n, row in enumerate(rows)))


@write.register
def _classifier(stage: GraphClassifier, f: Function) -> None:
    outputs = _outputs(stage.graph, f)
    scores.declare(f, outputs, *(output.span for output in outputs))
    scores.decide(f, stage.classes)
