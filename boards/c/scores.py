"""What classifiers share: conditions on the inputs, and the choice of the highest score."""

from collections.abc import Sequence

from evolith.boards.c.function import Function
from evolith.boards.c.value import Value, width
from evolith.model.graph.operators import Span
from evolith.model.stages.fur import Unit


def declare(f: Function, starts: Sequence[Value | int], *spans: Span) -> None:
    """`spans` must hold every partial score."""
    f.add(f"int{width(*spans)}_t scores[{len(starts)}] = {{{', '.join(map(str, starts))}}};")


def decide(f: Function, classes: int) -> None:
    f.add("size_t best = 0;")
    with f.block(f"for (size_t c = 1; c < {classes}; c++)"):
        f.add("if (scores[c] > scores[best]) best = c;")
    f.add(f"y[0] = ({f.y_type})best;")


def add_if(f: Function, clauses: Sequence[Sequence[Unit]], statement: str) -> None:
    """If some unit of every clause holds. Compilers warn of a comparison that decides nothing."""
    needed = _fewest(f, [clause[0] for clause in clauses if len(clause) == 1])
    failures = [_fewest(f, _negated(clause)) for clause in clauses if len(clause) > 1]
    if needed is None or [] in failures:
        return
    tests = [_test(f, unit) for unit in needed]
    for failure in filter(None, failures):
        either = " || ".join(_test(f, unit) for unit in _negated(failure))
        tests.append(f"({either})" if len(clauses) > 1 else either)
    f.add(f"if ({' && '.join(tests)}) {statement}" if tests else statement)


def _fewest(f: Function, units: Sequence[Unit]) -> list[Unit] | None:
    """The fewest units that say that all of these hold; None if they never do."""
    ranges = {unit.select: f.input(unit.select).span for unit in units}
    for select, constant, greater in units:
        low, high = ranges[select]
        ranges[select] = (
            Span(max(low, constant + 1), high) if greater else Span(low, min(high, constant))
        )
    fewest = []
    for select, (low, high) in ranges.items():
        whole = f.input(select).span
        if low > high:
            return None
        fewest += [Unit(select, low - 1, True)] * (low > whole.low)
        fewest += [Unit(select, high, False)] * (high < whole.high)
    return fewest


def _negated(units: Sequence[Unit]) -> list[Unit]:
    return [unit._replace(greater=not unit.greater) for unit in units]


def _test(f: Function, unit: Unit) -> str:
    return f"{f.input(unit.select)} {'>' if unit.greater else '<='} {unit.constant}"
