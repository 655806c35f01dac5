"""What classifiers share: their scores, and the choice of the highest."""

from collections.abc import Sequence

from evolith.boards.c.function import Function
from evolith.boards.c.value import Value, width
from evolith.model.graph.operators import Span


def declare(f: Function, starts: Sequence[Value | int], *spans: Span) -> None:
    """`spans` must hold every partial score."""
    f.add(f"int{width(*spans)}_t scores[{len(starts)}] = {{{', '.join(map(str, starts))}}};")


def decide(f: Function, classes: int) -> None:
    f.add("size_t best = 0;")
    with f.block(f"for (size_t c = 1; c < {classes}; c++)"):
        f.add("if (scores[c] > scores[best]) best = c;")
    f.add(f"y[0] = ({f.y_type})best;")
