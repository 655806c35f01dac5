"""A projection in C: a dot product for each feature and channel."""

from dataclasses import replace

import numpy as np

from evolith.boards.c.fixed_point import dot, narrowed
from evolith.boards.c.function import Function
from evolith.model.graph.operators import Span
from evolith.model.stages.projection import Projection


def write_projection(stage: Projection, f: Function) -> None:
    weights, row = f.table("weights", stage.weights, multiplied=True), f.inputs("x[c]")
    largest = max(1, int(np.abs(stage.weights).sum(axis=(1, 2)).max())) * max(map(abs, row.span))
    f.add(f"const {weights.c_type} *weights = {weights.name};")
    with f.loop("k", len(stage.outputs)):
        total = f.variable(Span(-largest, largest))
        with f.block(f"for (size_t c = 0; c < {stage.channels}; c++, weights += {stage.samples})"):
            f.add(
                f"{total} += {dot(row, replace(weights, name='weights'), stage.samples, largest)};"
            )
        f.add(f"y[k] = {narrowed(f, stage.outputs, total, 'k')};")
