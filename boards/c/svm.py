"""The SVMs in C."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from evolith.boards.c import scores
from evolith.boards.c.fixed_point import dot, narrowed
from evolith.boards.c.function import Array, Function
from evolith.boards.c.value import Value, span_of
from evolith.model.graph.operators import Span
from evolith.model.stages.svm import LinearSvm, PolynomialSvm, RbfSvm, Svm


def _operands(stage: Svm, f: Function) -> Array:
    operands = f.buffer("operands", span_of(stage.operands.word), stage.inputs)
    with f.loop("i", stage.inputs):
        f.add(f"{operands['i']} = {narrowed(f, stage.operands, f.inputs()['i'], 'i')};")
    return operands


def _walked(f: Function, name: str, values: object) -> Array:
    """A table behind a pointer, which moves on as its rows are used."""
    table = f.table(name, np.array(values), multiplied=True)
    f.add(f"const {table.c_type} *{name} = {table.name};")
    return replace(table, name=name)


@contextmanager
def _each_machine(stage: Svm, f: Function) -> Iterator[str]:
    """Gives the score to add to."""
    lone = stage.machines == 1
    scores.declare(f, [0] * lone + [*stage.biases], *map(span_of, stage.score_words()))
    with f.loop("m", stage.machines):
        yield "scores[1]" if lone else "scores[m]"
    scores.decide(f, stage.classes)


def _weigh(stage: LinearSvm | RbfSvm, f: Function, values: Array) -> None:
    weights, count = _walked(f, "weights", stage.weights), len(stage.weights[0])
    total = dot(values, weights, count, max(1, *stage.largest_sums()))
    with _each_machine(stage, f) as score:
        f.add(f"{score} += {total};", f"weights += {count};")


def write_linear(stage: LinearSvm, f: Function) -> None:
    _weigh(stage, f, _operands(stage, f))


def write_polynomial(stage: PolynomialSvm, f: Function) -> None:
    """Q is folded into its upper triangle, whatever it held."""
    operands, full = _operands(stage, f), np.array(stage.quadratic)
    folded = np.triu(full) + np.triu(full.transpose(0, 2, 1), 1)
    rows = _walked(f, "rows", folded[:, *np.triu_indices(stage.inputs)])
    size = max(map(abs, operands.span))
    largest = max(1, int(np.abs(folded).sum(axis=2).max())) * size
    rest = replace(operands, name=f"{operands.name} + i")
    linear = f.table("linear", stage.linear)[f"m * {stage.inputs} + i"]
    with _each_machine(stage, f) as score, f.loop("i", stage.inputs):
        factor = f.let(dot(rest, rows, f"{stage.inputs} - i", largest) + linear)
        f.add(f"{score} += {factor * operands['i']};", f"rows += {stage.inputs} - i;")


def write_rbf(stage: RbfSvm, f: Function) -> None:
    """|u − v|² is |u|² − 2 u·v + |v|², which leaves one dot product for each support vector."""
    operands, vectors = _operands(stage, f), _walked(f, "vectors", stage.vectors)
    largest = stage.inputs * max(map(abs, (*operands.span, *vectors.span))) ** 2
    own = f.let(dot(operands, operands, stage.inputs, largest))
    norms = f.table("norms", np.square(stage.vectors).sum(axis=1))
    kernel = f.table("kernel", [*stage.kernel, 0])
    similarities = f.buffer("similarities", kernel.span, len(stage.vectors))
    with f.loop("v", len(stage.vectors)):
        squared: Value = own + norms["v"] - (dot(operands, vectors, stage.inputs, largest) << 1)
        distance = squared.within(Span(0, 4 * largest)) >> stage.distance_shift
        place = f.let(distance.clipped(0, len(stage.kernel)))
        f.add(f"{similarities.name}[v] = {kernel[place]};", f"vectors += {stage.inputs};")
    _weigh(stage, f, similarities)
