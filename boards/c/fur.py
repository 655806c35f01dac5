"""FUR in C: a line for each row that can fire."""

from evolith.boards.c import scores
from evolith.boards.c.function import Function, write
from evolith.model.graph.operators import Span
from evolith.model.stages.fur import Fur


@write.register
def _fur(stage: Fur, f: Function) -> None:
    scores.declare(f, [0] * stage.classes, Span(0, stage.rows))
    for category, rows in enumerate(stage.categories):
        for units in map(stage.conditions, rows):
            if units is not None:
                scores.add_if(f, [[unit] for unit in units], f"scores[{category}]++;")
    scores.decide(f, stage.classes)
