"""What classifiers share: conditions on the inputs, and the choice of the highest score."""

from collections.abc import Sequence

from evolith.boards.c.function import Function
from evolith.boards.c.value import Value, width
from evolith.model.fur import Unit
from evolith.model.operators import Span


def declare(f: Function, starts: Sequence[Value | int], *spans: Span) -> None:
    """`spans` must hold every partial score."""
    f.add(f"int{width(*spans)}_t scores[{len(starts)}] = {{{', '.join(map(str, starts))}}};")


def decide(f: Function, classes: int) -> None:
    f.add("size_t best = 0;")
    with f.block(f"for (size_t c = 1; c < {classes}; c++)"):
        f.add("if (scores[c] > scores[best]) best = c;")
    f.add(f"y[0] = ({f.y_type})best;")


def add_if(f: Function, units: Sequence[Unit], statement: str) -> None:
    """With the fewest comparisons that say that all the units hold."""
    ranges = {unit.select: f.input(unit.select).span for unit in units}
    for select, constant, greater in units:
        low, high = ranges[select]
        ranges[select] = (
            Span(max(low, constant + 1), high) if greater else Span(low, min(high, constant))
        )
    tests = []
    for select, (low, high) in ranges.items():
        x = f.input(select)
        if low > high:
            return
        tests += [f"{x} > {low - 1}"] * (low > x.span.low)
        tests += [f"{x} <= {high}"] * (high < x.span.high)
    f.add(f"if ({' && '.join(tests)}) {statement}" if tests else statement)
