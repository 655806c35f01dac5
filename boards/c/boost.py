"""Boosted trees in C. The scores start as if every tree voted 0."""

import numpy as np

from evolith.boards.c import scores
from evolith.boards.c.function import Function, write
from evolith.boards.c.value import as_value
from evolith.model.graph.operators import Span
from evolith.model.stages.boost import Boost


@write.register
def _boost(stage: Boost, f: Function) -> None:
    weights = np.array([tree.weights for tree in stage.trees])
    largest = int((np.abs(weights).sum(axis=0) + np.abs(stage.biases)).max())
    scores.declare(f, [0, *(stage.biases - weights.sum(axis=0)).tolist()], Span(-largest, largest))
    for number, tree in enumerate(stage.trees):
        if not any(tree.weights) or "1" not in tree.table:
            continue
        nodes = [
            f.input(s).exceeds(tree.thresholds[s]) if s < stage.inputs else as_value(0)
            for s in tree.selects
        ]
        if stage.nodes == 1:
            vote = {"01": str(nodes[0]), "10": f"!{nodes[0].term}", "11": "1"}[tree.table]
        else:
            address = " | ".join(f"{node.term} << {bit}" for bit, node in enumerate(nodes))
            vote = str(f.table(f"tree{number}", list(map(int, tree.table)))[address])
        with f.block(f"if ({vote})"):
            f.add(*(f"scores[{c}] += {2 * w};" for c, w in enumerate(tree.weights, 1) if w))
    scores.decide(f, stage.classes)
